package adopt

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/cloneset"
	"tack.dev/tack/host/internal/controller/extendeddaemonset"
	"tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/controller/uniteddeployment"
	"tack.dev/tack/host/internal/kube/pods"
)

var strict = client.FieldValidation(metav1.FieldValidationStrict)

// preview asks the new workload's controller which pods it would restart.
func (p *Plan) preview(ctx context.Context) (err error) {
	var settings []*v1alpha1.ExtendedDaemonsetSetting
	for _, o := range p.settings {
		setting := &v1alpha1.ExtendedDaemonsetSetting{}
		if err := p.dryRun(ctx, o, setting); err != nil {
			return err
		}
		settings = append(settings, setting)
	}
	switch p.request.Source.kind {
	case datadogDaemons:
		eds := &v1alpha1.ExtendedDaemonSet{}
		if err := p.dryRun(ctx, p.workload, eds); err != nil {
			return err
		}
		settings, err = p.withOtherSettings(ctx, settings)
		if err != nil {
			return err
		}
		p.Restarts, err = extendeddaemonset.Preview(ctx, p.cluster.Client, eds, settings)
	case kruiseUnited:
		ud := &v1alpha1.UnitedDeployment{}
		if err := p.dryRun(ctx, p.workload, ud); err != nil {
			return err
		}
		p.Restarts, err = uniteddeployment.Preview(ctx, p.cluster.Client, ud)
	case deploymentKind, kruiseClones:
		set := &v1alpha1.CloneSet{}
		if err := p.dryRun(ctx, p.workload, set); err != nil {
			return err
		}
		p.Restarts, err = cloneset.Preview(ctx, p.cluster.Client, set)
		if err == nil {
			err = p.checkMembers(ctx, set)
		}
	default:
		set := &v1alpha1.StatefulSet{}
		if err := p.dryRun(ctx, p.workload, set); err != nil {
			return err
		}
		p.Restarts, err = statefulset.Preview(ctx, p.cluster.Client, set)
	}
	if err != nil {
		return fmt.Errorf("%s could not adopt the pods: %w", p.request.Source.Target(), err)
	}
	return nil
}

// checkMembers fails if a CloneSet would not take a pod of the old workload for its own. It would start another,
// and the old one would run on without an owner.
func (p *Plan) checkMembers(ctx context.Context, set *v1alpha1.CloneSet) error {
	running, err := p.cluster.podsOf(ctx, p.backup.Workload)
	if err != nil {
		return err
	}
	accepts, owners := cloneset.Accepts(set), p.backup.doomed()
	for i := range running {
		pod := &running[i]
		isOwned := slices.ContainsFunc(owners, func(owner object) bool { return metav1.IsControlledBy(pod, owner) })
		if isOwned && pods.IsActive(pod) && !accepts(pod) {
			return fmt.Errorf("pod %s does not match the new selector, or is not named as %s names its pods; "+
				"correct the manifest, or have the old workload replace that pod", pod.Name, p.request.Source)
		}
	}
	return nil
}

// withOtherSettings adds the settings that Tack has already, as they will apply too.
func (p *Plan) withOtherSettings(
	ctx context.Context, settings []*v1alpha1.ExtendedDaemonsetSetting,
) ([]*v1alpha1.ExtendedDaemonsetSetting, error) {
	list := &v1alpha1.ExtendedDaemonsetSettingList{}
	if err := p.cluster.List(ctx, list, client.InNamespace(p.request.Namespace)); err != nil {
		return nil, fmt.Errorf("list %s: %w", datadogSetting.inTack(), err)
	}
	for i := range list.Items {
		if named(p.settings, list.Items[i].Name) == nil {
			settings = append(settings, &list.Items[i])
		}
	}
	return settings, nil
}

// dryRun gives an object as the API server would store it, or has stored it for an earlier run.
func (p *Plan) dryRun(ctx context.Context, o object, into any) error {
	stored, err := p.existing(ctx, o)
	if err != nil {
		return err
	}
	if stored == nil {
		stored = o.DeepCopy()
		if err := p.cluster.Create(ctx, stored, strict, client.DryRunAll); err != nil {
			return fmt.Errorf("%s could not be created: %w", nameOf(o), err)
		}
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, into)
}
