package strategy

import (
	"strings"

	"tack.dev/tack/abi"
)

// Feed keeps a plugin's signals current for one workload. No method blocks.
// Values must be comparable.
type Feed interface {
	// Read returns the latest signals, and keeps them coming. Ready is false
	// until the first attempt to fetch them has ended.
	Read(abi.Workload) (signals map[string]abi.Signal, ready bool)
	// Idle says that they are not needed until the next Read.
	Idle()
	// Close says that they never will be.
	Close()
}

// FixedSignals returns a Services.Signals that fetches nothing: each request
// carries what the function returns at that moment.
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

// signals returns what a plugin's next request carries.
func (p *Pass) signals(memory *pluginMemory) (_ map[string]abi.Signal, ready bool) {
	if memory.feed == nil {
		return nil, true
	}
	p.feeds[memory.feed] = true
	// A query finds pods by their label.
	w := p.header().Workload
	w.Revision = strings.TrimPrefix(w.Revision, p.workload.RevisionPrefix)
	return memory.feed.Read(w)
}
