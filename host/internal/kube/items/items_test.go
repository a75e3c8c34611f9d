package items

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/util/requeue"
)

func TestAddProgress(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	cases := map[string]struct {
		readyFor, minReady, wait time.Duration
		available                bool
	}{
		"a young pod is ready but not available":   {4 * time.Second, 10 * time.Second, 6 * time.Second, false},
		"an old one is available":                  {10 * time.Second, 10 * time.Second, 0, true},
		"a fast node clock lengthens the wait":     {-5 * time.Second, 10 * time.Second, 15 * time.Second, false},
		"but delays nothing that has no such wait": {-5 * time.Second, 0, 0, true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
				{
					Type: corev1.PodReady, Status: corev1.ConditionTrue,
					LastTransitionTime: metav1.NewTime(now.Add(-tc.readyFor)),
				},
			}}}
			var item abi.Item
			var next requeue.Time
			AddProgress(&item, pod, tc.minReady, now, &next)
			if !item.Ready || item.Available != tc.available || next.After(now) != tc.wait {
				t.Errorf("got %+v and a wait of %s", item, next.After(now))
			}
		})
	}
}

func TestAddTrouble(t *testing.T) {
	cases := map[string]struct {
		annotation          string
		before              map[string]int32
		restarts, requested int
	}{
		"the worst container counts":                {"", nil, 3, 0},
		"an earlier revision's restarts do not":     {"", map[string]int32{"app": 2}, 2, 0},
		"requested restarts are told apart":         {`{"app":[3],"proxy":[1,2]}`, nil, 3, 1},
		"they do not hide another's crashes":        {`{"app":[1,2,3]}`, nil, 3, 1},
		"one that has not happened yet is left out": {`{"app":[4]}`, nil, 3, 0},
		"a damaged record excuses nothing":          {`{"app":`, nil, 3, 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{}
			pod.Annotations = map[string]string{pods.AnnotationRequestedRestarts: tc.annotation}
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{
				{Name: "app", RestartCount: 3}, {Name: "proxy", RestartCount: 2},
			}
			var item abi.Item
			if AddFailures(&item, pod, tc.before); item.Restarts != tc.restarts ||
				item.RequestedRestarts != tc.requested {
				t.Errorf("got %d restarts, %d requested", item.Restarts, item.RequestedRestarts)
			}
		})
	}
}

func TestTheReasonsAreThoseOfTheWorstContainer(t *testing.T) {
	container := func(restarts int32, waiting, ended string) corev1.ContainerStatus {
		c := corev1.ContainerStatus{RestartCount: restarts}
		c.State.Waiting = &corev1.ContainerStateWaiting{Reason: waiting}
		c.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: ended}
		return c
	}
	pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
		container(1, "ContainerCreating", "Error"), container(3, "ErrImagePull", "OOMKilled"),
		container(2, "CrashLoopBackOff", "Completed"),
	}}}
	var item abi.Item
	if AddFailures(&item, pod, nil); item.WaitingReason != "ErrImagePull" || item.TerminationReason != "OOMKilled" {
		t.Errorf("got %+v", item)
	}
}
