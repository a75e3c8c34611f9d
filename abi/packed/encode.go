package packed

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"
	"unsafe"

	"tack.dev/tack/abi"
)

var le = binary.LittleEndian

// encoder is the codec that writes. It only reads the values that it is given.
type encoder struct {
	out    []byte
	wants  *abi.Description
	repair bool // whether to replace bytes that are not UTF-8

	current shape
	summary summary
	// started is false until the table has a column. The first is written even
	// if it is all zero, so that a reader can hold the number of rows against
	// the number of bytes before it allocates.
	started bool
}

func (e *encoder) shape() shape                  { return e.current }
func (e *encoder) decoding() bool                { return false }
func (e *encoder) description() *abi.Description { return e.wants }

func (e *encoder) skips(_ byte, first unsafe.Pointer, size uintptr) bool {
	return e.summary.isZero(first, size)
}

func (e *encoder) table(rows int, stride uintptr, columns func()) {
	outer, outerSummary := e.current, e.summary
	e.current, e.summary, e.started = shape{rows, stride}, summary{}, false
	e.out = le.AppendUint32(e.out, uint32(rows))
	columns()
	e.current, e.summary, e.started = outer, outerSummary, true
}

// open starts a column with room for width bytes a row, and returns the offset
// of that room.
func (e *encoder) open(tag byte, width int) int {
	e.started = true
	e.out = append(e.out, tag, 0, 0, 0, 0)
	start, room := len(e.out), width*e.current.rows
	e.out = slices.Grow(e.out, room)[:start+room]
	return start
}

// close records the length of the column that starts at the offset.
func (e *encoder) close(start int) {
	le.PutUint32(e.out[start-4:], uint32(len(e.out)-start))
}

// omit reports whether a column can be left out because it is all zero.
func omit[T comparable](e *encoder, first *T) bool {
	if e.summary.isZero(unsafe.Pointer(first), unsafe.Sizeof(*first)) {
		return e.started
	}
	var zero T
	for i := range e.current.rows {
		if *at(first, e.current.stride, i) != zero {
			return false
		}
	}
	return e.started
}

// fixed writes a column whose values all have one width, and returns the room
// for them, which is empty if the column is left out. The callers fill it in
// loops of their own, as a call for each value would cost more than the value.
func fixed[T comparable](e *encoder, tag byte, first *T, width int) []byte {
	if omit(e, first) {
		return nil
	}
	start := e.open(tag, width)
	e.close(start)
	return e.out[start:]
}

func (e *encoder) bools(tag byte, first *bool) {
	b, stride := fixed(e, tag, first, 1), e.current.stride
	for i := range b {
		var v byte
		if *at(first, stride, i) {
			v = 1
		}
		b[i] = v
	}
}

func (e *encoder) ints(tag byte, first *int) {
	b, stride := fixed(e, tag, first, 8), e.current.stride
	for i := range len(b) / 8 {
		le.PutUint64(b[8*i:], uint64(*at(first, stride, i)))
	}
}

func (e *encoder) floats(tag byte, first *float64) {
	b, stride := fixed(e, tag, first, 8), e.current.stride
	for i := range len(b) / 8 {
		le.PutUint64(b[8*i:], math.Float64bits(*at(first, stride, i)))
	}
}

func (e *encoder) times(tag byte, first *time.Time) {
	b, stride := fixed(e, tag, first, 12), e.current.stride
	for i := range len(b) / 12 {
		v := at(first, stride, i)
		le.PutUint64(b[12*i:], uint64(v.Unix()))
		le.PutUint32(b[12*i+8:], uint32(v.Nanosecond()))
	}
}

func (e *encoder) texts(tag byte, first *string) {
	if omit(e, first) {
		return
	}
	rows, stride := e.current.rows, e.current.stride
	start := e.open(tag, 4)
	base := len(e.out)
	fill := func(repair bool) {
		out := e.out[:base]
		for i := range rows {
			s := *at(first, stride, i)
			if repair {
				s = repaired(s)
			}
			out = append(out, s...)
			le.PutUint32(out[start+4*i:], uint32(len(out)-base))
		}
		e.out = out
	}
	fill(false)
	if e.repair && !isASCII(e.out[base:]) {
		fill(true)
	}
	e.close(start)
}

func (e *encoder) raw(tag byte, field *json.RawMessage) {
	if len(*field) == 0 {
		return
	}
	start := e.open(tag, 0)
	e.out = append(e.out, *field...)
	e.close(start)
}

func (e *encoder) nested(tag byte, rows int, stride uintptr, visit visitor) {
	if rows == 0 {
		return
	}
	start := e.open(tag, 0)
	e.table(rows, stride, func() { visit(rows) })
	e.close(start)
}

// labels writes each distinct set once, as a count of pairs and then each key
// and value behind its length. Rows refer to sets from 1, and 0 is the empty
// set. A column of empty sets is left out.
func (e *encoder) labels(tag byte, first *map[string]string, wanted keys) {
	if !wanted.all && len(wanted.only) == 0 || skips(e, tag, first) {
		return
	}
	before := len(e.out)
	start := e.open(tag, 4)
	sets := labelSets{numbers: map[string]uint32{}, byValue: map[string]uint32{}}
	rows, stride, order := e.current.rows, e.current.stride, wanted.only
	var found, ahead []lookup // ahead is what is left of found
	for i := range rows {
		if m := *at(first, stride, i); wanted.all {
			// Neighbours tend to have the same keys, which saves sorting them.
			found = lookUp(found[:0], m, order)
			if countPresent(found) < len(m) {
				order = slices.Sorted(maps.Keys(m))
				found = lookUp(found[:0], m, order)
			}
			ahead = found
		} else if len(ahead) == 0 {
			found = found[:0]
			for next := i; next < min(i+lookAhead, rows); next++ {
				found = lookUp(found, *at(first, stride, next), order)
			}
			ahead = found
		}
		var number uint32
		if !wanted.all && len(order) == 1 {
			number = sets.numberOfOne(e, order, ahead[:1])
		} else {
			number = sets.number(e, order, ahead[:len(order)])
		}
		ahead = ahead[len(order):]
		le.PutUint32(e.out[start+4*i:], number)
	}
	e.close(start)
	if len(sets.numbers) == 0 {
		e.out = e.out[:before]
	}
}

// labelSets numbers the distinct sets of one column.
type labelSets struct {
	numbers map[string]uint32 // by the set's encoding
	byValue map[string]uint32 // in a column with one key
	set     []byte
}

// number returns the number of a set, and writes the set if it is new.
func (s *labelSets) number(e *encoder, keys []string, values []lookup) uint32 {
	s.set = appendSet(s.set[:0], keys, values, false)
	number := s.numbers[string(s.set)]
	if number == 0 && !isASCII(s.set) {
		s.set = appendSet(s.set[:0], keys, values, true)
		number = s.numbers[string(s.set)]
	}
	if number == 0 && countPresent(values) > 0 {
		number = uint32(len(s.numbers) + 1)
		s.numbers[string(s.set)] = number
		e.out = append(e.out, s.set...)
	}
	return number
}

// numberOfOne is number for a column with one key, where it need not encode a set to recognize it.
func (s *labelSets) numberOfOne(e *encoder, keys []string, values []lookup) uint32 {
	if !values[0].present {
		return 0
	}
	number, known := s.byValue[values[0].value]
	if !known {
		number = s.number(e, keys, values)
		s.byValue[values[0].value] = number
	}
	return number
}

// lookAhead is how many rows' labels are looked up in one go. Their maps lie all
// over the heap, and in a tight loop the processor fetches several at a time.
const lookAhead = 32

// lookup is what a map holds for a key.
type lookup struct {
	value   string
	present bool
}

func lookUp(found []lookup, m map[string]string, keys []string) []lookup {
	for _, key := range keys {
		value, ok := m[key]
		found = append(found, lookup{value, ok})
	}
	return found
}

func countPresent(found []lookup) (n int) {
	for _, f := range found {
		if f.present {
			n++
		}
	}
	return n
}

// appendSet appends those of the keys whose values are present.
func appendSet(set []byte, keys []string, values []lookup, repair bool) []byte {
	set = le.AppendUint32(set, uint32(countPresent(values)))
	for i, key := range keys {
		if value := values[i].value; values[i].present {
			if repair {
				key, value = repaired(key), repaired(value)
			}
			set = appendText(appendText(set, key), value)
		}
	}
	return set
}

func appendText(b []byte, s string) []byte {
	return append(le.AppendUint32(b, uint32(len(s))), s...)
}
