package statefulset_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

const preDelete = "lifecycle: {preDelete: {labelsHandler: {hook: x}, markPodNotReady: true}}"

// keepNewPodsUnready changes the template, which under a partition of all the
// existing pods reaches only new ones.
func (a *app) keepNewPodsUnready(existing int, more string) {
	a.Helper()
	a.Patch(a.set, fmt.Sprintf(`{spec: {%s, updateStrategy: {rollingUpdate: {partition: %d}},
		template: {spec: {containers: [{name: db, image: "db:never-ready"}]}}}}`, more, existing))
}

func TestReservedOrdinalsGetNoPod(t *testing.T) {
	t.Parallel()
	a := deploy(t,
		spec{replicas: 4, rolling: "paused: false", more: "ordinals: {start: 2}\n  reserveOrdinals: [3, 5-6]"})
	a.awaitPods("2:v1 4:v1 7:v1 8:v1")
	a.Patch(a.set, "{spec: {replicas: 2, reserveOrdinals: [3-999999999]}}")
	a.awaitPods("1000000000:v1 2:v1")
}

func TestAPodHasItsIdentityAndItsVolumesInOrder(t *testing.T) {
	t.Parallel()
	a := &app{Namespace: rig(t).Namespace(t)}
	var more strings.Builder
	for _, name := range []string{"z", "a", "m"} {
		more.WriteString("{metadata: {name: " + name + "}, " +
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}, ")
	}
	a.set = a.Create(strings.Replace(spec{replicas: 1, claims: true}.manifest(), "volumeClaimTemplates: [",
		"volumeClaimTemplates: ["+more.String(), 1))
	a.awaitReady()
	pod := a.pod(0)
	var claims []string
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			claims = append(claims, v.PersistentVolumeClaim.ClaimName)
		}
	}
	a.equal("claims", claims, "[z-db-0 a-db-0 m-db-0 data-db-0]")
	a.equal("identity", []string{pod.Spec.Hostname, pod.Spec.Subdomain,
		pod.Labels["statefulset.kubernetes.io/pod-name"]}, "[db-0 db db-0]")
}

func TestOrderedReadyFillsANewOrdinalBeforeItEmptiesAReservedOne(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3})
	finish := a.WatchPods(func(all []*corev1.Pod) error {
		ready := 0
		for _, pod := range all {
			if pods.IsReady(pod) && pod.DeletionTimestamp == nil {
				ready++
			}
		}
		if ready < 3 {
			return fmt.Errorf("only %d pods are ready", ready)
		}
		return nil
	})
	a.Patch(a.set, "{spec: {reserveOrdinals: [1]}}")
	a.awaitPods("0:v1 2:v1 3:v1")
	finish()
}

func TestOrderedReadyWakesForMinReadySeconds(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, more: "updateStrategy: {rollingUpdate: {minReadySeconds: 2}}"})
	ready, _ := pods.ReadySince(a.pod(0))
	if next := a.pod(1).CreationTimestamp; next.Sub(ready) < 2*time.Second {
		t.Errorf("pod 0 was ready at %s, and pod 1 created at %s", ready, next)
	}
}

func TestTheScaleBudget(t *testing.T) {
	t.Parallel()
	budget := func(t *testing.T, n int) *app {
		t.Parallel()
		return deploy(t,
			spec{replicas: 2, rolling: "paused: false", more: fmt.Sprintf("scaleStrategy: {maxUnavailable: %d}", n)})
	}
	t.Run("an unready pod spends one", func(t *testing.T) {
		a := budget(t, 3)
		a.sicken(1)
		a.keepNewPodsUnready(2, "replicas: 8")
		a.rests("0:v1 1:v1 (unready) 2:never-ready (unready) 3:never-ready (unready)")
	})
	t.Run("a terminating unready pod spends one too", func(t *testing.T) {
		a := budget(t, 2)
		a.Patch(a.pod(1), "{metadata: {finalizers: [example.com/linger]}}")
		a.sicken(1)
		a.Must(a.API.Delete(t.Context(), a.pod(1)))
		a.sync(0)
		a.keepNewPodsUnready(2, "replicas: 4")
		a.rests("0:v1 2:never-ready (unready)")
	})
	t.Run("one is enough to replace a failed pod", func(t *testing.T) {
		a := budget(t, 1)
		failed := a.pod(1).UID
		a.patchStatus(1, "phase: Failed")
		a.awaitPod(1, "a successor", func(pod *corev1.Pod) bool { return pod.UID != failed && pods.IsReady(pod) })
	})
}

func TestOrderedReadyWaitsForOneHeldPodAtATime(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3, more: preDelete})
	a.label(1, "hook: x")
	a.label(2, "hook: x")
	a.sync(0)
	a.scale(1)
	a.rests("0:v1 1:v1 2:v1 (unready)")
	a.awaitState(1, lifecycle.Normal, true)
	a.label(2, "hook: null")
	a.rests("0:v1 1:v1 (unready)")

	// A scale-down that is called off leaves neither its state nor its hold.
	held := a.awaitState(1, lifecycle.PreparingDelete, false).UID
	a.scale(2)
	a.equal("pod 1", a.awaitState(1, lifecycle.Normal, true).UID, held)
	a.awaitReady()
}

func TestANewPodIsUnavailableUntilPreNormalIsFull(t *testing.T) {
	t.Parallel()
	a := start(t, spec{replicas: 2, more: "lifecycle: {preNormal: {labelsHandler: {warm: x}}}"})
	a.awaitState(0, lifecycle.PreparingNormal, true)
	a.sync(0)
	a.rests("0:v1")
	a.label(0, "warm: x")
	a.awaitState(1, lifecycle.PreparingNormal, true)
	a.Patch(a.set, "{spec: {lifecycle: null}}")
	a.awaitReady()
}
