package packed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"tack.dev/tack/abi"
)

// decoder is the codec that reads, into values that start out zero. Its loops
// are written out, not shared, because a call for each value would double the
// cost of a decision in WebAssembly.
type decoder struct {
	wants  *abi.Description
	repair bool // whether to replace bytes that are not UTF-8
	err    error

	current shape
	columns []byte // of the current table, known to be well framed
}

const (
	columnHeader = 5
	// leastRowSize is what the first column of any table takes for each row.
	leastRowSize = 4
)

var everything abi.Description

func (d *decoder) shape() shape                  { return d.current }
func (d *decoder) decoding() bool                { return true }
func (d *decoder) description() *abi.Description { return d.wants }

func (d *decoder) damaged(tag byte) {
	d.err = fmt.Errorf("column %d is damaged", tag)
}

// split checks the framing of a table.
func split(table []byte) (rows int, columns []byte, ok bool) {
	if len(table) < 4 {
		return 0, nil, false
	}
	count, columns := le.Uint32(table), table[4:]
	for rest := columns; len(rest) > 0; {
		if len(rest) < columnHeader || uint64(le.Uint32(rest[1:])) > uint64(len(rest)-columnHeader) {
			return 0, nil, false
		}
		rest = rest[columnHeader+le.Uint32(rest[1:]):]
	}
	return int(count), columns, uint64(count)*leastRowSize <= uint64(len(columns))
}

// record reads a table of one row.
func (d *decoder) record(table []byte, visit func()) {
	rows, columns, ok := split(table)
	if !ok || rows != 1 {
		d.err = errors.New("the message is damaged")
		return
	}
	d.current, d.columns = shape{rows: 1}, columns
	visit()
}

// column returns a payload that has at least width bytes a row, or nil.
func (d *decoder) column(tag byte, width int) []byte {
	for rest := d.columns; len(rest) > 0 && d.err == nil; {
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
	table := d.column(tag, 0)
	if table == nil {
		visit(0)
		return
	}
	rows, columns, ok := split(table)
	if !ok {
		d.damaged(tag)
		return
	}
	outer, outerColumns := d.current, d.columns
	d.current, d.columns = shape{rows, stride}, columns
	visit(rows)
	d.current, d.columns = outer, outerColumns
}

func (d *decoder) bools(tag byte, first *bool) {
	if b, stride := d.column(tag, 1), d.current.stride; b != nil {
		for i, v := range b[:d.current.rows] {
			*at(first, stride, i) = v != 0
		}
	}
}

func (d *decoder) ints(tag byte, first *int) {
	if b, stride := d.column(tag, 8), d.current.stride; b != nil {
		for i := range d.current.rows {
			*at(first, stride, i) = int(le.Uint64(b[8*i:]))
		}
	}
}

func (d *decoder) floats(tag byte, first *float64) {
	if b, stride := d.column(tag, 8), d.current.stride; b != nil {
		for i := range d.current.rows {
			*at(first, stride, i) = math.Float64frombits(le.Uint64(b[8*i:]))
		}
	}
}

func (d *decoder) times(tag byte, first *time.Time) {
	if b, stride := d.column(tag, 12), d.current.stride; b != nil {
		for i := range d.current.rows {
			v := (*[12]byte)(b[12*i:])
			*at(first, stride, i) = time.Unix(int64(le.Uint64(v[:8])), int64(le.Uint32(v[8:]))).UTC()
		}
	}
}

func (d *decoder) texts(tag byte, first *string) {
	b, rows, stride := d.column(tag, 4), d.current.rows, d.current.stride
	if b == nil {
		return
	}
	all := string(b[4*rows:]) // one allocation for the column
	var start uint32
	for i := range rows {
		end := le.Uint32(b[4*i:])
		if end < start || uint64(end) > uint64(len(all)) {
			d.damaged(tag)
			return
		}
		s := all[start:end]
		if d.repair {
			s = repaired(s)
		}
		*at(first, stride, i), start = s, end
	}
}

func (d *decoder) raw(tag byte, field *json.RawMessage) {
	if b := d.column(tag, 0); len(b) > 0 {
		*field = bytes.Clone(b)
	}
}

func (d *decoder) labels(tag byte, first *map[string]string, wanted keys) {
	b, rows, stride := d.column(tag, 4), d.current.rows, d.current.stride
	if b == nil {
		return
	}
	sets, ok := readSets(b[4*rows:], wanted.only)
	for i := 0; ok && i < rows; i++ {
		number := le.Uint32(b[4*i:])
		ok = uint64(number) < uint64(len(sets))
		if ok {
			*at(first, stride, i) = sets[number]
		}
	}
	if !ok {
		d.damaged(tag)
	}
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
