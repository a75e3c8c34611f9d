package explain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/podwatch"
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
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return controller.Env{}, err
	}
	go func() { fail(informers.Start(ctx)) }()
	informers.WaitForCacheSync(ctx)
	return controller.Env{
		Cache: informers, Indexer: informers, Live: api, FreshCache: true,
		Client:    &recordingClient{Client: client.NewDryRunClient(api), report: report},
		Events:    &events.FakeRecorder{},
		Watch:     func(...controller.Watch) error { return nil },
		WatchPods: func(strip func(*corev1.Pod)) controller.Pods { return podLister{core, strip} },
	}, nil
}

// podLister lists pods where the manager would watch them.
type podLister struct {
	core  corev1client.PodsGetter
	strip func(*corev1.Pod)
}

func (l podLister) Pods(ctx context.Context, owner types.NamespacedName, scope podwatch.Scope) ([]*corev1.Pod, error) {
	options := metav1.ListOptions{LabelSelector: scope.Labels, FieldSelector: scope.Fields}
	list, err := l.core.Pods(owner.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
		l.strip(pods[i])
	}
	return pods, nil
}

func (podLister) Stop(types.NamespacedName) {}
