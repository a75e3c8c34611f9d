//go:build !linux

package sandbox

import "os"

func reserveImage(size int) (region, *os.File, error) {
	memory, err := reserve(int64(size))
	return memory, nil, err
}

// attach prepares an instance's memory for restore.
func (im *image) attach(region) error { return nil }

// restore makes the start of memory equal to the image.
func (im *image) restore(memory region) { im.restoreAll(memory) }

// scrubRegion zeroes whole WebAssembly pages of a region, beyond any image.
func scrubRegion(memory region) { scrub(memory) }
