package rollout

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/quantities"
	"tack.dev/tack/host/internal/util/text"
)

// A preparation goes through these phases, and is removed at the end:
//
//	Running ──▶ Succeeded ──┐
//	  ▲ │                   ├──▶ Undoing ──▶ (removed)
//	  │ ▼                   │      ▲ │
//	 Failed ────────────────┘      │ ▼
//	                            UndoFailed
//
// An action that has failed may have taken effect, so it is undone too. One that is running cannot be called
// off, so its undo waits. Preparations are part of the record, and outlast the rollout that began them.

// MaxPreparations is the most preparations that a workload has at once.
const MaxPreparations = 64

// A failed action or undo is retried after firstRetry. The delay doubles up to maxRetry.
const (
	firstRetry = 5 * time.Second
	maxRetry   = 2 * time.Minute
)

// Results has the outcome of each finished attempt at an action or an undo, by key. Nil means success.
type Results map[string]error

// InFlight reports whether a preparation has an attempt without a result.
func InFlight(p *v1alpha1.Preparation) bool {
	return p.Phase == v1alpha1.PreparationRunning || p.Phase == v1alpha1.PreparationUndoing
}

// IsUndoing reports whether a preparation's undo has begun.
func IsUndoing(p *v1alpha1.Preparation) bool {
	return p.Phase == v1alpha1.PreparationUndoing || p.Phase == v1alpha1.PreparationUndoFailed
}

// OwesUndo reports whether a rollout, which may be nil, has a preparation to undo.
func OwesUndo(r *v1alpha1.Rollout) bool {
	return r != nil && slices.ContainsFunc(r.Preparations, func(p v1alpha1.Preparation) bool { return p.OwesUndo })
}

// Definition returns the stored action of a preparation.
func Definition(r *v1alpha1.Rollout, p *v1alpha1.Preparation) (action v1alpha1.PluginAction, err error) {
	// A user can edit the definitions where they are stored in an annotation.
	data := []byte(r.Definitions[p.Definition])
	if err = quantities.Check(data); err == nil {
		err = json.Unmarshal(data, &action)
	}
	if err != nil {
		return action, fmt.Errorf("its stored definition is damaged: %w", err)
	}
	return action, nil
}

// DescribePreparation says in a phrase where a preparation stands.
func DescribePreparation(p *v1alpha1.Preparation) string {
	what := fmt.Sprintf("action %s for %s", p.Action, p.Item)
	if IsUndoing(p) {
		what = "the undo of " + what
	} else if p.Peer != "" {
		what += " with peer " + p.Peer
	}
	switch p.Phase {
	case v1alpha1.PreparationSucceeded:
		return what + " has succeeded"
	case v1alpha1.PreparationFailed, v1alpha1.PreparationUndoFailed:
		return what + " has failed: " + p.Message
	}
	return what + " is running"
}

// Preparations returns the preparations. Change one only by passing it to a method of the Machine.
func (m *Machine) Preparations() []*v1alpha1.Preparation { return slices.Clone(m.preparations) }

// loadPreparations starts from the stored preparations, and applies the results of their attempts.
func (m *Machine) loadPreparations() {
	last := m.stored.Last
	if last == nil {
		return
	}
	m.definitions = maps.Clone(last.Definitions)
	for i := range last.Preparations {
		p := last.Preparations[i].DeepCopy()
		err, finished := m.spec.Results[p.Key]
		switch {
		case !finished || !InFlight(p):
		case err == nil && IsUndoing(p):
			continue
		case err == nil:
			m.setPhase(p, v1alpha1.PreparationSucceeded, "")
		case IsUndoing(p):
			m.setPhase(p, v1alpha1.PreparationUndoFailed, err.Error())
		default:
			m.setPhase(p, v1alpha1.PreparationFailed, err.Error())
		}
		m.preparations = append(m.preparations, p)
	}
}

// storePreparations fills in a rollout's preparations, and the definitions that they use.
func (m *Machine) storePreparations(r *v1alpha1.Rollout) {
	r.Preparations, r.Definitions = nil, nil
	for _, p := range m.preparations {
		if r.Definitions == nil {
			r.Definitions = map[string]string{}
		}
		r.Preparations, r.Definitions[p.Definition] = append(r.Preparations, *p), m.definitions[p.Definition]
	}
}

func (m *Machine) setPhase(p *v1alpha1.Preparation, phase v1alpha1.PreparationPhase, message string) {
	p.Phase, p.Since, p.Message = phase, *m.timestamp(), text.Clean(message, MaxRequestBytes)
}

// attempt starts the next attempt of a preparation, under a new key.
func (m *Machine) attempt(p *v1alpha1.Preparation, phase v1alpha1.PreparationPhase) {
	p.Attempts++
	m.setPhase(p, phase, "")
	digest := sha256.Sum256(fmt.Appendf(nil, "%v %d %d", *p, m.stored.serial(), m.now.UnixNano()))
	p.Key = fmt.Sprintf("%x", digest[:8])
}

// define stores a preparation's action. An action that has lost its undo does not replace one that owes it.
func (m *Machine) define(p *v1alpha1.Preparation, action *v1alpha1.PluginAction) {
	if action == nil || (p.OwesUndo && action.Undo == nil) {
		return
	}
	data, _ := json.Marshal(action) // The type holds nothing that cannot be encoded.
	digest := sha256.Sum256(data)
	p.Definition, p.OwesUndo = fmt.Sprintf("%x", digest[:5]), action.Undo != nil
	if m.definitions == nil {
		m.definitions = map[string]string{}
	}
	m.definitions[p.Definition] = string(data)
}

// Prepare starts or retries an action. It replaces an earlier preparation, which may be nil, and takes over its
// undo and its back-off.
func (m *Machine) Prepare(p v1alpha1.Preparation, action *v1alpha1.PluginAction, earlier *v1alpha1.Preparation) {
	if earlier != nil {
		p.Definition, p.OwesUndo = earlier.Definition, earlier.OwesUndo
		if earlier.Phase == v1alpha1.PreparationFailed {
			p.Attempts = earlier.Attempts
		}
		m.Drop(earlier)
	}
	p.Target = m.Target()
	m.define(&p, action)
	m.attempt(&p, v1alpha1.PreparationRunning)
	m.preparations = append(m.preparations, &p)
}

// RetryIsDue reports whether the back-off of a failed action or undo is over.
func (m *Machine) RetryIsDue(p *v1alpha1.Preparation) bool {
	backoff := min(firstRetry<<min(max(p.Attempts-1, 0), 16), maxRetry)
	return m.requeue.Due(p.Since.Add(backoff), m.now)
}

// Retry starts a failed undo again. Action is the Plugin's present definition, or nil if it has none, so that
// correcting the Plugin corrects the next attempt.
func (m *Machine) Retry(p *v1alpha1.Preparation, action *v1alpha1.PluginAction) {
	m.define(p, action)
	m.attempt(p, v1alpha1.PreparationUndoing)
}

// Undo starts a preparation's undo, or removes a preparation that has none. It does nothing while the action
// is running, so the caller must ask again in later reconciles.
func (m *Machine) Undo(p *v1alpha1.Preparation) {
	switch {
	case InFlight(p) || IsUndoing(p):
	case p.OwesUndo:
		p.Attempts = 0
		m.attempt(p, v1alpha1.PreparationUndoing)
	default:
		m.Drop(p)
	}
}

// UndoNeedsPod reports whether a preparation's undo is a request to its member's pod.
func (m *Machine) UndoNeedsPod(p *v1alpha1.Preparation) bool {
	action, err := Definition(&v1alpha1.Rollout{Definitions: m.definitions}, p)
	return err == nil && action.Undo != nil && action.Undo.HTTP != nil
}

// JustEnded reports whether this reconcile is the first to know the result of a preparation's attempt.
func (m *Machine) JustEnded(p *v1alpha1.Preparation) bool {
	_, ended := m.spec.Results[p.Key]
	return ended
}

// Drop removes a preparation without undoing it.
func (m *Machine) Drop(p *v1alpha1.Preparation) {
	m.preparations = slices.DeleteFunc(m.preparations, func(other *v1alpha1.Preparation) bool { return other == p })
}
