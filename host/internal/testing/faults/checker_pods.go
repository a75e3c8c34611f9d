package faults

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// memberState is the availability of one member. The zero value has never had a
// serving pod.
type memberState struct {
	// server is the member's serving pod, if any, and since is when that last
	// changed.
	server types.UID
	since  time.Time
	// disruptedBy is the actor that took disruptedPod out of service.
	disruptedBy  string
	disruptedPod types.UID
	// deletedBy is the Tack actor that deleted that pod, and horizon is the
	// actor's horizon at the time. deletedBy is cleared when the pod is
	// replaced.
	deletedBy string
	horizon   time.Time
	// others is how many pods a CloneSet had left then.
	others int
}

func (c *checker) podChanged(change apiserver.Change, pod *corev1.Pod, byTack bool) {
	old, _ := change.Old.(*corev1.Pod)
	switch {
	case !byTack:
	case onlyEvictableDiffers(change):
		if isEvictable(pod) {
			c.checkOverlap(change.Actor, pod)
			c.renewGrant(change.Actor)
		}
	case change.Actor != "rg":
		c.podWritten(change, old, pod)
	}
	if _, was := c.held[pod.UID]; pod.Labels[labelHook] != "true" {
		delete(c.held, pod.UID)
	} else if !was {
		c.held[pod.UID] = c.now()
	}

	key := memberOf(pod)
	switch was, serving := c.availability[key], change.New != nil && serves(pod); {
	case serving && was.server == "":
		c.availability[key] = memberState{server: pod.UID, since: c.now()}
	case !serving && was.server == pod.UID:
		// Tack's label is not the disruption here: the user's lifecycle hook has already drained the pod.
		is := stateOf(pod)
		if is == lifecycle.Updated || (is == lifecycle.PreparingNormal && stateOf(old) == lifecycle.PreparingDelete) {
			c.availability[key] = memberState{since: c.now()}
			break
		}
		// A pod that has only just begun to serve may still look unavailable in
		// the cache, and then costs no budget.
		if byTack && was.since.Before(c.horizon(change.Actor)) {
			c.checkDisruption(change.Actor, old)
		}
		c.availability[key] = memberState{since: c.now(), disruptedBy: change.Actor, disruptedPod: pod.UID}
	}
	switch s := c.availability[key]; {
	case old == nil && s.deletedBy != "":
		s.deletedBy = ""
		c.availability[key] = s
	case byTack && s.disruptedPod == pod.UID && s.disruptedBy == change.Actor &&
		pods.IsActive(old) && !pods.IsActive(pod):
		s.deletedBy, s.horizon = change.Actor, c.horizon(change.Actor)
		if change.Actor == "clone" {
			s.others = c.countClones(c.workloadOf(pod))
		}
		c.availability[key] = s
	}
}

// podWritten checks a write of Tack's, whether or not the pod is in service.
func (c *checker) podWritten(change apiserver.Change, old, pod *corev1.Pod) {
	actor := change.Actor
	switch at, gone := c.gone[c.workloadOf(pod)]; {
	case old != nil && len(pod.OwnerReferences) == 0 && c.latestWorkload() != c.workloadOf(pod) &&
		equality.Semantic.DeepEqual(old.Spec, pod.Spec) && change.New != nil &&
		pod.DeletionTimestamp.Equal(old.DeletionTimestamp):
		// A namesake that may not adopt the pod can still open its gates.
	case gone && at.Before(c.horizon(actor)) && actor != "crr" && actor != "ud":
		c.fail(HandsOff, "%s wrote to %s, whose workload is deleted", actor, pod.Name)
	case old == nil:
		c.created(actor, pod)
	case change.New == nil && old.Spec.NodeName != "" && !hasEnded(old):
		c.fail(OnePod, "%s removed %s without waiting for it to stop", actor, pod.Name)
	case old.DeletionTimestamp == nil && (change.New == nil || pod.DeletionTimestamp != nil):
		c.deleted(actor, old)
	case stateOf(old) != lifecycle.Updating &&
		(stateOf(pod) == lifecycle.Updating || versionOf(&old.Spec) != versionOf(&pod.Spec)):
		c.wantLetGo(actor, old)
	}
}

func (c *checker) created(actor string, pod *corev1.Pod) {
	// The controller has not seen the deletion yet, and the pod is garbage
	// collected at once.
	if _, gone := c.gone[c.workloadOf(pod)]; gone {
		return
	}
	if actor == "clone" {
		c.cloneCreated(actor, pod)
	}
	c.origins[pod.UID] = c.replicaSetVersion(pod)
	for _, other := range ownPods(c.store) {
		sameWorkload := c.workloadOf(other) == c.workloadOf(pod)
		sameIndex := actor == "asts" && sameWorkload &&
			other.Labels[appsv1.PodIndexLabel] == pod.Labels[appsv1.PodIndexLabel]
		// Nobody can adopt a pod that is being deleted.
		if other.UID == pod.UID || hasEnded(other) || (other.DeletionTimestamp != nil && !sameWorkload) {
			continue
		}
		if sameIndex || memberOf(other) == memberOf(pod) {
			c.fail(OnePod, "%s made %s for %s, which has %s", actor, pod.Name, memberOf(pod), other.Name)
		}
	}
}

// replicaSetVersion returns the version of the ExtendedDaemonSet's replica set
// that owns the pod, or "".
func (c *checker) replicaSetVersion(pod *corev1.Pod) string {
	for _, set := range apiserver.List[*v1alpha1.ExtendedDaemonSetReplicaSet](c.store) {
		if hasOwner(pod, set.UID) {
			return versionOf(&set.Spec.Template.Spec)
		}
	}
	return ""
}

func (c *checker) deleted(actor string, pod *corev1.Pod) {
	c.wantLetGo(actor, pod)
	specs, _ := since[client.Object](c.versions[c.workloadOf(pod)], c.horizon(actor))
	if actor == "ds" && !slices.ContainsFunc(specs, func(ds client.Object) bool { return !isOTA(ds) }) {
		c.fail(Budget, "ds deleted %s, and under OTA that is for the node's owner to do", pod.Name)
	}
}

// wantLetGo checks that no lifecycle hook blocks a pod that Tack has just
// deleted or begun to update.
func (c *checker) wantLetGo(actor string, pod *corev1.Pod) {
	if from, held := c.held[pod.UID]; held && from.Before(c.horizon(actor)) {
		c.fail(Hooks, "%s went ahead with %s, which its lifecycle hook blocks", actor, pod.Name)
	}
}
