package faults

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// disrupt causes a random disruption of a pod, a node, a process or admission.
func (r *run) disrupt() {
	nodes, all := apiserver.List[*corev1.Node](r.Store), ownPods(r.Store)
	node := pick(r.rng, nodes...)
	switch choice := r.IntN(17); {
	case choice >= 15:
		r.addPolicy()
	case choice < 5 && len(all) > 0:
		r.disruptPod(pick(r.rng, all...))
	case choice < 7:
		r.journal.note("disruption: %s is cut off", node.Name)
		r.SetNodeReady(node.Name, false)
		r.After(r.upTo(20*time.Second), func() { r.SetNodeReady(node.Name, true) })
	case choice == 7 && r.fixture.nodes > 1:
		// The zone must keep a node, because some pods are bound to the zone.
		r.journal.note("disruption: %s is replaced", node.Name)
		r.Store.Delete(simulation.User, node)
		r.addNodeIn(node.Labels[corev1.LabelTopologyZone], node.Name+"x")
	case choice == 8:
		skew := r.drawSkew(r.rng)
		r.checker.jumps += (skew - r.managerSkew).Abs()
		r.managerSkew = skew
		r.journal.note("disruption: the manager's clock is now off by %v", r.managerSkew)
	case choice == 9:
		r.journal.note("disruption: a plugin is unavailable")
		r.plugins.Fail(pluginNames[0], pick(r.rng, strategy.ErrPluginNotFound, strategy.ErrPluginLoading))
		r.checker.setPluginUnavailable(pluginNames[0], true)
		r.After(r.upTo(20*time.Second), r.installPlugins)
	case choice == 10:
		r.loseAdmission()
	case choice < 13 && isDaemon(r.workload):
		r.failOver()
	default:
		r.journal.note("disruption: a process crashes")
		pick(r.rng, r.processes...).Crash(r.upTo(10 * time.Second))
	}
}

func (r *run) disruptPod(pod *corev1.Pod) {
	switch key := client.ObjectKeyFromObject(pod); r.IntN(4) {
	case 0:
		r.journal.note("disruption: %s is deleted", pod.Name)
		r.Store.Delete(simulation.User, pod)
	case 1:
		r.journal.note("disruption: %s is deleted by force", pod.Name)
		r.Store.DeleteWithin(simulation.User, pod, 0)
	case 2:
		r.journal.note("disruption: %s is evicted", pod.Name)
		r.FailPod(key)
	default:
		r.journal.note("disruption: the probes of %s fail", pod.Name)
		r.SetProbesFailing(key, true)
		r.After(r.upTo(30*time.Second), func() { r.SetProbesFailing(key, false) })
	}
}
