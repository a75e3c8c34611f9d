package faults

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/strategy"
)

// mishap is something that befalls a pod, a node or a process.
func (r *run) mishap() {
	nodes, all := apiserver.List[*corev1.Node](r.Store), ownPods(r.Store)
	node := pick(r.dice, nodes...)
	switch choice := r.IntN(17); {
	case choice >= 15:
		r.addPolicy()
	case choice < 5 && len(all) > 0:
		r.podMishap(pick(r.dice, all...))
	case choice < 7:
		r.journal.note("mishap: %s is cut off", node.Name)
		r.SetNodeReady(node.Name, false)
		r.After(r.upTo(20*time.Second), func() { r.SetNodeReady(node.Name, true) })
	case choice == 7 && r.family.nodes > 1:
		// Its zone must keep a node, for the pods that are bound to the zone.
		r.journal.note("mishap: %s is replaced", node.Name)
		r.Store.Delete(simulation.User, node)
		r.addNodeIn(node.Labels[corev1.LabelTopologyZone], node.Name+"x")
	case choice == 8:
		skew := r.drawSkew(r.dice)
		r.checker.jumps += (skew - r.managerSkew).Abs()
		r.managerSkew = skew
		r.journal.note("mishap: the manager's clock is now off by %v", r.managerSkew)
	case choice == 9:
		r.journal.note("mishap: a plugin is away")
		r.plugins.Fail(pluginNames[0], pick(r.dice, strategy.ErrPluginNotFound, strategy.ErrPluginLoading))
		r.checker.pluginIsAway(pluginNames[0], true)
		r.After(r.upTo(20*time.Second), r.installPlugins)
	case choice == 10:
		r.loseAdmission()
	case choice < 13 && isDaemon(r.workload):
		r.failOver()
	default:
		r.journal.note("mishap: a process crashes")
		pick(r.dice, r.processes...).Crash(r.upTo(10 * time.Second))
	}
}

func (r *run) podMishap(pod *corev1.Pod) {
	switch key := client.ObjectKeyFromObject(pod); r.IntN(4) {
	case 0:
		r.journal.note("mishap: %s is deleted", pod.Name)
		r.Store.Delete(simulation.User, pod)
	case 1:
		r.journal.note("mishap: %s is deleted by force", pod.Name)
		r.Store.DeleteWithin(simulation.User, pod, 0)
	case 2:
		r.journal.note("mishap: %s is evicted", pod.Name)
		r.FailPod(key)
	default:
		r.journal.note("mishap: the probes of %s fail", pod.Name)
		r.SetProbesFailing(key, true)
		r.After(r.upTo(30*time.Second), func() { r.SetProbesFailing(key, false) })
	}
}
