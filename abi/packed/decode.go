package packed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"

	"tack.dev/tack/abi"
)

// decoder is the codec that reads, into values that start out zero. Its loops
// are written out, not shared, because a call for each value would double the
// cost of a decision in WebAssembly.
type decoder struct {
	wants  *abi.Description
	repair bool // whether to replace bytes that are not UTF-8
	err    error

	current table
}

// table is the table that a decoder is reading.
type table struct {
	shape
	columns []byte // known to be well framed
	// tags has a bit for each column, so that those that are missing need no search.
	tags [4]uint64
}

func (t *table) has(tag byte) bool { return t.tags[tag/64]&(1<<(tag%64)) != 0 }

const (
	columnHeader = 5
	// leastRowSize is what the first column of any table takes for each row.
	leastRowSize = 4
)

var everything abi.Description

func (d *decoder) shape() shape                  { return d.current.shape }
func (d *decoder) decoding() bool                { return true }
func (d *decoder) description() *abi.Description { return d.wants }

func (d *decoder) skips(tag byte, _ unsafe.Pointer, _ uintptr) bool { return !d.current.has(tag) }

func (d *decoder) damaged(tag byte) {
	d.err = fmt.Errorf("column %d is damaged", tag)
}

// split checks the framing of a table.
func split(data []byte, stride uintptr) (t table, ok bool) {
	if len(data) < 4 {
		return t, false
	}
	count := le.Uint32(data)
	t.shape, t.columns = shape{int(count), stride}, data[4:]
	for rest := t.columns; len(rest) > 0; {
		if len(rest) < columnHeader || uint64(le.Uint32(rest[1:])) > uint64(len(rest)-columnHeader) {
			return t, false
		}
		t.tags[rest[0]/64] |= 1 << (rest[0] % 64)
		rest = rest[columnHeader+le.Uint32(rest[1:]):]
	}
	return t, uint64(count)*leastRowSize <= uint64(len(t.columns))
}

// record reads a table of one row.
func (d *decoder) record(data []byte, visit func()) {
	t, ok := split(data, 0)
	if !ok || t.rows != 1 {
		d.err = errors.New("the message is damaged")
		return
	}
	d.current = t
	visit()
}

// column returns a payload that has at least width bytes a row, or nil.
func (d *decoder) column(tag byte, width int) []byte {
	if !d.current.has(tag) {
		return nil
	}
	for rest := d.current.columns; len(rest) > 0 && d.err == nil; {
		end := columnHeader + int(le.Uint32(rest[1:]))
		if rest[0] != tag {
			rest = rest[end:]
			continue
		}
		if end-columnHeader >= width*d.current.rows {
			return rest[columnHeader:end]
		}
		d.damaged(tag)
	}
	return nil
}

func (d *decoder) nested(tag byte, _ int, stride uintptr, visit visitor) {
	data := d.column(tag, 0)
	if data == nil {
		visit(0)
		return
	}
	t, ok := split(data, stride)
	if !ok {
		d.damaged(tag)
		return
	}
	outer := d.current
	d.current = t
	visit(t.rows)
	d.current = outer
}

func (d *decoder) bools(tag byte, first *bool) {
	if b, stride := d.column(tag, 1), d.current.stride; b != nil {
		for i, v := range b[:d.current.rows] {
			*at(first, stride, i) = v != 0
		}
	}
}

// cells returns a value of type T, which is an array of bytes, for each row. A loop over the result
// needs no bounds checks, which are expensive in WebAssembly.
func cells[T any](b []byte, rows int) []T {
	var cell T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b[:rows*int(unsafe.Sizeof(cell))]))), rows)
}

func (d *decoder) ints(tag byte, first *int) {
	if b, stride := d.column(tag, 8), d.current.stride; len(b) > 0 {
		values := cells[[8]byte](b, d.current.rows)
		for i := range values {
			*at(first, stride, i) = int(le.Uint64(values[i][:]))
		}
	}
}

func (d *decoder) floats(tag byte, first *float64) {
	if b, stride := d.column(tag, 8), d.current.stride; len(b) > 0 {
		values := cells[[8]byte](b, d.current.rows)
		for i := range values {
			*at(first, stride, i) = math.Float64frombits(le.Uint64(values[i][:]))
		}
	}
}

func (d *decoder) times(tag byte, first *time.Time) {
	if b, stride := d.column(tag, 12), d.current.stride; len(b) > 0 {
		values := cells[[12]byte](b, d.current.rows)
		for i := range values {
			v := &values[i]
			*at(first, stride, i) = time.Unix(int64(le.Uint64(v[:8])), int64(le.Uint32(v[8:]))).UTC()
		}
	}
}

func (d *decoder) texts(tag byte, first *string) {
	b, rows, stride := d.column(tag, 4), d.current.rows, d.current.stride
	if len(b) == 0 {
		return
	}
	// One allocation serves the whole column.
	if !cutTexts(first, stride, cells[[4]byte](b, rows), string(b[4*rows:])) {
		d.damaged(tag)
	} else if d.repair && !isASCII(b[4*rows:]) {
		for i := range rows {
			*at(first, stride, i) = repaired(*at(first, stride, i))
		}
	}
}

// cutTexts gives each row its part of all. It returns false if an end is out of order or range.
func cutTexts(first *string, stride uintptr, ends [][4]byte, all string) bool {
	var start uint
	for i := range ends {
		end := uint(le.Uint32(ends[i][:]))
		if end > uint(len(all)) || start > end {
			return false
		}
		*at(first, stride, i), start = all[start:end], end
	}
	return true
}

func (d *decoder) raw(tag byte, field *json.RawMessage) {
	if b := d.column(tag, 0); len(b) > 0 {
		*field = bytes.Clone(b)
	}
}

func (d *decoder) labels(tag byte, first *map[string]string, wanted keys) {
	b, rows, stride := d.column(tag, 4), d.current.rows, d.current.stride
	if len(b) == 0 {
		return
	}
	sets, ok := readSets(b[4*rows:], wanted.only)
	if !ok || !assignSets(first, stride, cells[[4]byte](b, rows), sets) {
		d.damaged(tag)
	}
}

// assignSets gives each row the set with its number. It returns false if there is no such set.
func assignSets(first *map[string]string, stride uintptr, numbers [][4]byte, sets []map[string]string) bool {
	for i := range numbers {
		number := uint(le.Uint32(numbers[i][:]))
		if number >= uint(len(sets)) {
			return false
		}
		*at(first, stride, i) = sets[number]
	}
	return true
}

// readSets builds each distinct label set, behind the empty one.
func readSets(b []byte, known []string) (sets []map[string]string, ok bool) {
	all, offset := string(b), 0
	// count reads a number of things that take at least size bytes each.
	count := func(size int) (int, bool) {
		if len(b)-offset < 4 {
			return 0, false
		}
		n := le.Uint32(b[offset:])
		offset += 4
		return int(n), uint64(n)*uint64(size) <= uint64(len(b)-offset)
	}
	sets = []map[string]string{nil}
	for offset < len(b) {
		pairs, ok := count(8)
		if !ok {
			return nil, false
		}
		set := make(map[string]string, pairs)
		for range pairs {
			var pair [2]string
			for i := range pair {
				length, ok := count(1)
				if !ok {
					return nil, false
				}
				pair[i] = all[offset : offset+length]
				offset += length
			}
			if i := slices.Index(known, pair[0]); i >= 0 {
				pair[0] = known[i]
			}
			set[pair[0]] = pair[1]
		}
		sets = append(sets, set)
	}
	return sets, true
}
