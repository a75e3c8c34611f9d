package agent

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
)

const (
	testPod = `
metadata: {name: web, uid: uid, annotations: {apps.tack.dev/requested-restarts: '{"a":[1,2],"b":[1],"c":[1]}'}}
spec: {nodeName: n1, restartPolicy: Always, containers: [{name: a}, {name: b}, {name: c}]}
status:
  containerStatuses: [{name: a, containerID: "cri://a0"}, {name: b, containerID: "cri://b0"},
    {name: c, containerID: "cri://c0"}]`
	testRequest = `
spec: {podName: web, containers: [{name: a}, {name: b}]}
status:
  phase: Recreating
  podUID: uid
  released: [a, b]
  agent: {nodeName: n1}
  containerRecreateStates:
  - {name: a, phase: Pending, statusContext: {containerID: "cri://a0"}}
  - {name: b, phase: Pending, statusContext: {containerID: "cri://b0"}}
  - {name: c, phase: Pending, statusContext: {containerID: "cri://c0"}}`
)

func describe(s step) string {
	switch r := s.record; {
	case r == nil && s.poll:
		return "poll: " + s.message
	case r == nil:
		return "rest: " + s.message
	case r.Error != "":
		return fmt.Sprintf("fail %s: %s", r.Name, r.Error)
	case r.Done:
		return "done " + r.ContainerID
	default:
		return fmt.Sprintf("stop %s, attempt %d", r.ContainerID, r.Attempts)
	}
}

func TestPlan(t *testing.T) {
	type edits = []func(*snapshot)
	force := func(s *snapshot) { s.crr.Spec.Strategy.ForceRecreate = true }
	ignore := func(s *snapshot) { s.crr.Spec.Strategy.FailurePolicy = v1alpha1.RecreateIgnore }
	exited := func(s *snapshot) { s.instances[0].running = false }
	replaced := func(s *snapshot) { s.instances = append(s.instances, instance{"a", "cri://a1", true}) }
	reported := func(s *snapshot) {
		s.pod.Status.ContainerStatuses[0].ContainerID, s.pod.Status.ContainerStatuses[0].RestartCount = "cri://a1", 1
	}
	recorded := func(id string, attempts int32, failure string) func(*snapshot) {
		return func(s *snapshot) {
			s.crr.Status.Agent.Stops = []v1alpha1.ContainerStop{{
				Name: "a", ContainerInstance: v1alpha1.ContainerInstance{ContainerID: id}, Attempts: attempts,
				Done: failure != "", Error: failure,
			}}
		}
	}
	undrained := func(s *snapshot) {
		s.crr.Spec.Strategy.UnreadyGracePeriodSeconds = new(int64(0))
		s.pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "KruisePodReady"}}
		s.pod.Status.Phase = corev1.PodRunning
		s.pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	released := func(names ...string) func(*snapshot) { return func(s *snapshot) { s.crr.Status.Released = names } }

	for name, tc := range map[string]struct {
		edits edits
		want  string
	}{
		"the first released container goes":     {nil, "stop cri://a0, attempt 1"},
		"the order is the manager's":            {edits{released("b", "a")}, "stop cri://b0"},
		"one that is not released stays":        {edits{released()}, "rest"},
		"one that the spec does not name stays": {edits{released("c")}, "rest"},
		"one that has exited is passed over":    {edits{exited}, "stop cri://b0"},
		"one that has restarted is passed over": {edits{exited, replaced, reported}, "stop cri://b0"},
		"force stops the newer instance":        {edits{force, exited, replaced, reported}, "stop cri://a1"},
		"force awaits the pod's word on it":     {edits{force, released("a"), exited, replaced}, "poll"},

		"an interrupted stop is taken up": {edits{recorded("cri://a0", 1, "")}, "stop cri://a0, attempt 2"},
		"but not for ever": {
			edits{recorded("cri://a0", maxAttempts, "")}, "fail a: the stop was interrupted 5 times",
		},
		"nor once the instance has exited": {
			edits{force, recorded("cri://a0", 1, ""), exited, replaced}, "done cri://a0",
		},
		"and never on its replacement": {
			edits{force, recorded("cri://a0", 1, ""), exited, replaced, reported}, "done cri://a0",
		},
		"a record of another's ID stops nothing": {edits{recorded("cri://c0", 1, "")}, "done cri://c0"},
		"Fail stops nothing after a failure":     {edits{recorded("cri://a0", 1, "busy")}, "rest"},
		"Ignore goes on to the next":             {edits{ignore, recorded("cri://a0", 1, "busy")}, "stop cri://b0"},

		"a missing instance ends the walk, with a timer": {
			edits{func(s *snapshot) { s.instances = s.instances[1:] }}, "poll: the runtime has no instance of a",
		},
		"the pod must have the restart on record": {
			edits{func(s *snapshot) { s.pod.Annotations = nil }}, "poll: the manager has not recorded",
		},
		"and be unready, if it is drained": {edits{undrained}, "poll: the pod is still in service"},
		"another runtime's container fails": {
			edits{func(s *snapshot) { s.runtime = "cri-o" }}, "fail a: it runs on cri, and",
		},
		"one that would not come back fails": {
			edits{func(s *snapshot) { s.pod.Spec.RestartPolicy = "Never" }}, "fail a: container a",
		},

		"another node's pod is left alone": {
			edits{func(s *snapshot) { s.pod.Spec.NodeName = "n2" }}, "rest: the pod is not on node n1",
		},
		"so is a successor": {
			edits{func(s *snapshot) { s.pod.UID = "new" }}, "rest: the pod is not the one",
		},
		"whatever the status says": {
			edits{func(s *snapshot) { s.crr.Spec.PodUID = "old" }}, "rest: the pod is not the one",
		},
		"and a pod that is being deleted": {
			edits{func(s *snapshot) { s.pod.DeletionTimestamp = &metav1.Time{} }}, "rest: the pod has ended",
		},
		"a queued request stops nothing": {edits{func(s *snapshot) { s.crr.Status.Phase = "Pending" }}, "rest"},
		"nor does a completed one": {
			edits{func(s *snapshot) { s.crr.Status.CompletionTime = &metav1.Time{} }}, "rest",
		},
		"nor a deleted one": {
			edits{func(s *snapshot) { s.crr.DeletionTimestamp = &metav1.Time{} }}, "rest",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := &snapshot{
				node: "n1", runtime: "cri", crr: &request{}, pod: &corev1.Pod{},
				instances: []instance{{"a", "cri://a0", true}, {"b", "cri://b0", true}, {"c", "cri://c0", true}},
			}
			for document, into := range map[string]any{testPod: s.pod, testRequest: s.crr} {
				if err := yaml.UnmarshalStrict([]byte(document), into); err != nil {
					t.Fatal(err)
				}
			}
			for _, edit := range tc.edits {
				edit(s)
			}
			if got := describe(plan(s)); !strings.HasPrefix(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
