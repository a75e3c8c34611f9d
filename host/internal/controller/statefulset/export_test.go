package statefulset

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/rollout/strategy"
)

const (
	MaxCreates           = maxCreates
	AnnotationScaledAway = annotationScaledAway
)

var (
	KeepFromArgoCD = keepFromArgoCD
	OrdinalOf      = ordinalOf
	PinsMembers    = podset.PinsMembers
)

// Inputs are the cached objects that a plan is made from. They let a test measure the planner alone.
type Inputs struct {
	Now       time.Time
	Set       *v1alpha1.StatefulSet
	Pods      []*corev1.Pod
	Revisions []*appsv1.ControllerRevision
	Claims    map[string]*corev1.PersistentVolumeClaim
}

// Plan returns how many pods a plan would create and update.
func (in Inputs) Plan(ctx context.Context, engine *strategy.Engine) (creates, updates int, err error) {
	s := newSnapshot(in.Set, nil, in.Now)
	s.Claims = in.Claims
	budgets := disruption.New(disruption.Workload{Owner: in.Set}, nil, &disruption.Memory{}, in.Now)
	s.Budgets = &controller.Budgets{Budgets: budgets}
	s.Pods, s.History = s.FilterOwned(in.Pods, in.Revisions)
	if err := s.Compare(podtemplate.Identical); err != nil {
		return 0, 0, err
	}
	a, _, err := s.plan(ctx, engine)
	if err != nil {
		return 0, 0, err
	}
	return len(a.Creates), len(a.Updates), nil
}
