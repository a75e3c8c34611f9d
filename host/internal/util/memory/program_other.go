//go:build !linux

package memory

// PageOutProgram does nothing, as only Linux takes such advice.
func PageOutProgram() {}
