//go:build linux || darwin

package sandbox

import (
	"fmt"
	"syscall"
)

// region is zeroed memory outside the Go heap. Its pages cost nothing until they
// are written, and go back to the system as soon as it is freed.
type region []byte

func reserve(n int64) (region, error) {
	if n == 0 {
		return nil, nil
	}
	b, err := syscall.Mmap(-1, 0, int(n), syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserve %s of address space: %w", size(n), err)
	}
	return b, nil
}

func (r *region) free() {
	if *r != nil {
		_ = syscall.Munmap(*r) // It fails only for what Mmap did not return.
		*r = nil
	}
}
