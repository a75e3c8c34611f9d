package fields

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// bookkeeping matches the labels and annotations that follow from a revision's name or
// content, and so change with any field that a revision stores.
var bookkeeping = regexp.MustCompile(`hash|replicaset|^apps.tack.dev/|subset-patch|inplace-update`)

func (w *world) record(c apiserver.Change) {
	object := c.Object()
	kind := reflect.TypeOf(object).Elem().Name()
	// A replica set's daemon reports for it.
	reporter := strings.TrimSuffix(w.suite.kind, "ReplicaSet")
	if kind == reporter && object.GetName() == "app" && c.New != nil {
		w.noteStatus(object)
	}
	if old, ok := c.Old.(*v1alpha1.ExtendedDaemonSetReplicaSet); ok && c.Actor != simulation.User {
		if set, ok := c.New.(*v1alpha1.ExtendedDaemonSetReplicaSet); ok {
			was := old.Spec
			if was.Replicas != set.Spec.Replicas {
				w.noteEffect(fmt.Sprint("Tack scales a replica set from ", was.Replicas))
			}
			if was.Replicas = set.Spec.Replicas; !reflect.DeepEqual(was, set.Spec) {
				w.noteEffect("Tack restores the spec of a replica set")
			}
		}
	}
	state, counts := w.describe(object)
	if c.New == nil {
		_, isRevision := object.(*appsv1.ControllerRevision)
		byTack := c.Actor != simulation.User && c.Actor != kube.ControllerManager
		state, counts = "gone", counts || (byTack && (isRevision || kind == w.suite.kind))
	}
	if counts && w.seen[object.GetUID()] != state {
		w.seen[object.GetUID()] = state
		w.noteEffect(kind + " " + state)
	}
}

func (w *world) noteEffect(what string) {
	w.effects = append(w.effects, fmt.Sprint(w.Now().Sub(start), " ", what))
}

// describe returns what a user would notice of an object, and whether its changes are effects.
func (w *world) describe(object client.Object) (state string, counts bool) {
	var parts []any
	switch o := object.(type) {
	case *corev1.Pod:
		parts = []any{o.Spec, pods.IsReady(o)}
		for c := range pods.Containers(o) {
			parts = append(parts, c.RestartCount)
		}
	case *corev1.PersistentVolumeClaim:
		parts = []any{o.Name, o.Spec}
	case *appsv1.Deployment:
		spec := o.Spec
		spec.Template.ObjectMeta = visible(&spec.Template)
		parts = []any{o.Name, spec}
	case *appsv1.StatefulSet:
		spec := o.Spec
		spec.Template.ObjectMeta = visible(&spec.Template)
		parts = []any{o.Name, spec}
	case *v1alpha1.StatefulSet, *v1alpha1.CloneSet:
		// A copy of a field in one of Tack's own kinds is no effect yet.
		if w.suite.kind != v1alpha1.KindUnitedDeployment {
			return "", false
		}
	default:
		return "", false
	}
	return encode(append(parts, visible(object), object.GetDeletionTimestamp() != nil)), true
}

func visible(object metav1.Object) metav1.ObjectMeta {
	m := metav1.ObjectMeta{
		Labels: maps.Clone(object.GetLabels()), Annotations: maps.Clone(object.GetAnnotations()),
		Finalizers: object.GetFinalizers(),
	}
	for _, entries := range []map[string]string{m.Labels, m.Annotations} {
		maps.DeleteFunc(entries, func(key, _ string) bool { return bookkeeping.MatchString(key) })
	}
	return m
}

func (w *world) noteStatus(object client.Object) {
	var lines []string
	switch o := object.(type) {
	case *v1alpha1.ExtendedDaemonsetSetting:
		lines = []string{o.Status.Error, v1alpha1.ConditionFieldsIgnored + ": " + o.Status.FieldsIgnored}
	default:
		status := reflect.ValueOf(object).Elem().FieldByName("Status").FieldByName("Conditions")
		conditions, _ := status.Interface().([]metav1.Condition)
		for _, c := range conditions {
			lines = append(lines, fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message))
		}
	}
	for _, line := range lines {
		if !slices.Contains(w.reports, line) {
			w.reports = append(w.reports, line)
		}
	}
}
