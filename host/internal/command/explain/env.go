package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/manager"
)

// newEnv returns an environment in which a controller reads one namespace as the manager does, and
// writes only to the report. A forbidden read calls fail.
func newEnv(
	ctx context.Context, fail func(error), config *rest.Config, api client.Client, namespace string, report *Report,
) (controller.Env, error) {
	options, err := manager.CacheOptions(manager.Options{Namespaces: []string{namespace}, SystemNamespace: namespace})
	if err != nil {
		return controller.Env{}, err
	}
	options.Scheme, options.Mapper = api.Scheme(), api.RESTMapper()
	options.DefaultWatchErrorHandler = func(_ context.Context, _ *toolscache.Reflector, err error) {
		if apierrors.IsForbidden(err) {
			fail(fmt.Errorf("explaining needs the right to list and watch what the manager does: %w", err))
		}
	}
	informers, err := cache.New(config, options)
	if err != nil {
		return controller.Env{}, err
	}
	go func() { fail(informers.Start(ctx)) }()
	informers.WaitForCacheSync(ctx)
	return controller.Env{
		Cache: informers, Indexer: informers, Live: api, FreshCache: true,
		Client: &recordingClient{Client: client.NewDryRunClient(api), report: report},
		Events: &events.FakeRecorder{},
		Watch:  func(...controller.Watch) error { return nil },
		WatchPods: func(strip func(*corev1.Pod)) controller.Pods {
			return lister[*corev1.Pod]{api, &corev1.PodList{}, strip}
		},
		WatchStatefulSets: func(strip func(*appsv1.StatefulSet)) controller.StatefulSets {
			return lister[*appsv1.StatefulSet]{api, &appsv1.StatefulSetList{}, strip}
		},
	}, nil
}

// lister lists objects where the manager would watch them.
type lister[T client.Object] struct {
	api   client.Reader
	empty client.ObjectList
	strip func(T)
}

func (l lister[T]) List(ctx context.Context, owner types.NamespacedName, scope follow.Scope) (all []T, err error) {
	list, _ := l.empty.DeepCopyObject().(client.ObjectList)
	options := &client.ListOptions{
		Namespace: owner.Namespace, Raw: &metav1.ListOptions{LabelSelector: scope.Labels, FieldSelector: scope.Fields},
	}
	if err := l.api.List(ctx, list, options); err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(T)
		l.strip(object)
		all = append(all, object)
		return nil
	})
	slices.SortFunc(all, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return all, err
}

func (lister[T]) Stop(types.NamespacedName) {}
