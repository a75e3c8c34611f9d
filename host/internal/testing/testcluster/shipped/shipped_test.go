package shipped_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/deploy"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// rig has the plain manifests applied, and no manager running.
var rig = &e2e.Rig{}

func TestMain(m *testing.M) {
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	rig.Cluster, err = testcluster.Start(ctx, testcluster.Options{
		CRDs:        [][]byte{crds.YAML()},
		Controllers: []string{"clusterrole-aggregation-controller"},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rig.Stop()) }()
	if rig.API, err = client.NewWithWatch(rig.Config, client.Options{}); err != nil {
		return err
	}
	objects, err := shipped.Objects(deploy.Manager + deploy.Agent)
	if err != nil {
		return err
	}
	err = errors.Join(shipped.Create(ctx, rig.Cluster, objects),
		rig.AddNodes(ctx, testcluster.Node{Name: "a"}, testcluster.Node{Name: "b"}))
	if err != nil {
		return err
	}
	m.Run()
	return nil
}

func account(name string) string { return "system:serviceaccount:" + shipped.Namespace + ":" + name }

// can asks about a deed such as "patch statefulsets/status.apps.tack.dev".
func can(n *e2e.Namespace, user, namespace, deed string) bool {
	verb, target, _ := strings.Cut(deed, " ")
	resource, group, _ := strings.Cut(target, ".")
	resource, subresource, _ := strings.Cut(resource, "/")
	answer, err := n.Client.AuthorizationV1().SubjectAccessReviews().
		Create(n.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Namespace: namespace, Verb: verb, Group: group, Resource: resource, Subresource: subresource,
				}},
		}, metav1.CreateOptions{})
	n.Must(err)
	return answer.Status.Allowed
}

// expectRights waits for the first list to be allowed, so that the refusals of the
// second are not those of a cache that is behind.
func expectRights(n *e2e.Namespace, user, namespace string, allowed, refused []string) {
	n.Helper()
	n.Eventually(func() error {
		if i := slices.IndexFunc(allowed, func(deed string) bool { return !can(n, user, namespace, deed) }); i >= 0 {
			return fmt.Errorf("%s cannot %s in %q", user, allowed[i], namespace)
		}
		return nil
	})
	for _, deed := range refused {
		if can(n, user, namespace, deed) {
			n.Errorf("%s can %s in %q", user, deed, namespace)
		}
	}
}

func TestTheManagerAndTheAgentHaveFewRights(t *testing.T) {
	t.Parallel()
	n := rig.Namespace(t)
	never := []string{
		"list secrets", "watch secrets", "create secrets", "create pods/exec",
		"create serviceaccounts/token", "patch nodes",
		"create rolebindings.rbac.authorization.k8s.io", "patch plugins.apps.tack.dev",
		"update extendeddaemonsets.apps.tack.dev", "delete extendeddaemonsets.apps.tack.dev",
		"update uniteddeployments.apps.tack.dev", "delete uniteddeployments.apps.tack.dev",
	}
	expectRights(n, account("tack-manager"), shipped.Namespace, []string{"get secrets", "get configmaps"}, never)
	expectRights(n, account("tack-manager"), n.NS, []string{"delete pods"},
		append([]string{"get secrets", "get configmaps", "create leases.coordination.k8s.io"}, never...))
	for _, namespace := range []string{n.NS, shipped.Namespace} {
		expectRights(n, account("tack-agent"), namespace, []string{"get pods"},
			append([]string{
				"get secrets", "list pods", "delete pods", "patch pods/status",
				"create containerrecreaterequests.apps.tack.dev",
			}, never...))
	}
}

func TestAManagerHasOnlyItsControllersRights(t *testing.T) {
	t.Parallel()
	n := rig.Namespace(t)
	user, err := shipped.Manager(t.Context(), rig.Cluster, n.NS, "crr")
	n.Must(err)
	expectRights(n, user.Name, n.NS, []string{"patch pods/status", "get secrets"},
		[]string{"create pods", "delete pods"})
	expectRights(n, user.Name, shipped.Namespace, nil, []string{"get secrets"})
}

func TestTheUsualRolesCoverTacksKinds(t *testing.T) {
	t.Parallel()
	n := rig.Namespace(t)
	served, err := n.Client.Discovery().ServerResourcesForGroupVersion("apps.tack.dev/v1alpha1")
	n.Must(err)
	var reads, edits, neither []string
	for _, r := range served.APIResources {
		resource := r.Name + ".apps.tack.dev"
		if strings.HasSuffix(r.Name, "/status") || !r.Namespaced {
			neither = append(neither, "patch "+resource)
		} else {
			reads, edits = append(reads, "get "+resource), append(edits, "patch "+resource)
		}
	}
	for _, role := range []string{"view", "edit", "admin"} {
		n.Must(n.API.Create(t.Context(), &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: n.NS, Name: role},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role}},
		}))
	}
	expectRights(n, "edit", n.NS, slices.Concat(reads, edits), neither)
	expectRights(n, "admin", n.NS, slices.Concat(reads, edits), neither)
	expectRights(n, "view", n.NS, reads, slices.Concat(edits, neither))
}

func TestTheManagersPodMeetsTheRestrictedStandard(t *testing.T) {
	t.Parallel()
	n := rig.Namespace(t)
	n.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.NS}},
		`{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	managers, err := n.Client.AppsV1().Deployments(shipped.Namespace).
		Get(t.Context(), "tack-manager", metav1.GetOptions{})
	n.Must(err)
	create := func(spec corev1.PodSpec) error {
		spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", ""
		return n.API.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: n.NS, Name: "pod"},
			Spec:       spec,
		}, client.DryRunAll)
	}
	n.Eventually(func() error {
		err := create(corev1.PodSpec{Containers: []corev1.Container{{Name: "plain", Image: "plain"}}})
		if !apierrors.IsForbidden(err) {
			return errors.Join(errors.New("the standard is not enforced yet"), err)
		}
		return nil
	})
	n.Must(create(managers.Spec.Template.Spec))
}

func TestAnAgentReportsOnlyOnItsOwnNodesRequests(t *testing.T) {
	t.Parallel()
	n := rig.Namespace(t)
	connect := func(user *testcluster.User, err error) client.Client {
		n.Must(err)
		api, err := client.New(user.Config, client.Options{DryRun: new(true)})
		n.Must(err)
		return api
	}
	patch := func(api client.Client, request client.Object, status string) error {
		return api.Status().Patch(t.Context(), request.DeepCopyObject().(client.Object),
			client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))
	}
	create := func(name string) client.Object {
		return n.Create(`{apiVersion: apps.tack.dev/v1alpha1, kind: ContainerRecreateRequest, ` +
			`metadata: {name: ` + name + `}, spec: {podName: web, containers: [{name: app}]}}`)
	}
	placed, unplaced := create("placed"), create("unplaced")
	n.Must(patch(n.API, placed, `{"nodeName":"a","phase":"Pending"}`))
	own, other := connect(shipped.Agent(t.Context(), rig.Cluster, "a")),
		connect(shipped.Agent(t.Context(), rig.Cluster, "b"))
	nodeless := connect(rig.ServiceAccount(t.Context(), shipped.Namespace, "tack-agent"))

	const report = `{"agent":{"nodeName":"a"}}`
	for name, tc := range map[string]struct {
		agent        client.Client
		request      client.Object
		status, want string
	}{
		"another node's request": {
			other, placed, report, "the agent of node b may report only on requests for that node",
		},
		"moving a request to its node": {
			other, placed, `{"nodeName":"b"}`, "may report only on requests for that node",
		},
		"a request with no node yet": {
			own, unplaced, `{"nodeName":"a"}`, "may report only on requests for that node",
		},
		"a token that names no node":   {nodeless, placed, report, "must name its node"},
		"changing the manager's field": {own, placed, `{"phase":"Completed"}`, "may change only status.agent"},
		"removing one":                 {own, placed, `{"phase":null}`, "may change only status.agent"},
		"adding one":                   {own, placed, `{"message":"hello"}`, "may change only status.agent"},
	} {
		n.Eventually(func() error { // The policy takes a moment to come into force.
			err := patch(tc.agent, tc.request, tc.status)
			if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), tc.want) {
				return errors.Join(fmt.Errorf("%s: want %q", name, tc.want), err)
			}
			return nil
		})
	}
	n.Must(patch(own, placed, report))
}
