package adopt

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// What Helm, Argo CD and Flux put on the objects that they deploy, or read from them.
const (
	annotationHelmRelease   = "meta.helm.sh/release-name"
	annotationHelmNamespace = "meta.helm.sh/release-namespace"
	annotationHelmPolicy    = "helm.sh/resource-policy"
	labelManagedBy          = "app.kubernetes.io/managed-by"

	annotationArgoTracking = "argocd.argoproj.io/tracking-id"
	annotationArgoOptions  = "argocd.argoproj.io/sync-options"
	labelArgoInstance      = "argocd.argoproj.io/instance"
	labelInstance          = "app.kubernetes.io/instance"

	labelFluxKustomization = "kustomize.toolkit.fluxcd.io/name"
	labelFluxHelmRelease   = "helm.toolkit.fluxcd.io/name"
)

func helmRelease(o object) string { return o.GetAnnotations()[annotationHelmRelease] }

// argoApplication returns the application that an object may belong to. Before 3.0, Argo CD tracks
// objects by a label that charts set too.
func argoApplication(o object) string {
	application, _, _ := strings.Cut(o.GetAnnotations()[annotationArgoTracking], ":")
	application = cmp.Or(application, o.GetLabels()[labelArgoInstance])
	if helmRelease(o) != "" {
		return application
	}
	return cmp.Or(application, o.GetLabels()[labelInstance])
}

// carryOverTools keeps the tool that deployed an old object from deleting its successor.
func carryOverTools(old, successor object) {
	if release := helmRelease(old); release != "" {
		// With these three, an upgrade takes the object over instead of failing on it.
		successor.SetLabels(labels.Merge(successor.GetLabels(), labels.Set{labelManagedBy: "Helm"}))
		annotate(successor, annotationHelmRelease, release)
		annotate(successor, annotationHelmNamespace, old.GetAnnotations()[annotationHelmNamespace])
		// A rollback to the old kind would delete the object, and all its pods at once.
		annotate(successor, annotationHelmPolicy, "keep")
	}
	if argoApplication(old) != "" {
		// Until git has the new kind, the object looks like one to prune.
		const noPruning = "Prune=false"
		options := strings.FieldsFunc(successor.GetAnnotations()[annotationArgoOptions],
			func(r rune) bool { return r == ',' })
		if !slices.Contains(options, noPruning) {
			annotate(successor, annotationArgoOptions, strings.Join(append(options, noPruning), ","))
		}
	}
}

// noteTools says what the tool that deployed the old workload needs.
func (p *Plan) noteTools() {
	old := p.backup.Workload
	if release := helmRelease(old); release != "" {
		p.note("Helm release %s owns it. The new object joins that release, with %s: keep, so that a rollback "+
			"cannot delete it. Afterwards, upgrade to a chart that has the new kind.", release, annotationHelmPolicy)
	}
	const advice = "Suspend it until git has the new kind, or it will create the old workload again."
	if application := argoApplication(old); application != "" {
		p.note("Argo CD application %s may manage it, so the new object gets Prune=false. %s", application, advice)
	}
	if name := old.GetLabels()[labelFluxKustomization]; name != "" {
		p.note("Flux Kustomization %s manages it. %s", name, advice)
	}
	if name := old.GetLabels()[labelFluxHelmRelease]; name != "" {
		p.note("Flux HelmRelease %s manages it. %s", name, advice)
	}
}
