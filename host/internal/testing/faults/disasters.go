package faults

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// restore wipes the namespace and restores it from a backup, in two parts.
func (r *run) restore() {
	var backup simulation.Backup
	r.afterRandomDelay(func(r *run) {
		r.liftPolicies()
		// A backup drops owners, so Tack could rightly adopt restored foreign
		// objects. They are left out and created again.
		backup = slices.DeleteFunc(r.BackUp(namespace), isForeign)
		// A restored Job would run again, so backups leave out those of actions.
		backup = slices.DeleteFunc(backup, func(o client.Object) bool {
			return o.GetLabels()[v1alpha1.LabelAction] != ""
		})
		if r.oneIn(3) {
			r.journal.note("user: leaves the pods out of a backup")
			backup = backup.WithoutPods()
		}
		r.journal.note("disruption: the namespace is lost")
		r.Wipe(namespace)
		r.addForeignObjects()
		if r.oneIn(2) {
			r.processes[len(r.processes)-1].Crash(r.upTo(10 * time.Second))
		}
	})
	for _, whole := range []bool{false, true} {
		r.afterRandomDelay(func(r *run) {
			end := len(backup)
			if !whole {
				end = r.IntN(slices.IndexFunc(backup, isWorkload) + 1)
			}
			r.journal.note("user: restores %d of %d objects", end, len(backup))
			r.SetAdmissionDown(false)
			must(r.RestoreBackup(background, backup[:end]))
			backup = backup[end:]
		})
	}
}

// kubectlReplace writes the manifest again, without the annotations that Tack
// and its commands added.
func (r *run) kubectlReplace() {
	r.change("runs kubectl replace", func(o client.Object) {
		delete(o.GetAnnotations(), v1alpha1.AnnotationStatus)
		delete(o.GetAnnotations(), v1alpha1.AnnotationRolloutRequest)
	})
}

func (r *run) scale(replicas int32) {
	r.change(fmt.Sprint("scales to ", replicas), func(o client.Object) { *replicasOf(o) = replicas })
}

// scaleThroughZero scales to zero, sometimes changes the template, and scales
// back up.
func (r *run) scaleThroughZero() {
	replicas := *replicasOf(r.live())
	r.afterRandomDelay(func(r *run) { r.scale(0) })
	if r.oneIn(3) {
		r.afterRandomDelay((*run).rollOutAny)
	}
	r.afterRandomDelay(func(r *run) {
		r.journal.note("user: wants the replicas back")
		r.scale(replicas)
	})
}

func (r *run) loseAdmission() {
	r.journal.note("disruption: admission is down")
	r.SetAdmissionDown(true)
	r.After(r.upTo(30*time.Second), func() { r.SetAdmissionDown(false) })
}

// failOver adds nodes while no manager is running.
func (r *run) failOver() {
	r.journal.note("disruption: nodes join during a failover")
	r.processes[0].Crash(r.upTo(5 * time.Second))
	for range r.between(1, 2) {
		r.addNode()
	}
}

// resumeRegardless acts as a user who resumes a rollout while a node that it has taken down is still NotReady.
func (r *run) resumeRegardless(change apiserver.Change) {
	node, ok := change.New.(*corev1.Node)
	if ok && r.injecting && node.Status.Conditions[0].Status == corev1.ConditionFalse {
		r.whileInjecting(r.upTo(15*time.Second), func() {
			if r.live() != nil {
				r.request(v1alpha1.VerbResume)
			}
		})
	}
}

// repairNode acts as a cloud provider that replaces a node which a pod has made
// NotReady. The new node sometimes has the same name.
func (r *run) repairNode(change apiserver.Change) {
	node, ok := change.New.(*corev1.Node)
	if !ok || node.Status.Conditions[0].Status != corev1.ConditionFalse {
		return
	}
	r.After(r.upTo(15*time.Second), func() {
		if !r.injecting || r.Store.Latest(node) != node {
			return
		}
		r.journal.note("disruption: %s is down, and is replaced", node.Name)
		r.Store.Delete(simulation.User, node)
		successor := node.Name + pick(r.rng, "", "x")
		// The delay lets the pods of the old node be deleted first.
		r.After(time.Millisecond, func() { r.addNodeIn(node.Labels[corev1.LabelTopologyZone], successor) })
	})
}
