package metrics

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/api/v1alpha1"
)

// datadogMetrics reports ExtendedDaemonSets under the names of Datadog's controller, so that
// dashboards made for that controller go on working.
func (s scrape) datadogMetrics() {
	stuck := map[types.NamespacedName]bool{}
	each(s, v1alpha1.KindExtendedDaemonSet, func(eds *v1alpha1.ExtendedDaemonSet) {
		status := &eds.Status
		report := s.daemon("eds", eds, status.DaemonCounts)
		canary := status.Canary
		if canary == nil {
			canary = &v1alpha1.CanaryStatus{}
		}
		report("status_uptodate", "Pods of the canary, or else of the active replica set.", int(status.UpToDate))
		report("status_canary_activated", "1 during a canary.", oneIf(status.Canary != nil))
		report("status_canary_node_number", "Nodes chosen for the canary.", len(canary.Nodes))
		report("status_canary_paused", "1 while a canary is paused.",
			oneIf(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionCanaryPaused)))
		report("status_rolling_update_paused", "1 while the rolling update is paused.",
			oneIf(status.State == v1alpha1.StateRollingUpdatePaused))
		report("status_rollout_frozen", "1 while the rollout is frozen.",
			oneIf(status.State == v1alpha1.StateRolloutFrozen))
		stuck[types.NamespacedName{Namespace: eds.Namespace, Name: status.ActiveReplicaSet}] = isStuck(eds)
	})
	each(s, v1alpha1.KindExtendedDaemonSetReplicaSet, func(set *v1alpha1.ExtendedDaemonSetReplicaSet) {
		report := s.daemon("ers", set, set.Status.DaemonCounts)
		report("status_canary_failed", "1 if the replica set has failed as a canary.",
			oneIf(set.Status.Status == v1alpha1.RoleCanaryFailed))
		report("rolling_update_stuck", "1 if old pods remain and maxUnavailable is used up.",
			oneIf(stuck[types.NamespacedName{Namespace: set.Namespace, Name: set.Name}]))
	})
}

// daemon reports the metrics that ExtendedDaemonSets and their replica sets
// share. It returns a function that reports further gauges for the object.
func (s scrape) daemon(
	prefix string, object metav1.Object, counts v1alpha1.DaemonCounts,
) func(name, help string, value int) {
	names, values := []string{"namespace", "name"}, []string{object.GetNamespace(), object.GetName()}
	report := func(name, help string, value int) {
		gauge(s.out, newDesc(prefix+"_"+name, help, names[:2]...), value, values[:2]...)
	}
	report("created", "When the object was created, in Unix time.", int(object.GetCreationTimestamp().Unix()))
	report("status_desired", "Nodes that should run a pod.", int(counts.Desired))
	report("status_current", "Pods that exist.", int(counts.Current))
	report("status_ready", "Pods that are ready.", int(counts.Ready))
	report("status_available", "Pods that are available.", int(counts.Available))
	report("status_ignored_unresponsive_nodes", "Nodes with a stuck pod.", int(counts.IgnoredUnresponsiveNodes))

	labels := object.GetLabels()
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		// If several keys map to the same Prometheus label, the first key wins.
		name := invalidLabelChars.ReplaceAllString(key, "_")
		if !slices.Contains(names, name) && !strings.HasPrefix(name, "__") {
			names, values = append(names, name), append(values, labels[key])
		}
	}
	gauge(s.out, newDesc(prefix+"_labels", "Always 1, with the object's own labels.", names...), 1, values...)
	return report
}

var invalidLabelChars = regexp.MustCompile(`^[0-9]|[^a-zA-Z0-9_]`)

// isStuck reports whether old pods remain while unready nodes use up the budget.
func isStuck(eds *v1alpha1.ExtendedDaemonSet) bool {
	status, limits := &eds.Status, &eds.Spec.Strategy.RollingUpdate
	ofNodes := func(value *intstr.IntOrString, unset int32) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, intstr.FromInt32(unset)),
			int(status.Desired), true)
		return n
	}
	excused := min(int(status.IgnoredUnresponsiveNodes), ofNodes(limits.MaxPodSchedulerFailure, 0))
	unavailable := int(status.Desired-status.Ready) - excused
	return status.Canary == nil && status.UpToDate < status.Current && unavailable >= ofNodes(limits.MaxUnavailable, 1)
}
