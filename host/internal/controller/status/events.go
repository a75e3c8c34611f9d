package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/text"
)

// maxNoteBytes is the API server's limit on an event's text.
const maxNoteBytes = 1 << 10

// Event is a Kubernetes event that has yet to be recorded.
type Event struct {
	Warning bool
	Reason  string
	Message string
}

// Emit records the events on an object.
func Emit(recorder events.EventRecorder, object runtime.Object, list ...Event) {
	EmitAbout(recorder, object, nil, list...)
}

// EmitAbout is Emit for events that involve a second object. Without that object, the recorder
// treats events with the same reason as repeats, and keeps only the first message.
func EmitAbout(recorder events.EventRecorder, object, related runtime.Object, list ...Event) {
	for _, event := range list {
		kind := corev1.EventTypeNormal
		if event.Warning {
			kind = corev1.EventTypeWarning
		}
		note := text.Clean(event.Message, maxNoteBytes)
		recorder.Eventf(object, related, kind, event.Reason, "Reconcile", "%s", note)
	}
}

// warningReasons are the reasons of the Ready condition that also cause a warning event.
var warningReasons = []string{
	v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonWriteFailed, v1alpha1.ReasonNodesLost, v1alpha1.ReasonBudgetsOverlap,
	v1alpha1.ReasonNoSets, v1alpha1.ReasonUnfitSet,
}

// Changes returns the events for a status write. They are derived from the difference between the
// two statuses, so a lasting state causes only one event.
func Changes(before, after *v1alpha1.WorkloadStatus) []Event {
	var list eventList
	was, is := before.Rollout, after.Rollout
	if is != nil && is.LastRequestError != "" && (was == nil || was.LastRequest != is.LastRequest) {
		list.warning("RolloutRequestIgnored", "Ignored annotation %s: %s.",
			v1alpha1.AnnotationRolloutRequest, is.LastRequestError)
	}
	for _, kind := range []string{v1alpha1.ConditionStrategyReady, v1alpha1.ConditionDrainsGoverned} {
		c := changedCondition(before, after, kind)
		if c != nil && c.Status == metav1.ConditionFalse && !strategy.IsLoading(c) {
			list.warning(c.Reason, "%s", c.Message)
		}
	}
	c := changedCondition(before, after, v1alpha1.ConditionReady)
	if c != nil && slices.Contains(warningReasons, c.Reason) {
		list.warning(c.Reason, "%s", c.Message)
	}
	for _, use := range after.Plugins {
		list.addShadowChanges(before.Plugins, use)
	}

	if was == nil || is == nil {
		return list
	}
	list.addPreparationChanges(was.Preparations, is.Preparations)
	restarted := was.Revision != is.Revision || (is.Started != nil && !was.Started.Equal(is.Started))
	if restarted {
		list.normal("RolloutStarted", "Rolling out revision %s.", is.Revision)
	}
	if is.Promoted && !was.Promoted {
		list.normal("RolloutPromoted", "The judges of revision %s are overruled.", is.Revision)
	}
	if restarted || was.Phase != is.Phase {
		switch is.Phase {
		case v1alpha1.RolloutComplete:
			list.normal("RolloutComplete", "Revision %s is stable.", is.Revision)
		case v1alpha1.RolloutAborted:
			list.warning("RolloutAborted", "Returning to revision %s: %s", is.StableRevision, is.Reason)
		case v1alpha1.RolloutPaused:
			list.warning("RolloutPaused", "%s", is.Reason)
		case v1alpha1.RolloutHolding:
			list.normal("RolloutHolding", "%s", is.Reason)
		case v1alpha1.RolloutProgressing:
			if !restarted {
				list.normal("RolloutProgressing", "%s", cmp.Or(is.Reason, "The rollout goes on."))
			}
		}
	}
	return list
}

// ChangesWithoutRollback is Changes for a native kind, whose pods an abort cannot take back. Remedy says how
// a user can.
func ChangesWithoutRollback(before, after *v1alpha1.WorkloadStatus, remedy string) []Event {
	list := Changes(before, after)
	for i := range list {
		if event := &list[i]; event.Reason == "RolloutAborted" {
			event.Message = fmt.Sprintf("No more pods are updated: %s. To go back to revision %s, %s.",
				after.Rollout.Reason, after.Rollout.StableRevision, remedy)
		}
	}
	return list
}

type eventList []Event

func (l *eventList) normal(reason, format string, args ...any) {
	*l = append(*l, Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (l *eventList) warning(reason, format string, args ...any) {
	*l = append(*l, Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// addPreparationChanges adds an event for each action or undo that has begun or ended.
func (l *eventList) addPreparationChanges(before, after []v1alpha1.Preparation) {
	find := func(list []v1alpha1.Preparation, p *v1alpha1.Preparation) int {
		return slices.IndexFunc(list, func(other v1alpha1.Preparation) bool {
			return other.Plugin == p.Plugin && other.Action == p.Action && other.Item == p.Item
		})
	}
	for i := range after {
		p := &after[i]
		if j := find(before, p); j >= 0 && before[j].Key == p.Key && before[j].Phase == p.Phase {
			continue
		}
		*l = append(*l, Event{
			Reason: preparationReasons[p.Phase], Message: p.Plugin + ": " + rollout.DescribePreparation(p),
			Warning: p.Phase == v1alpha1.PreparationFailed || p.Phase == v1alpha1.PreparationUndoFailed,
		})
	}
	for i := range before {
		switch p := &before[i]; {
		case !p.OwesUndo || find(after, p) >= 0:
		case p.Phase == v1alpha1.PreparationUndoing:
			l.normal("UndoSucceeded", "%s: action %s for %s is undone", p.Plugin, p.Action, p.Item)
		default:
			l.warning("UndoAbandoned",
				"%s: action %s for %s is not undone, as the member is gone and no pod takes the request",
				p.Plugin, p.Action, p.Item)
		}
	}
}

var preparationReasons = map[v1alpha1.PreparationPhase]string{
	v1alpha1.PreparationRunning: "ActionStarted", v1alpha1.PreparationSucceeded: "ActionSucceeded",
	v1alpha1.PreparationFailed: "ActionFailed", v1alpha1.PreparationUndoing: "UndoStarted",
	v1alpha1.PreparationUndoFailed: "UndoFailed",
}

// addShadowChanges adds events for a shadow's newest difference and for its new failures.
func (l *eventList) addShadowChanges(before []v1alpha1.PluginUse, use v1alpha1.PluginUse) {
	was, is := &v1alpha1.ShadowStatus{}, use.Shadow
	if is == nil {
		return
	}
	for _, old := range before {
		if old.Name == use.Name && old.SHA256 == use.SHA256 && old.Shadow != nil {
			was = old.Shadow
		}
	}
	if is.Differences > 0 && (is.Differences != was.Differences || is.LastDifference != was.LastDifference) {
		l.normal("ShadowDiffers", "Shadow %q differs in %s.", use.Name, is.LastDifference)
	}
	for _, question := range slices.Sorted(maps.Keys(is.Failing)) {
		if cause := is.Failing[question]; cause != was.Failing[question] {
			l.warning("ShadowFailed", "Shadow %q failed in %s, which changes nothing: %s", use.Name, question, cause)
		}
	}
}

// changedCondition returns after's condition of the given type, or nil if before had the same
// reason and message.
func changedCondition(before, after *v1alpha1.WorkloadStatus, kind string) *metav1.Condition {
	was, is := meta.FindStatusCondition(before.Conditions, kind), meta.FindStatusCondition(after.Conditions, kind)
	if was != nil && is != nil && was.Reason == is.Reason && was.Message == is.Message {
		return nil
	}
	return is
}
