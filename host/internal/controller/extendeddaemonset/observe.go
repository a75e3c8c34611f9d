package extendeddaemonset

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/stored"
)

// observeSite reads the nodes and the settings of a name.
func (r *reconciler) observeSite(ctx context.Context, key types.NamespacedName) (site, error) {
	all, err := nodes.List(ctx, r.Cache)
	if err != nil {
		return site{}, err
	}
	settingList := stored.NewList(v1alpha1.KindExtendedDaemonsetSetting)
	if err := r.Cache.List(ctx, settingList, client.InNamespace(key.Namespace), client.MatchingFields{byReference: key.Name}); err != nil {
		return site{}, fmt.Errorf("list settings: %w", err)
	}
	var settings []*setting
	for i := range settingList.Items {
		if settingList.Items[i].GetDeletionTimestamp() == nil {
			settings = append(settings, decodeSetting(&settingList.Items[i]))
		}
	}
	return newSite(all, settings), nil
}

// observe takes a snapshot, or says how long to wait for the caches to show the
// last pass's writes.
func (r *reconciler) observe(ctx context.Context, cached *unstructured.Unstructured, site site, memory *memory) (*snapshot, time.Duration, error) {
	key, eds := client.ObjectKeyFromObject(cached), &v1alpha1.ExtendedDaemonSet{}
	s := newSnapshot(eds, stored.Decode(cached, eds), site, r.Clock.Now())
	replicaSets, err := r.observeReplicaSets(ctx, s)
	if err != nil {
		return nil, 0, err
	}
	pods, err := r.observePods(ctx, s)
	if err != nil {
		return nil, 0, err
	}
	inherited, err := r.observeInherited(ctx, s, &memory.oldDaemonSet)
	if err != nil {
		return nil, 0, err
	}
	if s.podTemplate, err = getPodTemplate(ctx, r.Cache, key); err != nil {
		return nil, 0, err
	}
	controller.RecordSize(ctx, len(s.nodes))
	view := func() expect.View {
		return s.view(replicaSets, slices.Concat(pods, inherited), memory.oldDaemonSet.uid)
	}
	wait, err := r.AwaitWrites(ctx, eds, view)
	if wait > 0 || err != nil || s.invalid != nil {
		return s, wait, err
	}
	if behind, err := r.cacheIsBehind(ctx, s, view); behind || err != nil {
		return nil, expect.Patience, err
	}

	s.sortOut(pods)
	if wait, err := r.search(ctx, s, memory); wait > 0 || err != nil {
		return nil, wait, err
	}
	memory.backoff.observe(s)
	s.pods = append(s.pods, inherited...)
	if s.podTemplate == nil {
		if s.podTemplate, err = getPodTemplate(ctx, r.Live, key); err != nil {
			return nil, 0, err
		}
	}
	if err := s.compare(r.Templates.For(ctx, key)); err != nil {
		return nil, 0, err
	}
	r.rehearseSpec(ctx, s, memory)
	s.comparePods(ctx, r.Client, &memory.comparisons)
	if s.quotas, err = r.Quotas(ctx, s.eds, s.eds.Status.Rollout); err != nil {
		return nil, 0, err
	}
	s.past = memory.past
	s.failure = r.WriteFailures(s.eds).Update.First()
	s.watch, s.server = &memory.watch, r.Admission(ctx, s.eds, s.now)
	return s, 0, nil
}

// observeReplicaSets claims the replica sets, and returns those that it could.
func (r *reconciler) observeReplicaSets(ctx context.Context, s *snapshot) ([]*v1alpha1.ExtendedDaemonSetReplicaSet, error) {
	claimable, err := s.listReplicaSets(ctx, r.Cache)
	if err != nil {
		return nil, err
	}
	labelled := func(o *v1alpha1.ExtendedDaemonSetReplicaSet) bool { return s.labelled(o) }
	for _, object := range ownership.Claim(s.eds, claimable, labelled, &s.handovers) {
		s.replicaSets = append(s.replicaSets, newReplicaSet(object, s.eds.Spec.Selector))
	}
	return claimable, nil
}

// listReplicaSets returns those that are its own or nobody's, oldest first, and notes the names of all.
func (s *snapshot) listReplicaSets(
	ctx context.Context, reader client.Reader,
) ([]*v1alpha1.ExtendedDaemonSetReplicaSet, error) {
	list := stored.NewList(replicaSetKind.Kind)
	if err := reader.List(ctx, list, client.InNamespace(s.eds.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list replica sets: %w", err)
	}
	var claimable []*v1alpha1.ExtendedDaemonSetReplicaSet
	for i := range list.Items {
		item := &list.Items[i]
		if s.taken = append(s.taken, item.GetName()); ownership.Claimable(item, s.eds) {
			// One that cannot be decoded has no template, and is not usable.
			object := &v1alpha1.ExtendedDaemonSetReplicaSet{}
			_ = stored.Decode(item, object)
			claimable = append(claimable, object)
		}
	}
	slices.SortFunc(claimable, func(a, b *v1alpha1.ExtendedDaemonSetReplicaSet) int { return ownership.OldestFirst(a, b) })
	return claimable, nil
}

// observePods returns the pods of the replica sets and the namespace's orphans.
func (r *reconciler) observePods(ctx context.Context, s *snapshot) ([]*corev1.Pod, error) {
	var all []*corev1.Pod
	// A pod can move between the lists. The later read is the newer.
	place := map[string]int{}
	for _, set := range s.replicaSets {
		pods, err := ownership.Cached[*corev1.Pod](ctx, r.Cache, &corev1.PodList{}, set)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			if i, seen := place[pod.Name]; seen {
				all[i] = pod
				continue
			}
			if controllerOf(pod) == "" {
				place[pod.Name] = len(all)
			}
			all = append(all, pod)
		}
	}
	return all, nil
}

// getPodTemplate returns nil if there is none.
func getPodTemplate(ctx context.Context, reader client.Reader, key client.ObjectKey) (*corev1.PodTemplate, error) {
	template := &corev1.PodTemplate{}
	if err := reader.Get(ctx, key, template); err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("read the PodTemplate: %w", err))
	}
	return template, nil
}

// view is the snapshot as expectations see it.
func (s *snapshot) view(replicaSets []*v1alpha1.ExtendedDaemonSetReplicaSet, pods []*corev1.Pod, oldDaemonSet types.UID) expect.View {
	objects := slices.Concat([]client.Object{s.eds}, expect.Objects(replicaSets), expect.Objects(pods))
	if s.podTemplate != nil {
		objects = append(objects, s.podTemplate)
	}
	return expect.View{Objects: objects, Covers: func(kind string, live metav1.Object) bool {
		switch owner := controllerOf(live); {
		case kind == ownKind.Kind:
			return true
		case kind == replicaSetKind.Kind:
			return ownership.Claimable(live, s.eds)
		case kind == "PodTemplate":
			return ownership.IsManaged(live)
		case owner != "" && owner == oldDaemonSet:
			return true
		}
		return ownership.IsManaged(live) && slices.ContainsFunc(s.replicaSets, func(set *replicaSet) bool { return ownership.Claimable(live, set) })
	}}
}
