package sandbox

import (
	"bytes"
	"slices"
)

const pageBytes = 4096

var zeroPage [pageBytes]byte

func isZero(page []byte) bool { return bytes.Equal(page, zeroPage[:len(page)]) }

// scrub zeroes b. It reads first, because most pages have never been written,
// and writing would make the kernel allocate them.
func scrub(b []byte) {
	for page := range slices.Chunk(b, pageBytes) {
		if !isZero(page) {
			clear(page)
		}
	}
}
