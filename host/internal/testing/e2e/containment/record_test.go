package containment

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
)

// inCanary returns a workload that has one pod of the bad image, and waits.
func inCanary(t *testing.T, k kind) *app {
	t.Helper()
	s := small
	s.canary = true
	a := start(rig(t).Namespace(t), k, s)
	a.apply(func(s *spec) { s.image = bad })
	a.await("the canary", func(v *workload.View) bool {
		return v.Rollout.Phase == v1alpha1.RolloutHolding && a.serving(bad) == 1
	})
	return a
}

// stop pauses or aborts a canary, and takes its judge away so that only the verb is
// left to hold the release. It returns how many pods stay on the bad image.
func (a *app) stop(verb v1alpha1.RolloutVerb) (updated int) {
	a.Helper()
	a.ask(verb)
	if a.kind.canary == "" {
		a.apply(func(s *spec) { s.canary = false })
	}
	// Kubernetes makes a native DaemonSet's pods, so there an abort only stops.
	if verb == v1alpha1.VerbPause || a.kind.name == daemonSet.name {
		return 1
	}
	a.await("the way back", func(*workload.View) bool { return a.serving(stable) == a.spec.size })
	return 0
}

// expectAsBefore waits until every pod serves, and checks where the rollout stands.
func (a *app) expectAsBefore(after string, was *v1alpha1.Rollout, mostUpdated int) {
	a.Helper()
	a.await("every pod to serve after "+after, func(*workload.View) bool {
		return a.serving(stable)+a.serving(bad) == a.spec.size
	})
	a.reconcile()
	now := a.await("a rest after "+after, func(v *workload.View) bool {
		return v.Rollout.Phase != v1alpha1.RolloutProgressing
	}).Rollout
	if now.Phase != was.Phase || now.Revision != was.Revision || now.StableRevision != was.StableRevision {
		a.Fatalf("after %s the rollout is %+v, want it as before: %+v", after, now, was)
	}
	// A paused rollout may bring a lost pod back on the stable revision.
	if got := a.serving(bad); got > mostUpdated || (got < mostUpdated && was.Phase != v1alpha1.RolloutPaused) {
		a.Fatalf("after %s, %d pods run %s, want %d", after, got, bad, mostUpdated)
	}
}

// restore copies the workload into a new namespace as a backup tool does: without
// UIDs, owners or status, and what is owned before its owner.
func (a *app) restore(withPods bool) (restored *app, create func()) {
	a.Helper()
	restored = &app{Namespace: a.Rig.Namespace(a.TB), kind: a.kind, spec: a.spec}
	var backup []unstructured.Unstructured
	for _, kind := range [][2]string{
		{"v1", "Pod"}, {"v1", "PodTemplate"},
		{"apps/v1", "ReplicaSet"}, {"apps/v1", "ControllerRevision"}, {"apps/v1", "Deployment"},
		{v1alpha1.GroupVersion.String(), "ExtendedDaemonSetReplicaSet"},
		{a.found.Object.GetAPIVersion(), a.found.Object.GetKind()},
	} {
		if kind[1] == "Pod" && !withPods {
			continue
		}
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(kind[0])
		list.SetKind(kind[1] + "List")
		a.Must(a.API.List(a.Context(), list, client.InNamespace(a.NS)))
		backup = append(backup, list.Items...)
	}
	return restored, func() {
		a.Helper()
		for _, saved := range backup {
			if saved.GetDeletionTimestamp() != nil {
				continue
			}
			object := saved.DeepCopy()
			delete(object.Object, "status")
			delete(object.Object, "metadata")
			object.SetNamespace(restored.NS)
			object.SetName(saved.GetName())
			object.SetLabels(saved.GetLabels())
			object.SetAnnotations(saved.GetAnnotations())
			a.Must(a.API.Create(a.Context(), object))
		}
		restored.find()
	}
}

func TestARolloutOutlastsAReplaceARestoreAndAScaleToZero(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{statefulSet, unitedDeployment, extendedDaemonSet, daemonSet} {
		for name, verb := range map[string]v1alpha1.RolloutVerb{
			"in a canary": "", "paused": v1alpha1.VerbPause, "aborted": v1alpha1.VerbAbort,
		} {
			t.Run(k.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				a, updated := inCanary(t, k), 1
				if verb != "" {
					updated = a.stop(verb)
				}
				was, finish := a.reconcile().Rollout, a.allow(updated, bad)

				before := a.Identities()
				a.replace()
				a.expectAsBefore("kubectl replace", was, updated)
				a.expectTaken(before, 0)

				for after, withPods := range map[string]bool{"a restore": true, "a restore without pods": false} {
					// Kubernetes would make all of a native DaemonSet's from the newest template.
					if withPods || k.name != daemonSet.name {
						restored, create := a.restore(withPods)
						finish := restored.allow(updated, bad)
						create()
						restored.expectAsBefore(after, was, updated)
						finish()
					}
				}

				if k.scales {
					a.apply(func(s *spec) { s.size = 0 })
					a.await("no pods", func(v *workload.View) bool { return len(v.Pods) == 0 })
					if v := a.reconcile(); (v.State == v1alpha1.ConditionReady) != (verb == "") {
						t.Errorf("with no replicas it is %s (%s: %s)", v.State, v.Reason, v.Message)
					}
					a.apply(func(s *spec) { s.size = small.size })
					a.expectAsBefore("a scale to zero", was, updated)
				}
				finish()
			})
		}
	}
}
