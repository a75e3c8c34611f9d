package explain

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/rollout/strategy"
)

func TestWhichSamplesOfPodsExplainHas(t *testing.T) {
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "vector", "result": [
			{"metric": {"pod": "db-0"}, "value": [%d, "7"]}]}}`, time.Now().Unix())
	}))
	t.Cleanup(prometheus.Close)
	pods := map[string]*corev1.Pod{}
	for _, name := range []string{"db-0", "db-1"} {
		pods[name] = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	for name, tc := range map[string]struct{ url, first, second string }{
		"with Prometheus": {prometheus.URL, "7", "gives no series"},
		"without":         {"", errOffline, errOffline},
	} {
		t.Run(name, func(t *testing.T) {
			report := &Report{}
			p, err := newPlugins(t.Context(), nil, Options{Prometheus: signals.Options{URL: tc.url}}, report)
			if err != nil {
				t.Fatal(err)
			}
			defer p.close()
			p.signals["mine"] = []signals.Signal{
				{Name: "lag", Query: "lag", By: v1alpha1.SignalByPod}, {Name: "leader", HTTP: &v1alpha1.HTTPSignal{}},
			}
			now := time.Now()
			samples := p.feed("mine", nil).(strategy.ItemFeed).ReadItems(abi.Workload{Namespace: "ns"}, pods, now)
			for _, want := range [][3]string{
				{"db-0", "lag", tc.first}, {"db-1", "lag", tc.second}, {"db-0", "leader", errNoDial},
			} {
				sample := samples[want[0]][want[1]]
				got := sample.Error
				if sample.Value != nil {
					got = fmt.Sprint(*sample.Value)
				}
				if !strings.Contains(got, want[2]) || sample.SampledAt.Before(now) {
					t.Errorf("got %q from %s, want %q", got, sample.SampledAt, want)
				}
			}
			if !slices.Equal(report.Unsampled, []string{"mine"}) || len(report.Caveats) != 2 {
				t.Errorf("got unsampled %q, and caveats %q", report.Unsampled, report.Caveats)
			}
		})
	}
}

func TestOnlyANewAttemptAtAnActionIsReported(t *testing.T) {
	report := &Report{}
	runner := recordingRunner{report: report, stored: []v1alpha1.Preparation{{Key: "running"}}}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-0"}}
	for _, key := range []string{"running", "new"} {
		runner.Start(podclient.Action{Name: "cordon", Undo: true, Pod: pod, Key: key}, nil)
	}
	want := []Write{{Verb: "send the undo of action cordon to", Kind: "Pod", Name: "db-0"}}
	if !slices.Equal(report.Writes, want) {
		t.Errorf("got %v, want %v", report.Writes, want)
	}
}
