package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

func checkOwners(old object) error {
	owners := old.GetOwnerReferences()
	switch {
	case len(owners) == 0:
		return nil
	case owners[0].Kind == kruiseUnited.name && strings.HasPrefix(owners[0].APIVersion, kruiseGroup+"/"):
		return fmt.Errorf("%s is a subset; adopt %s/%s instead", nameOf(old), kruiseUnited, owners[0].Name)
	}
	return fmt.Errorf("%s belongs to %s %s (%s), which would create it again; have that owner release it first",
		nameOf(old), owners[0].Kind, owners[0].Name, owners[0].APIVersion)
}

func checkFinalizers(o object) error {
	for _, finalizer := range o.GetFinalizers() {
		if finalizer != finalizerAdopt {
			return fmt.Errorf("%s has finalizer %s, which could hold up its deletion or clean up after it; "+
				"remove that first", nameOf(o), finalizer)
		}
	}
	return nil
}

// checkInPlaceUpdates fails if OpenKruise has taken a pod out of service for an update.
func checkInPlaceUpdates(pods []corev1.Pod) error {
	isClosed := func(c corev1.PodCondition) bool { return c.Type == inplace.Gate && c.Status == corev1.ConditionFalse }
	for _, pod := range pods {
		state := lifecycle.State(pod.Labels[lifecycle.LabelState])
		if state == lifecycle.PreparingUpdate || state == lifecycle.Updating ||
			pod.Annotations[inplace.AnnotationGrace] != "" || slices.ContainsFunc(pod.Status.Conditions, isClosed) {
			return fmt.Errorf("pod %s is in the middle of an in-place update; let that finish first", pod.Name)
		}
	}
	return nil
}

// checkWitnesses fails if the backup to resume from may be of another cluster, or of a workload
// that is long gone. old is nil once the old workload is deleted.
func (p *Plan) checkWitnesses(ctx context.Context, old object) error {
	if old != nil || len(p.backup.Witnesses) == 0 {
		return nil
	}
	isWitness := func(o object) bool { return slices.Contains(p.backup.Witnesses, o.GetUID()) }
	for _, k := range []kind{podKind, claimKind, deploymentKind} {
		found, err := p.cluster.list(ctx, k, isWitness)
		if err != nil || len(found) > 0 {
			return err
		}
	}
	return fmt.Errorf("namespace %s has no %s, and none of the pods and claims that %s was saved with; check "+
		"--context, or apply that file to create the old workload again", p.request.Namespace, p.request.Source,
		p.request.Backup)
}

// checkSelector fails if the new workload would not see a pod of the old one. It would then start
// pods of its own, and a UnitedDeployment would give those new, empty claims.
func (p *Plan) checkSelector(ctx context.Context) error {
	old, err := p.cluster.podsOf(ctx, p.backup.Workload)
	if err != nil || p.request.Source.kind == datadogDaemons {
		return err
	}
	selected, err := p.cluster.podsOf(ctx, p.workload)
	if err != nil {
		return err
	}
	for _, pod := range old {
		isSelected := slices.ContainsFunc(selected, func(other corev1.Pod) bool { return other.Name == pod.Name })
		if !isSelected && strings.HasPrefix(pod.Name, p.request.Source.name+"-") {
			return fmt.Errorf("the new selector does not match pod %s, so it could not be adopted; "+
				"use the manifest that the workload runs from", pod.Name)
		}
	}
	return nil
}

// checkNamesakes fails if Datadog's controller would go on deleting the pods. It finds them by
// their ExtendedDaemonSet's name, in every namespace.
func (p *Plan) checkNamesakes(ctx context.Context) error {
	source := p.request.Source
	if source.kind != datadogDaemons {
		return nil
	}
	others, err := p.cluster.list(ctx, datadogDaemons,
		func(o object) bool { return o.GetNamespace() != p.request.Namespace },
		client.InNamespace(metav1.NamespaceAll), client.MatchingFields{"metadata.name": source.name})
	if err != nil || len(others) == 0 {
		return err
	}
	return fmt.Errorf("namespace %s also has %s, and Datadog's controller deletes pods of that name in every "+
		"namespace, so it would keep deleting Tack's; delete or rename that one first",
		others[0].GetNamespace(), source)
}

// managerLabels are on the Deployment of Tack's manager.
var managerLabels = map[string]string{"app.kubernetes.io/name": "tack", "app.kubernetes.io/component": "manager"}

// checkManager fails if Tack is installed, but would not reconcile the new workload. A manager
// that runs outside the cluster cannot be seen.
func (p *Plan) checkManager(ctx context.Context) error {
	managers := &appsv1.DeploymentList{}
	err := p.cluster.List(ctx, managers, client.MatchingLabels(managerLabels))
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("look for Tack's manager: %w", err)
	}
	if len(managers.Items) == 0 {
		p.note("No Deployment of Tack's manager is visible to you. Make sure that a manager serves namespace %s.",
			p.request.Namespace)
	}
	controllers := []string{"asts"}
	switch {
	case p.request.Source.kind == datadogDaemons:
		controllers = []string{"eds"}
	case p.workload.GetKind() == v1alpha1.KindCloneSet:
		controllers = []string{"clone"}
	case has(p.workload, "spec", "template", "cloneSetTemplate"):
		controllers = []string{"ud", "clone"}
	case has(p.workload, "spec", "template", "advancedStatefulSetTemplate"):
		controllers = []string{"ud", "asts"}
	case p.request.Source.kind == kruiseUnited:
		controllers = []string{"ud"}
	}
	var faults []error
	for i := range managers.Items {
		fault := checkServes(&managers.Items[i], p.request.Namespace, controllers)
		if fault == nil {
			return nil
		}
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}

func checkServes(manager *appsv1.Deployment, namespace string, controllers []string) error {
	name := "Tack's manager, Deployment " + manager.Namespace + "/" + manager.Name
	allows := func(flag, value string) bool {
		var listed []string
		for _, container := range manager.Spec.Template.Spec.Containers {
			for _, argument := range container.Args {
				if values, found := strings.CutPrefix(argument, flag+"="); found {
					listed = append(listed, strings.Split(values, ",")...)
				}
			}
		}
		return len(listed) == 0 || slices.Contains(listed, value)
	}
	if !allows("--namespaces", namespace) {
		return fmt.Errorf("%s, does not serve namespace %s; add it to the chart's namespaces", name, namespace)
	}
	for _, controller := range controllers {
		if !allows("--controllers", controller) {
			return fmt.Errorf("%s, does not run controller %s; add it to the chart's controllers", name, controller)
		}
	}
	if manager.Status.ReadyReplicas == 0 {
		return fmt.Errorf("%s, has no ready pod; fix that first", name)
	}
	return nil
}

// checkRights fails if a write of the move would be refused. Dry runs also ask admission, such as
// OpenKruise's protection from deletion. The creations are tried by preview.
func (p *Plan) checkRights(ctx context.Context) error {
	needed := map[kind][]string{}
	for _, o := range p.backup.doomed() {
		err := p.cluster.Delete(ctx, o.DeepCopy(), orphanDependents, client.DryRunAll)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("%s could not be deleted: %w", nameOf(o), err)
		}
		for _, k := range guarded[kindOf(o)] {
			needed[k], needed[kindOf(o)] = []string{"list", "patch"}, []string{"list", "patch"}
		}
	}
	for _, o := range p.autoscalers {
		patch := client.RawPatch(types.MergePatchType, p.retarget("scaleTargetRef"))
		if err := p.cluster.Patch(ctx, o.DeepCopy(), patch, client.DryRunAll); err != nil {
			return fmt.Errorf("%s could not be pointed at the new kind: %w", nameOf(o), err)
		}
	}
	for _, o := range append([]object{p.workload}, p.settings...) {
		needed[kindOf(o)] = []string{"patch"}
	}
	if len(p.revisions) > 0 || p.request.Source.kind == deploymentKind {
		needed[revisionKind] = []string{"get", "create"}
	}
	for _, o := range slices.Concat(p.backup.doomed(), p.autoscalers) {
		needed[kindOf(o)] = append(needed[kindOf(o)], "get")
	}
	var missing []string
	for k, verbs := range needed {
		slices.Sort(verbs)
		for _, verb := range slices.Compact(verbs) {
			review := &authorizationv1.SelfSubjectAccessReview{}
			review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
				Namespace: p.request.Namespace, Verb: verb, Group: k.group, Resource: k.plural(),
			}
			if err := p.cluster.Create(ctx, review); err != nil {
				return fmt.Errorf("ask for your rights: %w", err)
			}
			if !review.Status.Allowed {
				missing = append(missing, verb+" "+k.String())
			}
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return fmt.Errorf("the move needs rights that you lack in namespace %s: %s",
			p.request.Namespace, strings.Join(missing, ", "))
	}
	return nil
}
