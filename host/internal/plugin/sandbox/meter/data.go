package meter

// Go leaves out every run of zeros from its data, and so emits tens of thousands of segments. wazero
// keeps some 100 bytes for each, and more for each instance. So the rewriter joins segments again.

// maxDataGap is the longest run of zeros that is put between two segments to join them.
const maxDataGap = 64

// segment is data that is copied to memory when a module is instantiated.
type segment struct {
	start int64
	data  buffer
}

func (s *segment) end() int64 { return s.start + int64(len(s.data)) }

func (s *segment) write(out *buffer) {
	out.put(0) // It is active, and for the only memory.
	out.constant(int(int32(s.start)))
	out.put(opEnd)
	out.sized(s.data)
}

// rewriteData copies the data section.
func (m *rewriter) rewriteData(r *reader) {
	var (
		joined  *segment // not yet written
		written int64    // memory is still zero from here on
	)
	flush := func() {
		if joined != nil {
			joined.write(m.sections[sectionData].add())
			written, joined = max(written, joined.end()), nil
		}
	}
	m.segments = r.count(maxSegments, "data segments")
	for range m.segments {
		from := r.pos
		start, data, active := m.readData(r)
		if !active || m.namesData {
			flush()
			m.sections[sectionData].add().put(r.since(from)...)
			continue
		}
		if joined == nil || joined.end() < written || start < joined.end() || start > joined.end()+maxDataGap {
			flush()
			joined = &segment{start: start}
		}
		joined.data = append(joined.data, make([]byte, start-joined.end())...)
		joined.data.put(data...)
	}
	flush()
}

// readData reads a segment. Only an active one has a start.
func (m *rewriter) readData(r *reader) (start int64, data []byte, active bool) {
	const passive, hasMemory = 1, 2
	flags := r.index(3, "kind of data segment")
	if flags == hasMemory {
		r.index(1, "memory")
	}
	if flags != passive {
		m.body = m.body[:0]
		offset := m.rewriteConstant(r, &m.body)
		if offset.op != opI32Const {
			r.damaged("a data segment's offset is not an i32")
		}
		start = int64(offset.operand)
	}
	return start, r.bytes(r.length("bytes")), flags != passive
}
