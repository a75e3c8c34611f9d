package faults

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

type request = v1alpha1.ContainerRecreateRequest

// drawRestartable returns a StatefulSet for requests to act on. Its pod has
// readiness gates, is updated in place and is recreated under the same name.
func (r *run) drawRestartable() client.Object {
	r.startAgent(apiserver.List[*corev1.Node](r.Store)[0].Name)
	set := &v1alpha1.StatefulSet{Spec: v1alpha1.StatefulSetSpec{
		Replicas: new(int32(1)), Selector: newSelector(), Template: r.drawTemplate(),
		PodManagementPolicy: appsv1.ParallelPodManagement,
		UpdateStrategy: v1alpha1.StatefulSetUpdateStrategy{RollingUpdate: &v1alpha1.StatefulSetRollingUpdate{
			MaxUnavailable: r.drawBudget(), PodUpdatePolicy: v1alpha1.PodUpdateInPlaceIfPossible,
		}},
	}}
	spec := &set.Spec.Template.Spec
	spec.Containers = append(spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:v0"})
	if r.oneIn(2) {
		drain := &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"drain"}}}
		spec.Containers[1].Lifecycle = &corev1.Lifecycle{PreStop: drain}
	}
	return set
}

// recreate asks for the restart of some containers.
func (r *run) recreate() {
	crr := &request{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("restart-", r.next())},
		Spec: v1alpha1.ContainerRecreateRequestSpec{
			PodName:    name + "-0",
			Containers: []v1alpha1.RecreateContainer{{Name: "proxy"}, {Name: "app"}}[r.IntN(2):],
			Strategy: v1alpha1.RecreateStrategy{
				FailurePolicy: pick(r.rng, v1alpha1.RecreateFail, v1alpha1.RecreateIgnore), OrderedRecreate: r.oneIn(2),
				ForceRecreate:             r.oneIn(2),
				UnreadyGracePeriodSeconds: pick(r.rng, nil, new(int64(2))),
				MinStartedSeconds:         pick[int32](r.rng, 0, 0, 3),
			},
			ActiveDeadlineSeconds:   pick(r.rng, nil, nil, nil, new(int64(15))),
			TTLSecondsAfterFinished: pick(r.rng, nil, nil, new(int32(5))),
		},
	}
	if r.oneIn(3) {
		r.installPlugins()
		crr.Spec.Plugins = r.drawPlugins()
	}
	must(r.Client.Create(background, crr))
}

func (r *run) editRequests() {
	if all := apiserver.List[*request](r.Store); len(all) > 0 && r.oneIn(4) {
		r.journal.note("user: deletes a request")
		r.Store.Delete(simulation.User, pick(r.rng, all...))
	} else {
		r.recreate()
	}
}
