// Package record keeps the plugins' distinct decisions and their failures as
// case files, for "tack replay" and "tack plugin test" to run again.
package record

import (
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"tack.dev/tack/host/internal/plugin/guest"
)

const (
	// DefaultLimit is in bytes, for all the cases in a directory.
	DefaultLimit = 128 << 20
	// MinLimit is the lowest limit that a manager accepts.
	MinLimit = 1 << 20
	// backlog is how many decisions may wait to be written. As many failures may wait too.
	backlog = 256
	// maxBacklogItems bounds the memory of each backlog when requests are large.
	maxBacklogItems = 100_000
)

// Recorder writes case files in the background.
type Recorder struct {
	caseStore *caseStore
	log       hclog.Logger

	decisions, failures queue
	dropped             atomic.Int64
	closing             chan struct{}
	running             sync.WaitGroup
	// failing is true from a write that failed until one succeeds.
	failing bool
}

// Open creates dir if necessary, and records into it until Close. Cases that are in dir already
// count towards the limit. Other files are left alone.
func Open(dir string, limit int64, log hclog.Logger) (*Recorder, error) {
	s, err := openCaseStore(dir, limit)
	if err != nil {
		return nil, err
	}
	r := &Recorder{
		caseStore: s,
		log:       log,
		decisions: queue{waiting: make(chan guest.Decision, backlog)},
		failures:  queue{waiting: make(chan guest.Decision, backlog)},
		closing:   make(chan struct{}),
	}
	r.running.Go(r.run)
	return r, nil
}

// Record saves the result of one call of a plugin. It never blocks: if the disk has fallen behind,
// the decision is dropped.
func (r *Recorder) Record(d guest.Decision) {
	if d.Plugin == "" || d.Remembered {
		return
	}
	q := &r.decisions
	if d.Failure != nil {
		q = &r.failures
	}
	queued := q.offer(d)
	if !queued {
		r.dropped.Add(1)
	}
}

// queue holds the decisions that wait to be written, and counts the items in their requests.
type queue struct {
	waiting chan guest.Decision
	items   atomic.Int64
}

func (q *queue) offer(d guest.Decision) (taken bool) {
	size := itemsOf(d)
	total := q.items.Add(size)
	if total <= max(size, maxBacklogItems) {
		select {
		case q.waiting <- d.Detach():
			return true
		default:
		}
	}
	q.items.Add(-size)
	return false
}

func itemsOf(d guest.Decision) int64 { return int64(len(guest.Items(d.Request))) }

// Close writes what is waiting, and stops.
func (r *Recorder) Close() {
	close(r.closing)
	r.running.Wait()
	_ = r.caseStore.root.Close() // It holds nothing that is unwritten.
}

func (r *Recorder) run() {
	for {
		select {
		case d := <-r.failures.waiting:
			r.write(d)
			r.failures.items.Add(-itemsOf(d))
		case d := <-r.decisions.waiting:
			r.write(d)
			r.decisions.items.Add(-itemsOf(d))
		case <-r.closing:
			if len(r.failures.waiting)+len(r.decisions.waiting) == 0 {
				return
			}
		}
		if len(r.failures.waiting)+len(r.decisions.waiting) == 0 {
			n := r.dropped.Swap(0)
			if n > 0 {
				r.log.Warn("Decisions came faster than they could be recorded", "dropped", n)
			}
		}
	}
}

// write saves a decision. It logs only the first of consecutive errors, because a full disk makes
// every write fail.
func (r *Recorder) write(d guest.Decision) {
	err := r.save(d)
	if err != nil && !r.failing {
		r.log.Warn("Could not record a decision", "plugin", d.Plugin, "error", err)
	}
	r.failing = err != nil
}

func (r *Recorder) save(d guest.Decision) error {
	c, err := Case(d)
	if err != nil {
		return err
	}
	name, err := fileName(d, c)
	if err != nil || r.caseStore.has(name) {
		return err
	}
	data, err := c.YAML()
	if err != nil {
		return err
	}
	return r.caseStore.put(name, data)
}
