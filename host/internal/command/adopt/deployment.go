package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/command/migrate"
	"tack.dev/tack/host/internal/controller/cloneset"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/pods"
)

// A Deployment's pods belong to its ReplicaSets, which would take them back or replace them. So the move
// deletes those too, without their pods, and keeps their templates as revisions.

// nativeReplicaSetsOf returns the ReplicaSets that a Deployment controls, or would if it still ran. The largest
// comes last, so that it replaces lost pods while the others are being deleted.
func (c cluster) nativeReplicaSetsOf(ctx context.Context, deployment object) ([]object, error) {
	selector, err := selectorOf(deployment)
	if err != nil {
		return nil, err
	}
	replicaSets, err := c.list(ctx, replicaSetKind, func(o object) bool {
		return metav1.GetControllerOf(o) == nil || metav1.IsControlledBy(o, deployment)
	}, client.MatchingLabelsSelector{Selector: selector})
	slices.SortStableFunc(replicaSets, func(a, b object) int { return cmp.Compare(replicasOf(a), replicasOf(b)) })
	return replicaSets, err
}

func replicasOf(o object) int64 {
	replicas, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
	return replicas
}

// checkDeployment fails for Tack's own manager, and notes a strategy that the manifest has given up.
func (p *Plan) checkDeployment(context.Context) error {
	old := p.backup.Workload
	if kindOf(old) != deploymentKind {
		return nil
	}
	if labels.SelectorFromSet(managerLabels).Matches(labels.Set(old.GetLabels())) {
		return fmt.Errorf("%s is Tack's manager, and as a CloneSet nothing could start it again; leave it as it is",
			nameOf(old))
	}
	if stringAt(old, "spec", "strategy", "type") == string(appsv1.RecreateDeploymentStrategyType) {
		p.note("Its strategy is Recreate, and the manifest's is not. Old and new pods will run side by side.")
	}
	return nil
}

// keepTemplates plans a revision for each ReplicaSet, so that Tack can go back to its template. The ReplicaSet whose
// pods the preview has accepted gets none: its template may have more than the manifest, such as the annotation of
// kubectl rollout restart, and the controller stores the manifest's for those pods.
func (p *Plan) keepTemplates(ctx context.Context) error {
	if p.request.Source.kind != deploymentKind {
		return nil
	}
	running, err := p.cluster.podsOf(ctx, p.backup.Workload)
	if err != nil {
		return err
	}
	for _, replicaSet := range p.backup.ReplicaSets {
		hash := replicaSet.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]
		isAccepted := func(pod corev1.Pod) bool {
			return pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == hash && pods.IsActive(&pod) &&
				!slices.ContainsFunc(p.Restarts, func(r adoption.Restart) bool { return r.Pod == pod.Name })
		}
		if hash != "" && !slices.ContainsFunc(running, isAccepted) {
			p.revisions = append(p.revisions, revisionOf(replicaSet, cloneset.RevisionName(p.workload.GetName(), hash)))
		}
	}
	return nil
}

func revisionOf(replicaSet object, name string) object {
	template, _, _ := unstructured.NestedMap(replicaSet.Object, "spec", "template")
	unstructured.RemoveNestedField(template, "metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)
	podLabels, _, _ := unstructured.NestedStringMap(template, "metadata", "labels")
	// A ReplicaSet without a number counts as the oldest.
	number, _ := strconv.ParseInt(replicaSet.GetAnnotations()[migrate.AnnotationDeploymentRevision], 10, 64)
	revision := &unstructured.Unstructured{Object: map[string]any{
		"revision": number, "data": map[string]any{"spec": map[string]any{"template": template}},
	}}
	revision.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(revisionKind.name))
	revision.SetNamespace(replicaSet.GetNamespace())
	revision.SetName(name)
	revision.SetLabels(podLabels)
	return revision
}
