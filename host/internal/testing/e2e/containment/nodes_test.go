package containment

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// onTenNodes runs a test on each kind of daemon, with no plugin and the default
// budget of one node. It starts a release whose pods stay unready until letUp, so
// that the test decides what happens first.
func onTenNodes(t *testing.T, test func(a *app, before []string)) {
	t.Parallel()
	for _, k := range []kind{daemonSet, extendedDaemonSet} {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			n := rig(t).Namespace(t)
			s := spec{image: stable, pool: n.NS, size: 10}
			n.Must(n.AddNodes(n.Context(), poolOf(s)...))
			a := start(n, k, s)
			before := a.Identities()
			a.apply(func(s *spec) { s.image, s.podAnnotations = bad, testcluster.AnnotationUnready+": held" })
			test(a, before)
		})
	}
}

// awaitHeld returns a new pod that has started, and is not yet let up.
func (a *app) awaitHeld() (held *corev1.Pod) {
	a.Helper()
	a.Eventually(func() error {
		for _, pod := range a.Pods() {
			if pod.Annotations[testcluster.AnnotationUnready] != "" && pod.Status.Phase == corev1.PodRunning {
				held = &pod
				return nil
			}
		}
		return fmt.Errorf("no new pod is among %v", a.Identities())
	})
	return held
}

func (a *app) letUp(pod *corev1.Pod) {
	a.Helper()
	a.Patch(pod, "{metadata: {annotations: {"+testcluster.AnnotationUnready+": null}}}")
}

func (a *app) breakNodes() *testcluster.Outage {
	outage := a.BreakNodes(a.Context(), testcluster.BadImage{Namespace: a.NS, Image: bad})
	a.Cleanup(func() { a.Must(outage.Stop()) })
	return outage
}

// awaitLoss waits until just these nodes count as lost, and have stalled the workload.
func (a *app) awaitLoss(lost ...string) {
	a.Helper()
	a.await(fmt.Sprint("the loss of ", lost), func(v *workload.View) bool {
		return isStalledBy(v, lost...)
	})
}

func isStalledBy(v *workload.View, lost ...string) bool {
	return v.State == v1alpha1.ConditionStalled && v.Reason == v1alpha1.ReasonNodesLost &&
		v.Rollout.Cause == v1alpha1.CauseNodesLost && slices.Equal(slices.Sorted(slices.Values(v.LostNodes())), lost)
}

// expectStopped checks that the loss still stalls the workload after the manager has
// run again, and that only so many of the old pods were ever taken.
func (a *app) expectStopped(before []string, taken int, lost ...string) {
	a.Helper()
	if v := a.reconcile(); !isStalledBy(v, lost...) {
		a.Fatalf("it is %s (%s: %s) with %+v, want it stalled by %v", v.State, v.Reason, v.Message, v.Rollout, lost)
	}
	a.expectTaken(before, taken)
}

func (a *app) expectTaken(before []string, want int) {
	a.Helper()
	now := a.Identities()
	taken := slices.DeleteFunc(slices.Clone(before), func(pod string) bool { return slices.Contains(now, pod) })
	if len(taken) != want {
		a.Fatalf("pods %v were taken, want %d", taken, want)
	}
}

// goBack restores the template, and waits for the stable pods and all their nodes.
func (a *app) goBack() {
	a.Helper()
	a.apply(func(s *spec) { s.image, s.podAnnotations = stable, "" })
	a.awaitSettled(stable)
	a.Eventually(func() error {
		list := &corev1.NodeList{}
		a.Must(a.API.List(a.Context(), list, client.MatchingLabels{"pool": a.spec.pool}))
		for _, node := range list.Items {
			if !nodes.IsReady(&node) {
				return fmt.Errorf("node %s has not returned", node.Name)
			}
		}
		return nil
	})
}

func TestANodeThatFailsBeforeItsPodIsAvailableIsTheOnlyOneLost(t *testing.T) {
	onTenNodes(t, func(a *app, before []string) {
		outage, pod := a.breakNodes(), a.awaitHeld()
		node := pod.Spec.NodeName
		a.awaitLoss(node)
		a.AwaitEvent(v1alpha1.ReasonNodesLost, node)
		events := &corev1.EventList{}
		a.Must(a.API.List(a.Context(), events, client.InNamespace(a.NS), client.MatchingFields{"type": "Warning"}))
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return e.Reason == v1alpha1.ReasonNodesLost && strings.Contains(e.Message, node)
		}) {
			a.Errorf("the event that names %s is no warning", node)
		}

		// The kubelet is alive, so the pod may well become ready. That excuses nothing.
		a.letUp(pod)
		a.await("the new pod", func(*workload.View) bool { return a.serving(bad) == 1 })
		a.expectStopped(before, 1, node)

		a.goBack()
		a.expectTaken(before, 1)
		if lost := outage.Lost(); !slices.Equal(lost, []string{node}) {
			a.Errorf("lost %v, want only %s", lost, node)
		}
	})
}

func TestDeletingALostNodeRefillsNoBudget(t *testing.T) {
	onTenNodes(t, func(a *app, before []string) {
		a.breakNodes()
		pod := a.awaitHeld()
		node := pod.Spec.NodeName
		a.awaitLoss(node)

		// Kubernetes would collect the pod too, a minute later.
		a.Must(a.API.Delete(a.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}))
		a.Must(client.IgnoreNotFound(a.API.Delete(a.Context(), pod, client.GracePeriodSeconds(0))))
		a.spec.size--
		a.await("nine nodes", func(v *workload.View) bool { return v.Total == 9 && len(v.Pods) == 9 })
		a.expectStopped(before, 1, node)

		a.goBack()
		a.expectTaken(before, 1)
	})
}

func TestNoPodIsTakenOnceLaterLossesFillTheBudget(t *testing.T) {
	onTenNodes(t, func(a *app, before []string) {
		var updated []string
		for range 3 {
			pod := a.awaitHeld()
			a.letUp(pod)
			updated = append(updated, pod.Spec.NodeName)
		}
		fourth := a.awaitHeld()
		a.Must(a.SetNodeUnhealthy(a.Context(), updated[0]))
		a.awaitLoss(updated[0])
		a.letUp(fourth)
		a.await("four new pods", func(*workload.View) bool { return a.serving(bad) == 4 })
		a.expectStopped(before, 4, updated[0])

		// Going back reaches every lost node, though they are more than the budget.
		a.breakNodes()
		a.awaitLoss(slices.Sorted(slices.Values(append(updated, fourth.Spec.NodeName)))...)
		a.goBack()
		a.expectTaken(before, 4)
	})
}
