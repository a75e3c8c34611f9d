package logging

import (
	"sync/atomic"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// global is where controller-runtime's own lines go. Until SetGlobal, it is nil
// and they are dropped.
var global atomic.Pointer[logr.Logger]

// controller-runtime prints a stack trace if it has no logger 30 s after the
// process began, and keeps only the first that it is given. So every program that
// links this package gives it one at once, which SetGlobal can redirect.
func init() {
	ctrllog.SetLogger(logr.New(relay{func(root logr.Logger) logr.Logger { return root }}))
}

// relay passes each line to the global logger of the moment.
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
