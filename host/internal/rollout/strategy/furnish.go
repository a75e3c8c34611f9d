package strategy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout"
)

// This file adds to items what differs from plugin to plugin: signals, conditions and the state of actions.

// maxSamplingWait is how long a decision waits for void samples to be replaced. After that the plugin gets
// them as errors, so that a judge can still rule while pods keep failing.
const maxSamplingWait = 15 * time.Second

// The errors of signals that have no valid sample.
const (
	errVoid  = "there is no sample since the last disruption or action"
	errNoPod = "the item has no pod"
)

// freshness knows since when samples describe a workload. "The lag was 0 before the last restart" must not
// allow the next restart. Changes are dated by the manager's clock when it sees them, which is never too early.
type freshness struct {
	pods    map[types.UID]podMark
	actions string
	// voidBefore is when the last disruption or action was seen.
	voidBefore time.Time
	// waitingSince is when decisions began to wait for samples, or zero.
	waitingSince time.Time
}

// podMark changes when a pod is disrupted.
type podMark struct {
	ready, terminating bool
	restarts           int32
	revision           string
}

func markOf(pod *corev1.Pod) podMark {
	mark := podMark{
		terminating: pod.DeletionTimestamp != nil, revision: pod.Labels[appsv1.ControllerRevisionHashLabelKey],
	}
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodReady {
			mark.ready = c.Status == corev1.ConditionTrue
		}
	}
	for _, statuses := range [...][]corev1.ContainerStatus{
		pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses,
	} {
		for i := range statuses {
			mark.restarts += statuses[i].RestartCount
		}
	}
	return mark
}

// watchFreshness voids a plugin's samples if any pod has come, gone, restarted or stopped being ready, or any
// action has begun or ended.
func (p *Decider) watchFreshness(memory *pluginMemory) {
	f := &memory.freshness
	if len(itemSignals(memory)) == 0 {
		*f = freshness{}
		return
	}
	var actions strings.Builder
	for _, prep := range p.Preparations() {
		fmt.Fprintln(&actions, prep.Key, prep.Phase)
	}
	changed := f.pods == nil || len(f.pods) != len(p.workload.Pods) || f.actions != actions.String()
	marks := make(map[types.UID]podMark, len(p.workload.Pods))
	for _, pod := range p.workload.Pods {
		mark := markOf(pod)
		was, known := f.pods[pod.UID]
		was.ready = was.ready || mark.ready
		changed, marks[pod.UID] = changed || !known || was != mark, mark
	}
	f.pods, f.actions = marks, actions.String()
	if changed {
		f.voidBefore = p.workload.Now
	}
}

// itemSignals names the signals that a plugin gets for each item.
func itemSignals(memory *pluginMemory) []string {
	if feed, ok := memory.feed.(ItemFeed); ok {
		return feed.ItemSignals()
	}
	return nil
}

// podsByItem returns the pod of each item that has one.
func (p *Decider) podsByItem() map[string]*corev1.Pod {
	if p.pods == nil {
		p.pods = PodsByItem(p.workload.Pods, p.workload.Daemon)
	}
	return p.pods
}

// PodsByItem returns the pod of each item: the pod of that name or, for a daemon, the best pod on that node.
func PodsByItem(all []*corev1.Pod, daemon bool) map[string]*corev1.Pod {
	isDone := func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed ||
			pod.Status.Phase == corev1.PodSucceeded
	}
	byItem := make(map[string]*corev1.Pod, len(all))
	for _, pod := range all {
		name := pod.Name
		if daemon {
			name = pod.Spec.NodeName
		}
		other := byItem[name]
		if other == nil || (isDone(other) && !isDone(pod)) ||
			(isDone(other) == isDone(pod) && pod.CreationTimestamp.Before(&other.CreationTimestamp)) {
			byItem[name] = pod
		}
	}
	delete(byItem, "")
	return byItem
}

// furnish returns a request as one plugin gets it. The argument is not modified. Ready is false while the
// request should wait for samples.
func (p *Decider) furnish(name string, plugin Plugin, memory *pluginMemory, request abi.Request) (abi.Request, bool) {
	var items *[]abi.Item
	switch r := request.(type) {
	case *abi.SelectRequest:
		copied := *r
		copied.Actions = nil
		for _, action := range p.declaredActions(name, r.Purpose) {
			copied.Actions = append(copied.Actions, action.Name)
		}
		request, items = &copied, &copied.Items
	case *abi.JudgeRequest:
		copied := *r
		request, items = &copied, &copied.Items
	default:
		return request, true
	}
	conditions, signals, states := describePlugin(plugin).Conditions, itemSignals(memory), p.actionStates(name)
	if len(conditions)+len(signals)+len(states) == 0 {
		return request, true
	}
	*items = slices.Clone(*items)
	for i := range *items {
		item := &(*items)[i]
		item.Actions, item.Conditions = states[item.Name], conditionsOf(p.podsByItem()[item.Name], conditions)
	}
	return request, len(signals) == 0 || p.addSamples(memory, signals, *items)
}

func conditionsOf(pod *corev1.Pod, wanted []string) (statuses map[string]string) {
	if pod == nil {
		return nil
	}
	for _, c := range pod.Status.Conditions {
		if slices.Contains(wanted, string(c.Type)) {
			if statuses == nil {
				statuses = make(map[string]string, len(wanted))
			}
			statuses[string(c.Type)] = string(c.Status)
		}
	}
	return statuses
}

// actionStates returns the state of a plugin's actions, by item and action.
func (p *Decider) actionStates(plugin string) (states map[string]map[string]abi.ActionState) {
	for _, prep := range p.Preparations() {
		if prep.Plugin != plugin || rollout.IsUndoing(prep) {
			continue
		}
		if states == nil {
			states = map[string]map[string]abi.ActionState{}
		}
		if states[prep.Item] == nil {
			states[prep.Item] = map[string]abi.ActionState{}
		}
		states[prep.Item][prep.Action] = abi.ActionState{
			Phase: abi.ActionPhase(prep.Phase), Since: prep.Since.UTC(), Message: prep.Message,
		}
	}
	return states
}

// addSamples fills in the items' signals, and reports whether they are worth deciding on.
func (p *Decider) addSamples(memory *pluginMemory, names []string, items []abi.Item) (ready bool) {
	feed, _ := memory.feed.(ItemFeed)
	f, pods := &memory.freshness, p.podsByItem()
	samples := feed.ReadItems(p.signalScope(), pods, f.voidBefore)
	noPod, complete := map[string]abi.Signal{}, true
	for _, name := range names {
		noPod[name] = abi.Signal{Error: errNoPod}
	}
	for i := range items {
		item := &items[i]
		sampled := samples[item.Name]
		isVoid := func(name string) bool {
			sample, found := sampled[name]
			return !found || sample.SampledAt.Before(f.voidBefore)
		}
		switch {
		case pods[item.Name] == nil:
			item.Signals = noPod
		case !slices.ContainsFunc(names, isVoid):
			item.Signals = sampled
		default:
			complete, item.Signals = false, make(map[string]abi.Signal, len(names))
			for _, name := range names {
				item.Signals[name] = sampled[name]
				if isVoid(name) {
					item.Signals[name] = abi.Signal{Error: errVoid}
				}
			}
		}
	}
	if complete {
		f.waitingSince = time.Time{}
		return true
	}
	if f.waitingSince.IsZero() {
		f.waitingSince = p.workload.Now
	}
	return p.requeue.Due(f.waitingSince.Add(maxSamplingWait), p.workload.Now)
}

// describePlugin returns what a plugin says about itself, if it says anything.
func describePlugin(plugin Plugin) abi.Description {
	if described, ok := plugin.(interface{ Description() abi.Description }); ok {
		return described.Description()
	}
	return abi.Description{}
}
