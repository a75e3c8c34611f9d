package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/policy"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

const (
	// age is how long before the change the workload is created.
	age = 30 * 24 * time.Hour
	// leadIn is how long the cluster runs just before the change, so that Tack has finished marking the pods
	// that drains may evict.
	leadIn = time.Minute
)

// play is the state of a running scenario.
type play struct {
	*Scenario
	cluster  *simulation.Cluster
	workload *object
	signals  map[string]abi.Signal
	// wakers tell the engine that the signals have changed.
	wakers []func()
	// listed has the plugins that the workload has named.
	listed map[string]bool
	// declared has the Plugin objects that have been applied.
	declared map[string]*v1alpha1.PluginSpec
	plugins  *pluginSource
	// podSignals are the values that have been set so far. The last that fits a pod counts.
	podSignals []PodSignal
	drains     []*drainRun
	// scalesLeft counts the Scales that have yet to happen, and scaleErr is why the first of them failed.
	scalesLeft int
	scaleErr   error
	*recorder
}

// Run plays the scenario. A rollout that does not finish is no error.
func (s *Scenario) Run(ctx context.Context) (*Report, error) {
	nodes, err := s.Layout()
	if err != nil {
		return nil, err
	}
	p := &play{
		Scenario: s, workload: s.From.workload, signals: map[string]abi.Signal{}, listed: map[string]bool{},
		declared: map[string]*v1alpha1.PluginSpec{},
	}
	p.plugins = newPluginSource(s, p.declared)
	p.cluster = simulation.New(simulation.Options{
		Start: s.Start.Add(-age), Options: kube.Options{Behavior: p.behavior, Action: p.attempt},
	})
	p.recorder = newRecorder(p.cluster)
	zones := map[string][]string{}
	for _, node := range nodes {
		p.cluster.AddNode(node.Name, node.Labels)
		if zone, ok := node.Labels[corev1.LabelTopologyZone]; ok {
			zones[zone] = append(zones[zone], node.Name)
		}
	}
	for _, outage := range s.Outages {
		if zones[outage.Zone] == nil {
			return nil, fmt.Errorf("there is no zone %q; the zones are %s",
				outage.Zone, strings.Join(slices.Sorted(maps.Keys(zones)), ", "))
		}
	}
	if err := p.create(ctx); err != nil {
		return nil, err
	}
	if err := p.change(ctx, zones); err != nil {
		return nil, err
	}
	outcome, err := p.follow(ctx)
	if err != nil {
		return nil, err
	}
	report := p.finish(outcome, kinds.Of(p.live()).Status)
	p.reportDrains(report, kinds.Of(p.live()).Status)
	kind, _ := kinds.Inspect(p.workload.Object)
	report.OnePerNode = kind.OnePerNode
	report.Kind, report.Namespace, report.Name = p.workload.kind, p.workload.GetNamespace(), p.workload.GetName()
	report.Nodes, report.Zones = len(nodes), len(zones)
	return report, nil
}

func (p *play) live() client.Object { return p.cluster.Store.Latest(p.workload.Object) }

func (p *play) behavior(pod *corev1.Pod, _ *corev1.Container) kube.Behavior {
	switch {
	case !p.begun():
		return kube.Behavior{StartUp: time.Second, ShutDown: p.Pods.ShutDown}
	case p.isUpdated(pod):
		return p.Pods
	}
	return kube.Behavior{StartUp: p.Pods.StartUp, ShutDown: p.Pods.ShutDown}
}

// startManager starts Tack, with the signals that have a value from the beginning.
func (p *play) startManager() {
	for _, signal := range p.Signals {
		if signal.After == 0 {
			p.signals[signal.Name] = signal.Signal
		}
	}
	for _, signal := range p.orderedPodSignals() {
		if signal.After == 0 {
			p.setPodSignal(signal)
		}
	}
	fixed := strategy.FixedSignals(func(string) map[string]abi.Signal { return p.signals })
	p.cluster.StartManager(simulation.ManagerOptions{
		Plugins: p.plugins, Unpaced: true, Event: p.event,
		PodSignals: &simulation.PodSignals{Names: p.podSignalNames, Value: p.podSignal},
		Services: strategy.Services{
			Actions: p.actionsOf,
			Signals: func(plugin string, wake func()) strategy.Feed {
				p.wakers = append(p.wakers, wake)
				return fixed(plugin, wake)
			},
		},
	})
}

// create brings the workload up, and moves the clock to the change.
func (p *play) create(ctx context.Context) error {
	p.startManager()
	if err := p.apply(ctx, p.From); err != nil {
		return err
	}
	outcome, err := p.follow(ctx)
	switch {
	case err != nil:
		return err
	case !outcome.Finished() || p.cluster.Now().After(p.Start):
		_, reason := phaseOf(kinds.Of(p.live()).Status)
		return p.workload.errorf("the workload does not become ready even before it is changed: %s", reason)
	}
	if err := p.checkPodNames(); err != nil {
		return err
	}
	p.markPods()
	p.cluster.JumpTo(p.Start.Add(-leadIn))
	return p.cluster.RunFor(p.Start.Sub(p.cluster.Now()))
}

// apply creates or replaces the objects of a manifest.
func (p *play) apply(ctx context.Context, m *Manifest) error {
	p.workload = m.workload
	maps.Copy(p.declared, m.plugins)
	for _, o := range slices.Concat(m.others, m.sets, []*object{m.workload}) {
		next, live := apiserver.DeepCopy(o.Object), p.cluster.Store.Latest(o.Object)
		if eds, ok := next.(*v1alpha1.ExtendedDaemonSet); ok {
			p.widenBatches(&eds.Spec.Strategy)
		}
		var err error
		if live == nil {
			err = p.cluster.Client.Create(ctx, next)
		} else {
			// As with kubectl apply, what the cluster has added stays.
			annotations := maps.Clone(live.GetAnnotations())
			maps.DeleteFunc(annotations, func(key, _ string) bool {
				_, written := p.From.workload.GetAnnotations()[key]
				return written && key != v1alpha1.AnnotationStatus
			})
			written := maps.Clone(next.GetAnnotations())
			delete(written, v1alpha1.AnnotationStatus)
			next.SetAnnotations(labels.Merge(annotations, written))
			next.SetFinalizers(live.GetFinalizers())
			err = p.cluster.Client.Update(ctx, next)
		}
		if err != nil {
			return o.errorf("%w", err)
		}
	}
	p.total = sizeOf(p.live(), p.cluster.Store)
	return nil
}

// widenBatches lets a large daemon create its pods in one batch, to save a
// reconcile per pod, wherever that cannot change the report. The initial
// creation is not reported. Later batches with no wait between them all fall in
// one instant, so only a plugin that selects pods for creation could see their
// size.
func (p *play) widenBatches(s *v1alpha1.ExtendedDaemonSetStrategy) {
	asked := slices.ContainsFunc(slices.Collect(maps.Values(p.plugins.Plugins)), func(plugin strategy.Plugin) bool {
		return plugin.Serves(abi.HookSelect, abi.PurposeCreate)
	})
	if spaced := s.ReconcileFrequency != nil && s.ReconcileFrequency.Duration > 0; !p.begun() || (!spaced && !asked) {
		s.RollingUpdate.SlowStartAdditiveIncrease = new(intstr.FromString("100%"))
		if limit := s.RollingUpdate.MaxParallelPodCreation; limit == nil || *limit > 0 {
			s.RollingUpdate.MaxParallelPodCreation = new(int32(MaxSize))
		}
	}
}

// change schedules the scenario's events, and changes the workload.
func (p *play) change(ctx context.Context, zones map[string][]string) error {
	p.begin()
	for _, outage := range p.Outages {
		note := outage.Zone + " goes down"
		if outage.Over {
			note = outage.Zone + " comes back"
		}
		p.script(outage.After, note, func() {
			for _, node := range zones[outage.Zone] {
				p.cluster.SetNodeReady(node, outage.Over)
			}
		})
	}
	for _, signal := range p.Signals {
		if signal.After > 0 {
			p.script(signal.After, "signal "+signal.Name+" changes", func() {
				// Requests that the engine remembers share the old map.
				p.signals = maps.Clone(p.signals)
				p.signals[signal.Name] = signal.Signal
				for _, wake := range p.wakers {
					wake()
				}
			})
		}
	}
	for _, signal := range p.orderedPodSignals() {
		if signal.After > 0 {
			note := fmt.Sprintf("signal %s of %s changes", signal.Name, cmp.Or(signal.Pods, "all pods"))
			p.script(signal.After, note, func() { p.setPodSignal(signal) })
		}
	}
	if err := cmp.Or(p.scheduleDrains(), p.cluster.RunFor(0)); err != nil {
		return err
	}
	var applyErr error
	if !p.KeepImage {
		applyErr = p.apply(ctx, cmp.Or(p.To, p.From.withNextImage()))
	}
	err := cmp.Or(applyErr, p.scheduleScales(ctx), p.cluster.RunFor(0), p.check(kinds.Of(p.live()).Status))
	if err != nil {
		return err
	}
	return cmp.Or(p.checkListed(ctx), p.checkApplication())
}

// checkListed returns an error if a plugin was given that neither the workload nor a policy has named.
func (p *play) checkListed(ctx context.Context) error {
	named := kinds.Of(p.live()).Plugins
	policies := policy.Reader{Cache: p.cluster.Client, Live: p.cluster.Client}
	required, err := policies.Plugins(ctx, p.workload.kind, p.live())
	if err != nil {
		return err
	}
	for _, reference := range required {
		_, plugin := v1alpha1.SplitPluginName(reference.Name)
		p.listed[plugin] = true
	}
	for _, name := range slices.Sorted(maps.Keys(p.Plugins)) {
		// A group that waits for its sets to settle has yet to show a new plugin in its status.
		inSpec := named != nil && slices.ContainsFunc(*named, func(r v1alpha1.PluginReference) bool {
			return r.Name == name
		})
		if !p.listed[name] && !inSpec {
			advice := "add it to the manifest's plugins"
			if len(apiserver.List[*v1alpha1.RolloutPolicy](p.cluster.Store)) > 0 {
				advice += ", or have a RolloutPolicy with it cover the workload, which may take the Namespace's labels"
			}
			return fmt.Errorf("--plugin: the workload lists no plugin %q; %s", name, advice)
		}
	}
	return nil
}

// check returns the errors in the input that only the controller can find.
func (p *play) check(current *v1alpha1.WorkloadStatus) error {
	if status.IsInvalid(current) {
		return p.workload.errorf("%s", meta.FindStatusCondition(current.Conditions, v1alpha1.ConditionStalled).Message)
	}
	var missing []error
	for _, use := range current.Plugins {
		lister := "the workload"
		requiredBy, plugin := v1alpha1.SplitPluginName(use.Name)
		if requiredBy != "" {
			lister = "RolloutPolicy " + requiredBy
		}
		p.listed[plugin] = true
		if p.plugins.Plugins[plugin] == nil {
			missing = append(missing,
				fmt.Errorf("%s lists plugin %s; give its module with --plugin %[2]s=FILE", lister, plugin))
		}
	}
	c := meta.FindStatusCondition(current.Conditions, v1alpha1.ConditionStrategyReady)
	if c != nil && c.Reason == v1alpha1.ReasonInvalidSettings {
		missing = append(missing, p.workload.errorf("%s", c.Message))
	}
	return errors.Join(missing...)
}
