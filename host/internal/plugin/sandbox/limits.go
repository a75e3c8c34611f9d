package sandbox

import (
	"cmp"
	"fmt"
	"time"
)

// The default and the range of Limits.Timeout.
const (
	DefaultTimeout = time.Second
	MinTimeout     = time.Millisecond
	MaxTimeout     = 30 * time.Second
)

// The default and the range of Limits.Memory, in bytes.
const (
	DefaultMemory = 128 << 20
	MinMemory     = 1 << 20
	MaxMemory     = 2 << 30
)

// Fixed limits, in bytes.
const (
	// MaxModuleBytes bounds a module's file.
	MaxModuleBytes = 32 << 20
	// MaxOutputBytes bounds Result.Output.
	MaxOutputBytes = 4 << 20
	// MaxMessageBytes bounds Error.Message.
	MaxMessageBytes = 1 << 10
	// MaxLogBytes bounds the text in Result.Log.
	MaxLogBytes = 64 << 10

	maxStackBytes    = 16 << 20
	maxVariableBytes = 1 << 20
)

// Limits bounds each call of a module, and its initialisation.
type Limits struct {
	// Timeout is wall-clock time. Zero means DefaultTimeout.
	Timeout time.Duration
	// Memory is one budget, in bytes, for linear memory, Extism's blocks and
	// variables, tables and the call stack. Zero means DefaultMemory.
	Memory int64
}

// resolve fills in the defaults and checks the ranges.
func (l Limits) resolve() (Limits, error) {
	l = Limits{Timeout: cmp.Or(l.Timeout, DefaultTimeout), Memory: cmp.Or(l.Memory, DefaultMemory)}
	if l.Timeout < MinTimeout || l.Timeout > MaxTimeout {
		return l, fmt.Errorf("the timeout is %s; set it between %s and %s", l.Timeout, MinTimeout, MaxTimeout)
	}
	if l.Memory < MinMemory || l.Memory > MaxMemory {
		return l, fmt.Errorf("the memory limit is %s; set it between %s and %s",
			size(l.Memory), size(MinMemory), size(MaxMemory))
	}
	return l, nil
}

// size prints a number of bytes exactly, in the largest unit that divides it.
type size int64

func (s size) String() string {
	n, units := int64(s), []string{"bytes", "KiB", "MiB", "GiB"}
	for n != 0 && n%1024 == 0 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%d %s", n, units[0])
}
