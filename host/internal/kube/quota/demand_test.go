package quota

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPredict(t *testing.T) {
	const (
		bare  = "containers: [{name: app}]"
		one   = "containers: [{name: app, resources: {requests: {cpu: 1}}}]"
		two   = "containers: [{name: app, resources: {requests: {cpu: 2}}}]"
		both  = "containers: [{name: app, resources: {requests: {cpu: 1}}}, {name: x, resources: {requests: {cpu: 4}}}]"
		inVM  = "\nruntimeClassName: vm"
		extra = "\noverhead: {cpu: 8}"
	)
	for name, c := range map[string]struct{ template, pod, next, want string }{
		"a default is given again":     {bare, one, bare, "1"},
		"a request replaces a default": {bare, one, two, "2"},
		"a limit replaces a default request": {
			bare, one, "containers: [{name: app, resources: {limits: {cpu: 3}}}]", "3",
		},
		"a request that is removed":   {one, one, bare, "0"},
		"a sidecar is injected again": {one, both, two, "6"},
		"a container that is removed": {both, both, two, "2"},
		"the same runtime class":      {one + inVM, one + inVM + extra, two + inVM, "10"},
		"another runtime class":       {one + inVM, one + inVM + extra, two, "2"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := func(text string) *corev1.PodSpec { return parse[corev1.PodSpec](t, text) }
			used := usage(&corev1.ResourceQuota{}, Predict(spec(c.next), spec(c.template), spec(c.pod)))
			if got := used.Cpu().String(); got != c.want {
				t.Errorf("the pod requests %s, want %s", got, c.want)
			}
		})
	}
}

func TestADryRunCorrectsAPrediction(t *testing.T) {
	short := func(quota, requested string) *Excess {
		return ExcessIn(apierrors.NewForbidden(corev1.Resource("pods"), "app",
			errors.New("exceeded quota: "+quota+", requested: "+requested+", used: pods=3, limited: pods=3")))
	}
	// With the old pod gone, there is room for two CPUs.
	const team = "metadata: {name: team}\nstatus: {hard: {cpu: 4, pods: 3}, used: {cpu: 3, pods: 3}}"
	for name, c := range map[string]struct {
		predicted string
		excess    *Excess
		admitted  bool
	}{
		"it requests more than predicted":    {"1", short("team", "cpu=3,pods=1"), false},
		"it requests less than predicted":    {"3", short("team", "cpu=2,pods=1"), true},
		"a resource that is not named fits":  {"3", short("team", "pods=1"), true},
		"another quota says nothing of this": {"3", short("other", "pods=1"), false},
	} {
		t.Run(name, func(t *testing.T) {
			one := parse[corev1.PodSpec](t, requesting("1"))
			demand := Demand{Spec: parse[corev1.PodSpec](t, requesting(c.predicted)), Submitted: one, Excess: c.excess}
			err := NewLedger([]corev1.ResourceQuota{*parse[corev1.ResourceQuota](t, team)}).Reserve(one, demand)
			if (err == nil) != c.admitted {
				t.Errorf("got %v, want admitted: %t", err, c.admitted)
			}
		})
	}
}

func TestAQuotaHasChargedAtLeastThePodsThatCount(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	deleted := func(ago time.Duration) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = &metav1.Time{Time: now.Add(-ago)}, new(int64(30))
		}
	}
	for name, c := range map[string]struct {
		change   func(*corev1.Pod)
		admitted bool
	}{
		"a pod that the status misses": {func(*corev1.Pod) {}, false},
		"one that is terminating":      {deleted(0), false},
		"one that is long overdue":     {deleted(time.Minute), true},
		"one that has failed":          {func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }, true},
	} {
		t.Run(name, func(t *testing.T) {
			old := parse[corev1.Pod](t, "spec:\n  "+requesting("1"))
			other := parse[corev1.Pod](t, "spec:\n  "+requesting("2"))
			c.change(other)
			ledger := NewLedger([]corev1.ResourceQuota{
				*parse[corev1.ResourceQuota](t, "status: {hard: {cpu: 3}, used: {cpu: 1}}"),
			})
			ledger.RaiseToUsageOf([]*corev1.Pod{old, other}, now)
			if err := ledger.Reserve(&old.Spec, Demand{Spec: &other.Spec}); (err == nil) != c.admitted {
				t.Errorf("got %v, want admitted: %t", err, c.admitted)
			}
		})
	}
}
