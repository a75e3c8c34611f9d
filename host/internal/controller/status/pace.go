package status

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/requeue"
)

// The interval between status writes that only report progress doubles within these bounds. A short
// rollout is therefore reported promptly, and a long rollout costs few writes.
const (
	minProgressGap = time.Second
	maxProgressGap = 8 * time.Second
)

// Pacer coalesces the status writes that only report progress, for each object
// of one kind. The zero value is ready for use.
type Pacer struct {
	// Off allows every write at once.
	Off bool

	mu    sync.Mutex
	paces map[types.NamespacedName]pace
}

// pace is the time of an object's last status write, and how long a progress report must wait after
// that write.
type pace struct {
	last time.Time
	gap  time.Duration
}

// Admit reports whether a changed status should be written now. Only a write that merely reports
// progress is ever delayed, and then next is set to the time when the write is due. A change that a
// later reconcile relies on must not be passed as onlyProgress.
func (p *Pacer) Admit(name types.NamespacedName, onlyProgress bool, now time.Time, next *requeue.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	was, gap := p.paces[name], minProgressGap
	if onlyProgress && !p.Off {
		due := next.Due(was.last.Add(was.gap), now)
		if !due {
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

// ClearProgress blanks the texts that change while a workload stays in the same state. If two
// statuses are equal after ClearProgress, and after the controller has cleared its own counts, then
// they differ only in progress.
func ClearProgress(s *v1alpha1.WorkloadStatus) {
	for i := range s.Conditions {
		s.Conditions[i].Message = ""
	}
	s.Drains = nil
	for i := range s.Plugins {
		s.Plugins[i].Reason = ""
	}
	if s.Rollout != nil {
		s.Rollout.Waits = nil
	}
	// The reason for a pause or an abort is not progress: later reconciles read it from status.
	if r := s.Rollout; r != nil && r.Phase != v1alpha1.RolloutPaused && r.Phase != v1alpha1.RolloutAborted {
		r.Reason = ""
		if r.Phase == v1alpha1.RolloutProgressing {
			r.Cause = ""
		}
	}
}
