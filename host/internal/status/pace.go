package status

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
)

// The gap between reports of progress doubles within these bounds, so a short
// rollout is followed closely and a long one costs few writes.
const (
	minProgressGap = time.Second
	maxProgressGap = 8 * time.Second
)

// Pacer coalesces the status writes that only report progress, for each object
// of one kind. The zero value is ready for use.
type Pacer struct {
	// Off admits every status at once.
	Off bool

	mu    sync.Mutex
	paces map[types.NamespacedName]pace
}

// pace is an object's last write, and how long progress must wait after it.
type pace struct {
	last time.Time
	gap  time.Duration
}

// Admit reports whether a status that differs from the stored one is to be
// written now. Only progress is ever put off, and then the alarm is set for its
// turn. Whatever a later pass relies on is more than progress.
func (p *Pacer) Admit(name types.NamespacedName, onlyProgress bool, now time.Time, next *alarm.Alarm) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	was, gap := p.paces[name], minProgressGap
	if onlyProgress && !p.Off {
		if !next.Due(was.last.Add(was.gap), now) {
			return false
		}
		if busy := now.Before(was.last.Add(was.gap + maxProgressGap)); busy {
			gap = min(2*was.gap, maxProgressGap)
		}
	}
	if p.paces == nil {
		p.paces = map[types.NamespacedName]pace{}
	}
	p.paces[name] = pace{now, gap}
	return true
}

// Forget drops what is remembered for an object.
func (p *Pacer) Forget(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.paces, name)
}

// ClearProgress blanks the texts that change while a workload's standing does
// not. Two statuses that are equal after that, and after the controller has
// cleared its own counts, differ only in progress.
func ClearProgress(s *v1alpha1.WorkloadStatus) {
	for i := range s.Conditions {
		s.Conditions[i].Message = ""
	}
	for i := range s.Plugins {
		s.Plugins[i].Reason = ""
	}
	// Later passes carry the reason of a pause or an abort over.
	if r := s.Rollout; r != nil && r.Phase != v1alpha1.RolloutPaused && r.Phase != v1alpha1.RolloutAborted {
		r.Reason = ""
		if r.Phase == v1alpha1.RolloutProgressing {
			r.Cause = ""
		}
	}
}
