package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// catchUpGap is how long to wait for a cache that is behind, unless an event comes first.
const catchUpGap = 500 * time.Millisecond

// Kinds that several controllers have scopes of.
var (
	PodKind      = corev1.SchemeGroupVersion.WithKind("Pod")
	NodeKind     = corev1.SchemeGroupVersion.WithKind("Node")
	RevisionKind = appsv1.SchemeGroupVersion.WithKind("ControllerRevision")
)

// Scope is some cached objects of one kind, as far as a plan has read them.
type Scope struct {
	Kind schema.GroupVersionKind
	// Options select the objects on the API server. Covers, if set, narrows the result.
	Options []client.ListOption
	Covers  func(live metav1.Object) bool
	// Seen are the objects that the plan has read.
	Seen []client.Object
}

// OwnedScope returns the scope of the objects in an owner's namespace that have the
// labels, and that it controls.
func OwnedScope(
	kind schema.GroupVersionKind, owner client.Object, selector labels.Selector, seen []client.Object,
) Scope {
	covers := func(o metav1.Object) bool {
		return metav1.IsControlledBy(o, owner) && selector.Matches(labels.Set(o.GetLabels()))
	}
	return Scope{
		Kind: kind, Covers: covers, Seen: slices.DeleteFunc(seen, func(o client.Object) bool { return !covers(o) }),
		Options: []client.ListOption{
			client.InNamespace(owner.GetNamespace()), client.MatchingLabelsSelector{Selector: selector},
		},
	}
}

// SelfScope returns the scope of a workload itself.
func SelfScope(kind schema.GroupVersionKind, workload client.Object) Scope {
	return Scope{Kind: kind, Seen: []client.Object{workload}, Options: []client.ListOption{
		client.InNamespace(workload.GetNamespace()), client.MatchingFields{metav1.ObjectNameField: workload.GetName()},
	}}
}

// CacheCheck says whether a plan must wait for the caches to catch up with the API server.
type CacheCheck struct {
	// Inherited says that an earlier manager had begun on the workload.
	Inherited bool
	// Writes says that the plan changes something.
	Writes bool
	// Scopes returns the objects that the plan was made from.
	Scopes func() []Scope
}

// catchUpState is how far this process has checked its caches for one workload.
type catchUpState struct {
	caughtUp bool
	// untouched is the resource version at which the cached workload last showed no earlier manager's work.
	untouched string
	// horizons has, by kind, the resource version of the first check.
	horizons map[schema.GroupVersionKind]string
}

// catchUp returns zero once the caches are known to show all that an earlier manager has done to
// a workload, and otherwise how long to wait at most. Expectations cover only this process's own
// writes, and a cache can be behind from the moment that it starts.
//
// Once the caches have caught up for a workload, the API server is not asked again.
func (b *Base) catchUp(ctx context.Context, workload client.Object, check CacheCheck) (time.Duration, error) {
	f := &b.stateOf(workload).catchUp
	if !check.Inherited {
		f.untouched = workload.GetResourceVersion()
	}
	if b.FreshCache || !check.Inherited || !check.Writes {
		return 0, nil
	}
	if f.horizons == nil {
		f.horizons = map[schema.GroupVersionKind]string{}
	}
	for _, scope := range check.Scopes() {
		if behind, err := b.isBehind(ctx, scope, f); behind || err != nil {
			return catchUpGap, err
		}
	}
	*f = catchUpState{caughtUp: true}
	return 0, nil
}

// noteStatusWrite follows a write that required the workload's cached resource version. A workload may look new
// only because its cache is behind. Such a write proves that it is new, so there is nothing to catch up with.
func (b *Base) noteStatusWrite(workload client.Object) {
	if f := &b.stateOf(workload).catchUp; f.untouched == workload.GetResourceVersion() {
		*f = catchUpState{caughtUp: true}
	}
}

// isBehind compares a scope with the API server. A watch delivers changes in order, so a
// cache that shows a change made since the first check also has every earlier change. That rule
// ends the wait for objects that never stop changing.
func (b *Base) isBehind(ctx context.Context, scope Scope, f *catchUpState) (bool, error) {
	horizon, checked := f.horizons[scope.Kind]
	if checked && slices.ContainsFunc(scope.Seen, func(o client.Object) bool { return isNewer(o, horizon) }) {
		return false, nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(scope.Kind.GroupVersion().WithKind(scope.Kind.Kind + "List"))
	if err := b.Live.List(ctx, list, scope.Options...); err != nil {
		return false, fmt.Errorf("compare the cache of %s with the API server: %w", scope.Kind.Kind, err)
	}
	live := make(map[types.UID]string, len(list.Items))
	for i := range list.Items {
		o := &list.Items[i]
		if scope.Covers == nil || scope.Covers(o) {
			live[o.UID] = o.ResourceVersion
		}
	}
	if !checked {
		f.horizons[scope.Kind] = list.ResourceVersion
	}
	differs := func(o client.Object) bool { return live[o.GetUID()] != o.GetResourceVersion() }
	return len(live) != len(scope.Seen) || slices.ContainsFunc(scope.Seen, differs), nil
}

func isNewer(object metav1.Object, version string) bool {
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), version)
	return err == nil && order > 0
}

// Confirm checks with the API server that a workload still has the cached spec, its
// rollout request and the given annotations. Call it before a write that the workload's
// own resource version cannot guard, such as a write of the rollout's record to a revision.
func (b *Base) Confirm(ctx context.Context, cached client.Object, kind schema.GroupVersionKind, keys ...string) error {
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(kind)
	if err := b.Live.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil {
		return fmt.Errorf("read the %s: %w", kind.Kind, err)
	}
	edited := slices.ContainsFunc(append(keys, v1alpha1.AnnotationRolloutRequest), func(key string) bool {
		return live.Annotations[key] != cached.GetAnnotations()[key]
	})
	replaced := live.UID != cached.GetUID() || live.DeletionTimestamp != nil
	if edited || replaced || live.Generation != cached.GetGeneration() {
		resource := schema.GroupResource{Group: kind.Group, Resource: kind.Kind}
		return apierrors.NewConflict(resource, cached.GetName(), errors.New("it has been edited"))
	}
	return nil
}
