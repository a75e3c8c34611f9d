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
	"tack.dev/tack/host/internal/text"
)

// maxNoteBytes is the API server's limit on an event's text.
const maxNoteBytes = 1 << 10

// Event is something that people should hear of.
type Event struct {
	Warning bool
	Reason  string
	Message string
}

// Emit records the events on an object.
func Emit(recorder events.EventRecorder, object runtime.Object, list ...Event) {
	EmitAbout(recorder, object, nil, list...)
}

// EmitAbout is Emit for events that involve a second object. Without one, the
// recorder takes those with one reason on an unchanged object for repeats, and
// keeps only the first message.
func EmitAbout(recorder events.EventRecorder, object, related runtime.Object, list ...Event) {
	for _, event := range list {
		kind := corev1.EventTypeNormal
		if event.Warning {
			kind = corev1.EventTypeWarning
		}
		recorder.Eventf(object, related, kind, event.Reason, "Reconcile", "%s", text.Clean(event.Message, maxNoteBytes))
	}
}

// warningReasons are those of Ready that are announced.
var warningReasons = []string{v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonWriteFailed, v1alpha1.ReasonNodesLost}

// Changes returns the events that a status write amounts to. Deriving them from
// the difference means that a state which lasts is announced once.
func Changes(before, after *v1alpha1.WorkloadStatus) []Event {
	var list []Event
	was, is := before.Rollout, after.Rollout
	if is != nil && is.LastRequestError != "" && (was == nil || was.LastRequest != is.LastRequest) {
		list = append(list, Event{true, "RolloutRequestIgnored",
			fmt.Sprintf("Ignored annotation %s: %s.", v1alpha1.AnnotationRolloutRequest, is.LastRequestError)})
	}
	if c := newly(before, after, v1alpha1.ConditionStrategyReady); c != nil && c.Status == metav1.ConditionFalse {
		list = append(list, Event{true, c.Reason, c.Message})
	}
	if c := newly(before, after, v1alpha1.ConditionReady); c != nil && slices.Contains(warningReasons, c.Reason) {
		list = append(list, Event{true, c.Reason, c.Message})
	}
	for _, use := range after.Plugins {
		list = append(list, shadowChanges(before.Plugins, use)...)
	}

	if was == nil || is == nil {
		return list
	}
	restarted := was.Revision != is.Revision || (is.Started != nil && !was.Started.Equal(is.Started))
	if restarted {
		list = append(list, Event{false, "RolloutStarted", fmt.Sprintf("Rolling out revision %s.", is.Revision)})
	}
	if is.Promoted && !was.Promoted {
		list = append(list, Event{false, "RolloutPromoted", fmt.Sprintf("The judges of revision %s are overruled.", is.Revision)})
	}
	if restarted || was.Phase != is.Phase {
		switch is.Phase {
		case v1alpha1.RolloutComplete:
			list = append(list, Event{false, "RolloutComplete", fmt.Sprintf("Revision %s is stable.", is.Revision)})
		case v1alpha1.RolloutAborted:
			list = append(list, Event{true, "RolloutAborted", fmt.Sprintf("Returning to revision %s: %s", is.StableRevision, is.Reason)})
		case v1alpha1.RolloutPaused:
			list = append(list, Event{true, "RolloutPaused", is.Reason})
		case v1alpha1.RolloutHolding:
			list = append(list, Event{false, "RolloutHolding", is.Reason})
		case v1alpha1.RolloutProgressing:
			if !restarted {
				list = append(list, Event{false, "RolloutProgressing", cmp.Or(is.Reason, "The rollout goes on.")})
			}
		}
	}
	return list
}

// shadowChanges announces a shadow's newest difference and its new failures.
func shadowChanges(before []v1alpha1.PluginUse, use v1alpha1.PluginUse) (list []Event) {
	was, is := &v1alpha1.ShadowStatus{}, use.Shadow
	if is == nil {
		return nil
	}
	for _, old := range before {
		if old.Name == use.Name && old.SHA256 == use.SHA256 && old.Shadow != nil {
			was = old.Shadow
		}
	}
	if is.Differences > 0 && (is.Differences != was.Differences || is.LastDifference != was.LastDifference) {
		list = append(list, Event{false, "ShadowDiffers", fmt.Sprintf("Shadow %q differs in %s.", use.Name, is.LastDifference)})
	}
	for _, question := range slices.Sorted(maps.Keys(is.Failing)) {
		if cause := is.Failing[question]; cause != was.Failing[question] {
			list = append(list, Event{true, "ShadowFailed",
				fmt.Sprintf("Shadow %q failed in %s, which changes nothing: %s", use.Name, question, cause)})
		}
	}
	return list
}

// newly returns a condition of after if before had it otherwise or not at all.
func newly(before, after *v1alpha1.WorkloadStatus, kind string) *metav1.Condition {
	was, is := meta.FindStatusCondition(before.Conditions, kind), meta.FindStatusCondition(after.Conditions, kind)
	if was != nil && is != nil && was.Reason == is.Reason && was.Message == is.Message {
		return nil
	}
	return is
}
