package sandbox

import (
	"bytes"
	"os"
)

// image is a copy of a guest's linear memory, from which its instances are restored.
//
// Where the system can tell which pages an instance has written, restoring looks only at those.
// Elsewhere it compares every page. See image_linux.go.
type image struct {
	memory region
	// zero tells for each page whether it is all zero. Such pages of memory are never read or
	// written, so that the system need not allocate them.
	zero []bool
	// file holds the memory if written pages can be told apart, and is nil otherwise.
	file *os.File
}

// newImage copies memory, whose size is a whole number of WebAssembly pages.
func newImage(memory []byte) (_ *image, err error) {
	im := &image{zero: make([]bool, len(memory)/pageBytes)}
	im.memory, im.file, err = reserveImage(len(memory))
	if err != nil {
		return nil, err
	}
	for i := range im.zero {
		page := memory[i*pageBytes:][:pageBytes]
		im.zero[i] = isZero(page)
		if !im.zero[i] {
			copy(im.memory[i*pageBytes:], page)
		}
	}
	return im, nil
}

func (im *image) free() {
	im.memory.free()
	if im.file != nil {
		_ = im.file.Close() // Nothing is written to a disk.
	}
}

// restoreRange makes memory equal to the image from start to end, which are multiples of pageBytes.
func (im *image) restoreRange(memory region, start, end int) {
	for ; start < end; start += pageBytes {
		page := memory[start:][:pageBytes]
		if im.zero[start/pageBytes] {
			scrub(page)
		} else if want := im.memory[start:][:pageBytes]; !bytes.Equal(page, want) {
			copy(page, want)
		}
	}
}
