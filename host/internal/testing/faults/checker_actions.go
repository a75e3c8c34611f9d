package faults

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/kube"
)

// preparations is what the checker knows about actions.
type preparations struct {
	undoNeedsPod bool
	// prepared is the latest list that Tack has stored, and items holds the item of every key that it has stored.
	prepared []v1alpha1.Preparation
	items    map[string]string
	// ends holds the earliest time at which the application has answered each key.
	ends map[string]time.Time
	// cordoned holds the members that the application has cordoned, and applied the keys that it has acted on.
	cordoned, applied sets.Set[string]
	// begun holds the reconcile that began to prepare a member, by key, until that is checked.
	begun map[string]int
	// reserved holds the members that were in service when Tack began to prepare them.
	reserved sets.Set[string]
	// replaced holds when Tack deleted each pod or changed its containers.
	replaced map[types.UID]time.Time
}

func newPreparations() preparations {
	return preparations{
		ends: map[string]time.Time{}, begun: map[string]int{},
		items: map[string]string{}, cordoned: sets.Set[string]{}, applied: sets.Set[string]{},
		reserved: sets.Set[string]{}, replaced: map[types.UID]time.Time{},
	}
}

func isUndoing(p v1alpha1.Preparation) bool {
	return p.Phase == v1alpha1.PreparationUndoing || p.Phase == v1alpha1.PreparationUndoFailed
}

func prepares(list []v1alpha1.Preparation, item string) bool {
	return slices.ContainsFunc(list, func(p v1alpha1.Preparation) bool { return p.Item == item })
}

// attemptBegan checks that an attempt is stored, and applies its effect.
func (c *checker) attemptBegan(action kube.Action, takes time.Duration, effective bool) {
	if end, repeated := c.ends[action.Key]; !repeated || c.now().Add(takes).Before(end) {
		c.ends[action.Key] = c.now().Add(takes)
	}
	// The undos of a deletion add a number to the stored key.
	key, _, final := strings.Cut(action.Key, "-")
	item, stored := c.items[key]
	switch {
	case !stored || (final && !action.Undo):
		c.fail(WriteAhead, "action %s for %s began before it was stored", action.Name, action.Pod.Name)
	case !effective || action.Name != cordon || c.applied.Has(action.Key):
	case action.Undo:
		c.cordoned.Delete(item)
		c.applied.Insert(action.Key)
	default:
		c.cordoned.Insert(item)
		c.applied.Insert(action.Key)
	}
}

// preparationsStored follows the preparations in a copy of the rollout that Tack has stored.
func (c *checker) preparationsStored(actor string, r *v1alpha1.Rollout) {
	before := c.prepared
	c.prepared = r.Preparations
	find := func(list []v1alpha1.Preparation, p v1alpha1.Preparation) int {
		return slices.IndexFunc(list, func(o v1alpha1.Preparation) bool {
			return o.Item == p.Item && o.Action == p.Action
		})
	}
	for _, p := range before {
		if find(c.prepared, p) >= 0 {
			continue
		}
		c.voidedByEnd(p)
		if !prepares(c.prepared, p.Item) {
			c.reserved.Delete(p.Item)
		}
		if p.OwesUndo && c.undoNeedsPod && c.hasLeft(actor, p.Item) {
			c.cordoned.Delete(p.Item)
		}
	}
	for _, p := range c.prepared {
		_, known := c.items[p.Key]
		c.items[p.Key] = p.Item
		i := find(before, p)
		if !known {
			c.voided(c.reconcileStart[actor])
		} else if p.Phase != v1alpha1.PreparationRunning && p.Phase != v1alpha1.PreparationUndoing {
			c.voidedByEnd(p)
		}
		switch {
		case known:
		case !isUndoing(p) && !prepares(before, p.Item):
			c.begun[p.Key] = c.reconciles
		case isUndoing(p) && i >= 0 && !isUndoing(before[i]):
			c.checkUndo(actor, p, r)
		}
	}
}

// voidedByEnd notes that Tack has seen the end of a preparation's attempt.
func (c *checker) voidedByEnd(p v1alpha1.Preparation) {
	if end := c.ends[p.Key]; !end.After(c.now()) {
		c.voided(end)
	}
}

// hasLeft reports whether the workload may have lost a member. Tack then gives up on an HTTP undo that keeps
// failing, and says so in an event.
func (c *checker) hasLeft(actor, member string) bool {
	states, throughout := since[*corev1.Pod](c.podStates[member], c.horizon(actor))
	if actor == "clone" {
		return slices.ContainsFunc(c.specs(actor), isEmpty)
	}
	if actor == "rg" || actor == "asts" {
		return !c.isMember(actor, member, c.horizon(actor))
	}
	return !throughout || !c.stayedUp(actor, member) || len(states[0].OwnerReferences) == 0
}

// checkReservations checks the preparations that a reconcile has begun. It is called once status is stored,
// which says whether a daemon's node is in the canary.
func (c *checker) checkReservations(actor string) {
	for _, p := range c.prepared {
		if c.begun[p.Key] == c.reconciles {
			c.checkReservation(actor, p)
		}
	}
	clear(c.begun)
}

// checkReservation checks that a pod in service is prepared only within the budget.
func (c *checker) checkReservation(actor string, p v1alpha1.Preparation) {
	pod, s := c.pod(p.Pod.Name), c.availability[p.Item]
	// A pod that has served for less than minReadySeconds counts as unavailable already.
	if s.server != p.Pod.UID || !s.since.Before(c.horizon(actor).Add(-maxMinReady-2*c.skew)) || c.reserved.Has(p.Item) {
		return
	}
	if a := c.allowanceOf(actor, pod); slices.Contains(a.members, p.Item) {
		c.checkRoom(actor+" prepared", actor, pod, a, func(member string) bool {
			return member != p.Item && (c.isKnownDown(actor, member) || c.holdsUnit(member))
		})
	}
	c.reserved.Insert(p.Item)
}

// maxMinReady is the longest minReadySeconds of any history, and a second for its rounding.
const maxMinReady = 4 * time.Second

// holdsUnit reports whether a member counts against the budget for its preparation. A drain's action that has
// succeeded and has no undo does not, and neither a failing undo nor a drain's failed action keeps a
// rollback waiting.
func (c *checker) holdsUnit(member string) bool {
	last := &c.rollout.last
	return c.reserved.Has(member) && slices.ContainsFunc(c.prepared, func(p v1alpha1.Preparation) bool {
		over := p.Purpose == string(abi.PurposeEvict) && !p.OwesUndo && p.Phase == v1alpha1.PreparationSucceeded
		failing := isUndoing(p) || (p.Purpose == string(abi.PurposeEvict) && p.Phase == v1alpha1.PreparationFailed)
		yields := failing && (last.Reverting || last.Phase == v1alpha1.RolloutAborted)
		return p.Item == member && !over && !yields
	})
}

// checkUndo checks that an undo which Tack has just decided on does not come before its time.
func (c *checker) checkUndo(actor string, p v1alpha1.Preparation, r *v1alpha1.Rollout) {
	horizon, a := c.horizon(actor), c.answersOf(p.Plugin)
	specs, throughout := since[client.Object](c.workloads, horizon)
	dismissed := func(spec client.Object) bool {
		return isOTA(spec) || !slices.ContainsFunc(pluginsOf(spec), func(listed v1alpha1.PluginReference) bool {
			return listed.Name == p.Plugin && listed.Mode != v1alpha1.PluginModeShadow
		})
	}
	pod := c.health[p.Item].pod
	if !throughout || pod == nil || slices.ContainsFunc(specs, dismissed) || a.away || !a.returned.Before(horizon) ||
		r.Phase == v1alpha1.RolloutAborted {
		return
	}
	if actor == "clone" && (c.pod(p.Item) == nil || !pods.IsActive(c.pod(p.Item))) {
		c.checkCloneUndo(actor, p, r)
		return
	}
	if !slices.Contains(c.allowanceOf(actor, pod).members, p.Item) {
		return
	}
	s := c.availability[p.Item]
	if at, replaced := c.replaced[p.Pod.UID]; replaced && c.revisionLabelChanged(p) {
		if s.server == "" && (s.since.Before(horizon) || !s.since.After(at)) {
			c.fail(Undo, "%s undid %s for %s, which has no pod in service yet", actor, p.Action, p.Item)
		}
		return
	}
	objects := func(a *answers) bool { return a.updatedIn != c.reconciles || !a.wanted.Has(p.Item) }
	binding := c.bindingPlugins(actor, specs[0])
	// A plugin that may be passed over still has a veto whenever it answers, or Tack reuses its last answer.
	for _, listed := range pluginsOf(specs[0]) {
		other := c.answersOf(listed.Name)
		reusable := other.wanted != nil && !other.failing.Has(string(abi.HookSelect)+string(abi.PurposeUpdate))
		if reusable && !other.wanted.Has(p.Item) && !c.isShadow(listed.Name) {
			binding = append(binding, other)
		}
	}
	if p.Purpose == string(abi.PurposeUpdate) && len(specs) == 1 && s.server == p.Pod.UID && s.since.Before(horizon) &&
		p.Target == r.Revision && !objects(a) && !slices.ContainsFunc(binding, objects) {
		c.fail(Undo, "%s undid %s for %s, which the strategies still want", actor, p.Action, p.Item)
	}
}

// revisionLabelChanged reports whether a prepared pod is gone, or has had its update in place.
func (c *checker) revisionLabelChanged(p v1alpha1.Preparation) bool {
	pod := c.pod(p.Pod.Name)
	return pod == nil || pod.UID != p.Pod.UID || !pods.IsActive(pod) ||
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] != p.Pod.Revision
}

// checkPrepared checks that a pod which Tack takes is cordoned, if Tack's record says so.
func (c *checker) checkPrepared(actor string, pod *corev1.Pod) {
	for _, p := range c.prepared {
		if p.Pod.UID == pod.UID && p.OwesUndo && p.Phase == v1alpha1.PreparationSucceeded && !c.cordoned.Has(p.Item) {
			c.fail(Undo, "%s took %s, whose %s has been undone", actor, pod.Name, p.Action)
		}
	}
}

// abandoned is called for the event with which a deletion gives up on an undo.
func (c *checker) abandoned(message string) {
	// A workload can be deleted with its revisions just after a restore, before it has a status again.
	last := c.workloads[len(c.workloads)-1].object
	if last != nil && statusOf(last).Rollout == nil && !c.hasRevisions() {
		clear(c.cordoned)
	}
	for _, p := range c.prepared {
		if strings.Contains(message, " for "+p.Item+" was not undone") {
			c.cordoned.Delete(p.Item)
		}
	}
}

// undosConverged checks that nothing is left to undo.
func (c *checker) undosConverged() {
	if c.cordoned.Len() > 0 {
		c.fail(Undo, "%v are left cordoned", sets.List(c.cordoned))
	}
}
