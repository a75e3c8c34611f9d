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

// restoreAll makes the start of memory equal to the image. A call writes few pages, and comparing
// the others is quicker than copying them.
func (im *image) restoreAll(memory region) {
	for start := 0; start < len(im.memory); start += pageBytes {
		if page, want := memory[start:][:pageBytes], im.page(start); !bytes.Equal(page, want) {
			copy(page, want)
		}
	}
}

// page returns the page that begins at start.
func (im *image) page(start int) []byte {
	if im.zero[start/pageBytes] {
		return zeroPage[:]
	}
	return im.memory[start:][:pageBytes]
}
