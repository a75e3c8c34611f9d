package sandbox

import (
	"slices"
	"sync"
	"time"
)

// pool keeps instances between calls, with their pages still mapped: faulting
// them in again costs many times more than resetting them.
//
// Instances are closed under the lock, so that none is still closing when drop
// returns and its module's code is freed.
type pool struct {
	options Options

	mu    sync.Mutex
	idle  []idleInstance // longest idle first
	bytes int64
	timer *time.Timer // nil unless a sweep is due
}

type idleInstance struct {
	*instance
	expires time.Time
}

// take returns the instance of m that ran last, or nil.
func (p *pool) take(m *Module) *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.removeLatest(m)
}

func (p *pool) removeLatest(m *Module) *instance {
	for i, idle := range slices.Backward(p.idle) {
		if idle.module == m {
			return p.remove(i)
		}
	}
	return nil
}

func (p *pool) put(inst *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// Small calls must not keep alive the memory that a large call needed long ago.
	oversized := time.Since(inst.lastFilled) > p.options.IdleTimeout
	if oversized || inst.resident() > p.options.MaxIdleBytes {
		inst.close()
		return
	}
	p.idle = append(p.idle, idleInstance{inst, time.Now().Add(p.options.IdleTimeout)})
	p.bytes += inst.resident()
	for len(p.idle) > p.options.MaxIdle || p.bytes > p.options.MaxIdleBytes {
		p.remove(0).close()
	}
	if p.timer == nil {
		p.timer = time.AfterFunc(p.options.IdleTimeout, p.sweep)
	}
}

// drop closes the instances of m.
func (p *pool) drop(m *Module) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for inst := p.removeLatest(m); inst != nil; inst = p.removeLatest(m) {
		inst.close()
	}
	if len(p.idle) == 0 && p.timer != nil && p.timer.Stop() {
		p.timer = nil
	}
}

// sweep closes the instances that have been idle for too long.
func (p *pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		if left := time.Until(p.idle[0].expires); left > 0 {
			p.timer.Reset(left)
			return
		}
		p.remove(0).close()
	}
	p.timer = nil
}

func (p *pool) remove(i int) *instance {
	inst := p.idle[i].instance
	p.idle = slices.Delete(p.idle, i, i+1)
	p.bytes -= inst.resident()
	return inst
}
