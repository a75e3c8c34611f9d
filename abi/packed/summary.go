package packed

import "unsafe"

// summary is the bitwise OR of a table's rows. Most columns of a request are all zero, and one pass
// over the rows finds them all, which is quicker than a pass for each.
type summary struct {
	first unsafe.Pointer // the first row
	words []uintptr      // nil if the table has no summary
}

const (
	wordBytes = unsafe.Sizeof(uintptr(0))
	// A summary pays from this many rows, of this many bytes.
	leastSummarized      = 32
	leastSummarizedBytes = 128
)

func summarize[T any](rows []T) summary {
	var row T
	if len(rows) < leastSummarized || unsafe.Sizeof(row) < leastSummarizedBytes || unsafe.Alignof(row) < wordBytes {
		return summary{}
	}
	first := unsafe.Pointer(&rows[0])
	words := make([]uintptr, unsafe.Sizeof(row)/wordBytes)
	orRows(words, unsafe.Slice((*uintptr)(first), len(rows)*len(words)))
	return summary{first, words}
}

func orRows(sum, rows []uintptr) {
	n := len(sum)
	for ; len(rows) >= 4*n; rows = rows[4*n:] {
		a, b, c, d := rows[:n], rows[n:][:n], rows[2*n:][:n], rows[3*n:][:n]
		for i := range sum {
			sum[i] |= a[i] | b[i] | c[i] | d[i]
		}
	}
	for i, word := range rows {
		sum[i%n] |= word
	}
}

// isZero reports whether the field of the first row with that address and size is known to be zero in
// every row.
func (s summary) isZero(field unsafe.Pointer, size uintptr) bool {
	if s.words == nil {
		return false
	}
	row := unsafe.Slice((*byte)(unsafe.Pointer(&s.words[0])), uintptr(len(s.words))*wordBytes)
	for _, b := range row[uintptr(field)-uintptr(s.first):][:size] {
		if b != 0 {
			return false
		}
	}
	return true
}
