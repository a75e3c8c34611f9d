package strategy

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
)

// Feed keeps a plugin's signals up to date for one workload. No method blocks. Values must be
// comparable.
type Feed interface {
	// Read returns the latest signals, and starts or continues fetching them. Ready is false until
	// the first attempt to fetch them has ended.
	Read(abi.Workload) (signals map[string]abi.Signal, ready bool)
	// Idle says that the signals are not needed until the next Read.
	Idle()
	// Close says that the signals will not be needed again.
	Close()
}

// ItemFeed is a Feed that also samples signals for each item. Idle and Close apply to those too.
type ItemFeed interface {
	Feed
	// ItemSignals names the signals that are sampled for each item. It starts nothing.
	ItemSignals() []string
	// ReadItems returns the latest samples by item and signal, which are read-only, and starts or
	// continues sampling. Pods has the pod of each item that has one, and is not modified later. A
	// sample may be missing, but is never one of another pod. Each has SampledAt, even with an error.
	//
	// The caller discards a sample from before voidBefore. The feed takes it again as soon as it
	// can, and wakes the workload once it has replaced all such samples, or when a value changes.
	ReadItems(w abi.Workload, pods map[string]*corev1.Pod, voidBefore time.Time) map[string]map[string]abi.Signal
}

// FixedSignals returns a value for Services.Signals that fetches nothing. Each request carries what
// the values function returns at that moment.
func FixedSignals(values func(plugin string) map[string]abi.Signal) func(string, func()) Feed {
	return func(plugin string, _ func()) Feed { return &fixedFeed{plugin, values} }
}

type fixedFeed struct {
	plugin string
	values func(string) map[string]abi.Signal
}

func (f *fixedFeed) Read(abi.Workload) (map[string]abi.Signal, bool) { return f.values(f.plugin), true }

func (*fixedFeed) Idle()  {}
func (*fixedFeed) Close() {}

// signals returns the signals for a plugin's next request.
func (p *Decider) signals(memory *pluginMemory) (_ map[string]abi.Signal, ready bool) {
	if memory.feed == nil {
		return nil, true
	}
	p.feeds[memory.feed] = true
	return memory.feed.Read(p.signalScope())
}

// signalScope returns the workload as its signals know it. A query selects pods by their revision label, so
// $revision must be the label's value.
func (p *Decider) signalScope() abi.Workload {
	w := p.header().Workload
	w.Revision = strings.TrimPrefix(w.Revision, p.workload.RevisionPrefix)
	return w
}
