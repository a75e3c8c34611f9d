package simulation_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/simulation"
)

func TestTheFeedOfPodSignals(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	w.create(native("StatefulSet", "replicas: 1"))
	w.settle()
	began, lag, taken, wakes := w.Now(), 7.0, 0, 0
	manager := w.StartManager(simulation.ManagerOptions{PodSignals: &simulation.PodSignals{
		Names: func(string) []string { return []string{"lag"} },
		Value: func(_, _ string, _ *corev1.Pod, _ time.Time) abi.Signal {
			taken++
			return abi.Signal{Value: new(lag)}
		},
		Latency:  func() time.Duration { return time.Second },
		Interval: 10 * time.Second,
	}})
	feed := manager.Feed(func() { wakes++ })
	var voidBefore time.Time
	after := func(seconds int, what, want string) {
		t.Helper()
		w.must(w.RunFor(time.Duration(seconds) * time.Second))
		got := "none"
		pods := map[string]*corev1.Pod{"item": w.pod("app-0")}
		if sample, ok := feed.ReadItems(abi.Workload{}, pods, voidBefore)["item"]["lag"]; ok {
			got = fmt.Sprint(*sample.Value, " from ", sample.SampledAt.Sub(began))
		}
		w.want(what, fmt.Sprintf("%s, %d taken, %d wakes", got, taken, wakes), want)
	}
	after(0, "at first", "none, 0 taken, 0 wakes")
	after(1, "after the latency", "7 from 0s, 1 taken, 1 wakes")
	after(10, "an unchanged value wakes nobody", "7 from 10s, 2 taken, 1 wakes")
	lag = 0
	after(10, "a changed value does", "0 from 20s, 3 taken, 2 wakes")
	voidBefore = w.Now()
	after(0, "a void sample", "0 from 20s, 3 taken, 2 wakes")
	after(1, "is taken again at once", "0 from 21s, 4 taken, 3 wakes")

	w.must(w.Client.Delete(t.Context(), w.pod("app-0")))
	after(2, "a successor has no sample", "none, 4 taken, 3 wakes")
	after(1, "until its own arrives", "0 from 24s, 5 taken, 4 wakes")
	feed.Idle()
	after(60, "idle", "none, 5 taken, 4 wakes")
	manager.Crash(0)
	after(60, "crashed", "none, 5 taken, 4 wakes")
}
