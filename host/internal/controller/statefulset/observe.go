package statefulset

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
)

// observe takes a snapshot. If the caches do not yet show the writes of the last reconcile, it returns how
// long to wait instead.
func (r *reconciler) observe(
	ctx context.Context, cached *unstructured.Unstructured, memory *memory,
) (*snapshot, time.Duration, error) {
	key, set := client.ObjectKeyFromObject(cached), &v1alpha1.StatefulSet{}
	s := newSnapshot(set, stored.Decode(cached, set), r.Clock.Now())
	s.failures = *r.WriteFailures(cached)

	pods, err := ownership.Cached[*corev1.Pod](ctx, r.Cache, &corev1.PodList{}, set)
	if err != nil {
		return nil, 0, err
	}
	revisions, err := ownership.Cached[*appsv1.ControllerRevision](ctx, r.Cache, &appsv1.ControllerRevisionList{}, set)
	if err != nil {
		return nil, 0, err
	}
	if err := r.observeClaims(ctx, s); err != nil {
		return nil, 0, err
	}
	s.claimable = pods
	controller.RecordSize(ctx, len(pods))
	wait, err := r.AwaitWrites(ctx, set, func() expect.View { return s.view(pods, revisions) })
	if wait > 0 || err != nil || s.invalid != nil {
		return s, wait, err
	}

	s.pods, s.history = s.filterOwned(pods, revisions)
	if s.ownershipChanges.Empty() {
		requested := memory.search.Swap(false)
		if requested || set.Status.ObservedGeneration != set.Generation {
			err = r.search(ctx, s)
		}
	}
	if err != nil || s.ownershipIsChanging() {
		// Search again next time: once a pod is adopted, its claims can be adopted too.
		memory.search.Store(true)
		if err == nil && s.isTakingOver() {
			r.dryRunSpec(ctx, s, memory, true)
		}
		return s, 0, err
	}
	if err := s.compare(r.Templates.For(ctx, key)); err != nil {
		return nil, 0, err
	}
	r.dryRunSpec(ctx, s, memory, s.needsSpecDryRun())
	r.recoverRevisions(ctx, s, memory)
	s.server = r.Admission(ctx, s.set, s.now)
	s.quotas, err = r.Quotas(ctx, s.set, s.set.Status.Rollout)
	if err != nil {
		return nil, 0, err
	}
	if err := r.observeBudgets(ctx, s); err != nil {
		return nil, 0, err
	}
	if s.results, err = r.Results(ctx, set, s.stored.Last); err != nil {
		return nil, 0, err
	}
	return s, 0, r.observeNodes(ctx, s)
}

func (r *reconciler) observeBudgets(ctx context.Context, s *snapshot) (err error) {
	w := disruption.Workload{Kind: ownKind, Policy: s.set.Spec.DisruptionPolicy, Pods: s.pods}
	// With Tack's label, the selector matches no pod that the cache lacks.
	selector := s.set.Spec.Selector.DeepCopy()
	selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{v1alpha1.LabelManaged: "true"})
	w.Selectors, w.TemplateLabels = []*metav1.LabelSelector{selector}, []map[string]string{s.set.Spec.Template.Labels}
	if s.governsDrains() {
		list := &corev1.PodList{}
		err := r.Cache.List(ctx, list, client.InNamespace(s.set.Namespace),
			client.MatchingLabelsSelector{Selector: s.selector}, client.UnsafeDisableDeepCopy)
		if err != nil {
			return fmt.Errorf("list pods: %w", err)
		}
		w.Strangers = slices.DeleteFunc(pointers(list.Items), func(pod *corev1.Pod) bool {
			return ownership.Claimable(pod, s.set) || pod.DeletionTimestamp != nil
		})
		slices.SortFunc(w.Strangers, ownership.OldestFirst)
	}
	s.budgets, err = r.Budgets(ctx, s.set, w, s.now)
	return err
}

func (r *reconciler) observeClaims(ctx context.Context, s *snapshot) error {
	list := &corev1.PersistentVolumeClaimList{}
	err := r.Cache.List(ctx, list, client.InNamespace(s.set.Namespace),
		client.MatchingFields{labelSet: s.set.Name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return fmt.Errorf("list claims: %w", err)
	}
	s.setClaims(list)
	return nil
}

func (s *snapshot) setClaims(list *corev1.PersistentVolumeClaimList) {
	s.claims = make(map[string]*corev1.PersistentVolumeClaim, len(list.Items))
	for _, claim := range pointers(list.Items) {
		s.claims[claim.Name] = claim
	}
}

// pointers returns a pointer to each element of a slice.
func pointers[T any](values []T) []*T {
	list := make([]*T, len(values))
	for i := range values {
		list[i] = &values[i]
	}
	return list
}

// view lists the cached objects, so that they can be compared with the writes of the last reconcile.
func (s *snapshot) view(pods []*corev1.Pod, revisions []*appsv1.ControllerRevision) expect.View {
	objects := slices.Concat([]client.Object{s.set}, expect.Objects(pods), expect.Objects(revisions))
	for _, claim := range s.claims {
		objects = append(objects, claim)
	}
	return expect.View{Objects: objects, Covers: func(kind string, live metav1.Object) bool {
		switch kind {
		case ownKind.Kind:
			return true
		case "PersistentVolumeClaim":
			return ownership.IsManaged(live) && live.GetLabels()[labelSet] == s.set.Name
		}
		return ownership.IsManaged(live) && ownership.Claimable(live, s.set)
	}}
}

// scopes describe the objects that an earlier manager may have written for the set.
func (s *snapshot) scopes() []controller.Scope {
	managed := labels.SelectorFromSet(labels.Set{v1alpha1.LabelManaged: "true"})
	requirements, _ := managed.Requirements()
	claims := controller.Scope{Kind: corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")}
	claims.Options = []client.ListOption{client.InNamespace(s.set.Namespace), client.MatchingLabels(s.claimLabels())}
	for _, claim := range s.claims {
		claims.Seen = append(claims.Seen, claim)
	}
	return []controller.Scope{
		controller.SelfScope(ownKind, s.set),
		controller.OwnedScope(controller.PodKind, s.set, s.selector.Add(requirements...), expect.Objects(s.pods)),
		controller.OwnedScope(controller.RevisionKind, s.set, managed, expect.Objects(s.history)),
		claims, s.budgets.Scope(),
	}
}

// observeNodes reads the nodes of the pods. Only plugins and drains need them.
func (r *reconciler) observeNodes(ctx context.Context, s *snapshot) (err error) {
	if len(s.plugins) == 0 && !s.governsDrains() {
		return nil
	}
	if err := r.watchNodes(); err != nil {
		return fmt.Errorf("watch nodes: %w", err)
	}
	s.nodes, err = nodes.Of(ctx, r.Cache, s.pods)
	return err
}
