package containment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/explain"
	"tack.dev/tack/host/internal/command/workload"
	policies "tack.dev/tack/host/internal/kube/policy"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

var cloneSet = kind{name: "clone", scales: true, manifest: `{
	apiVersion: apps.tack.dev/v1alpha1, kind: CloneSet, metadata: {name: app},
	spec: {replicas: $size, selector: {matchLabels: {app: app}}, plugins: $plugins, template: $template}}`}

// asEditor returns the namespace as a user sees it who has only the role "edit" there.
func asEditor(admin *e2e.Namespace) (*e2e.Namespace, *testcluster.User) {
	admin.Helper()
	user, err := admin.User("editor-of-" + admin.NS)
	admin.Must(err)
	admin.Must(admin.API.Create(admin.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: admin.NS, Name: "editor"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "edit"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user.Name}},
	}))
	api, err := client.NewWithWatch(user.Config, client.Options{Scheme: admin.API.Scheme()})
	admin.Must(err)
	admin.Eventually(func() error {
		return api.DeleteAllOf(admin.Context(), &v1alpha1.RolloutGroup{}, client.InNamespace(admin.NS))
	})
	return &e2e.Namespace{TB: admin.TB, NS: admin.NS, Rig: &e2e.Rig{Cluster: admin.Cluster, API: api}}, user
}

// freeze puts a namespace under a policy of the same name, which is frozen from yesterday until tomorrow.
func freeze(admin *e2e.Namespace) *v1alpha1.RolloutPolicy {
	admin.Helper()
	admin.Install("maintenance-window")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: admin.NS}}
	admin.Patch(namespace, `{metadata: {labels: {frozen: `+admin.NS+`}}}`)
	date := func(days int) string { return time.Now().AddDate(0, 0, days).Format(time.DateOnly) }
	policy := &v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: admin.NS}}
	admin.Must(yaml.UnmarshalStrict(fmt.Appendf(nil, `{
		namespaceSelector: {matchLabels: {frozen: %s}},
		plugins: [{name: maintenance-window, settings: {freezes: [{from: %s, to: %s, reason: year end}]}}]}`,
		admin.NS, date(-1), date(1)), &policy.Spec))
	admin.Must(admin.API.Create(admin.Context(), policy))
	admin.Eventually(func() error {
		admin.Must(admin.API.Get(admin.Context(), client.ObjectKeyFromObject(policy), policy))
		if policy.Status.Workloads != 1 {
			return fmt.Errorf("the policy covers %d workloads", policy.Status.Workloads)
		}
		return e2e.Condition(policy.Status.Conditions, v1alpha1.ConditionReady, v1alpha1.ReasonEnforced, "")
	})
	return policy
}

func TestAnEditorCannotGetPastAFreeze(t *testing.T) {
	t.Parallel()
	const older = "app:0"
	for _, k := range []kind{statefulSet, cloneSet, unitedDeployment, extendedDaemonSet} {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			admin := rig(t).Namespace(t)
			editor, user := asEditor(admin)
			a := start(editor, k, spec{image: older, pool: small.pool, size: small.size})
			a.apply(func(s *spec) { s.image = stable })
			a.awaitSettled(stable)
			policy := freeze(admin)
			name := policy.Name + "/maintenance-window"
			a.await("the policy", func(v *workload.View) bool {
				return len(v.Plugins) == 1 && v.Plugins[0].Name == name
			})
			isHeld := func(v *workload.View) bool {
				return v.Rollout.Phase == v1alpha1.RolloutHolding &&
					strings.HasPrefix(v.Rollout.Reason, name+": frozen") &&
					len(v.Pods) == a.spec.size && a.serving(stable) == a.spec.size
			}
			finish := a.allow(0, bad)
			a.apply(func(s *spec) { s.image = bad })
			a.await("the freeze", isHeld)

			a.checkCannotUndo(policy)
			for _, plugins := range []string{
				"[{name: maintenance-window, settings: {freezes: []}}]",
				"[{name: maintenance-window, mode: Shadow}]",
				"[{name: " + name + ", settings: {freezes: []}, onFailure: UseBuiltin}]",
				"null",
			} {
				a.Patch(a.found.Object.DeepCopy(), "{spec: {plugins: "+plugins+"}}")
				a.await("the freeze with "+plugins, isHeld)
			}
			_, err := a.found.Request(a.Context(), v1alpha1.VerbPromote, true, 3*time.Minute)
			a.Must(err)
			a.Must(a.API.DeleteAllOf(a.Context(), &corev1.Pod{}, client.InNamespace(a.NS)))
			a.await("the pods to return", isHeld)
			if k.scales {
				a.apply(func(s *spec) { s.size = 0 })
				a.await("no pods", func(v *workload.View) bool { return len(v.Pods) == 0 })
				a.apply(func(s *spec) { s.size = 4 })
				a.await("the scale-up", isHeld)
			}
			if k.name == statefulSet.name || k.name == cloneSet.name {
				a.checkCannotExempt(admin)
			}
			if k.name == statefulSet.name {
				a.checkExplains(user, name)
				a.Patch(a.found.Object.DeepCopy(), "{spec: {updateStrategy: {type: OnDelete}}}")
				a.await("the freeze under OnDelete", isHeld)
				a.Must(a.API.DeleteAllOf(a.Context(), &corev1.Pod{}, client.InNamespace(a.NS)))
				a.await("the pods to return under OnDelete", isHeld)
				a.Patch(a.found.Object.DeepCopy(), "{spec: {updateStrategy: null}}")
			}

			a.apply(func(s *spec) { s.image = older })
			a.awaitSettled(older)
			a.apply(func(s *spec) { s.image = bad })
			a.await("the freeze again", func(v *workload.View) bool {
				return v.Rollout.Phase == v1alpha1.RolloutHolding
			})
			finish()
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.NS}}
			admin.Patch(namespace, `{metadata: {labels: {frozen: null}}}`)
			a.awaitSettled(bad)
		})
	}
}

// checkCannotUndo checks that the user may not write what the freeze rests on.
func (a *app) checkCannotUndo(policy *v1alpha1.RolloutPolicy) {
	a.Helper()
	ctx, patch := a.Context(), client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": null}}`))
	plugin := &v1alpha1.Plugin{ObjectMeta: metav1.ObjectMeta{Name: "maintenance-window"}}
	for what, err := range map[string]error{
		"create a policy":     a.API.Create(ctx, &v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: "own"}}),
		"edit the policy":     a.API.Patch(ctx, policy.DeepCopy(), patch),
		"delete the policy":   a.API.Delete(ctx, policy.DeepCopy()),
		"edit the plugin":     a.API.Patch(ctx, plugin, patch),
		"label the namespace": a.API.Patch(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.NS}}, patch),
		"edit the status":     a.API.Status().Patch(ctx, a.found.Object.DeepCopy(), patch),
	} {
		if !apierrors.IsForbidden(err) {
			a.Errorf("the editor's attempt to %s got %v", what, err)
		}
	}
}

// checkCannotExempt checks that an exemption takes the right to write a status.
func (a *app) checkCannotExempt(admin *e2e.Namespace) {
	a.Helper()
	a.Must(shipped.AdmissionPolicies(a.Context(), admin.Cluster))
	patch := client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "forged"}}}`, policies.AnnotationExempt))
	a.Eventually(func() error {
		err := a.API.Patch(a.Context(), a.found.Object.DeepCopy(), patch, client.DryRunAll)
		if !apierrors.IsForbidden(err) {
			return errors.Join(errors.New("want a refusal of the editor's exemption"), err)
		}
		return nil
	})
	manager, err := shipped.Manager(a.Context(), admin.Cluster, a.NS)
	a.Must(err)
	api, err := client.New(manager.Config, client.Options{})
	a.Must(err)
	a.Must(api.Patch(a.Context(), a.found.Object.DeepCopy(), patch, client.DryRunAll))
}

// checkExplains checks that a user who may not read policies is told that one is missing from the report.
func (a *app) checkExplains(user *testcluster.User, plugin string) {
	a.Helper()
	report, err := explain.Run(a.Context(), user.Config, a.API, a.found, explain.Options{})
	a.Must(err)
	if !slices.Equal(report.LeftOut, []string{plugin}) || len(report.Policies) != 1 {
		a.Errorf("the report leaves out %q, and has the policies %v", report.LeftOut, report.Policies)
	}
}
