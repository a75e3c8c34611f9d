package logging

import (
	"sync/atomic"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// global receives controller-runtime's own log lines. It is nil until SetGlobal
// is called, and the lines are dropped until then.
var global atomic.Pointer[logr.Logger]

// controller-runtime prints a stack trace if it has no logger 30 s after the
// process starts, and it keeps only the first logger that it is given. This
// package therefore gives it a relay at once, which SetGlobal can redirect.
func init() {
	ctrllog.SetLogger(logr.New(relay{func(root logr.Logger) logr.Logger { return root }}))
}

// relay forwards each line to the current global logger.
type relay struct {
	// derive adds the names and values that this logger has been given.
	derive func(root logr.Logger) logr.Logger
}

func (relay) Init(logr.RuntimeInfo) {}

func (relay) Enabled(verbosity int) bool {
	root := global.Load()
	return root != nil && root.V(verbosity).Enabled()
}

func (r relay) Info(verbosity int, message string, pairs ...any) {
	if root := global.Load(); root != nil {
		r.derive(*root).V(verbosity).Info(message, pairs...)
	}
}

func (r relay) Error(err error, message string, pairs ...any) {
	if root := global.Load(); root != nil {
		r.derive(*root).Error(err, message, pairs...)
	}
}

func (r relay) WithValues(pairs ...any) logr.LogSink {
	return relay{func(root logr.Logger) logr.Logger { return r.derive(root).WithValues(pairs...) }}
}

func (r relay) WithName(name string) logr.LogSink {
	return relay{func(root logr.Logger) logr.Logger { return r.derive(root).WithName(name) }}
}
