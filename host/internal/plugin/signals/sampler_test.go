package signals

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/podclient"
)

var twoRequests = []Signal{{Name: "a", HTTP: &v1alpha1.HTTPSignal{}}, {Name: "b", HTTP: &v1alpha1.HTTPSignal{}}}

func newPods(namespace string, count int) map[string]*corev1.Pod {
	pods := map[string]*corev1.Pod{}
	for i := range count {
		name := fmt.Sprint("db-", i)
		pods[name] = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name)},
			Spec:       corev1.PodSpec{NodeName: fmt.Sprint("node-", i)},
		}
	}
	return pods
}

// bubble is a fetcher in a synctest bubble, whose pods are functions.
type bubble struct {
	*Fetcher
	t *testing.T

	mu     sync.Mutex
	fleets map[string]*fleet
}

// fleet is a workload that reads its feed whenever it is woken. The bubble's lock guards it.
type fleet struct {
	*Feed
	bubble     *bubble
	name       string
	pods       map[string]*corev1.Pod
	voidBefore time.Time
	answer     func(context.Context) (float64, error)
	// deaf makes it ignore its wakes.
	deaf bool

	wakes, inFlight, mostInFlight int
	requests                      map[string]int
}

func inBubble(t *testing.T, test func(*testing.T, *bubble)) {
	synctest.Test(t, func(t *testing.T) {
		fetcher, err := New(Options{})
		must(t, err)
		b := &bubble{Fetcher: fetcher, t: t, fleets: map[string]*fleet{}}
		fetcher.sample = b.serve
		defer synctest.Wait()
		defer fetcher.Close()
		test(t, b)
	})
}

func (b *bubble) serve(ctx context.Context, _ *v1alpha1.HTTPSignal, pod *corev1.Pod, name string) (float64, error) {
	b.mu.Lock()
	f := b.fleets[name]
	f.requests[pod.Name]++
	f.inFlight++
	f.mostInFlight = max(f.mostInFlight, f.inFlight)
	answer := f.answer
	b.mu.Unlock()
	defer f.change(func() { f.inFlight-- })
	return answer(ctx)
}

func (b *bubble) newFleet(name string, pods int, signals ...Signal) *fleet {
	f := &fleet{bubble: b, name: name, pods: newPods("shop", pods), requests: map[string]int{}, answer: always(1)}
	f.Feed = b.Feed(func() []Signal { return signals }, func() {
		var deaf bool
		f.change(func() { f.wakes, deaf = f.wakes+1, f.deaf })
		if !deaf {
			f.read()
		}
	})
	f.change(func() { b.fleets[name] = f })
	return f
}

func always(value float64) func(context.Context) (float64, error) {
	return func(context.Context) (float64, error) { return value, nil }
}

func hang(ctx context.Context) (float64, error) {
	select {
	case <-ctx.Done():
	case <-time.After(podclient.SignalTimeout):
	}
	return 0, errors.New("no answer")
}

func (f *fleet) change(edit func()) {
	f.bubble.mu.Lock()
	defer f.bubble.mu.Unlock()
	edit()
}

func (f *fleet) read() map[string]map[string]abi.Signal {
	f.bubble.mu.Lock()
	pods, voidBefore := f.pods, f.voidBefore
	f.bubble.mu.Unlock()
	return f.ReadItems(abi.Workload{Namespace: "shop", Name: f.name}, pods, voidBefore)
}

// disrupt makes every sample void.
func (f *fleet) disrupt() {
	f.change(func() { f.voidBefore = time.Now() })
	f.read()
}

// editPod replaces a pod with a changed copy, as a cache does.
func (f *fleet) editPod(name string, edit func(*corev1.Pod)) {
	f.change(func() {
		f.pods = maps.Clone(f.pods)
		f.pods[name] = f.pods[name].DeepCopy()
		edit(f.pods[name])
	})
}

// valid counts the values that a reconcile would accept.
func (f *fleet) valid() (count int) {
	for _, samples := range f.read() {
		for _, sample := range samples {
			if sample.Value != nil && !sample.SampledAt.Before(f.voidBefore) {
				count++
			}
		}
	}
	return count
}

// counts returns the requests and the wakes so far.
func (f *fleet) counts() (requests, wakes int) {
	f.change(func() {
		for _, count := range f.requests {
			requests += count
		}
		wakes = f.wakes
	})
	return requests, wakes
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fleet) after(d time.Duration, requests, wakes int) {
	f.bubble.t.Helper()
	pass(d)
	if gotRequests, gotWakes := f.counts(); gotRequests != requests || gotWakes != wakes {
		f.bubble.t.Fatalf("%d requests and %d wakes, want %d and %d", gotRequests, gotWakes, requests, wakes)
	}
}

func TestASmallWorkloadIsSampledEveryTwoSecondsOnlyWhileNeeded(t *testing.T) {
	inBubble(t, func(t *testing.T, b *bubble) {
		f := b.newFleet("db", 3, twoRequests...)
		if names := f.ItemSignals(); !slices.Equal(names, []string{"a", "b"}) {
			t.Errorf("the items' signals are %v", names)
		}
		if values, ready := f.Read(web); values != nil || !ready {
			t.Errorf("the workload's signals are %v", values)
		}
		f.after(time.Minute, 0, 0)
		f.read()
		f.after(0, 6, 1)
		f.Read(web)
		f.after(4*time.Second, 18, 1)

		before := f.read()
		f.change(func() { f.answer = always(2) })
		f.after(2*time.Second+tick, 24, 2)
		if now := f.read(); *now["db-0"]["a"].Value != 2 || *before["db-0"]["a"].Value != 1 {
			t.Errorf("got %v, and the earlier result is now %v", now, before)
		}
		f.disrupt()
		f.after(0, 30, 3)

		f.Idle()
		f.after(time.Hour, 30, 3)
		if samples := f.read(); len(samples) > 0 {
			t.Errorf("got %v from an hour ago", samples)
		}
		f.after(0, 36, 4)
		f.Close()
		f.after(time.Hour, 36, 4)
	})
}

func TestAVoidBeforeInTheFutureCausesNoExtraRequests(t *testing.T) {
	inBubble(t, func(t *testing.T, b *bubble) {
		f := b.newFleet("db", 1, twoRequests...)
		f.voidBefore = time.Now().Add(time.Second)
		f.read()
		pass(time.Second)
		if requests, _ := f.counts(); requests != 4 || f.valid() != 2 {
			t.Errorf("%d requests gave %v", requests, f.read())
		}
	})
}

func TestASampleIsNeverThatOfAnotherPod(t *testing.T) {
	for name, edit := range map[string]func(*corev1.Pod){
		"replaced": func(pod *corev1.Pod) { pod.UID = "next" },
		"ready": func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		},
		"moved":    func(pod *corev1.Pod) { pod.Status.PodIP = "192.0.2.7" },
		"finished": func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed },
	} {
		inBubble(t, func(t *testing.T, b *bubble) {
			f := b.newFleet("db", 2, twoRequests...)
			f.answer = func(context.Context) (float64, error) { time.Sleep(time.Second); return 1, nil }
			f.read()
			pass(2500 * time.Millisecond) // One answer has come, and the next is on its way.
			f.change(func() { f.answer = hang })
			f.editPod("db-0", edit)
			f.editPod("db-1", func(pod *corev1.Pod) { pod.Labels = map[string]string{"a": "b"} })
			for range 2 {
				if samples := f.read(); samples["db-0"] != nil || samples["db-1"]["a"].Value == nil {
					t.Errorf("once db-0 is %s, the samples are %v", name, samples)
				}
				pass(time.Second)
			}
		})
	}
}

func TestAnOldValueBecomesAnError(t *testing.T) {
	inBubble(t, func(t *testing.T, b *bubble) {
		f := b.newFleet("db", 1, twoRequests...)
		f.read()
		f.after(0, 2, 1)
		began := time.Now()
		f.change(func() { f.answer = func(ctx context.Context) (float64, error) { <-ctx.Done(); return 0, ctx.Err() } })
		f.after(20*time.Second, 4, 2)
		if got := f.read()["db-0"]["a"]; got.Error != "the value is more than 19 s old" || !got.SampledAt.Equal(began) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSamplingEndsIfNothingReadsTheNews(t *testing.T) {
	inBubble(t, func(_ *testing.T, b *bubble) {
		f := b.newFleet("db", 1, twoRequests...)
		f.deaf = true
		f.read()
		f.after(time.Hour, 2*int(maxUnread/minPeriod+1), 1)
	})
}

func TestALargeWorkloadIsPacedAndEveryPodGetsItsTurn(t *testing.T) {
	inBubble(t, func(t *testing.T, b *bubble) {
		large, small := b.newFleet("large", 5000, twoRequests...), b.newFleet("small", 3, twoRequests...)
		for range 21 {
			large.disrupt()
			small.disrupt()
			if pass(time.Second / 4); small.valid() != 6 {
				t.Fatalf("the small workload has only %v", small.read())
			}
			pass(3 * time.Second / 4)
		}
		counts := slices.Collect(maps.Values(large.requests))
		if requests, _ := large.counts(); requests > 21*requestRate+requestBatch || len(counts) != 5000 ||
			slices.Min(counts) != 2 {
			t.Errorf("%d requests went to %d pods, and %d to the last", requests, len(counts), slices.Min(counts))
		}

		// A reconcile that needs no samples costs none of them.
		pass(20 * time.Second)
		large.Idle()
		pass(time.Second)
		if valid := large.valid(); valid != 10000 {
			t.Errorf("%d samples are valid a sweep after the last disruption", valid)
		}
	})
}

func TestPodsThatHangDelayNoOtherWorkload(t *testing.T) {
	inBubble(t, func(t *testing.T, b *bubble) {
		stuck, small := b.newFleet("stuck", 500, twoRequests...), b.newFleet("small", 20, twoRequests...)
		stuck.answer = hang
		stuck.read()
		pass(time.Second)
		small.read()
		if pass(tick); small.valid() != 40 {
			t.Errorf("the neighbor has %d values", small.valid())
		}
		pass(25 * time.Second)
		samples := stuck.read()
		if len(samples) != 500 || samples["db-7"]["a"].Error != "no answer" || stuck.mostInFlight != 264 {
			t.Errorf("%d pods have samples such as %v, with up to %d requests in flight",
				len(samples), samples["db-7"], stuck.mostInFlight)
		}
	})
}

func TestSeriesCountOnlyOnceTheMarginHasPassed(t *testing.T) {
	inBubble(t, func(t *testing.T, b *bubble) {
		b.querySeries = func(_ context.Context, _ string, at time.Time) (series model.Vector, _ error) {
			for _, pod := range []model.LabelValue{"db-0", "db-1"} {
				series = append(series,
					&model.Sample{Metric: model.Metric{"pod": pod}, Timestamp: model.TimeFromUnixNano(at.UnixNano())})
			}
			return series, nil
		}
		f := b.newFleet("db", 2, Signal{Name: "lag", Query: "lag", By: v1alpha1.SignalByPod})
		f.disrupt()
		pass(10 * time.Second)
		f.editPod("db-1", func(pod *corev1.Pod) { pod.UID, pod.CreationTimestamp = "next", metav1.Now() })
		f.read()
		for _, step := range []struct {
			wait  time.Duration
			valid int
		}{{DefaultScrapeMargin - 11*time.Second, 0}, {time.Second, 1}, {8 * time.Second, 1}, {3 * time.Second, 2}} {
			valid := f.valid()
			_, wakes := f.counts()
			pass(step.wait + tick)
			if _, now := f.counts(); f.valid() != step.valid || step.valid > valid && now == wakes {
				t.Fatalf("want %d valid samples and a wake for them, and got %v", step.valid, f.read())
			}
		}
	})
}
