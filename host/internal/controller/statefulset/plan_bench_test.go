package statefulset_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/testing/simtest"
)

func (f *fixture) planInputs() statefulset.Inputs {
	claims := map[string]*corev1.PersistentVolumeClaim{}
	for _, claim := range f.claims() {
		claims[claim.Name] = claim
	}
	return statefulset.Inputs{
		Now: f.Now(), Set: f.set(), Pods: f.pods(), Claims: claims,
		Revisions: simtest.List[*appsv1.ControllerRevision](f.Cluster),
	}
}

// BenchmarkPlan times the way from cached objects to actions, with one claim a pod.
func BenchmarkPlan(b *testing.B) {
	for _, replicas := range []int{10, 200, 5000} {
		f := settled(b, replicas, parallel+withClaims+rolling("maxUnavailable: 10%, "+inPlace))
		run := func(state string, want int) {
			inputs, engine := f.planInputs(), strategy.NewEngine(f.Plugins, strategy.Services{})
			b.Run(fmt.Sprintf("%s/pods=%d", state, replicas), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, updates, err := inputs.Plan(b.Context(), engine); err != nil || updates != want {
						b.Fatalf("%d pods are updated and the error is %v, want %d pods", updates, err, want)
					}
				}
			})
		}
		run("settled", 0)
		f.setImage("v2")
		run("rolling", replicas/10)
	}
}

func TestAPlanFollowsThePodsThatExistAndNotTheReplicas(t *testing.T) {
	f := settled(t, 3, parallel+rolling("maxUnavailable: 50%"))
	f.edit("replicas: 100000")
	f.setImage("v2")
	inputs, engine := f.planInputs(), strategy.NewEngine(f.Plugins, strategy.Services{})
	allocations := testing.AllocsPerRun(1, func() {
		creates, updates, err := inputs.Plan(t.Context(), engine)
		f.Must(err)
		f.equal("creates and updates", []int{creates, updates}, []int{statefulset.MaxCreates, 0})
	})
	if allocations > 50_000 {
		t.Errorf("a plan made %v allocations, which is in step with the replicas", allocations)
	}
}
