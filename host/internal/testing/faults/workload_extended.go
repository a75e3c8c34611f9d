package faults

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// switches are the annotations that pause or freeze an ExtendedDaemonSet.
var switches = []string{v1alpha1.AnnotationRollingUpdatePaused, v1alpha1.AnnotationRolloutFrozen}

// annotationNodeResources gives the daemon's container other resources on one node.
const annotationNodeResources = v1alpha1.AnnotationNodeResourcesPrefix + namespace + "." + name + ".app"

func (r *run) drawExtended() client.Object {
	if r.oneIn(4) {
		r.editSetting()
	}
	eds := &v1alpha1.ExtendedDaemonSet{Spec: v1alpha1.ExtendedDaemonSetSpec{
		Template: r.drawDaemonTemplate(),
		Strategy: v1alpha1.ExtendedDaemonSetStrategy{
			RollingUpdate: v1alpha1.DaemonRollingUpdate{
				MaxUnavailable: r.drawBudget(), SlowStartAdditiveIncrease: pick(r.rng, nil, new(intstr.FromInt32(5))),
			},
			Canary:             r.drawCanary(),
			ReconcileFrequency: pick(r.rng, nil, nil, nil, &metav1.Duration{Duration: 2 * time.Second}),
		},
	}}
	switch choice := r.IntN(10); {
	case choice == 0 && len(eds.Spec.Template.Spec.Tolerations) == 0:
		r.precedeWithDaemonSet(eds)
	case choice == 1:
		r.precedeWithDatadog(eds)
	}
	return eds
}

func (r *run) drawCanary() *v1alpha1.CanaryStrategy {
	if r.oneIn(2) {
		return nil
	}
	replicas := new(intstr.FromInt(r.between(1, 2)))
	if r.oneIn(4) {
		return &v1alpha1.CanaryStrategy{Replicas: replicas, ValidationMode: v1alpha1.CanaryValidationManual}
	}
	duration := &metav1.Duration{Duration: pick(r.rng, 0, 5*time.Second, time.Minute)}
	return &v1alpha1.CanaryStrategy{Replicas: replicas, Duration: duration, NoRestartsDuration: duration}
}

func (r *run) editExtended() {
	strategy := func(o client.Object) *v1alpha1.ExtendedDaemonSetStrategy {
		return &o.(*v1alpha1.ExtendedDaemonSet).Spec.Strategy
	}
	switch r.IntN(8) {
	case 0:
		budget := r.drawBudget()
		r.change("sets maxUnavailable to "+budget.String(), func(o client.Object) {
			strategy(o).RollingUpdate.MaxUnavailable = budget
		})
	case 1:
		r.change("changes the canary", func(o client.Object) { strategy(o).Canary = r.drawCanary() })
	case 2:
		key, value := pick(r.rng, switches...), pick(r.rng, "true", "true", "false")
		r.change("sets "+key+" to "+value, func(o client.Object) { annotate(o, key, value) })
	case 3, 4:
		r.editSetting()
	case 5:
		node, cpu := pick(r.rng, apiserver.List[*corev1.Node](r.Store)...).DeepCopy(), pick(r.rng, annotationCPUs...)
		r.journal.note("user: annotates %s with a CPU of %s", node.Name, cpu)
		annotate(node, annotationNodeResources, fmt.Sprintf(`{"requests":{"cpu":%q}}`, cpu))
		r.Store.Put(simulation.User, node)
	default:
		r.addNode()
	}
}

// editSetting creates, changes or deletes the history's only
// ExtendedDaemonsetSetting, which selects a zone.
func (r *run) editSetting() {
	zone, cpu := pick(r.rng, zones...), pick(r.rng, settingCPUs...)
	setting := &v1alpha1.ExtendedDaemonsetSetting{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	setting.Spec.Reference.Name = name
	setting.Spec.NodeSelector.MatchLabels = map[string]string{corev1.LabelTopologyZone: zone}
	setting.Spec.Containers = []v1alpha1.SettingContainer{{Name: "app", Resources: requesting(cpu)}}
	switch exists := r.Store.Latest(setting) != nil; {
	case !exists:
		r.journal.note("user: creates a setting of %s for %s", cpu, zone)
		must(r.Client.Create(background, setting))
	case r.oneIn(2):
		r.journal.note("user: changes the setting to %s for %s", cpu, zone)
		must(r.Client.Update(background, setting))
	default:
		r.journal.note("user: deletes the setting")
		must(r.Client.Delete(background, setting))
	}
}
