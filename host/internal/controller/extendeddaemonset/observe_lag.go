package extendeddaemonset

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/stored"
)

// cacheIsBehind reports whether the caches lack an object that this process did not write. Without that
// object, nodes would look empty and get a second pod.
func (r *reconciler) cacheIsBehind(ctx context.Context, s *snapshot, view func() expect.View) (bool, error) {
	if s.eds.Status.Rollout == nil {
		return r.missesOrphans(ctx, s, view())
	}
	return r.missesRevision(ctx, s)
}

// missesOrphans reports whether the caches lack replica sets or pods that were left by a restore or by an
// earlier ExtendedDaemonSet of the same name. The caches may also still show them with their old owner.
func (r *reconciler) missesOrphans(ctx context.Context, s *snapshot, view expect.View) (bool, error) {
	seen := sets.Set[types.UID]{}
	for _, object := range view.Objects {
		seen.Insert(object.GetUID())
	}
	named := client.MatchingLabels{v1alpha1.LabelExtendedDaemonSet: s.eds.Name}
	for _, kind := range []schema.GroupVersionKind{replicaSetKind, controller.PodKind} {
		live := &metav1.PartialObjectMetadataList{}
		live.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := r.Live.List(ctx, live, client.InNamespace(s.eds.Namespace), named); err != nil {
			return false, fmt.Errorf("look for an orphaned %s: %w", kind.Kind, err)
		}
		if slices.ContainsFunc(live.Items, func(o metav1.PartialObjectMetadata) bool {
			return view.Covers(kind.Kind, &o) && !seen.Has(o.UID)
		}) {
			return true, nil
		}
	}
	return false, nil
}

// missesRevision reports whether status names a replica set that exists but is not in the cache yet. That can
// happen after a change of leader.
func (r *reconciler) missesRevision(ctx context.Context, s *snapshot) (bool, error) {
	rollout := s.eds.Status.Rollout
	for _, name := range []string{rollout.Revision, rollout.StableRevision} {
		if !slices.Contains(s.takenNames, name) {
			key := client.ObjectKey{Namespace: s.eds.Namespace, Name: name}
			err := r.Live.Get(ctx, key, stored.New(replicaSetKind.Kind))
			if !apierrors.IsNotFound(err) {
				return true, err
			}
		}
	}
	return false, nil
}

// scopes returns what a new manager must find up to date in its caches: the objects that an earlier manager
// may have written, and the nodes that it may have seen go down.
func (s *snapshot) scopes() []controller.Scope {
	named := labels.Set{v1alpha1.LabelExtendedDaemonSet: s.eds.Name, v1alpha1.LabelManaged: "true"}
	pods := controller.Scope{
		Kind:    controller.PodKind,
		Options: []client.ListOption{client.InNamespace(s.eds.Namespace), client.MatchingLabels(named)},
		Covers:  func(live metav1.Object) bool { return s.replicaSetWithUID(controllerOf(live)) != nil },
	}
	for _, pod := range s.pods {
		if pods.Covers(pod) && named.AsSelector().Matches(labels.Set(pod.Labels)) {
			pods.Seen = append(pods.Seen, pod)
		}
	}
	return []controller.Scope{
		controller.SelfScope(ownKind, s.eds),
		controller.OwnedScope(replicaSetKind, s.eds, named.AsSelector(), expect.Objects(s.replicaSets)),
		pods, {Kind: controller.NodeKind, Seen: expect.Objects(s.nodes)},
	}
}
