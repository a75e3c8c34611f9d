//go:build linux || darwin

package sandbox

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// region is zeroed memory outside the Go heap. Its pages cost nothing until they
// are written, and go back to the system as soon as it is freed.
type region []byte

func reserve(n int64) (region, error) {
	if n == 0 {
		return nil, nil
	}
	b, err := unix.Mmap(-1, 0, int(n), unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserve %s of address space: %w", size(n), err)
	}
	return b, nil
}

func (r *region) free() {
	if *r != nil {
		_ = unix.Munmap(*r) // It fails only for what Mmap did not return.
		*r = nil
	}
}
