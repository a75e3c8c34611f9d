package uniteddeployment_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

func TestAChangeOfKindKeepsASubsetServing(t *testing.T) {
	t.Parallel()
	// A StatefulSet that takes over from another updates one pod at a time.
	for _, tc := range []struct {
		from, to string
		serving  int
	}{
		{deployments, statefulSets, 3}, {advanced, deployments, 3},
		{statefulSets, advanced, 2}, {advanced, statefulSets, 2},
	} {
		t.Run(tc.from+" to "+tc.to, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{kind: tc.from, replicas: 3, topology: "{subsets: [{name: a}]}"})
			a.settle(census{"a app:v1": 3})
			finish := a.WatchPods(func(all []*corev1.Pod) error {
				serving := 0
				for _, pod := range all {
					if pods.IsActive(pod) && pods.IsReady(pod) {
						serving++
					}
				}
				if serving < tc.serving {
					return fmt.Errorf("%d pods serve, want at least %d", serving, tc.serving)
				}
				return nil
			})
			a.kind = tc.to
			a.edit(fmt.Sprintf(`[{op: move, from: /spec/template/%s, path: /spec/template/%[2]s},
  {op: add, path: /spec/template/%[2]s/spec/template/spec/containers/0/image, value: "app:v2"}]`, tc.from, tc.to))
			a.settle(census{"a app:v2": 3})
			finish()
			if left := a.workloads("a"); len(left) != 1 {
				t.Errorf("the subset has %d workloads", len(left))
			}
		})
	}
}

func TestAChangeOfKindThatNeverServesCanBeAborted(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, topology: "{subsets: [{name: a}]}"})
	a.settle(census{"a app:v1": 2})
	before := a.Identities()
	a.edit(`[{op: move, from: /spec/template/deploymentTemplate, path: /spec/template/statefulSetTemplate},
  {op: add, path: /spec/template/statefulSetTemplate/spec/template/spec/containers/0/image, value: never-ready}]`)
	a.awaitPods(census{"a app:v1": 2, "a never-ready unready": 1})
	a.awaitCause(v1alpha1.CauseUpdating, "shrinks as they become available")
	a.Request(a.Object, v1alpha1.VerbAbort)
	a.awaitPods(census{"a app:v1": 2})
	if after := a.Identities(); fmt.Sprint(before) != fmt.Sprint(after) {
		t.Errorf("pods changed from %v to %v", before, after)
	}
}
