package statefulset_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

// forbid has a policy refuse some operations on the namespace's pods where a CEL expression
// holds. It waits for the effect, and returns a function that lifts the policy.
func (a *app) forbid(operations, expression string) (lift func()) {
	a.Helper()
	a.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
  metadata: {name: %s},
  spec: {validations: [{message: against the rules, expression: "object.kind == 'Pod' && !(%s)"}],
    matchConstraints: {resourceRules: [
    {apiGroups: [""], apiVersions: [v1], operations: [%s], resources: [pods, pods/resize]},
    {apiGroups: [""], apiVersions: [v1], operations: [CREATE],
      resources: [secrets]}]}}}`, a.NS, expression, operations))
	binding := a.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1,
  kind: ValidatingAdmissionPolicyBinding,
  metadata: {name: %[1]s}, spec: {policyName: %[1]s, validationActions: [Deny],
    matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}}}`, a.NS))
	a.Eventually(func() error {
		probe := &corev1.Secret{}
		probe.Namespace, probe.Name = a.NS, "probe"
		err := a.API.Create(a.Context(), probe, client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), "against the rules") {
			return errors.Join(errors.New("the policy has no effect yet"), err)
		}
		return nil
	})
	return func() { a.Must(a.API.Delete(a.Context(), binding)) }
}

// limitCPU sets a quota, and waits until it has counted the pods.
func (a *app) limitCPU(hard, used string) client.Object {
	a.Helper()
	q := a.Create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: cpu}, " +
		"spec: {hard: {requests.cpu: " + hard + "}}}")
	a.Eventually(func() error {
		live := &corev1.ResourceQuota{}
		a.Must(a.API.Get(a.Context(), a.Key("cpu"), live))
		if is := live.Status.Used[corev1.ResourceRequestsCPU]; is.String() != used {
			return fmt.Errorf("the quota counts %s, want %s", &is, used)
		}
		return nil
	})
	return q
}

// An AppArmor annotation may be on a new pod, but cannot be added to one that exists.
const addAppArmor = `{spec: {template: {metadata: {annotations: {
  container.apparmor.security.beta.kubernetes.io/db: %s}}}}}`

func TestAChangeThatCannotBePatchedReplacesThePod(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, rolling: "podUpdatePolicy: InPlaceIfPossible"})
	order := a.watchRollout(2, 1, "v1")
	a.Patch(a.set, fmt.Sprintf(addAppArmor, "unconfined"))
	a.awaitReady()
	order()
	a.equal("deletes", a.deleted(), "db-1 db-0")
}

func TestARefusedChangeCostsNoReadinessAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	const grow = `[{op: add, path: /spec/template/spec/containers/0/resources, value: {requests: {cpu: 2}}},
		{op: add, path: /spec/template/spec/containers/0/image, value: "db:v2"}]`
	cases := map[string]struct {
		policy, edit, says string
		prepare            func(*app)
	}{
		"a patch": {
			"InPlaceOnly", fmt.Sprintf(addAppArmor, "unconfined"), "AppArmor", func(*app) {},
		},
		"a resize and a new pod, by a quota": {"InPlaceIfPossible", grow, "ResourceQuota cpu", func(a *app) {
			a.limitCPU("1", "20m")
		}},
		"a resize, by a quota": {"InPlaceOnly", grow, "exceeded quota", func(a *app) {
			a.limitCPU("1", "20m")
		}},
		"a resize, by a policy": {"InPlaceOnly", grow, "against the rules", func(a *app) {
			a.forbid("UPDATE", "has(request.subResource) && request.subResource == 'resize'")
		}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{replicas: 2, rolling: "podUpdatePolicy: " + tc.policy})
			before, identities := a.awaitReady().Spec.Template, a.Identities()
			tc.prepare(a)
			order := a.watchRollout(2, 0, "v2")
			a.Patch(a.set, tc.edit)
			a.await(func(s *v1alpha1.StatefulSetStatus) error {
				if s.Rollout.Phase != v1alpha1.RolloutHolding || !strings.Contains(s.Rollout.Reason, tc.says) {
					return fmt.Errorf("the rollout is %+v", s.Rollout)
				}
				return nil
			})
			set := a.await(func(*v1alpha1.StatefulSetStatus) error { return nil })
			edited := set.DeepCopy()
			edited.Spec.Template = before
			a.Must(a.API.Patch(t.Context(), edited, client.MergeFrom(set)))
			a.awaitReady()
			a.equal("updated pods", order(), "")
			a.equal("pods", a.Identities(), identities)
		})
	}
}

func TestAnUpdateThatIsRefusedAfterItsGracePeriodEnds(t *testing.T) {
	t.Parallel()
	refuse := func(t *testing.T, policy string) (*app, func()) {
		t.Parallel()
		a := deploy(t,
			spec{replicas: 1, rolling: "inPlaceUpdateStrategy: {gracePeriodSeconds: 3600}, podUpdatePolicy: " + policy})
		a.setImage("v2")
		pod := a.awaitPod(0, "its grace period", inplace.IsDraining)
		lift := a.forbid("UPDATE", "object.spec.containers[0].image != oldObject.spec.containers[0].image")
		hurried := strings.Replace(pod.Annotations[inplace.AnnotationGrace], "3600", "1", 1)
		a.Patch(pod, fmt.Sprintf("{metadata: {annotations: {%s: '%s'}}}", inplace.AnnotationGrace, hurried))
		return a, lift
	}
	t.Run("in a new pod", func(t *testing.T) {
		a, _ := refuse(t, "InPlaceIfPossible")
		a.awaitPods("0:v2")
		a.equal("deletes", a.deleted(), "db-0")
	})
	t.Run("with the pod back in service", func(t *testing.T) {
		a, _ := refuse(t, "InPlaceOnly")
		a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate, "against the rules")
		a.rests("0:v1")
		a.setImage("v1")
		a.awaitReady()
	})
}

func TestAPodServesOnIfItsHookCannotBeTold(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, more: preDelete})
	a.label(1, "hook: x")
	a.sync(1)
	lift, order := a.forbid("UPDATE", "true"), a.watchRollout(2, 0, "v2")
	a.scale(1)
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate, "against the rules")
	a.flush()
	order()
	lift()
	a.awaitState(1, lifecycle.PreparingDelete, false)
}

func TestNoPodGoesForAClaimThatAQuotaRefuses(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 1})
	q := a.Create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: disk}, " +
		"spec: {hard: {requests.storage: 1Gi}}}")
	a.Eventually(func() error {
		live := &corev1.ResourceQuota{}
		if a.Must(a.API.Get(t.Context(), client.ObjectKeyFromObject(q), live)); len(live.Status.Used) == 0 {
			return errors.New("the quota has not counted yet")
		}
		return nil
	})
	a.Patch(a.set,
		`[{op: add, path: /spec/template/spec/containers/0/volumeMounts, value: [{name: data, mountPath: /data}]},
		{op: add, path: /spec/volumeClaimTemplates, value: [{metadata: {name: data},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]}]`)
	a.awaitCondition(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding), "exceeded quota: disk")
	a.rests("0:v1")
	a.equal("deletes", a.deleted(), "")
}

func TestAnInvalidSpecLeavesNoPodDrained(t *testing.T) {
	t.Parallel()
	a := deploy(t,
		spec{replicas: 1, rolling: "inPlaceUpdateStrategy: {gracePeriodSeconds: 3600}, podUpdatePolicy: InPlaceOnly"})
	a.setImage("v2")
	a.awaitPod(0, "its grace period", func(pod *corev1.Pod) bool {
		return inplace.IsDraining(pod) && !pods.IsReady(pod)
	})
	a.Patch(a.set, `{spec: {reserveOrdinals: ["5-3"]}}`)
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "reserveOrdinals")
	a.awaitPods("0:v1")
}
