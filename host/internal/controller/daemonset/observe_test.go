package daemonset

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/daemon"
)

func TestAJudgeLearnsWhenAStrippedPodStartedAndWhyItEnded(t *testing.T) {
	w := newWorld(t, "n")
	pod, started := w.pods[0], w.now.Add(-time.Minute)
	pod.Status.StartTime = &metav1.Time{Time: started}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "app", RestartCount: 1,
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled"}},
	}}
	stripPod(pod)
	members := []daemon.Member{{Node: w.nodes[0], Pods: w.pods, Updated: true}}
	item := daemon.Survey(members, daemon.Rules{}, w.now, &alarm.Alarm{}).Items[0]
	if !item.Started.Equal(started) || item.TerminationReason != "OOMKilled" {
		t.Errorf("the item is %+v", item)
	}
}
