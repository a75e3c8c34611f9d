package containment

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
)

// refuseAfter has a webhook refuse every pod once so many have really been created. The
// function that it returns ends that, and nothing tells the manager.
func refuseAfter(n *e2e.Namespace, allowed int32) (relent func()) {
	n.Helper()
	var left atomic.Int32
	left.Store(allowed)
	serveWebhook(n, func(_ *corev1.Pod, dryRun bool) (patch, refusal string) {
		if left.Load() <= 0 {
			return "", "no more pods today"
		}
		if !dryRun {
			left.Add(-1)
		}
		return "", ""
	})
	return func() { left.Store(1000) }
}

func TestAWebhookThatStartsToRefuseHalfwayCostsNoMorePods(t *testing.T) {
	forPodOwners(t, func(n *e2e.Namespace, k kind) {
		a := start(n, k, small)
		before, relent := a.Identities(), refuseAfter(n, 1)
		a.apply(func(s *spec) { s.image = "app:3" })
		a.expectHold(before, 1, v1alpha1.CauseDryRunRefused, "no more pods today")

		relent()
		a.awaitSettled("app:3")
	})
}

func TestAnAbortKeepsAServingPodWhoseSuccessorIsRefused(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{statefulSet, extendedDaemonSet} {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			a := inCanary(t, k)
			before, relent := a.Identities(), refuseAfter(a.Namespace, 0)
			a.ask(v1alpha1.VerbAbort)
			a.await("the refusal", func(v *workload.View) bool {
				return strings.Contains(v.Message, "no more pods today")
			})
			a.reconcile()
			a.expectTaken(before, 0)

			relent()
			a.await("the way back", func(*workload.View) bool { return a.serving(stable) == a.spec.size })
		})
	}
}

func TestADaemonSetLosesNoPodToATemplateThatIsRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ rule, resources, named string }{
		"a LimitRange": {
			`{apiVersion: v1, kind: LimitRange, metadata: {name: team}, ` +
				`spec: {limits: [{type: Container, min: {cpu: 50m}}]}}`,
			"requests: {cpu: 10m}", "minimum cpu usage",
		},
		"a quota that demands a request": {
			`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.memory: 1Gi}}}`,
			"requests: {cpu: 100m}", "must specify requests.memory",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := start(rig(t).Namespace(t), daemonSet, requesting("100m"))
			before, rule := a.Identities(), a.Create(c.rule)
			awaitAdmission(a.Namespace, func(pod *corev1.Pod, err error) bool {
				return err != nil || len(pod.Spec.Containers[0].Resources.Requests) > 0
			})
			a.apply(func(s *spec) { s.image, s.resources = "app:3", c.resources })
			a.expectHold(before, 0, v1alpha1.CauseDryRunRefused, c.named)

			a.Must(a.API.Delete(a.Context(), rule))
			a.awaitSettled("app:3")
		})
	}
}

// awaitOffers waits until so many pods have condition PodNeedUpgrade with a status and a reason.
func (a *app) awaitOffers(want int, status corev1.ConditionStatus, reason v1alpha1.RolloutCause) {
	a.Helper()
	a.Eventually(func() error {
		got := 0
		for _, pod := range a.Pods() {
			c := pods.Condition(&pod, v1alpha1.PodNeedUpgrade)
			if c != nil && c.Status == status && c.Reason == string(reason) {
				got++
			}
		}
		if got != want {
			return fmt.Errorf("%d pods need an upgrade with %s %q, want %d", got, status, reason, want)
		}
		return nil
	})
}

func TestOTAOffersNoUpgradeThatWouldLoseThePod(t *testing.T) {
	t.Parallel()
	k := daemonSet
	k.manifest = strings.Replace(k.manifest, "AdvancedRollingUpdate", "OTA", 1)
	a := start(rig(t).Namespace(t), k, requesting("100m"))
	quota, relent := a.limitCPU("350m", "300m"), refuseAfter(a.Namespace, 0)
	holds := func(cause v1alpha1.RolloutCause) {
		t.Helper()
		a.await(string(cause), func(v *workload.View) bool { return v.Rollout.Cause == cause })
	}
	a.apply(func(s *spec) { s.image, s.resources = "app:3", "requests: {cpu: 200m}" })
	holds(v1alpha1.CauseDryRunRefused)
	a.awaitOffers(3, corev1.ConditionUnknown, v1alpha1.CauseDryRunRefused)

	relent()
	holds(v1alpha1.CauseQuota)
	a.awaitOffers(3, corev1.ConditionUnknown, v1alpha1.CauseQuota)

	a.Patch(quota, `{spec: {hard: {requests.cpu: 450m}}}`)
	holds(v1alpha1.CauseOTA)
	a.awaitOffers(3, corev1.ConditionTrue, "")

	// One upgrade uses up the room.
	a.Must(a.API.Delete(a.Context(), &a.Pods()[0]))
	a.awaitOffers(1, corev1.ConditionFalse, "")
	a.awaitOffers(2, corev1.ConditionUnknown, v1alpha1.CauseQuota)
}
