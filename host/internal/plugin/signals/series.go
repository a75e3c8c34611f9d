package signals

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

var errNewPod = errors.New("the pod is so new that Prometheus may not have scraped it yet")

// queryState is the state of the one query that samples a signal for all members.
type queryState struct {
	askedAt time.Time
	pending bool
	// slow says whether the query timed out when it was last sent.
	slow bool
}

// startQueries sends the query of each signal that is due for any member.
func (s *sampler) startQueries(now time.Time) {
	for i, signal := range s.signals {
		state := &s.queries[i]
		if signal.HTTP != nil || state.pending || now.Sub(state.askedAt) < s.period()/10 || !s.anyDue(i, now) {
			continue
		}
		state.askedAt, state.pending = now, true
		pods := make(map[*member]*corev1.Pod, len(s.members))
		for _, m := range s.members {
			pods[m], m.slots[i].askedAt = m.pod, now
		}
		go func(slow bool) {
			s.query(i, pods, &slow)
			s.mu.Lock()
			defer s.mu.Unlock()
			state.pending, state.slow = false, slow
		}(state.slow)
	}
}

func (s *sampler) anyDue(signal int, now time.Time) bool {
	for _, m := range s.members {
		if s.isDue(m, signal, now) {
			return true
		}
	}
	return false
}

func (s *sampler) query(index int, pods map[*member]*corev1.Pod, slow *bool) {
	signal := s.signals[index]
	var series model.Vector
	// A failure describes the present, whereas series may be as old as their scrape.
	sampledAt, err := time.Now(), errNoServer
	if s.fetcher.querySeries != nil {
		ctx := forNamespace(s.running, s.workload.Namespace)
		err = s.fetcher.send(ctx, signal.Query, slow, s.workload, func(ctx context.Context, query string) (err error) {
			sampledAt = time.Now()
			series, err = s.fetcher.querySeries(ctx, query, sampledAt)
			return err
		})
	}
	if err == nil {
		sampledAt = sampledAt.Add(-s.fetcher.margin)
	}
	byKey := groupSeries(series, signal.By, s.workload.Namespace)
	results := make([]result, 0, len(pods))
	for m, pod := range pods {
		got := result{member: m, err: err}
		if err == nil {
			got.value, got.err = valueFor(pod, signal.By, byKey, sampledAt)
		}
		results = append(results, got)
	}
	s.record(index, sampledAt, results...)
}

// groupSeries sorts series by the value of a label. It leaves out pods of other namespaces, which
// may have the same names.
func groupSeries(series model.Vector, by v1alpha1.SignalKey, namespace string) map[string]model.Vector {
	byKey := make(map[string]model.Vector, len(series))
	for _, sample := range series {
		if sample == nil {
			continue
		}
		key, home := string(sample.Metric[model.LabelName(by)]), string(sample.Metric["namespace"])
		if key != "" && (by != v1alpha1.SignalByPod || home == "" || home == namespace) {
			byKey[key] = append(byKey[key], sample)
		}
	}
	return byKey
}

func valueFor(pod *corev1.Pod, by v1alpha1.SignalKey, byKey map[string]model.Vector, at time.Time) (float64, error) {
	key := pod.Name
	if by == v1alpha1.SignalByNode {
		key = pod.Spec.NodeName
	}
	switch found := byKey[key]; {
	case at.Before(pod.CreationTimestamp.Time):
		return 0, errNewPod // The series may still be that of its predecessor.
	case len(found) == 0:
		return 0, fmt.Errorf("the query gives no series with %s=%q", by, key)
	case len(found) > 1:
		return 0, fmt.Errorf("the query gives more than one series with %s=%q; aggregate them, as with max by (%[1]s)",
			by, key)
	default:
		return number(found, at)
	}
}
