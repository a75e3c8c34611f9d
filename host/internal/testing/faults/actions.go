package faults

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/kube"
)

const (
	// cordon is the action that has an undo, and switchover the one that has none.
	cordon, switchover = "cordon", "switchover"
	actionTimeout      = 8 * time.Second
)

// actionState is the part of a history that is about the first plugin's actions and signals.
type actionState struct {
	actions []v1alpha1.PluginAction
	signals []string
}

// drawActions decides whether the first plugin has actions, and signals for each pod.
func (r *run) drawActions() {
	if !r.fixture.hasActions || !r.oneIn(3) {
		return
	}
	if r.oneIn(2) {
		r.signals = []string{"lag"}
	}
	if r.signals == nil || !r.oneIn(4) {
		timeout := &metav1.Duration{Duration: actionTimeout}
		r.actions = []v1alpha1.PluginAction{
			{Name: cordon, Timeout: timeout, ActionCall: r.drawCall(), Undo: new(r.drawCall())},
			{Name: switchover, Timeout: timeout, ActionCall: r.drawCall()},
		}
		r.checker.undoNeedsPod = r.actions[0].Undo.HTTP != nil
	}
	r.installPlugins()
	plugins := r.drawPlugins()
	plugins[0].Mode = ""
	setPlugins(r.workload, plugins)
}

func (r *run) drawCall() v1alpha1.ActionCall {
	if r.oneIn(2) {
		return v1alpha1.ActionCall{HTTP: &v1alpha1.HTTPAction{Port: intstr.FromInt32(8080)}}
	}
	tool := corev1.Container{Name: "tool", Image: "tool:v0"}
	return v1alpha1.ActionCall{Job: &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{tool}}}}
}

// actionsOf returns the actions that a Plugin object declares. A deleted Plugin declares none.
func (r *run) actionsOf(plugin string) []v1alpha1.PluginAction {
	if plugin != pluginNames[0] || r.checker.answersOf(plugin).away {
		return nil
	}
	return r.actions
}

func (r *run) podSignals() *simulation.PodSignals {
	if r.signals == nil {
		return nil
	}
	return &simulation.PodSignals{
		Names: func(plugin string) []string {
			if plugin != pluginNames[0] {
				return nil
			}
			return r.signals
		},
		Value: func(_, _ string, _ *corev1.Pod, at time.Time) abi.Signal {
			r.checker.samples[at.Add(r.managerSkew).UnixNano()] = at
			return abi.Signal{Value: new(0.0)}
		},
		Latency:  func() time.Duration { return r.upTo(pick(r.rng, 0, time.Second, 4*time.Second)) },
		Interval: 15 * time.Second,
	}
}

// attempt is the application. It applies requests in the order in which they arrive, and answers later. An
// attempt that fails or hangs may have taken effect all the same.
func (r *run) attempt(action kube.Action) kube.ActionResult {
	result, outcome, effective := kube.ActionResult{After: r.upTo(3 * time.Second)}, "succeeds", true
	if r.injecting && r.oneIn(2) {
		outcome = pick(r.rng, "fails", "hangs", "succeeds unseen", "meets a crash")
		result.Fails, result.Hangs = outcome == "fails", outcome == "hangs" || outcome == "succeeds unseen"
		effective = outcome != "hangs" && (outcome != "fails" || r.oneIn(2))
	}
	if outcome == "meets a crash" {
		r.whileInjecting(r.upTo(2*result.After), func() { r.processes[0].Crash(r.upTo(5 * time.Second)) })
	}
	what := map[bool]string{false: "request", true: "Job"}[action.Job]
	if action.Undo {
		what += " to undo"
	}
	r.journal.note("application: a %s %s of %s %s, with effect %t",
		what, action.Name, action.Pod.Name, outcome, effective)
	r.checker.attemptBegan(action, result.After, effective)
	return result
}

// askForActions has each ready candidate cordoned before it goes. While faults are injected it sometimes asks
// for a switchover, for nothing, or for an action on a pod that it does not name.
func (p *plugin) askForActions(request *abi.SelectRequest, response *abi.SelectResponse) {
	if len(request.Actions) == 0 {
		return
	}
	for i := range request.Items {
		item := &request.Items[i]
		if !item.Candidate || !item.Ready || (request.Purpose == abi.PurposeEvict && !item.Draining) {
			continue
		}
		if !p.injecting || !p.oneIn(8) {
			response.Actions = append(response.Actions, abi.Action{Name: cordon, Item: item.Name})
		}
		if peer := pick(p.rng, request.Items...); p.injecting && p.oneIn(6) && peer.Ready && peer.Name != item.Name {
			response.Actions = append(response.Actions, abi.Action{Name: switchover, Item: item.Name, Peer: peer.Name})
		}
	}
}
