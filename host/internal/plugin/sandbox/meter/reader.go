package meter

import (
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf8"
)

// refusal carries an error from deep in the reader up to Rewrite. Nearly every
// read can fail, and checking each would bury the grammar.
type refusal struct{ error }

func refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf(format, args...)})
}

// atMost refuses a module that has more than limit of something.
func atMost(n, limit int, what string) {
	if n > limit {
		refuse("the module is too large: it has %d %s and the limit is %d", n, what, limit)
	}
}

// reader reads file[pos:end]. Positions are offsets in the whole file, so that
// errors can quote them.
type reader struct {
	file     []byte
	pos, end int
}

func (r *reader) damaged(format string, args ...any) {
	refuse("the module is damaged at byte %d: %s; build or copy it again", r.pos, fmt.Sprintf(format, args...))
}

func (r *reader) unsupported(format string, args ...any) {
	refuse("the module uses %s at byte %d; build it for WebAssembly 2.0, without later proposals",
		fmt.Sprintf(format, args...), r.pos)
}

func (r *reader) left() int { return r.end - r.pos }

func (r *reader) finish(what string) {
	if r.left() != 0 {
		r.damaged("%d bytes follow the end of %s", r.left(), what)
	}
}

func (r *reader) bytes(n int) []byte {
	if n > r.left() {
		r.damaged("it ends too early")
	}
	r.pos += n
	return r.file[r.pos-n : r.pos : r.pos]
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

// since returns what has been read from position start on.
func (r *reader) since(start int) []byte { return r.file[start:r.pos:r.pos] }

func (r *reader) u32() uint32 {
	n, size := binary.Uvarint(r.file[r.pos:min(r.end, r.pos+binary.MaxVarintLen32)])
	if size <= 0 || n > math.MaxUint32 {
		r.damaged("a number is malformed")
	}
	r.pos += size
	return uint32(n)
}

// signed reads a signed LEB128 number of at most the given width.
func (r *reader) signed(bits int) int64 {
	var n int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		n |= int64(b&0x7f) << shift
		if b&0x80 == 0 {
			unused := max(0, 64-shift-7)
			return n << unused >> unused
		}
	}
	r.damaged("a number is malformed")
	return 0
}

// length reads a number of bytes or items. Each item takes at least a byte, so
// a length beyond the bytes left is false, and nobody allocates on its word.
func (r *reader) length(what string) int {
	n := r.u32()
	if int64(n) > int64(r.left()) {
		r.damaged("it promises %d %s but only %d bytes are left", n, what, r.left())
	}
	return int(n)
}

func (r *reader) count(limit int, what string) int {
	n := r.length(what)
	atMost(n, limit, what)
	return n
}

// index reads an index below n. The rewriter appends types, functions, globals,
// locals and labels, which an index that was out of range must not reach.
func (r *reader) index(n int, what string) uint32 {
	i := r.u32()
	if int64(i) >= int64(n) {
		r.damaged("%s %d does not exist", what, i)
	}
	return i
}

// part reads a size and returns a reader for that many bytes.
func (r *reader) part() *reader {
	n := r.length("bytes")
	r.pos += n
	return &reader{file: r.file, pos: r.pos - n, end: r.pos}
}

func (r *reader) name() string {
	name := r.bytes(r.count(maxNameBytes, "bytes in a name"))
	if !utf8.Valid(name) {
		r.damaged("a name is not UTF-8")
	}
	return string(name)
}

func (r *reader) valueType() byte {
	t := r.byte()
	if typeNames[t] == "" {
		r.unsupported("value type %#x", t)
	}
	return t
}

func (r *reader) valueTypes(what string) string {
	types := make([]byte, r.count(maxArity, what))
	for i := range types {
		types[i] = r.valueType()
	}
	return string(types)
}

// limits reads the size of a table or memory and returns its minimum.
func (r *reader) limits() int64 {
	flags := r.byte()
	if flags > 1 {
		r.unsupported("a shared or 64-bit memory or table")
	}
	minimum := r.u32()
	if flags == 1 {
		r.u32()
	}
	return int64(minimum)
}

// buffer builds the rewritten module.
type buffer []byte

func (b *buffer) put(bytes ...byte) { *b = append(*b, bytes...) }

func (b *buffer) u32(n uint32) { *b = binary.AppendUvarint(*b, uint64(n)) }

func (b *buffer) signed(n int64) {
	for ; n < -64 || n > 63; n >>= 7 {
		b.put(byte(n) | 0x80)
	}
	b.put(byte(n) & 0x7f)
}

// op appends an instruction that takes one index.
func (b *buffer) op(op byte, index uint32) {
	b.put(op)
	b.u32(index)
}

// access appends a load or a store, with no hint of its alignment.
func (b *buffer) access(op byte, offset uint32) {
	b.put(op, 0)
	b.u32(offset)
}

func (b *buffer) constant(n int) {
	b.put(opI32Const)
	b.signed(int64(n))
}

func (b *buffer) sized(content []byte) {
	b.u32(uint32(len(content)))
	b.put(content...)
}

// vector is a list of encoded items.
type vector struct {
	count int
	items buffer
}

// add counts one more item and returns the buffer to write it to.
func (v *vector) add() *buffer {
	v.count++
	return &v.items
}

// section appends v as a section, unless it is empty.
func (b *buffer) section(id byte, v vector) {
	if v.count == 0 {
		return
	}
	var count buffer
	count.u32(uint32(v.count))
	b.op(id, uint32(len(count)+len(v.items)))
	b.put(count...)
	b.put(v.items...)
}
