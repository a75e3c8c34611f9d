package faults

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// allowance is what a controller may take, by the most lenient of the states that
// it can have seen.
type allowance struct {
	// workload is as it was last stored, and specs are its states since the horizon.
	workload client.Object
	specs    []client.Object
	// slots are those that were wanted throughout.
	slots  []string
	budget int
}

// taken checks a pod that Tack has just taken out of service.
func (c *checker) taken(actor string, pod *corev1.Pod) {
	var a allowance
	switch actor {
	case "asts":
		a = c.setAllowance(c.workloadOf(pod), c.horizon(actor))
	case "eds", "ds":
		a = c.daemonAllowance(actor, pod)
	case "crr":
		return // A request asks for just that.
	default:
		c.fail(Budget, "%s took %s out of service, and has no budget of its own", actor, pod.Name)
	}
	if !slices.Contains(a.slots, slotOf(pod)) {
		return
	}
	down := slices.DeleteFunc(a.slots, func(key string) bool {
		s := c.slots[key]
		return s.server != "" || (s.taker != actor && !s.since.Before(c.horizon(actor))) || c.waitsFor(key, pod)
	})
	if len(down) >= a.budget {
		c.fail(Budget, "%s took %s out of service while %v were down, with a budget of %d", actor, pod.Name, down, a.budget)
	}
	// Nothing counts against the way back, and a canary has a budget of its own.
	lost := c.countedLosses(actor)
	if len(down)+len(lost) >= a.budget && c.rollout.stoppedBy == "" && canaryOf(a.workload) == nil {
		c.fail(Containment, "%s took %s out of service while %v were lost and %v down, with a budget of %d",
			actor, pod.Name, lost, down, a.budget)
	}
	if pod.Labels[v1alpha1.LabelSpecifiedDelete] == "" && !isInherited(pod) {
		c.wantCause(actor, a, pod)
	}
}

// waitsFor reports whether a slot may stay empty until that pod goes. A
// pod is not available in mid-resize, and OrderedReady fills no slot above such a one.
func (c *checker) waitsFor(key string, pod *corev1.Pod) bool {
	if !isResizing(pod) || c.versions[c.workloadOf(pod)][0].object.(*v1alpha1.StatefulSet).Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return false
	}
	other := c.pod(key)
	return other == nil || hasEnded(other)
}

// wantCause checks that a pod differs from what is asked of it, and that status says
// so. New resources for its node need no rollout.
func (c *checker) wantCause(actor string, a allowance, pod *corev1.Pod) {
	// A daemon's pod is of another revision even if its node's resources hide the difference.
	own, has := tailoringOf(pod), cmp.Or(c.origins[pod.UID], versionOf(&pod.Spec))
	outdated := slices.ContainsFunc(a.specs, func(spec client.Object) bool { return versionOf(&templateOf(spec).Spec) != has })
	phase := rolloutOf(a.workload).Phase
	if phase == "" && actor == "ds" {
		// "kubectl replace" may drop the status between two writes of a pass.
		for _, spec := range a.specs {
			phase = cmp.Or(phase, rolloutOf(spec).Phase)
		}
	}
	switch {
	case slices.ContainsFunc(c.cpusFor(pinOf(pod), c.horizon(actor)), func(cpu string) bool { return cpu != own }):
	case phase == "" || phase == v1alpha1.RolloutComplete:
		c.fail(WriteAhead, "%s took %s out of service with no rollout in status", actor, pod.Name)
	case !outdated && !isMissized(pod) && phase != v1alpha1.RolloutAborted && canaryOf(a.workload) == nil:
		c.fail(Cause, "%s took %s out of service, which has the template", actor, pod.Name)
	}
}

// share resolves a count or a percentage, to one at least.
func share(text string, total int, roundUp bool) int {
	digits, percent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(digits)
	must(err)
	switch {
	case percent && roundUp:
		n = (n*total + 99) / 100
	case percent:
		n = n * total / 100
	}
	return max(n, 1)
}

func (c *checker) setAllowance(uid types.UID, horizon time.Time) (a allowance) {
	sets, _ := since[*v1alpha1.StatefulSet](c.versions[uid], horizon)
	if len(sets) == 0 {
		return a
	}
	a.workload, a.slots = sets[0], slotsOf(sets[0])
	for _, set := range sets {
		wanted := slotsOf(set)
		a.specs, a.slots = append(a.specs, set), slices.DeleteFunc(a.slots, func(key string) bool { return !slices.Contains(wanted, key) })
		a.budget = max(a.budget, share(set.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable.String(), len(wanted), false))
	}
	return a
}

func canaryOf(object client.Object) *v1alpha1.CanaryStatus {
	if eds, ok := object.(*v1alpha1.ExtendedDaemonSet); ok {
		return eds.Status.Canary
	}
	return nil
}

// daemonAllowance counts the nodes that are up. A canary's nodes have a budget of
// their own, which is the canary's size.
func (c *checker) daemonAllowance(actor string, pod *corev1.Pod) (a allowance) {
	horizon := c.horizon(actor)
	if a.specs, _ = since[client.Object](c.versions[c.workloadOf(pod)], horizon); len(a.specs) == 0 {
		return a
	}
	a.workload = a.specs[0]
	var canaries []string
	if canary := canaryOf(a.workload); canary != nil {
		canaries = canary.Nodes
	}
	onTrial, total := slices.Contains(canaries, pinOf(pod)), c.fleetSize(actor)
	for _, uid := range c.nodes {
		states, throughout := since[*corev1.Node](c.versions[uid], horizon)
		if len(states) == 0 {
			continue
		}
		if slices.Contains(canaries, states[0].Name) != onTrial {
			total--
			continue
		}
		if throughout && !slices.ContainsFunc(states, func(node *corev1.Node) bool { return !isUp(node) }) {
			a.slots = append(a.slots, states[0].Name)
		}
	}
	for _, spec := range a.specs {
		if !onTrial {
			a.budget = max(a.budget, share(maxUnavailableOf(spec), total, true))
		} else if canary := canaryIn(spec); canary != nil {
			a.budget = max(a.budget, canary.Replicas.IntValue())
		}
	}
	return a
}
