package podclient

import "context"

const (
	// ownSlots is how many requests a workload may have in flight whatever the others do.
	ownSlots = 8
	// pooledSlots is how many more all workloads may have between them.
	pooledSlots = 256
)

// Pool bounds the requests in flight. Each workload also has a few slots of its own, so pods that
// hang can fill the pool without holding up any other workload.
type Pool struct{ slots chan struct{} }

// NewPool returns a pool with no request in flight.
func NewPool() Pool { return Pool{make(chan struct{}, pooledSlots)} }

// Share is one workload's access to a Pool.
type Share struct{ own, pooled chan struct{} }

// NewShare returns the share of one more workload. A share needs no closing.
func (p Pool) NewShare() Share { return Share{make(chan struct{}, ownSlots), p.slots} }

// Acquire waits for a slot, and returns the function that frees it.
func (s Share) Acquire(ctx context.Context) (release func(), err error) {
	slots := s.own
	select {
	case s.own <- struct{}{}:
	default:
		select {
		case s.own <- struct{}{}:
		case s.pooled <- struct{}{}:
			slots = s.pooled
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() { <-slots }, nil
}
