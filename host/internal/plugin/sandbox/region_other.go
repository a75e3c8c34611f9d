//go:build !linux && !darwin

package sandbox

// region is zeroed memory. On these systems it is left to the Go heap.
type region []byte

func reserve(n int64) (region, error) { return make(region, n), nil }

func (r *region) free() { *r = nil }
