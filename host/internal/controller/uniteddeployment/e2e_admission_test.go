package uniteddeployment_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// withClaims returns a manifest of native StatefulSets that have a claim template.
func withClaims() string {
	const claims = "        volumeClaimTemplates: [{metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]\n"
	return strings.Replace(spec{kind: statefulSets, replicas: 2}.manifest(), "      spec:\n", "      spec:\n"+claims, 1)
}

// limit gives the namespace a quota, and waits until that has counted what is there.
func (a *app) limit(resource corev1.ResourceName, hard, used string) *corev1.ResourceQuota {
	a.Helper()
	a.Create(fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {%s: %q}}}`,
		resource, hard))
	quota := &corev1.ResourceQuota{}
	a.Eventually(func() error {
		a.Must(a.API.Get(a.Context(), a.Key("team"), quota))
		if got, ok := quota.Status.Used[resource]; !ok || got.String() != used {
			return fmt.Errorf("the quota has charged %v", quota.Status.Used)
		}
		return nil
	})
	return quota
}

func (a *app) awaitCause(cause v1alpha1.RolloutCause, part string) {
	a.Helper()
	a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
		if r := s.Rollout; r == nil || r.Cause != cause || !strings.Contains(r.Reason, part) {
			return fmt.Errorf("the rollout is %+v, want cause %s and %q", r, cause, part)
		}
		return nil
	})
}

func (a *app) setWorkloadField(field, value string) {
	a.Helper()
	a.edit(fmt.Sprintf(`[{op: add, path: /spec/template/%s/spec/%s, value: %s}]`, a.kind, field, value))
}

func TestARefusedPodCostsNoneAndScalingGoesOn(t *testing.T) {
	forEachKind(t, func(t *testing.T, kind string) {
		a := deploy(t, spec{kind: kind, replicas: 2})
		a.settle(census{"a app:v1": 1, "b app:v1": 1})
		before := a.Identities()
		a.edit(`[{op: add, path: /spec/template/` + kind + `/spec/template/spec/serviceAccountName, value: late}]`)
		a.setImage("app:v2")
		a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, `"late" not found`)

		a.edit(`{spec: {replicas: 3}}`)
		a.awaitPods(census{"a app:v1": 1, "b app:v1": 2})
		after := a.Identities()
		if slices.ContainsFunc(before, func(pod string) bool { return !slices.Contains(after, pod) }) {
			t.Errorf("pods changed from %v to %v", before, after)
		}

		// Nothing tells the manager of this, so it has to ask again by itself.
		a.Create(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: late}}`)
		a.settle(census{"a app:v2": 1, "b app:v2": 2})
	})
}

func TestNoSubsetGetsATemplateThatAQuotaHasNoRoomFor(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ kind, strategy string }{
		"a native StatefulSet":   {kind: statefulSets},
		"a Recreate Deployment":  {deployments, "{type: Recreate}"},
		"a Deployment, no surge": {deployments, "{rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{kind: tc.kind, replicas: 4})
			a.setContainer("resources", "{requests: {cpu: 100m}}")
			if tc.strategy != "" {
				a.setWorkloadField("strategy", tc.strategy)
			}
			a.settle(census{"a app:v1": 2, "b app:v1": 2})
			// There is room for one larger pod, but not for both of a subset.
			quota := a.limit(corev1.ResourceRequestsCPU, "550m", "400m")
			a.expectUntouched(func() {
				a.setWorkloadField("template/spec/containers",
					`[{name: app, image: "app:v2", resources: {requests: {cpu: 200m}}}]`)
				a.awaitCause(v1alpha1.CauseQuota, "ResourceQuota team")
			})

			a.Patch(quota, `{spec: {hard: {requests.cpu: 600m}}}`)
			a.awaitPods(census{"a app:v2": 2, "b app:v1": 2})
			a.awaitCause(v1alpha1.CauseQuota, "b is not updated")
			a.Patch(quota, `{spec: {hard: {requests.cpu: 800m}}}`)
			a.settle(census{"a app:v2": 2, "b app:v2": 2})

			// A full quota has room for a pod of the same size, once the old one is gone.
			a.setImage("app:v3")
			a.settle(census{"a app:v3": 2, "b app:v3": 2})
		})
	}
}

func TestASubsetThatCannotCreateAPodSaysWhy(t *testing.T) {
	forEachKind(t, func(t *testing.T, kind string) {
		a := deploy(t, spec{kind: kind, replicas: 2})
		a.settle(census{"a app:v1": 1, "b app:v1": 1})
		quota := a.limit(corev1.ResourcePods, "2", "2")
		a.edit(`{spec: {replicas: 3}}`)
		a.awaitCondition(v1alpha1.ConditionSubsetFailure, v1alpha1.ReasonError, "exceeded quota: team")
		a.awaitCondition(v1alpha1.ConditionReady, string(v1alpha1.RolloutProgressing), "exceeded quota: team")

		a.Patch(quota, `{spec: {hard: {pods: 3}}}`)
		a.settle(census{"a app:v1": 1, "b app:v1": 2})
		a.awaitCondition(v1alpha1.ConditionSubsetFailure, v1alpha1.ReasonSucceeded, "")
	})
}

func TestANativeSubsetThatCannotCreateAClaimSaysWhy(t *testing.T) {
	t.Parallel()
	a := &app{Namespace: rig(t).Namespace(t), kind: statefulSets}
	a.limit(corev1.ResourceRequestsStorage, "1Mi", "0")
	a.Object = a.Create(withClaims())
	a.awaitCondition(v1alpha1.ConditionReady, string(v1alpha1.RolloutProgressing), "claim data-web-a-")
}

func TestClaimTemplatesThatANativeSubsetCannotTakeAreReported(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{kind: statefulSets, replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	// The schema refuses the edit, so only a new object can ask for it.
	orphan := client.PropagationPolicy(metav1.DeletePropagationOrphan)
	a.Must(a.API.Delete(t.Context(), a.Object, orphan))
	a.awaitGone(a.Object)
	before := a.Identities()
	a.Object = a.Create(withClaims())
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "the volumeClaimTemplates")
	if after := a.Identities(); !slices.Equal(before, after) {
		t.Errorf("pods changed from %v to %v", before, after)
	}

	for _, set := range slices.Concat(a.workloads("a"), a.workloads("b")) {
		a.Must(a.API.Delete(t.Context(), set, orphan))
	}
	a.Eventually(func() error {
		claims := &corev1.PersistentVolumeClaimList{}
		if a.Must(a.API.List(t.Context(), claims, client.InNamespace(a.NS))); len(claims.Items) != 2 {
			return fmt.Errorf("there are %d claims", len(claims.Items))
		}
		return nil
	})
}

func TestASubsetThatHoldsItsUpdateIsNamed(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ kind, field, on, off, reason string }{
		"a paused Deployment": {deployments, "paused", "true", "false", "is paused"},
		"a native OnDelete":   {statefulSets, "updateStrategy", "{type: OnDelete}", "{}", "OnDelete"},
		"Tack's OnDelete":     {advanced, "updateStrategy", "{type: OnDelete}", "{}", "OnDelete"},
		"Tack's pause":        {advanced, "updateStrategy", "{rollingUpdate: {paused: true}}", "{}", "paused: true"},
		"a missing plugin":    {advanced, "plugins", "[{name: absent}]", "[]", "PluginUnavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{kind: tc.kind, replicas: 2})
			a.settle(census{"a app:v1": 1, "b app:v1": 1})
			a.setWorkloadField(tc.field, tc.on)
			a.setImage("app:v2")
			a.awaitCause(v1alpha1.CauseSubset, tc.reason)
			a.setWorkloadField(tc.field, tc.off)
			a.settle(census{"a app:v2": 1, "b app:v2": 1})
		})
	}
}

func TestARolloutNamesThePodThatCannotRun(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.setImage("app:crash")
	a.awaitCause(v1alpha1.CauseUpdating, "is in CrashLoopBackOff")
	a.setWorkloadField("template/spec/nodeSelector", "{zone: none}")
	a.awaitCause(v1alpha1.CauseUpdating, "has no node")
}

func TestAWorkloadThatIsSlowToGoIsNamed(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	old := a.workloads("a")[0]
	a.Patch(old, `{metadata: {finalizers: [example.com/keep]}}`)
	a.Must(a.API.Delete(t.Context(), old))
	a.awaitCondition(v1alpha1.ConditionReady, string(v1alpha1.RolloutProgressing), "finalizer example.com/keep")
	a.Patch(old, `{metadata: {finalizers: null}}`)
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
}

func TestAStuckSubsetIsNamedWhileAJudgeHolds(t *testing.T) {
	t.Parallel()
	const plugins = `plugins: [{name: waves, settings: {steps: [1], soak: 1h}}]`
	a := deploy(t, spec{kind: statefulSets, replicas: 2, more: plugins}, "waves")
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.setImage("app:v2")
	a.awaitCause(v1alpha1.CauseJudge, "soaking")
	a.limit(corev1.ResourcePods, "2", "2")
	a.edit(`{spec: {replicas: 3}}`)
	a.awaitCondition(v1alpha1.ConditionReady, string(v1alpha1.RolloutHolding), "exceeded quota: team")
}

func TestAFieldThatTheAPIServerDropsIsReported(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{kind: statefulSets, replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.setWorkloadField("updateStrategy", "{rollingUpdate: {maxUnavailable: 2}}")
	a.awaitCondition(v1alpha1.ConditionFieldsIgnored, v1alpha1.ReasonNotApplied, "MaxUnavailableStatefulSet")
	a.expectQuiet()
}

func TestAPolicyThatComesInMidRolloutCostsTheNextSubsetNoPod(t *testing.T) {
	t.Parallel()
	const plugins = `plugins: [{name: waves, settings: {steps: [1], soak: 1h}}]`
	a := deploy(t, spec{kind: statefulSets, replicas: 2, more: plugins}, "waves")
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.setImage("app:v2")
	a.awaitCause(v1alpha1.CauseJudge, "soaking")

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.NS}}
	a.Patch(namespace, `{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	a.Eventually(func() error {
		probe := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}}
		probe.Namespace, probe.Name = a.NS, "probe"
		if a.API.Create(t.Context(), probe, client.DryRunAll) == nil {
			return errors.New("the policy is not in force")
		}
		return nil
	})
	a.expectUntouched(func() {
		a.Request(a.Object, v1alpha1.VerbPromote)
		a.awaitCause(v1alpha1.CauseDryRunRefused, "PodSecurity")
	})
	a.Patch(namespace, `{metadata: {labels: {pod-security.kubernetes.io/enforce: null}}}`)
	a.settle(census{"a app:v2": 1, "b app:v2": 1})
}
