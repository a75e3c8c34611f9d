package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/kube"
)

// This file plays the application in the pods: what its signals say, and how it answers actions.

// podSignalNames returns the signals that a plugin gets for each pod. A plugin without a Plugin object gets all
// that the scenario has.
func (p *play) podSignalNames(plugin string) (names []string) {
	spec := p.declared[plugin]
	if spec == nil {
		for _, signal := range p.PodSignals {
			names = append(names, signal.Name)
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	for _, signal := range spec.Signals {
		if signal.HTTP != nil || signal.By != "" {
			names = append(names, signal.Name)
		}
	}
	return names
}

// actionsOf returns the actions that a plugin may ask for. A plugin without a Plugin object gets all that the
// scenario mentions, over HTTP, and with an undo if the scenario mentions one.
func (p *play) actionsOf(plugin string) (actions []v1alpha1.PluginAction) {
	if spec := p.declared[plugin]; spec != nil {
		return spec.Actions
	}
	call, hasUndo := v1alpha1.ActionCall{HTTP: &v1alpha1.HTTPAction{}}, map[string]bool{}
	for _, id := range p.scriptedActions() {
		hasUndo[id.Name] = hasUndo[id.Name] || id.Undo
	}
	for _, name := range slices.Sorted(maps.Keys(hasUndo)) {
		action := v1alpha1.PluginAction{Name: name, ActionCall: call}
		if hasUndo[name] {
			action.Undo = &call
		}
		actions = append(actions, action)
	}
	return actions
}

func (s *Scenario) scriptedActions() (ids []ActionID) {
	for _, script := range s.Results {
		ids = append(ids, script.ActionID)
	}
	for _, effect := range s.Effects {
		ids = append(ids, effect.ActionID)
	}
	return ids
}

// checkApplication compares the scenario's signals and actions with those that its plugins have.
func (p *play) checkApplication() error {
	var errs []error
	signals, actions := map[string]bool{}, map[ActionID]bool{}
	for _, plugin := range slices.Sorted(maps.Keys(p.plugins.Plugins)) {
		for _, name := range p.podSignalNames(plugin) {
			signals[name] = true
			if !slices.ContainsFunc(p.PodSignals, func(s PodSignal) bool { return s.Name == name }) {
				errs = append(errs, fmt.Errorf("the Plugin %s has signal %s for each pod; "+
					"give it a value, as with --pod-signal %[2]s=1", plugin, name))
			}
		}
		for _, action := range p.actionsOf(plugin) {
			actions[ActionID{action.Name, false}] = true
			actions[ActionID{action.Name, true}] = actions[ActionID{action.Name, true}] || action.Undo != nil
		}
	}
	for _, signal := range p.PodSignals {
		if !signals[signal.Name] {
			errs = append(errs, fmt.Errorf("--pod-signal: no plugin of the workload has a signal %q for each pod; "+
				"declare it in the Plugin, with http or by", signal.Name))
		}
	}
	for _, effect := range p.Effects {
		if !signals[effect.Signal.Name] {
			errs = append(errs, fmt.Errorf("%s-effect: no plugin of the workload has a signal %q for each pod",
				effect.Flag(), effect.Signal.Name))
		}
	}
	for _, id := range slices.Compact(p.scriptedActions()) {
		switch {
		case !actions[ActionID{Name: id.Name}]:
			errs = append(errs, fmt.Errorf("%s: no plugin of the workload has an action %q", id.Flag(), id.Name))
		case !actions[id]:
			errs = append(errs, fmt.Errorf("%s: action %s has no undo; add one to its Plugin", id.Flag(), id.Name))
		}
	}
	return errors.Join(errs...)
}

// orderedPodSignals returns the scenario's values in the order in which they are set. Of those with the same
// time, a value for all pods comes first, so that the others override it.
func (s *Scenario) orderedPodSignals() []PodSignal {
	rank := func(signal PodSignal) int { return min(len(signal.Pods), 1) }
	return slices.SortedStableFunc(slices.Values(s.PodSignals), func(a, b PodSignal) int {
		return cmp.Or(cmp.Compare(a.After, b.After), cmp.Compare(rank(a), rank(b)))
	})
}

// setPodSignal makes a value override all earlier ones, for its pods.
func (p *play) setPodSignal(signal PodSignal) {
	p.podSignals = append(slices.DeleteFunc(p.podSignals, func(old PodSignal) bool {
		return old.Name == signal.Name && old.Pods == signal.Pods
	}), signal)
}

func (p *play) podSignal(_, name string, pod *corev1.Pod, _ time.Time) abi.Signal {
	for _, signal := range slices.Backward(p.podSignals) {
		target := signal.Pods
		if signal.Name == name && (target == "" || target == pod.Name || target == pod.Spec.NodeName ||
			(target == UpdatedPods && p.isUpdated(pod))) {
			return signal.Signal.Signal
		}
	}
	return abi.Signal{Error: "no --pod-signal gives this pod a value"}
}

// attempt returns how an attempt at an action or an undo ends.
func (p *play) attempt(action kube.Action) kube.ActionResult {
	id, latest := ActionID{action.Name, action.Undo}, ActionScript{Result: Succeed}
	for _, script := range p.Results {
		if script.ActionID == id && script.After >= latest.After && !p.cluster.Now().Before(p.Start.Add(script.After)) {
			latest = script
		}
	}
	result := kube.ActionResult{
		After: p.ActionTime, Fails: latest.Result == Fail, Hangs: latest.Result == Hang || latest.Result == Unseen,
	}
	if latest.Result == Succeed || latest.Result == Unseen {
		result.Effect = func() { p.takeEffect(id, action) }
	}
	return result
}

func (p *play) takeEffect(id ActionID, action kube.Action) {
	for _, effect := range p.Effects {
		pod := action.Pod.Name
		if effect.OnPeer {
			pod = action.Peer
		}
		if effect.ActionID == id && pod != "" {
			p.setPodSignal(PodSignal{pod, effect.Signal})
		}
	}
}
