package faults

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// converged checks the final state of the cluster, once no work is left.
func (c *checker) converged(workload client.Object) {
	var filled, wanted []string
	for _, pod := range ownPods(c.store) {
		if owner := metav1.GetControllerOfNoCopy(pod); hasEnded(pod) && owner != nil && owner.Kind == "ReplicaSet" {
			continue // Kubernetes keeps these pods for inspection.
		}
		filled = append(filled, memberOf(pod))
		if !c.isFinished(workload, pod) {
			c.fail(Converges, "pod %s is left as %s", pod.Name, podSummary(pod))
		}
	}
	switch o := workload.(type) {
	case *v1alpha1.StatefulSet:
		wanted = membersOf(o)
	case *v1alpha1.CloneSet:
		wanted = filled
	case *v1alpha1.RolloutGroup:
		wanted = c.groupMembers(c.now().Add(time.Nanosecond))
	case *v1alpha1.UnitedDeployment:
		workloads := subsetWorkloads(c.store)
		wanted = filled
		if len(filled) != int(*o.Spec.Replicas) || len(workloads) != len(o.Spec.Topology.Subsets) {
			c.fail(Converges, "%d replicas in %d subsets have %d pods in %d workloads",
				*o.Spec.Replicas, len(o.Spec.Topology.Subsets), len(filled), len(workloads))
		}
	default:
		for _, node := range apiserver.List[*corev1.Node](c.store) {
			wanted = append(wanted, node.Name)
		}
	}
	slices.Sort(filled)
	if !slices.Equal(filled, wanted) {
		c.fail(Converges, "there are pods for %v, and should be for %v", filled, wanted)
	}
	if !isReady(workload) || rolloutOf(workload).Phase != v1alpha1.RolloutComplete {
		ready := meta.FindStatusCondition(statusOf(workload).Conditions, v1alpha1.ConditionReady)
		c.fail(Converges, "status is left as %s, with %+v", rolloutSummary(rolloutOf(workload)), ready)
	}
	c.drainsConverged(workload)
	c.undosConverged()
	for _, set := range apiserver.List[*v1alpha1.StatefulSet](c.store) {
		c.claimsConverged(set)
	}
	for _, set := range apiserver.List[*v1alpha1.CloneSet](c.store) {
		c.clonesConverged(set)
	}
	for _, crr := range apiserver.List[*request](c.store) {
		if crr.Status.Phase != v1alpha1.RecreateCompleted || len(crr.Finalizers) > 0 ||
			crr.Spec.TTLSecondsAfterFinished != nil {
			c.fail(Converges, "request %s is left as %s", crr.Name, summary(crr))
		}
	}
}

// isFinished reports whether a pod has an owner, and serves as the workload asks.
func (c *checker) isFinished(workload client.Object, pod *corev1.Pod) bool {
	cpus := c.cpusFor(pinOf(pod), c.now().Add(time.Nanosecond))
	if len(cpus) == 0 {
		return false // Its node is gone.
	}
	if isGroup(workload) {
		workload = c.versions[c.workloadOf(pod)][len(c.versions[c.workloadOf(pod)])-1].object
		if workload == nil {
			return false // Its set is gone.
		}
	}
	cpu := cpus[0]
	need := pods.Condition(pod, v1alpha1.PodNeedUpgrade)
	marked := (need != nil) == isOTA(workload) && (need == nil || need.Status == corev1.ConditionFalse)
	return serves(pod) && versionOf(&pod.Spec) == wantedOf(workload, cpu) && !hasStaleCPU(pod) && marked &&
		pod.Labels[v1alpha1.LabelSpecifiedDelete] == "" && metav1.GetControllerOfNoCopy(pod) != nil &&
		c.store.Exists(c.workloadOf(pod))
}

func (c *checker) claimsConverged(set *v1alpha1.StatefulSet) {
	for i := range set.Spec.VolumeClaimTemplates {
		for _, pod := range membersOf(set) {
			switch claim := c.claimOf(pod); {
			case claim == nil:
				c.fail(Converges, "pod %s is left with no claim", pod)
			case claim.DeletionTimestamp != nil, len(claim.OwnerReferences) > 0,
				slices.Contains(set.Finalizers, v1alpha1.FinalizerClaimRetention) != deletesWithSet(set),
				expandsClaims(set) && sizeOf(claim) < sizeOf(&set.Spec.VolumeClaimTemplates[i]):
				c.fail(Converges, "claim %s is left as %s", claim.Name, summary(claim))
			}
		}
	}
}
