package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/expect"
)

var budgetKind = policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")

// budgetInterest says which changes to the PodDisruptionBudgets of its namespace must queue a workload.
type budgetInterest struct {
	// all is set from the moment that a reconcile reads the budgets until its plan says which it depends on.
	all bool
	// specs covers the creation, edit and deletion of any budget.
	specs bool
	names []string
}

// WatchBudgets returns the watches of a controller that calls Budgets. Call it before the first reconcile.
func (b *Base) WatchBudgets() []Watch {
	b.readsBudgets = true
	interested := func(inSpec bool) func(context.Context, client.Object) []reconcile.Request {
		return func(_ context.Context, pdb client.Object) []reconcile.Request {
			return b.states.WhereIn(pdb.GetNamespace(), func(s *workloadState) bool {
				i := s.budgetInterest.Load()
				return i != nil && (i.all || (inSpec && i.specs) || slices.Contains(i.names, pdb.GetName()))
			})
		}
	}
	return []Watch{
		{Object: &policyv1.PodDisruptionBudget{}, MapFunc: interested(false)},
		{
			Object: &policyv1.PodDisruptionBudget{}, MapFunc: interested(true),
			Filter: predicate.GenerationChangedPredicate{},
		},
	}
}

func (b *Base) listBudgets(ctx context.Context, namespace string) ([]policyv1.PodDisruptionBudget, error) {
	list := &policyv1.PodDisruptionBudgetList{}
	if err := b.Cache.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list PodDisruptionBudgets: %w", err)
	}
	return list.Items, nil
}

// withBudgets adds the cached budgets to a view. If they cannot be listed, writes to them count as not seen.
func (b *Base) withBudgets(ctx context.Context, namespace string, view expect.View) expect.View {
	all, _ := b.listBudgets(ctx, namespace)
	for i := range all {
		view.Objects = append(view.Objects, &all[i])
	}
	covers := view.Covers
	view.Covers = func(kind string, live metav1.Object) bool { return kind == budgetKind.Kind || covers(kind, live) }
	return view
}

// Budgets is one reconcile's view of the PodDisruptionBudgets, and what it needs to apply its plan.
type Budgets struct {
	*disruption.Budgets
	base     *Base
	workload client.Object
	seen     []policyv1.PodDisruptionBudget
}

// Budgets returns the PodDisruptionBudgets of a workload's namespace. Call it after AwaitWrites.
func (b *Base) Budgets(
	ctx context.Context, workload client.Object, w disruption.Workload, now time.Time,
) (*Budgets, error) {
	state := b.stateOf(workload)
	state.budgetInterest.Store(&budgetInterest{all: true})
	all, err := b.listBudgets(ctx, workload.GetNamespace())
	w.Owner = workload
	return &Budgets{disruption.New(w, all, &state.disruptions, now), b, workload, all}, err
}

// Scope returns the budgets as a scope of a CacheCheck.
func (b *Budgets) Scope() Scope {
	scope := Scope{Kind: budgetKind, Options: []client.ListOption{client.InNamespace(b.workload.GetNamespace())}}
	for i := range b.seen {
		scope.Seen = append(scope.Seen, &b.seen[i])
	}
	return scope
}

// Prepare makes the writes that must come before those of pods. Call it once the plan's status is stored.
func (b *Budgets) Prepare(ctx context.Context, r *v1alpha1.Rollout) error {
	names := b.Consulted()
	b.base.stateOf(b.workload).budgetInterest.Store(&budgetInterest{specs: b.Governs() || names != nil, names: names})
	if r != nil {
		for _, message := range b.PassedOver(r.Revision) {
			status.Emit(b.base.Events, b.workload,
				status.Event{Warning: true, Reason: "BudgetPassedOver", Message: message})
		}
	}
	return b.Budgets.Prepare(ctx, b.base.Writer(b.workload), b.base.Live)
}

// Finish writes the budgets and labels of a workload that can govern drains. Call it after the writes of pods.
func (b *Budgets) Finish(
	ctx context.Context, setFinalizer func(ctx context.Context, name string, present bool) error,
) error {
	return b.Budgets.Finish(ctx, b.base.Writer(b.workload), b.base.Live, func(present bool) error {
		return setFinalizer(ctx, v1alpha1.FinalizerDrains, present)
	})
}

// StopGoverning is the Finalizer of a kind that can govern drains.
func (b *Base) StopGoverning() Finalizer {
	return Finalizer{v1alpha1.FinalizerDrains, func(ctx context.Context, live *unstructured.Unstructured) error {
		return disruption.Remove(ctx, b.UntrackedWriter(), b.Live, b.kind, live)
	}}
}
