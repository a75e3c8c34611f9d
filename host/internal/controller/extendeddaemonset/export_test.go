package extendeddaemonset

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Inputs are the objects that a plan is made from. They let a test measure the planner alone.
type Inputs struct {
	Now         time.Time
	EDS         *v1alpha1.ExtendedDaemonSet
	ReplicaSets []*v1alpha1.ExtendedDaemonSetReplicaSet
	Nodes       []*corev1.Node
	Pods        []*corev1.Pod
	// If there are Quotas, the plan makes dry runs with Client.
	Quotas []corev1.ResourceQuota
	Client client.Client
}

// Result sums up a plan.
type Result struct {
	Creates, Deletes int
	Phase            v1alpha1.RolloutPhase
}

// Planner takes a snapshot, and returns a function that makes a plan from the snapshot.
func (in Inputs) Planner(engine *strategy.Engine) (func() (Result, error), error) {
	s := newSnapshot(in.Nodes, nil)
	s.setWorkload(in.EDS, nil, in.Now)
	for _, set := range in.ReplicaSets {
		s.replicaSets = append(s.replicaSets, s.newReplicaSet(set))
	}
	s.claimPods(in.Pods...)
	budgets := disruption.New(disruption.Workload{Owner: in.EDS}, nil, &disruption.Memory{}, in.Now)
	s.budgets = &controller.Budgets{Budgets: budgets}
	s.quotas, s.lossDetector = in.Quotas, &daemon.LossDetector{}
	return func() (Result, error) {
		ctx := context.Background()
		if in.Quotas != nil {
			s.server = admission.NewServer(ctx, in.Client, in.Client, in.EDS.Namespace, &admission.Refusals{}, in.Now)
		}
		a, err := plan(ctx, engine, s)
		if err != nil {
			return Result{}, err
		}
		return Result{len(a.creates), len(a.deletes), a.status.Rollout.Phase}, nil
	}, s.compare(podtemplate.Identical)
}
