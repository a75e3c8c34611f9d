package faults

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// Journal records what happened in a history. Entries are formatted only when
// they are read.
type Journal struct {
	now     func() time.Time
	entries []entry
	closed  bool
}

// entry is a change or else a note.
type entry struct {
	at     time.Time
	change apiserver.Change
	format string
	args   []any
}

func (j *Journal) add(e entry) {
	e.at = j.now()
	if !j.closed {
		j.entries = append(j.entries, e)
	}
}

func (j *Journal) note(format string, args ...any) { j.add(entry{format: format, args: args}) }

// Lines returns the notes, and the changes that show in an object's summary.
func (j *Journal) Lines() (lines []string) {
	for _, e := range j.entries {
		text := fmt.Sprintf(e.format, e.args...)
		if c := e.change; c.Actor != "" {
			is := summary(c.New)
			if is == summary(c.Old) || isForeign(c.Object()) {
				continue
			}
			text = fmt.Sprintf("%s: %s %s: %s",
				c.Actor, reflect.TypeOf(c.Object()).Elem().Name(), c.Object().GetName(), is)
		}
		lines = append(lines, fmt.Sprintf("%8.3fs %s", e.at.Sub(start).Seconds(), text))
	}
	return lines
}

// Digest returns a hash of every note and every change in full, including what
// Lines omits.
func (j *Journal) Digest() string {
	digest := sha256.New()
	for _, e := range j.entries {
		must(json.NewEncoder(digest).Encode([]any{e.at, fmt.Sprintf(e.format, e.args...), e.change.Actor,
			e.change.Object()}))
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func summary(object any) string {
	switch o := object.(type) {
	case nil:
		return "gone"
	case *corev1.Pod:
		return podSummary(o)
	case *corev1.ResourceQuota:
		return fmt.Sprint(o.Status.Used.Pods(), " pods and ",
			o.Status.Used.Name(corev1.ResourceRequestsCPU, ""), " CPU are used")
	case *corev1.Node:
		return fmt.Sprint("ready ", isUp(o))
	case *policyv1.PodDisruptionBudget:
		return budgetSummary(o)
	case *corev1.PersistentVolumeClaim:
		var owners []string
		for _, owner := range o.OwnerReferences {
			owners = append(owners, owner.Kind)
		}
		return fmt.Sprint(o.Spec.Resources.Requests.Storage(), " with ", o.Status.Capacity.Storage(), ", owners ",
			owners, ", deleted ", o.DeletionTimestamp != nil)
	case *request:
		text := fmt.Sprintf("%s, released %v, deleted %t %s",
			o.Status.Phase, o.Status.Released, o.DeletionTimestamp != nil, o.Status.Message)
		if agent := o.Status.Agent; agent != nil {
			var stops strings.Builder
			for _, stop := range agent.Stops {
				fmt.Fprintf(&stops, ", stop of %s#%d done %t", stop.Name, stop.RestartCount, stop.Done)
			}
			text += stops.String() + " " + agent.Message
		}
		return text
	case *v1alpha1.StatefulSet:
		return fmt.Sprintf("%d of %s, %s",
			*o.Spec.Replicas, versionOf(&o.Spec.Template.Spec), rolloutSummary(rolloutOf(o)))
	case *v1alpha1.CloneSet:
		fewest, most := limitsOf(o)
		return fmt.Sprintf("%d (%d to %d, surge %d) of %s, %s", *o.Spec.Replicas, fewest, most, o.Status.SurgeReplicas,
			versionOf(&o.Spec.Template.Spec), rolloutSummary(rolloutOf(o)))
	case *v1alpha1.ExtendedDaemonSet:
		if canary := o.Status.Canary; canary != nil {
			return fmt.Sprint(rolloutSummary(rolloutOf(o)), ", canary on ", canary.Nodes)
		}
		return rolloutSummary(rolloutOf(o))
	case *appsv1.ControllerRevision, *v1alpha1.ExtendedDaemonSetReplicaSet:
		var r v1alpha1.Rollout
		if json.Unmarshal([]byte(o.(client.Object).GetAnnotations()[v1alpha1.AnnotationRolloutRecord]), &r) == nil {
			return fmt.Sprint("record ", r.Serial, ", ", rolloutSummary(r))
		}
	case *v1alpha1.UnitedDeployment, *appsv1.DaemonSet, *v1alpha1.RolloutGroup:
		return rolloutSummary(rolloutOf(o.(client.Object)))
	case *appsv1.Deployment:
		return fmt.Sprintf("%d of %s", *o.Spec.Replicas, versionOf(&o.Spec.Template.Spec))
	case *appsv1.StatefulSet:
		return fmt.Sprintf("%d of %s", *o.Spec.Replicas, versionOf(&o.Spec.Template.Spec))
	}
	return "exists"
}

func budgetSummary(pdb *policyv1.PodDisruptionBudget) string {
	text, status := fmt.Sprint("minAvailable ", pdb.Spec.MinAvailable), &pdb.Status
	if pdb.Spec.MaxUnavailable != nil {
		text = fmt.Sprint("maxUnavailable ", pdb.Spec.MaxUnavailable)
	}
	switch {
	case len(status.Conditions) > 0 && status.Conditions[0].Reason == policyv1.SyncFailedReason:
		return text + ", " + policyv1.SyncFailedReason
	case status.ObservedGeneration < pdb.Generation:
		return text
	}
	return fmt.Sprintf("%s allows %d with %d of %d healthy, and has disrupted %v", text, status.DisruptionsAllowed,
		status.CurrentHealthy, status.ExpectedPods, slices.Sorted(maps.Keys(status.DisruptedPods)))
}

func rolloutSummary(r v1alpha1.Rollout) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s from %s to %s %v %s: %s",
		r.Phase, r.StableRevision, r.Revision, r.Members, r.Cause, r.Reason)
	for _, lost := range r.LostNodes {
		fmt.Fprintf(&text, ", %s is lost and %s", lost.Name, lost.State)
	}
	for _, p := range r.Preparations {
		fmt.Fprintf(&text, ", %s of %s to %s is %s", p.Action, p.Item, p.Purpose, p.Phase)
	}
	if r.LastRequest != "" {
		fmt.Fprintf(&text, ", request %s is answered %s", r.LastRequest, r.LastRequestError)
	}
	return text.String()
}

func podSummary(pod *corev1.Pod) string {
	words := []string{versionOf(&pod.Spec), "on", cmp.Or(pod.Spec.NodeName, pinOf(pod))}
	switch {
	case pod.DeletionTimestamp != nil:
		words = append(words, "terminating")
	case hasEnded(pod):
		words = append(words, "ended")
	case serves(pod):
		words = append(words, "serving")
	}
	if state := stateOf(pod); state != "" && state != lifecycle.Normal {
		words = append(words, string(state))
	}
	if isEvictable(pod) {
		words = append(words, "evictable")
	}
	if len(pod.OwnerReferences) == 0 {
		words = append(words, "orphan")
	}
	if hasStaleCPU(pod) {
		words = append(words, "with "+cpuOf(pod.Status.ContainerStatuses[0].Resources))
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type == corev1.PodReady, c.Type == corev1.ContainersReady:
		case c.Reason != "" && (c.Type == corev1.PodResizePending || c.Type == v1alpha1.PodImageReady):
			words = append(words, c.Reason)
		case c.Status == corev1.ConditionFalse:
			words = append(words, "not "+string(c.Type))
		case c.Type == v1alpha1.PodNeedUpgrade:
			words = append(words, string(c.Type))
		}
	}
	return strings.Join(words, " ")
}
