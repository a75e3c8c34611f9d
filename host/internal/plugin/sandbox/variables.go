package sandbox

import "maps"

// variables are Extism's variables.
type variables struct {
	values map[string][]byte
	// shared means that values belongs to the snapshot and must be copied before
	// it is changed.
	shared bool
	// bytes is their size now, and charged the most that it has been.
	bytes, charged int64
}

// setVariable sets a variable or, for an empty value, removes it.
func (inst *instance) setVariable(name, value []byte) {
	v := &inst.variables
	if old, ok := v.values[string(name)]; ok {
		v.bytes -= int64(len(name)+len(old)) + entryBytes
	}
	if len(value) > 0 {
		v.bytes += int64(len(name)+len(value)) + entryBytes
	}
	if v.bytes > maxVariableBytes || len(name) > maxVariableBytes {
		inst.stop(failure(KindLimit, "the plugin's Extism variables are larger than the limit of %s",
			size(maxVariableBytes)))
	}
	if v.bytes > v.charged {
		inst.charge(v.bytes-v.charged, "an Extism variable")
		v.charged = v.bytes
	}
	if v.shared || v.values == nil {
		own := map[string][]byte{}
		maps.Copy(own, v.values)
		v.values, v.shared = own, false
	}
	if len(value) == 0 {
		delete(v.values, string(name))
	} else {
		v.values[string(name)] = append([]byte(nil), value...)
	}
}
