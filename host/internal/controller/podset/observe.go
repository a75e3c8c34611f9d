package podset

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
)

// observe completes a snapshot that has only the set. If the caches do not yet show the writes of the last
// reconcile, it returns how long to wait instead.
func (r *Reconciler) observe(ctx context.Context, s *Snapshot, memory *memory) (time.Duration, error) {
	key, set := client.ObjectKeyFromObject(s.Set), s.Set
	s.Failures = *r.WriteFailures(set)

	pods, err := ownership.Cached[*corev1.Pod](ctx, r.Cache, &corev1.PodList{}, set)
	if err != nil {
		return 0, err
	}
	revisions, err := ownership.Cached[*appsv1.ControllerRevision](ctx, r.Cache, &appsv1.ControllerRevisionList{}, set)
	if err != nil {
		return 0, err
	}
	if err := r.observeClaims(ctx, s); err != nil {
		return 0, err
	}
	s.claimable = pods
	controller.RecordSize(ctx, len(pods))
	wait, err := r.AwaitWrites(ctx, set, func() expect.View { return s.view(pods, revisions) })
	if wait > 0 || err != nil || s.Invalid != nil {
		return wait, err
	}

	s.Pods, s.History = s.FilterOwned(pods, revisions)
	if s.OwnershipChanges.Empty() {
		requested := memory.search.Swap(false)
		// A set that has been stalled from the start has observed its generation, but has adopted nothing.
		hasNothing := s.Observed.Rollout == nil || (len(s.Pods) == 0 && status.IsInvalid(s.Observed))
		if requested || hasNothing || s.Observed.ObservedGeneration != set.GetGeneration() {
			err = r.search(ctx, s)
		}
	}
	if err != nil || s.ownershipIsChanging() {
		// Search again next time: once a pod is adopted, its claims can be adopted too.
		memory.search.Store(true)
		if err == nil && s.isTakingOver() {
			r.dryRunSpec(ctx, s, memory, true)
		}
		return 0, err
	}
	if err := s.Compare(r.Templates.For(ctx, key)); err != nil {
		return 0, err
	}
	r.dryRunSpec(ctx, s, memory, s.needsSpecDryRun())
	r.recoverRevisions(ctx, s, memory)
	s.Server = r.Admission(ctx, s.Set, s.Now)
	s.quotas, err = r.Quotas(ctx, s.Set, s.Observed.Rollout)
	if err != nil {
		return 0, err
	}
	if s.PolicyPlugins, err = r.PolicyPlugins(ctx, set); err != nil {
		return 0, err
	}
	if err := r.observeBudgets(ctx, s); err != nil {
		return 0, err
	}
	if s.results, err = r.Results(ctx, set, s.Stored.Last); err != nil {
		return 0, err
	}
	return 0, r.observeNodes(ctx, s)
}

func (r *Reconciler) observeBudgets(ctx context.Context, s *Snapshot) (err error) {
	w := disruption.Workload{Kind: s.Kind.GroupVersionKind, Policy: s.Disruption, Pods: s.Pods}
	w.PodLabel, w.GuardsAll = s.Kind.PodLabel, s.Kind.Interchangeable
	// With Tack's label, the selector matches no pod that the cache lacks.
	selector := s.LabelSelector.DeepCopy()
	selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{v1alpha1.LabelManaged: "true"})
	w.Selectors, w.TemplateLabels = []*metav1.LabelSelector{selector}, []map[string]string{s.Template.Labels}
	if s.GovernsDrains() {
		list := &corev1.PodList{}
		err := r.Cache.List(ctx, list, client.InNamespace(s.Set.GetNamespace()),
			client.MatchingLabelsSelector{Selector: s.Selector}, client.UnsafeDisableDeepCopy)
		if err != nil {
			return fmt.Errorf("list pods: %w", err)
		}
		w.Strangers = slices.DeleteFunc(Pointers(list.Items), func(pod *corev1.Pod) bool {
			return ownership.Claimable(pod, s.Set) || pod.DeletionTimestamp != nil ||
				ownership.HasNamesake(pod, s.Kind.GroupVersionKind, s.Set.GetName())
		})
		slices.SortFunc(w.Strangers, ownership.OldestFirst)
	}
	s.Budgets, err = r.Budgets(ctx, s.Set, w, s.Now)
	return err
}

func (r *Reconciler) observeClaims(ctx context.Context, s *Snapshot) error {
	list := &corev1.PersistentVolumeClaimList{}
	err := r.Cache.List(ctx, list, client.InNamespace(s.Set.GetNamespace()),
		client.MatchingFields{s.Kind.ClaimLabel: s.Set.GetName()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return fmt.Errorf("list claims: %w", err)
	}
	s.setClaims(list)
	return nil
}

func (s *Snapshot) setClaims(list *corev1.PersistentVolumeClaimList) {
	s.Claims = make(map[string]*corev1.PersistentVolumeClaim, len(list.Items))
	for _, claim := range Pointers(list.Items) {
		s.Claims[claim.Name] = claim
	}
}

// Pointers returns a pointer to each element of a slice.
func Pointers[T any](values []T) []*T {
	list := make([]*T, len(values))
	for i := range values {
		list[i] = &values[i]
	}
	return list
}

// view lists the cached objects, so that they can be compared with the writes of the last reconcile.
func (s *Snapshot) view(pods []*corev1.Pod, revisions []*appsv1.ControllerRevision) expect.View {
	objects := slices.Concat([]client.Object{s.Set}, expect.Objects(pods), expect.Objects(revisions))
	for _, claim := range s.Claims {
		objects = append(objects, claim)
	}
	return expect.View{Objects: objects, Covers: func(kind string, live metav1.Object) bool {
		switch kind {
		case s.Kind.Kind:
			return true
		case "PersistentVolumeClaim":
			return ownership.IsManaged(live) && live.GetLabels()[s.Kind.ClaimLabel] == s.Set.GetName()
		}
		return ownership.IsManaged(live) && ownership.Claimable(live, s.Set)
	}}
}

// scopes describe the objects that an earlier manager may have written for the set.
func (s *Snapshot) scopes() []controller.Scope {
	managed := labels.SelectorFromSet(labels.Set{v1alpha1.LabelManaged: "true"})
	requirements, _ := managed.Requirements()
	claims := controller.Scope{Kind: corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")}
	claims.Options = []client.ListOption{
		client.InNamespace(s.Set.GetNamespace()), client.MatchingLabels(s.ClaimLabels()),
	}
	for _, claim := range s.Claims {
		claims.Seen = append(claims.Seen, claim)
	}
	return []controller.Scope{
		controller.SelfScope(s.Kind.GroupVersionKind, s.Set),
		controller.OwnedScope(controller.PodKind, s.Set, s.Selector.Add(requirements...), expect.Objects(s.Pods)),
		controller.OwnedScope(controller.RevisionKind, s.Set, managed, expect.Objects(s.History)),
		claims, s.Budgets.Scope(),
	}
}

// observeNodes reads the nodes of the pods. Most reconciles do not need them.
func (r *Reconciler) observeNodes(ctx context.Context, s *Snapshot) (err error) {
	if !s.hasPlugins() && !s.GovernsDrains() && !s.NeedsNodes() {
		return nil
	}
	if err := r.watchNodes(); err != nil {
		return fmt.Errorf("watch nodes: %w", err)
	}
	s.Nodes, err = nodes.Of(ctx, r.Cache, s.Pods)
	return err
}
