package containment

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kube/quota"
	"tack.dev/tack/host/internal/testing/e2e"
)

// forPodOwners runs a test for each kind whose pods Tack takes itself.
func forPodOwners(t *testing.T, test func(*e2e.Namespace, kind)) {
	t.Helper()
	t.Parallel()
	for _, k := range []kind{statefulSet, extendedDaemonSet, daemonSet} {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			test(rig(t).Namespace(t), k)
		})
	}
}

func requesting(cpu string) spec {
	s := small
	s.resources = "requests: {cpu: " + cpu + "}"
	return s
}

// limitCPU creates a quota, and waits until it has charged so much.
func (a *app) limitCPU(hard, used string) *corev1.ResourceQuota {
	a.Helper()
	a.Create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, ` +
		`spec: {hard: {requests.cpu: ` + hard + `}}}`)
	team := &corev1.ResourceQuota{}
	a.Eventually(func() error {
		a.Must(a.API.Get(a.Context(), a.Key("team"), team))
		if got, ok := team.Status.Used[corev1.ResourceRequestsCPU]; !ok || got.Cmp(resource.MustParse(used)) != 0 {
			return fmt.Errorf("the quota has charged %s, want %s", &got, used)
		}
		return nil
	})
	return team
}

// expectHold waits until the rollout has taken so many pods and holds for a cause, and
// checks that it takes no more and that every pod serves.
func (a *app) expectHold(before []string, taken int, cause v1alpha1.RolloutCause, named string) {
	a.Helper()
	a.await("a hold that names "+named, func(v *workload.View) bool {
		return v.Rollout.Cause == cause && strings.Contains(v.Rollout.Reason, named) && a.serving(a.spec.image) >= taken
	})
	a.reconcile()
	a.expectTaken(before, taken)
	if serving := a.serving(stable) + a.serving(a.spec.image); serving != a.spec.size {
		a.Fatalf("%d pods serve, want %d", serving, a.spec.size)
	}
}

func TestNoPodIsTakenWhoseSuccessorAQuotaWouldRefuse(t *testing.T) {
	forPodOwners(t, func(n *e2e.Namespace, k kind) {
		a := start(n, k, requesting("100m"))
		team, before := a.limitCPU("350m", "300m"), a.Identities()
		a.apply(func(s *spec) { s.image, s.resources = "app:3", "requests: {cpu: 200m}" })
		a.expectHold(before, 0, v1alpha1.CauseQuota, "ResourceQuota team")

		a.Patch(team, `{spec: {hard: {requests.cpu: 600m}}}`)
		a.awaitSettled("app:3")
	})
}

func TestARolloutStopsWhereTheRoomRunsOut(t *testing.T) {
	forPodOwners(t, func(n *e2e.Namespace, k kind) {
		a := start(n, k, requesting("100m"))
		team, before := a.limitCPU("450m", "300m"), a.Identities()
		a.apply(func(s *spec) { s.image, s.resources = "app:3", "requests: {cpu: 200m}" })
		a.expectHold(before, 1, v1alpha1.CauseQuota, "ResourceQuota team")

		a.Patch(team, `{spec: {hard: {requests.cpu: 600m}}}`)
		a.awaitSettled("app:3")
	})
}

// additions have admission add 100m to each new pod of a namespace, and return the spec
// of pods that then request 200m.
var additions = map[string]func(*e2e.Namespace) spec{
	"LimitRange": func(n *e2e.Namespace) spec {
		n.Create(`{apiVersion: v1, kind: LimitRange, metadata: {name: team},
			spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}}`)
		s := requesting("100m")
		s.podSpec = "initContainers: [{name: proxy, image: proxy, restartPolicy: Always}],"
		awaitAdmission(n, func(pod *corev1.Pod, err error) bool {
			return len(pod.Spec.Containers[0].Resources.Requests) > 0 || quota.ExcessIn(err) != nil
		})
		return s
	},
	"sidecar": func(n *e2e.Namespace) spec {
		serveWebhook(n, func(*corev1.Pod, bool) (string, string) { return injectSidecar, "" })
		return requesting("100m")
	},
	"overhead": func(n *e2e.Namespace) spec {
		overhead := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
		n.Must(n.API.Create(n.Context(), &nodev1.RuntimeClass{
			ObjectMeta: metav1.ObjectMeta{Name: n.NS}, Handler: "vm", Overhead: &nodev1.Overhead{PodFixed: overhead},
		}))
		s := requesting("100m")
		s.podSpec = "runtimeClassName: " + n.NS + ","
		return s
	},
}

func TestAQuotaIsChargedForWhatAdmissionAddsToTheNewPodOnly(t *testing.T) {
	t.Parallel()
	for name, add := range additions {
		t.Run(name, func(t *testing.T) {
			forPodOwners(t, func(n *e2e.Namespace, k kind) {
				a := start(n, k, requesting("100m"))
				team, before, grown := a.limitCPU("350m", "300m"), a.Identities(), add(n)
				a.apply(func(s *spec) { s.image, s.podSpec = "app:3", grown.podSpec })
				a.expectHold(before, 0, v1alpha1.CauseQuota, "needs 200m")

				a.Patch(team, `{spec: {hard: {requests.cpu: 600m}}}`)
				a.awaitSettled("app:3")
			})
		})
	}
}

func TestAFullQuotaRollsWhenAdmissionAddsTheSameToBothPods(t *testing.T) {
	t.Parallel()
	for name, add := range additions {
		t.Run(name, func(t *testing.T) {
			forPodOwners(t, func(n *e2e.Namespace, k kind) {
				a := start(n, k, add(n))
				a.limitCPU("600m", "600m")
				a.apply(func(s *spec) { s.image = "app:3" })
				a.awaitSettled("app:3")
			})
		})
	}
}

func TestWhatAdmissionAddedToTheOldPodOnlyIsFreed(t *testing.T) {
	forPodOwners(t, func(n *e2e.Namespace, k kind) {
		serveWebhook(n, func(pod *corev1.Pod, _ bool) (patch, refusal string) {
			if pod.Spec.Containers[0].Image == stable {
				return injectSidecar, ""
			}
			return "", ""
		})
		a := start(n, k, requesting("100m"))
		a.limitCPU("600m", "600m")
		a.apply(func(s *spec) { s.image, s.resources = "app:3", "requests: {cpu: 200m}" })
		a.awaitSettled("app:3")
	})
}

func TestADaemonSetSaysThatAQuotaKeepsANodeEmpty(t *testing.T) {
	t.Parallel()
	a := start(rig(t).Namespace(t), daemonSet, requesting("100m"))
	a.limitCPU("200m", "300m")
	a.Must(a.API.Delete(a.Context(), &a.Pods()[0]))
	a.await("the quota to be named", func(v *workload.View) bool {
		return strings.Contains(v.Message, "has no pod, because ResourceQuota team has no room for it")
	})
}
