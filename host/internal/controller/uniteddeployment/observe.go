package uniteddeployment

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/kube/ownership"
)

// observe takes a snapshot. If the caches do not yet show the writes of the last reconcile, it returns how
// long to wait instead.
func (r *reconciler) observe(ctx context.Context, cached *unstructured.Unstructured) (*snapshot, time.Duration, error) {
	key := client.ObjectKeyFromObject(cached)
	memory := r.memories.Of(key, cached.GetUID())
	s := &snapshot{now: r.Clock.Now(), failures: *r.WriteFailures(cached), reusable: &memory.reusable}
	defer func() {
		memory.reusable.pods.Trim(len(s.pods))
		if !s.podsKnown {
			memory.reusable = reusable{}
		}
	}()
	s.decode(cached)

	revisions, err := ownership.Cached[*appsv1.ControllerRevision](ctx, r.Cache, &appsv1.ControllerRevisionList{}, s.ud)
	if err != nil {
		return nil, 0, err
	}
	workloads, err := s.listWorkloads(func(list client.ObjectList) ([]client.Object, error) {
		return ownership.Cached[client.Object](ctx, r.Cache, list, s.ud)
	})
	if err != nil {
		return nil, 0, err
	}
	s.filterOwned(revisions, workloads)
	if s.invalid == nil {
		s.equal = r.Templates.For(ctx, key)
		if err := s.compare(); err != nil {
			return nil, 0, err
		}
	}
	if err := r.observePods(ctx, s); err != nil {
		return nil, 0, err
	}
	controller.RecordSize(ctx, len(s.pods))
	wait, err := r.AwaitWrites(ctx, s.ud, func() expect.View { return s.view(revisions, workloads) })
	if wait > 0 || err != nil || s.invalid != nil {
		return s, wait, err
	}
	if err := r.search(ctx, s, revisions, workloads); err != nil {
		return nil, 0, err
	}
	err = r.observeTakeover(ctx, s, memory)
	if err != nil || s.invalid != nil || s.takeoverWaits || len(s.foreignOwners) > 0 {
		return s, 0, err
	}
	if err := r.dryRunSpec(ctx, s, memory); err != nil || s.invalid != nil {
		return s, 0, err
	}
	if s.policyPlugins, err = r.PolicyPlugins(ctx, s.ud); err != nil {
		return nil, 0, err
	}
	if s.restoresStable, err = s.differsFromStableOnlyInSubsets(); err != nil {
		return nil, 0, err
	}
	r.observeMissingPods(ctx, s, memory)
	s.server = r.Admission(ctx, s.ud, s.now)
	s.quotas, err = r.Quotas(ctx, s.ud, s.ud.Status.Rollout)
	return s, 0, err
}

func (s *snapshot) listWorkloads(list func(client.ObjectList) ([]client.Object, error)) ([]workload, error) {
	var workloads []workload
	decoded := map[types.UID]workload{}
	for _, kind := range workloadKinds {
		objects, err := list(kind.list)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			// A workload that cannot be decoded is an error only for its owner.
			if w, err := s.reusable.workload(object, decoded); err == nil {
				workloads = append(workloads, w)
			} else if metav1.IsControlledBy(object, s.ud) {
				return nil, fmt.Errorf("read workload %s: %w", object.GetName(), err)
			}
		}
	}
	s.reusable.decoded = decoded
	return workloads, nil
}

// listLiveWorkloads returns the workloads that match the selector, whoever owns them.
func (s *snapshot) listLiveWorkloads(ctx context.Context, live client.Reader) ([]workload, error) {
	return s.listWorkloads(func(list client.ObjectList) ([]client.Object, error) {
		return listAll[client.Object](ctx, live, list, s.ud.Namespace, s.selector)
	})
}

// listAll returns the objects that match a selector, whoever owns them. The list must be empty, and only
// gives the type.
func listAll[T client.Object](
	ctx context.Context, live client.Reader, list client.ObjectList, namespace string, selector labels.Selector,
) ([]T, error) {
	list, _ = list.DeepCopyObject().(client.ObjectList)
	err := live.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, fmt.Errorf("list %T: %w", list, err)
	}
	items, err := meta.ExtractList(list)
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i] = item.(T)
	}
	return objects, err
}

// view lists the cached objects, so that they can be compared with the writes of the last reconcile.
func (s *snapshot) view(revisions []*appsv1.ControllerRevision, workloads []workload) expect.View {
	objects := slices.Concat([]client.Object{s.ud}, expect.Objects(revisions), expect.Objects(s.pods))
	for _, w := range workloads {
		objects = append(objects, w.object())
	}
	return expect.View{Objects: objects, Covers: func(kind string, live metav1.Object) bool {
		switch kind {
		case ownKind.Kind:
			return true
		case "Pod":
			return s.podsKnown && s.selector.Matches(labels.Set(live.GetLabels()))
		case "ControllerRevision":
			return ownership.Claimable(live, s.ud) && ownership.IsManaged(live)
		}
		return ownership.Claimable(live, s.ud) && subsetOf(live) != ""
	}}
}

// scopes describe the objects that an earlier manager may have written for the UnitedDeployment.
func (s *snapshot) scopes() []controller.Scope {
	managed := labels.SelectorFromSet(labels.Set{v1alpha1.LabelManaged: "true"})
	scopes := []controller.Scope{
		controller.SelfScope(ownKind, s.ud),
		controller.OwnedScope(controller.RevisionKind, s.ud, managed, expect.Objects(s.history)),
	}
	for _, kind := range workloadKinds {
		var seen []client.Object
		for _, w := range s.workloads {
			if w.groupVersionKind() == kind.gvk {
				seen = append(seen, w.object())
			}
		}
		scope := controller.OwnedScope(kind.gvk, s.ud, s.selector, seen)
		owned := scope.Covers
		scope.Covers = func(live metav1.Object) bool { return owned(live) && subsetOf(live) != "" }
		scopes = append(scopes, scope)
	}
	return scopes
}

// specIsNew reports whether no reconcile has yet acted on this generation in full.
func (s *snapshot) specIsNew() bool {
	return s.ud.Status.ObservedGeneration != s.ud.Generation || status.IsInvalid(&s.ud.Status.WorkloadStatus)
}

// search asks the API server for objects that the plan would otherwise create, and that the
// caches may not show: a revision that another controller has left, or a workload that an earlier manager
// has just created.
func (r *reconciler) search(
	ctx context.Context, s *snapshot, revisions []*appsv1.ControllerRevision, workloads []workload,
) (err error) {
	findRevisions := s.specRevision == "" || s.specIsNew()
	findWorkloads := len(s.emptySubsets()) > 0
	if findRevisions {
		revisions, err = s.listRevisions(ctx, r.Live)
	}
	if findWorkloads && err == nil {
		workloads, err = s.listLiveWorkloads(ctx, r.Live)
	}
	// Objects to release no longer match the selector, so the new lists leave them out. Release them
	// first.
	if err != nil || (!findRevisions && !findWorkloads) || len(s.ownershipChanges.Release) > 0 {
		return err
	}
	s.filterOwned(revisions, workloads)
	if err := s.compare(); err != nil {
		return err
	}
	return r.observePods(ctx, s)
}

// observePods adds the pods if the plan needs more than the workloads' counts.
func (r *reconciler) observePods(ctx context.Context, s *snapshot) error {
	key := client.ObjectKeyFromObject(s.ud)
	s.podsKnown = s.needsPods()
	if !s.podsKnown {
		s.setPods(nil)
		r.pods.Stop(key)
		return nil
	}
	pods, err := r.pods.List(ctx, key, follow.Scope{Labels: s.selector.String()})
	s.setPods(pods)
	return err
}

// needsPods reports whether the plan depends on single pods. It does during a rollout, in reserve mode, while
// pods need the subset's label, and while Adaptive scheduling has an unready pod to look at.
func (s *snapshot) needsPods() bool {
	if s.invalid != nil || len(s.workloads) == 0 {
		return false
	}
	last := s.stored.Last
	rolling := last == nil || last.Phase != v1alpha1.RolloutComplete || last.Revision != s.specRevision
	return rolling || reserving(&s.ud.Spec) || slices.ContainsFunc(s.workloads, func(w workload) bool {
		t := w.status()
		return !s.runs[w.GetUID()].spec || t.updated < t.replicas || subsetOf(w.podTemplate()) == "" ||
			(adapting(&s.ud.Spec) && t.ready < w.size())
	})
}
