package manager

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

var cluster *testcluster.Cluster

func TestMain(m *testing.M) {
	var err error
	if cluster, err = testcluster.Start(context.Background(),
		testcluster.Options{CRDs: [][]byte{crds.YAML()}, APIOnly: true}); err == nil {
		m.Run()
		err = cluster.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// background runs a function until the returned one is called, and fails the
// test unless it then ends cleanly.
func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	return func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("it ended with %v", err)
		}
	}
}

func newNamespace(t *testing.T) string {
	t.Helper()
	name, err := cluster.NewNamespace(t.Context(), "test")
	must(t, err)
	return name
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func serves(ctx context.Context, url, want string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK || !strings.Contains(string(body), want) {
		return errors.Join(err, fmt.Errorf("%s answers %s, without %q", url, response.Status, want))
	}
	return nil
}

func TestRunServesLeadsAndCanBeRepeated(t *testing.T) {
	options := Options{
		SystemNamespace: newNamespace(t), LeaderElect: true,
		MetricsBindAddress: freeAddress(t), HealthProbeBindAddress: freeAddress(t),
	}
	user, err := shipped.Manager(t.Context(), cluster, options.SystemNamespace)
	must(t, err)
	leaseHeld := func() bool {
		lease, err := cluster.Client.CoordinationV1().Leases(options.SystemNamespace).Get(t.Context(), LeaseName,
			metav1.GetOptions{})
		return err == nil && *lease.Spec.HolderIdentity != ""
	}
	for range 2 {
		stop := background(t, func(ctx context.Context) error { return Run(ctx, user.Config, options) })
		eventually(t, func() error {
			if !leaseHeld() {
				return errors.New("nobody holds the lease")
			}
			return errors.Join(
				serves(t.Context(), "http://"+options.HealthProbeBindAddress+"/healthz", "ok"),
				serves(t.Context(), "http://"+options.HealthProbeBindAddress+"/readyz", "ok"),
				serves(t.Context(), "http://"+options.MetricsBindAddress+"/metrics", `controller="uniteddeployment"`),
			)
		})
		stop()
		if leaseHeld() {
			t.Error("the lease was not handed back")
		}
	}
}

func TestRunRefusesWhatCannotWork(t *testing.T) {
	cases := map[string]struct {
		options Options
		want    string
	}{
		"an unknown controller": {
			Options{Controllers: []string{"job"}}, `no controller "job"; choose from ud`,
		},
		"a namespace that is no name": {
			Options{Namespaces: []string{"a b"}}, `--namespaces: "a b" cannot name a namespace`,
		},
		"a missing plugin directory": {
			Options{PluginDir: t.TempDir() + "/absent"}, "--plugin-dir must be a directory",
		},
		"a port without a colon":   {Options{MetricsBindAddress: "9090"}, "--metrics-bind-address"},
		"a burst without a rate":   {Options{Burst: 5}, "set --kube-api-qps too"},
		"a rate that is no number": {Options{QPS: float32(math.NaN())}, "--kube-api-qps"},
		"a lease with no namespace": {
			Options{LeaderElect: true, SystemNamespace: "absent"}, "namespace absent, which does not exist",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if err := Run(t.Context(), cluster.Config, tc.options); err == nil ||
				!strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestRunNamesTheRightsThatPoliciesNeed(t *testing.T) {
	user, err := cluster.User("manager-without-rights")
	must(t, err)
	err = Run(t.Context(), user.Config, Options{})
	if err == nil || !strings.Contains(err.Error(), "rolloutpolicies") {
		t.Errorf("got %v", err)
	}
}

func TestRequestsAreLimitedOnlyWhenAsked(t *testing.T) {
	config := rest.CopyConfig(cluster.Config)
	config.QPS = 0 // To client-go this means 5.
	mgr, err := newManager(config, Options{}.withDefaults(), prometheus.NewRegistry())
	must(t, err)
	if got := mgr.GetConfig(); got.QPS >= 0 || got.RateLimiter != nil {
		t.Errorf("with no flags, QPS is %v and the limiter %v", got.QPS, got.RateLimiter)
	}
	mgr, err = newManager(config, Options{QPS: 7}.withDefaults(), prometheus.NewRegistry())
	must(t, err)
	if got := mgr.GetConfig().RateLimiter; got == nil || got.QPS() != 7 {
		t.Errorf("with a rate of 7, the limiter is %v", got)
	}
}

func TestCachesHoldOnlyWhatTackManages(t *testing.T) {
	watched, other, system := newNamespace(t), newNamespace(t), newNamespace(t)
	user, err := shipped.Manager(t.Context(), cluster, system)
	must(t, err)
	mgr, err := newManager(user.Config, Options{Namespaces: []string{watched}, SystemNamespace: system}.withDefaults(),
		prometheus.NewRegistry())
	must(t, err)
	c := mgr.GetClient()
	admin, err := client.New(cluster.Config, client.Options{Scheme: mgr.GetScheme()})
	must(t, err)

	app := map[string]string{"app": "web"}
	pod := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: app},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
	}
	selector := &metav1.LabelSelector{MatchLabels: app}
	configMaps := &metav1.PartialObjectMetadataList{}
	configMaps.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMapList"))
	kinds := []struct {
		object client.Object
		list   client.ObjectList
		label  string
		want   []string
	}{
		{
			&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Selector: selector, Template: pod}},
			&appsv1.DeploymentList{}, v1alpha1.LabelSubsetName, []string{watched + "/ours"},
		},
		{
			&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Selector: selector, Template: pod}},
			&appsv1.StatefulSetList{}, v1alpha1.LabelSubsetName, []string{watched + "/ours"},
		},
		{
			&appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: []byte("{}")}}, &appsv1.ControllerRevisionList{},
			v1alpha1.LabelManaged, []string{watched + "/ours"},
		},
		{&corev1.Pod{Spec: pod.Spec}, &corev1.PodList{}, v1alpha1.LabelManaged, []string{watched + "/ours"}},
		{&corev1.ConfigMap{Data: app}, configMaps, "any", []string{system + "/ours"}},
	}
	for _, k := range kinds {
		create := func(namespace, name string, labels map[string]string) {
			object := k.object.DeepCopyObject().(client.Object)
			object.SetNamespace(namespace)
			object.SetName(name)
			object.SetLabels(labels)
			must(t, admin.Create(t.Context(), object))
		}
		create(watched, "theirs", nil)
		for _, namespace := range []string{watched, other, system} {
			create(namespace, "ours", map[string]string{k.label: "true"})
		}
	}
	must(t, admin.Create(t.Context(), &v1alpha1.Plugin{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "p-"},
		Spec:       v1alpha1.PluginSpec{Source: v1alpha1.PluginSource{Bundled: "zones"}},
	}))

	defer background(t, mgr.Start)()
	mgr.GetCache().WaitForCacheSync(t.Context())
	for _, k := range kinds {
		must(t, c.List(t.Context(), k.list))
		var got []string
		must(t, meta.EachListItem(k.list, func(item runtime.Object) error {
			object := item.(client.Object)
			got = append(got, client.ObjectKeyFromObject(object).String())
			if len(object.GetManagedFields()) > 0 {
				t.Errorf("a cached %T has managedFields", k.object)
			}
			return nil
		}))
		if diff := cmp.Diff(k.want, got); diff != "" {
			t.Errorf("%T (-want +got):\n%s", k.object, diff)
		}
	}
	plugins := stored.NewList(v1alpha1.KindPlugin)
	must(t, c.List(t.Context(), plugins))
	if len(plugins.Items) == 0 || plugins.Items[0].Object["spec"] != `{"source":{"bundled":"zones"}}` {
		t.Errorf("the Plugins are not read packed from the cache: %v", plugins.Items)
	}
}
