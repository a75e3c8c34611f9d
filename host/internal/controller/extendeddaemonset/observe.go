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
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
)

// observeSettings begins a snapshot with the nodes, and with the settings that refer to a name.
func (r *reconciler) observeSettings(ctx context.Context, key types.NamespacedName) (*snapshot, error) {
	all, err := nodes.List(ctx, r.Cache)
	if err != nil {
		return nil, err
	}
	list := stored.NewList(v1alpha1.KindExtendedDaemonsetSetting)
	err = r.Cache.List(ctx, list, client.InNamespace(key.Namespace), client.MatchingFields{byReference: key.Name})
	if err != nil {
		return nil, fmt.Errorf("list settings: %w", err)
	}
	var settings []*setting
	for _, item := range list.Items {
		settings = append(settings, decodeSetting(&item))
	}
	return newSnapshot(all, settings), nil
}

// observe completes a snapshot. If the caches do not show the last reconcile's writes yet, it returns how long
// to wait for them.
func (r *reconciler) observe(
	ctx context.Context, cached *unstructured.Unstructured, s *snapshot, memory *memory,
) (time.Duration, error) {
	key, eds := client.ObjectKeyFromObject(cached), &v1alpha1.ExtendedDaemonSet{}
	s.setWorkload(eds, stored.Decode(cached, eds), r.Clock.Now())
	if shares(r.Cache) {
		memory.memos = memory.memos.renew(daemon.MemoSize(eds.Status.Rollout, len(memory.present)))
		s.memos = memory.memos
	}
	var err error
	if s.policyPlugins, err = r.PolicyPlugins(ctx, cached); err != nil {
		return 0, err
	}
	replicaSets, err := s.listReplicaSets(ctx, r.Cache)
	if err != nil {
		return 0, err
	}
	labelled := func(o *v1alpha1.ExtendedDaemonSetReplicaSet) bool { return s.labelled(o) }
	for _, object := range ownership.Claim(eds, replicaSets, labelled, &s.ownershipChanges) {
		s.replicaSets = append(s.replicaSets, s.newReplicaSet(object))
	}
	pods, err := r.observePods(ctx, s)
	if err != nil {
		return 0, err
	}
	inherited, err := r.observeInherited(ctx, s, &memory.oldDaemonSet)
	if err != nil {
		return 0, err
	}
	if err := s.readPodTemplate(ctx, r.Cache); err != nil {
		return 0, err
	}
	controller.RecordSize(ctx, len(s.nodes))
	view := func() expect.View {
		return s.view(replicaSets, slices.Concat(pods, inherited), memory.oldDaemonSet.uid)
	}
	wait, err := r.AwaitWrites(ctx, eds, view)
	if wait > 0 || err != nil || s.invalid != nil {
		return wait, err
	}
	if behind, err := r.cacheIsBehind(ctx, s, view); behind || err != nil {
		return expect.Patience, err
	}

	s.claimPods(pods...)
	if wait, err := r.search(ctx, s, memory); wait > 0 || err != nil {
		return wait, err
	}
	memory.createBackoff.observe(s)
	s.pods = append(s.pods, inherited...)
	// The cache has only Tack's PodTemplates, but someone else's may have the name.
	if s.podTemplate == nil {
		if err := s.readPodTemplate(ctx, r.Live); err != nil {
			return 0, err
		}
	}
	if err := s.compare(r.Templates.For(ctx, key)); err != nil {
		return 0, err
	}
	s.checkSpec(ctx, r.Client, &memory.specCheck)
	s.comparePods(ctx, r.Client, &memory.comparisons)
	s.recentWrites = memory.recentWrites
	s.failures = *r.WriteFailures(eds)
	s.lossDetector = &memory.lossDetector
	s.server = r.Admission(ctx, eds, s.now)
	s.quotas, err = r.Quotas(ctx, eds, eds.Status.Rollout)
	if err != nil {
		return 0, err
	}
	if s.results, err = r.Results(ctx, eds, s.stored.Last); err != nil {
		return 0, err
	}
	policy := v1alpha1.DisruptionPolicy{PodDisruptionBudgets: eds.Spec.DisruptionPolicy.PodDisruptionBudgets}
	s.budgets, err = r.Budgets(ctx, eds, disruption.Workload{Kind: ownKind, Policy: policy, Pods: s.pods}, s.now)
	return 0, err
}

// listReplicaSets returns the namespace's replica sets that the workload controls or that are orphans, oldest
// first. It also fills in takenNames.
func (s *snapshot) listReplicaSets(
	ctx context.Context, reader client.Reader,
) ([]*v1alpha1.ExtendedDaemonSetReplicaSet, error) {
	list := stored.NewList(replicaSetKind.Kind)
	if err := reader.List(ctx, list, client.InNamespace(s.eds.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list replica sets: %w", err)
	}
	var claimable []*v1alpha1.ExtendedDaemonSetReplicaSet
	for _, item := range list.Items {
		s.takenNames = append(s.takenNames, item.GetName())
		if ownership.Claimable(&item, s.eds) {
			// A replica set that cannot be decoded has no template, which makes it unusable.
			object := &v1alpha1.ExtendedDaemonSetReplicaSet{}
			_ = stored.Decode(&item, object)
			claimable = append(claimable, object)
		}
	}
	slices.SortFunc(claimable, ownership.OldestFirst)
	return claimable, nil
}

// observePods returns the pods of the replica sets and the namespace's orphans.
func (r *reconciler) observePods(ctx context.Context, s *snapshot) ([]*corev1.Pod, error) {
	var all []*corev1.Pod
	// Every replica set's list includes the orphans, and an orphan can be adopted between two reads. The later
	// read is the newer.
	orphanIndex := map[string]int{}
	for _, set := range s.replicaSets {
		pods, err := ownership.Cached[*corev1.Pod](ctx, r.Cache, &corev1.PodList{}, set)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			if i, seen := orphanIndex[pod.Name]; seen {
				all[i] = pod
				continue
			}
			if s.memos.controllerOf(pod) == "" {
				orphanIndex[pod.Name] = len(all)
			}
			all = append(all, pod)
		}
	}
	return all, nil
}

// readPodTemplate fills in podTemplate if the reader has a PodTemplate with the workload's name.
func (s *snapshot) readPodTemplate(ctx context.Context, reader client.Reader) error {
	template := &corev1.PodTemplate{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(s.eds), template); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("read the PodTemplate: %w", err))
	}
	s.podTemplate = template
	return nil
}

// view returns the cached objects in which the last reconcile's writes must show. Covers says whether an
// object on the API server belongs among them.
func (s *snapshot) view(
	replicaSets []*v1alpha1.ExtendedDaemonSetReplicaSet, pods []*corev1.Pod, oldDaemonSet types.UID,
) expect.View {
	objects := slices.Concat([]client.Object{s.eds}, expect.Objects(replicaSets), expect.Objects(pods))
	if s.podTemplate != nil {
		objects = append(objects, s.podTemplate)
	}
	return expect.View{Objects: objects, Covers: func(kind string, live metav1.Object) bool {
		switch kind {
		case ownKind.Kind:
			return true
		case replicaSetKind.Kind:
			return ownership.Claimable(live, s.eds)
		case "PodTemplate":
			return ownership.IsManaged(live)
		}
		inherited := oldDaemonSet != "" && controllerOf(live) == oldDaemonSet
		claimable := len(s.replicaSets) > 0 && (isOrphan(live) || s.replicaSetWithUID(controllerOf(live)) != nil)
		return inherited || claimable && ownership.IsManaged(live)
	}}
}
