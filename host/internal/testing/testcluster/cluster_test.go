package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func TestCustomResourceTakesItsPodsAlong(t *testing.T) {
	f := newFixture(t)
	widgets := dynamic.NewForConfigOrDie(f.Config).
		Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}).
		Namespace(f.name)
	widget, err := widgets.Create(t.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"},
	}}, metav1.CreateOptions{})
	must(t, err)

	labels := map[string]string{"app": "db"}
	_, err = f.Client.AppsV1().StatefulSets(f.name).Create(t.Context(), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{
			Name:            "db",
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(widget, widget.GroupVersionKind())},
		},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: f.podSpec("db:v1")},
		},
	}, metav1.CreateOptions{})
	must(t, err)
	first := f.awaitPod("db-0", isReady)
	f.deletePod("db-0")
	f.awaitPod("db-0", func(pod *corev1.Pod) bool { return pod.UID != first.UID && isReady(pod) })

	must(t, widgets.Delete(t.Context(), "w", metav1.DeleteOptions{}))
	f.awaitPodGone("db-0")
}

func TestDaemonRunsOnNodesThatJoinLater(t *testing.T) {
	f := newFixture(t)
	labels := map[string]string{"pool": f.name}
	spec := f.podSpec("agent:v1")
	spec.NodeSelector = labels
	daemons := f.Client.AppsV1().DaemonSets(f.name)
	_, err := daemons.Create(t.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: "agent"},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		},
	}, metav1.CreateOptions{})
	must(t, err)

	const untainted = 30
	nodes := []Node{
		{Name: f.name + "-tainted", Labels: labels,
			Taints: []corev1.Taint{{Key: "keep-off", Effect: corev1.TaintEffectNoSchedule}}},
	}
	for i := range untainted {
		nodes = append(nodes, Node{Name: fmt.Sprintf("%s-%d", f.name, i), Labels: labels})
	}
	must(t, f.AddNodes(t.Context(), nodes...))
	must(t, f.Await(t.Context(), "the daemon", func(ctx context.Context) error {
		daemon, err := daemons.Get(ctx, "agent", metav1.GetOptions{})
		if err == nil && (daemon.Status.NumberReady != untainted || daemon.Status.DesiredNumberScheduled != untainted) {
			return fmt.Errorf("its status is %s", &daemon.Status)
		}
		return err
	}))
}

func TestUsersAreAuthorizedAndAudited(t *testing.T) {
	cases := map[string]func(fixture) (*User, error){
		"user":            func(f fixture) (*User, error) { return f.User("user-" + f.name) },
		"service account": func(f fixture) (*User, error) { return f.ServiceAccount(f.t.Context(), f.name, "robot") },
	}
	for name, newUser := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			user, err := newUser(f)
			must(t, err)
			config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
			must(t, err)
			configMaps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(f.name)
			configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "m"}}
			if err := configMaps.Delete(t.Context(), "m", metav1.DeleteOptions{}); !apierrors.IsForbidden(err) {
				t.Fatalf("a delete without a role gave %v", err)
			}

			_, err = f.Client.RbacV1().RoleBindings(f.name).Create(t.Context(), &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Name: "all"},
				RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
				Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user.Name}},
			}, metav1.CreateOptions{})
			must(t, err)
			must(t, f.Await(t.Context(), "the role", func(ctx context.Context) error {
				_, err := configMaps.List(ctx, metav1.ListOptions{})
				return err
			}))
			_, err = configMaps.Create(t.Context(), configMap, metav1.CreateOptions{})
			must(t, err)
			_, err = configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
			must(t, err)

			got, err := f.Writes(t.Context(), user.Name)
			must(t, err)
			want := []Write{
				{Verb: "delete", Resource: "configmaps", Namespace: f.name, Name: "m", Code: http.StatusForbidden},
				{Verb: "create", Resource: "configmaps", Namespace: f.name, Name: "m", Code: http.StatusCreated},
				{
					Verb: "update", Resource: "configmaps", Namespace: f.name, Name: "m",
					Code: http.StatusOK, DryRun: true,
				},
			}
			if !slices.Equal(got, want) {
				t.Errorf("got writes %+v, want %+v", got, want)
			}
		})
	}
}

func TestAPIOnlyClusterServesAndStops(t *testing.T) {
	t.Parallel()
	c, err := Start(t.Context(), Options{APIOnly: true})
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })
	name, err := c.NewNamespace(t.Context(), "test")
	must(t, err)
	must(t, c.AddNodes(t.Context(), Node{Name: name}))
	f := fixture{Cluster: c, t: t, name: name}
	f.createPod("p", f.podSpec("app:v1"), nil)
	extra, err := c.Run("extra", "sleep", "3600")
	must(t, err)

	must(t, c.Stop())
	for _, process := range append(c.components, extra) {
		if process.Err() == nil {
			t.Errorf("%s still runs", process.name)
		}
	}
	if _, err := os.Stat(c.Dir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("looking for the cluster's folder gave %v", err)
	}
	if _, err := c.Run("late", "sleep", "3600"); err == nil {
		t.Error("a stopped cluster started a program")
	}
}

func TestFailedStartQuotesTheProgram(t *testing.T) {
	t.Parallel()
	_, err := Start(t.Context(), Options{APIOnly: true, FeatureGates: []string{"NoSuchGate=true"}})
	wantError(t, err, "kube-apiserver ended", "NoSuchGate")
}

func TestOnlyCRDsAreTakenAsCRDs(t *testing.T) {
	_, err := decodeCRDs([][]byte{[]byte(widgetCRD + "---\nkind: ConfigMap\n")})
	wantError(t, err, `"ConfigMap" among the CRDs`)
}

func TestReservedPortIsNotGivenOutAgain(t *testing.T) {
	first, err := reservePort(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, first.release()) })
	_, err = reserve(t.Context(), first.address)
	wantError(t, err, "in use")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
