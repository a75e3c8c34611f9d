package adopt

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

// referrers are other projects' kinds that name a workload, and the field of spec where they do.
var referrers = []struct {
	kind  kind
	field string
}{
	{verticalAutoscalerKind, "targetRef"},
	{scaledObjectKind, "scaleTargetRef"},
	{budgetKind, "targetRef"},
	{kind{kruiseGroup, "WorkloadSpread"}, "targetRef"},
	{kind{"rollouts.kruise.io", "Rollout"}, "workloadRef"},
	{kind{"argoproj.io", "Rollout"}, "workloadRef"},
}

var (
	verticalAutoscalerKind = kind{"autoscaling.k8s.io", "VerticalPodAutoscaler"}
	scaledObjectKind       = kind{"keda.sh", "ScaledObject"}
	budgetKind             = kind{"policy.kruise.io", "PodUnavailableBudget"}
)

// findReferences notes what else names the old workload, and finds the autoscalers to point at the new one.
func (p *Plan) findReferences(ctx context.Context) (err error) {
	source := p.request.Source
	p.noteTools()
	p.autoscalers, err = p.cluster.list(ctx, autoscalerKind, func(o object) bool {
		if refersTo(o, "scaleTargetRef", source.kind.inTack(), source.name) {
			return ownsFields(o) // An interrupted run has pointed it there.
		}
		// One with a controller, such as KEDA, follows its owner.
		return refersTo(o, "scaleTargetRef", source.kind, source.name) && metav1.GetControllerOf(o) == nil
	})
	if err != nil {
		return err
	}
	if !p.Resumed {
		p.backup.Autoscalers = p.autoscalers
	}
	for _, autoscaler := range p.autoscalers {
		p.note("%s scales it, and will be pointed at the new kind. In git, change its scaleTargetRef too, "+
			"and leave out the workload's replicas.", nameOf(autoscaler))
	}
	for _, referrer := range referrers {
		found, err := p.cluster.list(ctx, referrer.kind, func(o object) bool {
			return refersTo(o, referrer.field, source.kind, source.name)
		})
		if apierrors.IsForbidden(err) {
			p.note("You may not list %s, so check whether one names the old kind.", referrer.kind)
		} else if err != nil {
			return err
		}
		for _, o := range found {
			p.note("%s names it, and has no effect after the move. %s", nameOf(o), p.advice(o, referrer.field))
		}
	}
	return nil
}

func (p *Plan) advice(referrer object, field string) string {
	switch {
	case kindOf(referrer) == verticalAutoscalerKind && p.request.Source.kind.name == v1alpha1.KindStatefulSet:
		return "It cannot target a Tack StatefulSet, so set the pods' resources in the template."
	case kindOf(referrer) == budgetKind:
		return fmt.Sprintf("Create it again with apiVersion %s and kind %s in its targetRef.",
			v1alpha1.GroupVersion, p.workload.GetKind())
	case kindOf(referrer) != verticalAutoscalerKind && kindOf(referrer) != scaledObjectKind:
		return "It does not know Tack's kinds, so delete it first."
	}
	return fmt.Sprintf("Afterwards, run: kubectl patch -n %s %s --type=merge -p '%s'",
		referrer.GetNamespace(), nameOf(referrer), p.retarget(field))
}

// retarget returns a merge patch that points a reference at Tack's kind.
func (p *Plan) retarget(field string) []byte {
	return fmt.Appendf(nil, `{"spec":{%q:{"apiVersion":%q,"kind":%q}}}`,
		field, v1alpha1.GroupVersion.String(), p.workload.GetKind())
}

func refersTo(o object, field string, k kind, name string) bool {
	// KEDA lets a reference leave out apps/v1 and Deployment.
	group, _, _ := strings.Cut(cmp.Or(stringAt(o, "spec", field, "apiVersion"), "apps/v1"), "/")
	kindName := cmp.Or(stringAt(o, "spec", field, "kind"), deploymentKind.name)
	return kind{group, kindName} == k && stringAt(o, "spec", field, "name") == name
}
