package simulation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/simulation/loop"
)

// defaultSampleInterval is the default of PodSignals.Interval.
const defaultSampleInterval = 5 * time.Second

// PodSignals describe the signals that a manager samples for each pod.
type PodSignals struct {
	// Names returns the signals that a plugin has for each pod.
	Names func(plugin string) []string
	// Value returns a value or an error for a stored pod, at the cluster's time. It is not called for a pod
	// that is not running or cannot be reached, which gets an error. The feed sets SampledAt.
	Value func(plugin, signal string, pod *corev1.Pod, at time.Time) abi.Signal
	// Latency, if set, returns how long the samples that were just taken need to reach the manager.
	Latency func() time.Duration
	// Interval is how often a sample that is not void is taken again. The default is 5 s.
	Interval time.Duration
}

// itemFeed is the strategy.ItemFeed of one plugin for one workload. It takes samples in rounds, one round at a
// time, and stops when its process crashes.
type itemFeed struct {
	// Feed has the signals of the workload as a whole.
	strategy.Feed
	process *process
	plugin  string
	wake    func()

	// pods and voidBefore are those of the latest ReadItems.
	pods       map[string]*corev1.Pod
	voidBefore time.Time
	samples    map[string]podSample
	// refreshAt is when all pods are next sampled, by the cluster's clock.
	refreshAt time.Time
	// timer is the start of the next round or, while busy is set, the end of the present one.
	timer *loop.Timer
	busy  bool
}

type podSample struct {
	podIdentity
	at      time.Time
	signals map[string]abi.Signal
}

// podIdentity changes when a pod is replaced or gets its address.
type podIdentity struct {
	uid     types.UID
	address string
}

func identify(pod *corev1.Pod) podIdentity { return podIdentity{pod.UID, pod.Status.PodIP} }

// itemFeeds adds the signals of each pod to the feeds that whole returns. Whole may be nil.
func (p *process) itemFeeds(whole func(string, func()) strategy.Feed) func(string, func()) strategy.Feed {
	if whole == nil {
		whole = strategy.FixedSignals(func(string) map[string]abi.Signal { return nil })
	}
	return func(plugin string, wake func()) strategy.Feed {
		return &itemFeed{Feed: whole(plugin, wake), process: p, plugin: plugin, wake: wake}
	}
}

// ItemSignals implements strategy.ItemFeed.
func (f *itemFeed) ItemSignals() []string { return f.process.options.PodSignals.Names(f.plugin) }

// ReadItems implements strategy.ItemFeed.
func (f *itemFeed) ReadItems(
	_ abi.Workload, pods map[string]*corev1.Pod, voidBefore time.Time,
) map[string]map[string]abi.Signal {
	if len(f.ItemSignals()) == 0 {
		return nil
	}
	f.pods, f.voidBefore = pods, voidBefore
	f.schedule()
	all := make(map[string]map[string]abi.Signal, len(pods))
	for item, pod := range pods {
		if sample, ok := f.samples[item]; ok && sample.uid == pod.UID {
			all[item] = sample.signals
		}
	}
	return all
}

// Idle implements strategy.Feed. It forgets the samples.
func (f *itemFeed) Idle() {
	f.stop()
	f.Feed.Idle()
}

// Close implements strategy.Feed.
func (f *itemFeed) Close() {
	f.stop()
	f.Feed.Close()
}

func (f *itemFeed) stop() {
	f.timer.Stop()
	f.pods, f.samples, f.refreshAt, f.timer, f.busy = nil, nil, time.Time{}, nil, false
}

// lacks reports whether an item has no sample that the engine would use.
func (f *itemFeed) lacks(item string) bool {
	sample, ok := f.samples[item]
	return !ok || sample.podIdentity != identify(f.pods[item]) || sample.at.Before(f.voidBefore)
}

// schedule sets the time of the next round, unless a round is under way.
func (f *itemFeed) schedule() {
	if f.busy {
		return
	}
	cluster, at := f.process.cluster, f.refreshAt
	for item := range f.pods {
		if f.lacks(item) {
			at = cluster.Now().Add(max(f.voidBefore.Sub(f.process.Now()), 0))
			break
		}
	}
	f.timer.Stop()
	f.timer = nil
	if len(f.pods) > 0 {
		f.timer = cluster.At(at, f.takeSamples)
	}
}

func (f *itemFeed) takeSamples() {
	if f.process.ctx.Err() != nil {
		return
	}
	cluster, options := f.process.cluster, f.process.options.PodSignals
	refresh := !cluster.Now().Before(f.refreshAt)
	if refresh {
		f.refreshAt = cluster.Now().Add(cmp.Or(options.Interval, defaultSampleInterval))
	}
	taken := map[string]podSample{}
	for _, item := range slices.Sorted(maps.Keys(f.pods)) {
		if refresh || f.lacks(item) {
			taken[item] = f.sample(f.pods[item])
		}
	}
	var latency time.Duration
	if options.Latency != nil {
		latency = options.Latency()
	}
	f.busy, f.timer = true, cluster.After(latency, func() { f.receive(taken) })
}

func (f *itemFeed) sample(pod *corev1.Pod) podSample {
	cluster := f.process.cluster
	sample, live := podSample{identify(pod), f.process.Now(), map[string]abi.Signal{}}, cluster.Reach(pod)
	for _, name := range f.ItemSignals() {
		signal := abi.Signal{Error: errNoAnswer.Error()}
		if live != nil {
			signal = f.process.options.PodSignals.Value(f.plugin, name, live, cluster.Now())
		}
		signal.SampledAt = sample.at
		sample.signals[name] = signal
	}
	return sample
}

// receive stores a round's samples. It wakes the workload if a value has changed, or if the round has supplied
// the last of the samples that were missing or void.
func (f *itemFeed) receive(taken map[string]podSample) {
	if f.process.ctx.Err() != nil {
		return
	}
	items := slices.Collect(maps.Keys(f.pods))
	lacked, changed := slices.ContainsFunc(items, f.lacks), false
	samples := make(map[string]podSample, len(items))
	for _, item := range items {
		old, had := f.samples[item]
		if sample, ok := taken[item]; ok {
			samples[item] = sample
			changed = changed || !maps.EqualFunc(old.signals, sample.signals, sameValue)
		} else if had {
			samples[item] = old
		}
	}
	f.samples, f.busy = samples, false
	f.schedule()
	if changed || (lacked && !slices.ContainsFunc(items, f.lacks)) {
		f.wake()
	}
}

func sameValue(a, b abi.Signal) bool { return a.Error == b.Error && ptr.Equal(a.Value, b.Value) }
