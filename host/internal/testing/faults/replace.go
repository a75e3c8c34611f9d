package faults

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

var orphaning = client.PropagationPolicy(metav1.DeletePropagationOrphan)

// replace deletes the workload at any point of its rollout, and later creates
// it again with the same spec.
func (r *run) replace() {
	policy := pick(r.rng,
		metav1.DeletePropagationOrphan, metav1.DeletePropagationOrphan, metav1.DeletePropagationOrphan,
		metav1.DeletePropagationBackground, metav1.DeletePropagationForeground)
	r.afterRandomDelay(func(r *run) { r.delete(policy) })
	r.awaitDeletion(r.workload)
	if policy == metav1.DeletePropagationOrphan && r.oneIn(2) {
		for _, set := range apiserver.List[*v1alpha1.ExtendedDaemonSetReplicaSet](r.Store) {
			r.journal.note("user: deletes replica set %s, and orphans its pods", set.Name)
			must(client.IgnoreNotFound(r.Client.Delete(background, set, orphaning)))
			r.awaitDeletion(set)
		}
	}
	r.afterRandomDelay((*run).create)
}

// deleteForGood ends a history with the workload's deletion, which must leave nothing of Tack's behind.
func (r *run) deleteForGood() {
	r.delete(pick(r.rng, metav1.DeletePropagationOrphan, metav1.DeletePropagationBackground))
	r.RunUntil(r.Now().Add(r.upTo(10 * time.Second)))
	r.injecting, r.drainsStopped = false, true
	r.journal.note("faults end, and the workload is not created again")
	r.liftPolicies()
	r.awaitDeletion(r.workload)
	r.settle(time.Minute)
	r.checker.drainsConverged(nil)
	r.checker.undosConverged()
	r.ended = true
}

func (r *run) create() {
	r.journal.note("user: creates the workload")
	must(r.Client.Create(background, r.workload))
}

var deletions = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationOrphan:     ", and orphans what it owns",
	metav1.DeletePropagationForeground: " in the foreground",
}

func (r *run) delete(policy metav1.DeletionPropagation) {
	if setSpecOf(r.live()) != nil && r.oneIn(2) {
		r.changeRetention()
	}
	// A webhook that refuses to let labels come off would rightly hold up the deletion.
	if r.hasBudgets && canGovern(r.workload) {
		r.SetWebhook(nil)
		r.checker.disturb()
	}
	r.workload = apiserver.DeepCopy(r.live())
	r.workload.SetResourceVersion("")
	r.workload.SetFinalizers(nil)
	r.checker.orphaned[r.workload.GetUID()] = policy == metav1.DeletePropagationOrphan
	r.journal.note("user: deletes the workload%s", deletions[policy])
	must(r.Client.Delete(background, r.workload, client.PropagationPolicy(policy)))
}

// awaitDeletion waits until an object is gone, as kubectl delete does.
func (r *run) awaitDeletion(object client.Object) {
	for limit := r.Now().Add(time.Hour); !r.failed() && r.Store.Exists(object.GetUID()); {
		if !r.Step(limit) {
			r.checker.fail(Converges, "%s was deleted but still exists", object.GetName())
		}
	}
}
