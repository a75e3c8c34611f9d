package sandbox

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

// attached returns an image of original, and an instance's memory that has been restored from it.
func attached(t rapid.TB, original []byte) (im *image, memory region, free func()) {
	im, err := newImage(original)
	if err == nil {
		memory, err = reserve(int64(len(original)) + 1<<16)
	}
	if err == nil {
		err = im.attach(memory)
	}
	if err != nil {
		t.Fatal(err)
	}
	im.restore(memory)
	return im, memory, func() { memory.free(); im.free() }
}

func TestRestoreUndoesEveryWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The largest size takes more than one read of the page map.
		original := make([]byte, rapid.SampledFrom([]int{1, 3, 70}).Draw(t, "pages")<<16)
		last := len(original) - 1
		anywhere := rapid.OneOf(rapid.IntRange(0, last), rapid.Map(rapid.IntRange(0, last), func(n int) int {
			return last - n
		}))
		for _, address := range rapid.SliceOf(anywhere).Draw(t, "data") {
			original[address] = 1
		}
		im, memory, free := attached(t, original)
		defer free()
		grown := memory[len(original):]
		for range 3 {
			for _, address := range rapid.SliceOf(anywhere).Draw(t, "writes") {
				memory[address], grown[address%len(grown)] = 2, 2
			}
			im.restore(memory)
			scrubRegion(grown)
			if !bytes.Equal(memory[:len(original)], original) || !bytes.Equal(grown, make([]byte, len(grown))) {
				t.Fatal("a write survived")
			}
		}
	})
}
