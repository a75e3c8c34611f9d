package packed

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"tack.dev/tack/abi"
)

// A codec writes or reads the columns of one table at a time. Each column is
// named by its tag and by the address of its field in the first row.
type codec interface {
	bools(tag byte, first *bool)                          // u8 each
	ints(tag byte, first *int)                            // i64 each
	floats(tag byte, first *float64)                      // f64 each
	times(tag byte, first *time.Time)                     // Unix seconds:i64 nanoseconds:u32 each
	texts(tag byte, first *string)                        // a string table: end:u32 each, then the bytes
	labels(tag byte, first *map[string]string, k keys)    // set:u32 each, then the distinct sets
	raw(tag byte, field *json.RawMessage)                 // the bytes; only in a table of one row
	nested(tag byte, rows int, stride uintptr, v visitor) // a table

	// skips reports whether a column is known to be all zero, so that nothing need be done for it.
	// Its field has that address and size.
	skips(tag byte, first unsafe.Pointer, size uintptr) bool
	shape() shape
	decoding() bool
	description() *abi.Description
}

// A visitor lists the columns of a nested table that has the given number of
// rows. When decoding, it first makes room for them.
type visitor func(rows int)

// keys says which entries of a map to send.
type keys struct {
	all  bool
	only []string
}

// shape is the layout in memory of the rows that a codec is working on.
type shape struct {
	rows   int
	stride uintptr
}

func skips[T any](c codec, tag byte, first *T) bool {
	return c.skips(tag, unsafe.Pointer(first), unsafe.Sizeof(*first))
}

// at returns the address of a field in the given row, where first is that field's address in row 0.
// An accessor function for each field would avoid unsafe, but calls are expensive in WebAssembly,
// and this is the inner loop of every decision. The row must be below shape.rows.
func at[T any](first *T, stride uintptr, row int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), stride*uintptr(row)))
}

// list is a slice, in a table of one row. It decodes as empty, never as nil.
func list[T any](c codec, tag byte, field *[]T, columns func(codec, *T)) {
	var row T
	c.nested(tag, len(*field), unsafe.Sizeof(row), func(rows int) {
		if e, encoding := c.(*encoder); encoding {
			e.summary = summarize(*field)
		} else {
			*field = make([]T, rows)
		}
		if rows > 0 {
			columns(c, &(*field)[0])
		}
	})
}

// listOrNil is a list that decodes as nil if it is empty, like a field that JSON leaves out.
func listOrNil[T any](c codec, tag byte, field *[]T, columns func(codec, *T)) {
	if skips(c, tag, field) {
		return
	}
	list(c, tag, field, columns)
	if c.decoding() && len(*field) == 0 {
		*field = nil
	}
}

// dictionary is a map, in a table of one row. Its keys take tag 1.
func dictionary[V any](c codec, tag byte, field *map[string]V, columns func(codec, *V)) {
	if skips(c, tag, field) {
		return
	}
	type entry struct {
		key   string
		value V
	}
	var entries []entry
	if len(*field) > 0 {
		for _, key := range slices.Sorted(maps.Keys(*field)) {
			entries = append(entries, entry{key, (*field)[key]})
		}
	}
	list(c, tag, &entries, func(c codec, e *entry) {
		c.texts(1, &e.key)
		columns(c, &e.value)
	})
	if c.decoding() && len(entries) > 0 {
		*field = make(map[string]V, len(entries))
		for _, e := range entries {
			(*field)[e.key] = e.value
		}
	}
}

// dictionaries is a column of maps: one table of all their entries, by row and then by key. The
// keys take tag 1, and the numbers of their rows tag 63. A column of empty maps is left out.
func dictionaries[V any](c codec, tag byte, first *map[string]V, columns func(codec, *V)) {
	if skips(c, tag, first) {
		return
	}
	outer := c.shape()
	var entries []rowEntry[V]
	if !c.decoding() {
		entries = flatten(first, outer)
	}
	list(c, tag, &entries, func(c codec, e *rowEntry[V]) {
		c.texts(1, &e.key)
		c.ints(63, &e.row)
		columns(c, &e.value)
	})
	if !c.decoding() {
		return
	}
	for i := range entries {
		e := &entries[i]
		if e.row < 0 || e.row >= outer.rows {
			continue
		}
		m := at(first, outer.stride, e.row)
		if *m == nil {
			*m = map[string]V{}
		}
		(*m)[e.key] = e.value
	}
}

// rowEntry is an entry of one row's map.
type rowEntry[V any] struct {
	row   int
	key   string
	value V
}

func flatten[V any](first *map[string]V, s shape) (entries []rowEntry[V]) {
	for row := range s.rows {
		m := *at(first, s.stride, row)
		if len(m) == 0 {
			continue
		}
		if entries == nil {
			entries = make([]rowEntry[V], 0, len(m)*(s.rows-row))
		}
		start := len(entries)
		for key, value := range m {
			entries = append(entries, rowEntry[V]{row, key, value})
		}
		slices.SortFunc(entries[start:], func(a, b rowEntry[V]) int { return strings.Compare(a.key, b.key) })
	}
	return entries
}

// optional is a column of pointers: a table of whether each is set, and to what.
func optional[T any](c codec, tag byte, first **T, column func(codec, byte, *T)) {
	if skips(c, tag, first) {
		return
	}
	type option struct {
		set   int
		value T
	}
	outer := c.shape()
	var options []option
	for i := range outer.rows {
		if p := *at(first, outer.stride, i); p != nil {
			if options == nil {
				options = make([]option, outer.rows)
			}
			options[i] = option{1, *p}
		}
	}
	list(c, tag, &options, func(c codec, o *option) {
		c.ints(1, &o.set)
		column(c, 2, &o.value)
	})
	if c.decoding() {
		for i := range min(len(options), outer.rows) {
			if options[i].set != 0 {
				*at(first, outer.stride, i) = &options[i].value
			}
		}
	}
}

// repaired replaces each byte that is not UTF-8, as encoding/json does.
func repaired(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// isASCII is a quick test that none of the strings in b needs repair. Testing b for valid UTF-8
// would not do, because one string may end in a partial rune that the next string completes.
func isASCII(b []byte) bool {
	var bits uint64
	for ; len(b) >= 8; b = b[8:] {
		bits |= le.Uint64(b)
	}
	for _, c := range b {
		bits |= uint64(c)
	}
	return bits&0x8080808080808080 == 0
}
