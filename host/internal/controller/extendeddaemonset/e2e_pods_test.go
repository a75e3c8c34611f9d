package extendeddaemonset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func TestTheFirstBatchIsTheSlowStartsIncrease(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig(t), 8)
	a.create("reconcileFrequency: 1h, " +
		"rollingUpdate: {slowStartAdditiveIncrease: 2, maxParallelPodCreation: 5, slowStartIntervalDuration: 1h}")
	a.awaitPods("v1 v1 - - - - - -")
	a.Patch(a.eds, "spec: {strategy: {reconcileFrequency: 2s, rollingUpdate: {slowStartIntervalDuration: 1ms}}}")
	a.awaitPods("v1 v1 v1 v1 v1 v1 v1 v1")
	if gap := a.pod(7).CreationTimestamp.Sub(a.pod(2).CreationTimestamp.Time); gap < time.Second {
		t.Errorf("a batch may have five pods, but the sixth came %s after the first", gap)
	}
}

func TestPodsThatNeverGetReadySpendTheBudget(t *testing.T) {
	a := deploy(t, 10, "rollingUpdate: {maxUnavailable: 25%}")
	finish := a.keepBudget(10, 3)
	a.setImage("never-ready")
	a.awaitPods("never-ready? never-ready? never-ready? v1 v1 v1 v1 v1 v1 v1")
	a.flush()
	a.equal("the deletions", a.podWrites("delete"), 3)
	a.setImage("v2")
	a.awaitReady()
	finish()
}

func TestAnUnreadyPodGoesFirstAndSpendsTheBudget(t *testing.T) {
	a := deploy(t, 3, "")
	a.Patch(a.pod(2), "metadata: {annotations: {"+testcluster.AnnotationUnready+": yes please}}")
	a.await("the unready pod", func(s *status) bool { return s.Ready == 2 })
	a.setImage("never-ready")
	a.awaitPods("v1 v1 never-ready?")
	a.flush()
	a.equal("the deletions", a.podWrites("delete"), 1)
}

func TestAReplicaSetStaysUntilItsLastPodIsGone(t *testing.T) {
	a := deploy(t, 1, "")
	old := a.pod(0)
	a.Patch(old, "metadata: {finalizers: [example.com/stuck]}")
	a.setImage("v2")
	a.await("the pod to count no more", func(s *status) bool { return s.Current == 0 })
	a.flush()
	a.flush()
	a.equal("the replica sets", len(a.replicaSets()), 2)
	a.Patch(old, "metadata: {finalizers: null}")
	a.awaitPods("v2")
	a.endWatch()
	a.Eventually(func() error {
		if left := len(a.replicaSets()); left != 1 {
			return fmt.Errorf("there are %d replica sets", left)
		}
		return nil
	})
}

func TestStuckPodsSpendTheBudgetBeyondWhatIsTolerated(t *testing.T) {
	a := deploy(t, 6, "rollingUpdate: {maxUnavailable: 2}")
	for node := range 3 {
		pod := a.pod(node)
		a.Patch(pod, "metadata: {annotations: {"+testcluster.AnnotationSlowStop+": 'true'}}")
		a.Must(a.API.Delete(a.Context(), pod, client.GracePeriodSeconds(1)))
	}
	a.await("stuck pods", func(s *status) bool { return s.IgnoredUnresponsiveNodes == 3 })
	a.setImage("never-ready")
	a.awaitCondition(v1alpha1.ConditionReconciling, "Progressing", "3 pods are stuck")
	a.awaitPods("- - - v1 v1 v1")
	a.Patch(a.eds, "spec: {strategy: {rollingUpdate: {maxPodSchedulerFailure: 2}}}")
	a.awaitPods("- - - never-ready? v1 v1")
	a.Patch(a.eds, "spec: {strategy: {rollingUpdate: {maxPodSchedulerFailure: 3}}}")
	a.awaitPods("- - - never-ready? never-ready? v1")
}

func TestASecondFailedPodWaitsTenSeconds(t *testing.T) {
	a := deploy(t, 1, "")
	start := time.Now()
	for range 2 {
		a.changeStatus(0, func(s *corev1.PodStatus) { s.Phase = corev1.PodFailed })
		a.awaitPods("v1")
	}
	if took := time.Since(start); took < 10*time.Second {
		t.Errorf("both were replaced within %s", took)
	}
	a.equal("the deletions", a.podWrites("delete"), 2)
}

func TestNodesAreFollowedWithoutPolling(t *testing.T) {
	a := deploy(t, 2, "")
	kept := a.pod(1).UID
	a.Must(a.SetNodeReady(a.Context(), a.node(1), false))
	a.addNodes(1)
	a.patchNode(0, "metadata: {labels: {pool: other}}")
	a.awaitPods("- v1? v1")
	a.Must(a.SetNodeReady(a.Context(), a.node(1), true))
	a.awaitPods("- v1 v1")
	a.equal("the pod of the node that was down", a.pod(1).UID, kept)

	a.Patch(a.eds, "spec: {selector: {matchLabels: {app: agent}}}")
	a.awaitPods("- - -")
	a.awaitCondition(v1alpha1.ConditionNoEligibleNodes, v1alpha1.ReasonNoNodeMatches, "")
	a.AwaitEvent(v1alpha1.ReasonNoNodeMatches, "selects nodes, not pods")
}

func TestNamesakesInTwoNamespacesLeaveEachOtherAlone(t *testing.T) {
	a := deploy(t, 2, "")
	b := &agent{Namespace: rig(t).Namespace(t), pool: a.pool, size: a.size}
	b.create("")
	b.awaitReady()
	before := b.Identities()
	a.addSetting("big", "agent", "0", "1")
	a.setImage("v2")
	a.awaitPods("v2 v2")
	a.Must(a.API.Delete(a.Context(), a.eds))
	a.awaitPods("- -")
	b.flush()
	b.equal("the other's pods", b.Identities(), before)
}

func (a *agent) addSetting(name, reference, nodes, cpu string) client.Object {
	a.Helper()
	return a.Create(fmt.Sprintf(`
apiVersion: apps.tack.dev/v1alpha1
kind: ExtendedDaemonsetSetting
metadata: {name: %s}
spec:
  reference: {name: %q}
  nodeSelector: {matchLabels: {pool: %s}, matchExpressions: [{key: number, operator: In, values: ["%s"]}]}
  containers: [{name: agent, resources: {requests: {cpu: %q}}}]`,
		name, reference, a.pool, strings.ReplaceAll(nodes, " ", `","`), cpu))
}

func (a *agent) awaitSetting(name string, want v1alpha1.SettingState, part string) {
	a.Helper()
	a.Eventually(func() error {
		setting := &v1alpha1.ExtendedDaemonsetSetting{}
		a.Must(a.API.Get(a.Context(), a.Key(name), setting))
		if setting.Status.Status != want || !strings.Contains(setting.Status.Error, part) {
			return fmt.Errorf("setting %s has %+v", name, setting.Status)
		}
		return nil
	})
}

func (a *agent) awaitCPUs(want string) {
	a.Helper()
	a.awaitEach(want, func(pod *corev1.Pod) string { return pod.Spec.Containers[0].Resources.Requests.Cpu().String() })
}

func TestSettingsAndNodeAnnotationsChangeResources(t *testing.T) {
	a := deploy(t, 2, "canary: {}")
	older := a.addSetting("a", "agent", "0 1", "1")
	a.addSetting("elsewhere", "another", "0 1", "9")
	a.addSetting("nameless", "", "0", "9")
	a.awaitSetting("elsewhere", v1alpha1.SettingValid, "")
	a.awaitSetting("nameless", v1alpha1.SettingError, "reference.name")
	a.awaitSetting("a", v1alpha1.SettingValid, "")
	a.awaitCPUs("1 1")

	newer := a.addSetting("b", "agent", "1", "2")
	a.awaitSetting("a", v1alpha1.SettingError, "newer setting b")
	a.awaitCPUs("0 2")
	override := func(node int, value string) {
		a.patchNode(node,
			fmt.Sprintf("metadata: {annotations: {%s%s.agent.agent: '%s'}}", v1alpha1.AnnotationNodeResourcesPrefix,
				a.NS, value))
	}
	override(1, `{"requests":{"cpu":"3"}}`)
	a.awaitCPUs("0 3")

	before := a.Identities()
	override(0, `{"requests":{"not a resource":"1"}}`)
	a.awaitCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonInvalidNodeResources, "refuses a dry run")
	override(0, `{"requests"`)
	a.awaitCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonInvalidNodeResources, "write it like")
	a.equal("the pods", a.Identities(), before)

	a.Must(a.API.Delete(a.Context(), older))
	a.Must(a.API.Delete(a.Context(), newer))
	override(0, "")
	override(1, "")
	a.awaitCPUs("0 0")
}

func TestOnlyARealAndValidChangeRestartsPods(t *testing.T) {
	a := deploy(t, 2, "")
	before := a.Identities()
	a.setContainer("imagePullPolicy", "IfNotPresent")
	a.awaitReady()
	a.setContainer("ports", "[{containerPort: 99999}]")
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "containerPort")
	a.equal("the pods", a.Identities(), before)
	a.equal("the replica sets", len(a.replicaSets()), 1)

	a.addNodes(1)
	a.awaitPods("v1 v1 v1")
	a.setImage("v2")
	a.setContainer("ports", "[]")
	a.awaitPods("v2 v2 v2")
	a.awaitReady()
}

func TestAPodThatCannotBeCreatedIsReported(t *testing.T) {
	a := deploy(t, 1, "")
	a.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.NS}},
		"metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}")
	a.Eventually(func() error {
		probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: a.NS, Name: "probe"}, Spec: a.pod(0).Spec}
		if err := a.API.Create(a.Context(), probe, client.DryRunAll); !apierrors.IsForbidden(err) {
			return fmt.Errorf("the policy is not in force: %w", err)
		}
		return nil
	})
	a.addNodes(1)
	a.awaitCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonWriteFailed,
		`-*" is forbidden: violates PodSecurity`)
	a.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.NS}},
		"metadata: {labels: {pod-security.kubernetes.io/enforce: null}}")
	a.awaitPods("v1 v1")
	a.awaitCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonCleared, "")
}

func TestADaemonSetIsTakenOverWithinTheBudget(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig(t), 3)
	old := a.Create(fmt.Sprintf(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: old}
spec:
  selector: {matchLabels: {app: old}}
  template: {metadata: {labels: {app: old}},
    spec: {nodeSelector: {pool: %s}, containers: [{name: agent, image: "agent:old"}]}}`, a.pool))
	a.awaitPods("old old old")
	// A taint that only its successor tolerates stops it from putting pods back.
	for node := range 3 {
		a.patchNode(node,
			fmt.Sprintf("spec: {taints: [{key: %s, effect: NoSchedule}]}", corev1.TaintNodeNetworkUnavailable))
	}
	a.Eventually(func() error {
		// Its controller makes no pass for such a taint.
		a.Patch(old, fmt.Sprintf("metadata: {annotations: {poke: '%d'}}", time.Now().UnixNano()))
		ds, err := a.Client.AppsV1().DaemonSets(a.NS).Get(a.Context(), "old", metav1.GetOptions{})
		if a.Must(err); ds.Status.DesiredNumberScheduled > 0 {
			return fmt.Errorf("the DaemonSet still wants pods: %+v", ds.Status)
		}
		return nil
	})
	finish := a.keepBudget(3, 1)
	a.create("", "annotations: {"+v1alpha1.AnnotationOldDaemonSet+": old}")
	a.awaitPods("v1 v1 v1")
	a.awaitReady()
	finish()

	a.annotate(v1alpha1.AnnotationOldDaemonSet, "missing")
	a.setImage("v2")
	a.awaitReady()
}

func TestOrphansAreAdoptedWithoutARestart(t *testing.T) {
	a := deploy(t, 2, "canary: {}")
	before := a.Identities()
	orphan := func(object client.Object) {
		a.Must(a.API.Delete(a.Context(), object, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
		a.Eventually(func() error {
			if err := a.API.Get(a.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%s is still there: %w", object.GetName(), err)
			}
			return nil
		})
	}
	unlabel := fmt.Sprintf("metadata: {labels: {%s: null}}", v1alpha1.LabelManaged)
	awaitAdoption := func() {
		a.Helper()
		active := a.awaitReady().ActiveReplicaSet
		a.Eventually(func() error {
			if slices.ContainsFunc(a.Pods(), func(pod corev1.Pod) bool {
				return len(pod.OwnerReferences) != 1 || pod.OwnerReferences[0].Name != active ||
					pod.Labels[v1alpha1.LabelManaged] == ""
			}) {
				return fmt.Errorf("not all pods are those of %s", active)
			}
			return nil
		})
		a.equal("the pods", a.Identities(), before)
	}

	a.Patch(a.pod(0), unlabel)
	awaitAdoption()

	orphan(a.eds)
	a.create("canary: {}")
	awaitAdoption()

	// This is how another controller's pods are left.
	orphan(a.eds)
	orphan(&a.replicaSets()[0])
	a.Patch(a.pod(0), unlabel)
	a.Patch(a.pod(1), unlabel)
	a.create("canary: {}")
	awaitAdoption()
}

func TestANewManagerCarriesOnWithACanary(t *testing.T) {
	a := newAgent(t, rig(t), 3)
	a.create("canary: {}")
	a.awaitReady()
	a.setImage("v2")
	a.awaitPods("v2 v1 v1")
	was := a.await("the canary's pod", func(s *status) bool { return s.Canary.FirstPod != nil }).Canary
	before := a.Identities()
	a.RestartManager(t, nil)
	a.equal("the canary", a.flush().Canary, was)
	a.equal("the pods", a.Identities(), before)
}
