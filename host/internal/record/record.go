// Package record keeps the plugins' distinct decisions and their failures as
// case files, for "tack replay" and "tack plugin test" to run again.
package record

import (
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"tack.dev/tack/host/internal/guest"
)

const (
	// DefaultLimit is in bytes, for all the cases in a directory.
	DefaultLimit = 128 << 20
	// MinLimit is the lowest limit that a manager accepts.
	MinLimit = 1 << 20
	// backlog is how many decisions may wait to be written, and how many failures
	// beside them.
	backlog = 256
	// maxBacklogItems bounds the memory of each backlog when requests are large.
	maxBacklogItems = 100_000
)

// Recorder writes case files in the background.
type Recorder struct {
	shelf *shelf
	log   hclog.Logger

	decisions, failures queue
	dropped             atomic.Int64
	closing             chan struct{}
	running             sync.WaitGroup
	// failing is true from a write that failed until one succeeds.
	failing bool
}

// Open makes dir if need be, and records into it until Close. The cases that it
// has already count toward the limit, and any other file is left alone.
func Open(dir string, limit int64, log hclog.Logger) (*Recorder, error) {
	s, err := openShelf(dir, limit)
	if err != nil {
		return nil, err
	}
	r := &Recorder{
		shelf:     s,
		log:       log,
		decisions: queue{waiting: make(chan guest.Decision, backlog)},
		failures:  queue{waiting: make(chan guest.Decision, backlog)},
		closing:   make(chan struct{}),
	}
	r.running.Go(r.run)
	return r, nil
}

// Record keeps what comes of a call of a plugin. It never blocks: if the disk has
// fallen behind, the decision is dropped.
func (r *Recorder) Record(d guest.Decision) {
	if d.Plugin == "" || d.Remembered {
		return
	}
	q := &r.decisions
	if d.Failure != nil {
		q = &r.failures
	}
	if !q.offer(d) {
		r.dropped.Add(1)
	}
}

// queue is a backlog.
type queue struct {
	waiting chan guest.Decision
	items   atomic.Int64
}

func (q *queue) offer(d guest.Decision) (taken bool) {
	size := itemsOf(d)
	if q.items.Add(size) <= max(size, maxBacklogItems) {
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
	_ = r.shelf.root.Close() // It holds nothing that is unwritten.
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
			if n := r.dropped.Swap(0); n > 0 {
				r.log.Warn("Decisions came faster than they could be recorded", "dropped", n)
			}
		}
	}
}

// write logs only the first of a run of errors, as a full disk fails them all.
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
	if err != nil || r.shelf.has(name) {
		return err
	}
	data, err := c.YAML()
	if err != nil {
		return err
	}
	return r.shelf.put(name, data)
}
