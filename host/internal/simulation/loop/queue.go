package loop

import "time"

// Queue is a work queue: a key that is added several times before its turn is
// worked on once.
type Queue[K comparable] struct {
	loop    *Loop
	rank    Rank
	work    func(K) time.Time
	waiting map[K]bool
	timers  map[K]*Timer
}

// NewQueue returns a queue that calls work for each key. Work returns when to
// requeue the key, or the zero time.
func NewQueue[K comparable](l *Loop, rank Rank, work func(K) time.Time) *Queue[K] {
	return &Queue[K]{loop: l, rank: rank, work: work, waiting: map[K]bool{}, timers: map[K]*Timer{}}
}

// Add queues the key for the current instant.
func (q *Queue[K]) Add(key K) {
	if q.waiting[key] {
		return
	}
	q.waiting[key] = true
	q.loop.Soon(q.rank, func() {
		q.timers[key].Stop()
		delete(q.timers, key)
		delete(q.waiting, key)
		if again := q.work(key); !again.IsZero() {
			q.timers[key] = q.loop.At(again, func() { q.Add(key) })
		}
	})
}
