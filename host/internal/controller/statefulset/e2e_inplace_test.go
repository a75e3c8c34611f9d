package statefulset_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

// patchStatus sets fields of a pod's status, given as YAML.
func (a *app) patchStatus(ordinal int, fields string) {
	a.Helper()
	patch, err := yaml.YAMLToJSON([]byte("{status: {" + fields + "}}"))
	a.Must(err)
	a.Must(a.API.Status().Patch(a.Context(), a.pod(ordinal), client.RawPatch(types.StrategicMergePatchType, patch)))
}

// report plays a node whose container has restarted so often. Whatever the spec
// says, it reports the first image, as a kubelet does for another name of it.
func (a *app) report(ordinal, restarts int, running bool) {
	a.Helper()
	state := "waiting: {reason: ErrImagePull}"
	if running {
		state = "running: {}"
	}
	a.patchStatus(ordinal,
		fmt.Sprintf(`phase: Running, containerStatuses: [{name: db, image: "db:v1", imageID: "sha256:1",
		containerID: "test://%[1]d", restartCount: %[1]d, ready: %[2]t, state: {%[3]s},
		  resources: {requests: {cpu: 10m}}}]`, restarts, running, state))
	if running {
		a.awaitPod(ordinal, "an open gate", gateIsOpen)
		a.patchStatus(ordinal, "conditions: [{type: Ready, status: 'True'}]")
	}
}

func gateIsOpen(pod *corev1.Pod) bool {
	gate := pods.Condition(pod, inplace.Gate)
	return gate != nil && gate.Status == corev1.ConditionTrue
}

// deployByHand returns a set that is ready, and whose pods only change as the
// test reports.
func deployByHand(t *testing.T, replicas int, policy string) *app {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: byHandNode}, Spec: corev1.NodeSpec{Unschedulable: true}}
	if err := rig(t).API.Create(t.Context(), node); client.IgnoreAlreadyExists(err) != nil {
		t.Fatal(err)
	}
	a := start(t, spec{replicas: replicas, byHand: true, rolling: "podUpdatePolicy: " + policy})
	for ordinal := range replicas {
		a.awaitPod(ordinal, "an open gate", gateIsOpen)
		a.report(ordinal, 0, true)
	}
	a.awaitReady()
	return a
}

func (a *app) awaitTag(ordinal int, tag string) *corev1.Pod {
	a.Helper()
	return a.awaitPod(ordinal, "image "+tag, func(pod *corev1.Pod) bool { return tagOf(pod) == tag })
}

func TestAnotherNameForTheSameImageFinishes(t *testing.T) {
	t.Parallel()
	a := deployByHand(t, 4, "InPlaceIfPossible")
	order := a.watchRollout(4, 1, "alias")
	a.setImage("alias")
	for ordinal := 3; ordinal >= 0; ordinal-- {
		a.awaitTag(ordinal, "alias")
		a.report(ordinal, 1, true)
	}
	a.equal("updated", a.awaitReady().Status.UpdatedAvailableReplicas, 4)
	a.equal("order", order(), "db-3 db-2 db-1 db-0")
}

func TestARollbackIsNotDoneUntilAContainerRuns(t *testing.T) {
	t.Parallel()
	a := deployByHand(t, 1, "InPlaceIfPossible")
	a.setImage("missing")
	a.awaitTag(0, "missing")
	a.report(0, 0, false)
	a.sync(0)
	a.setImage("v1")
	a.awaitTag(0, "v1")
	a.equal("phase and gate", []any{a.flush().Rollout.Phase, gateIsOpen(a.pod(0))}, "[Progressing false]")
	a.report(0, 1, true)
	a.awaitReady()
}

func TestAnInfeasibleResizeEnds(t *testing.T) {
	t.Parallel()
	refuse := func(t *testing.T, policy string) (*app, types.UID) {
		t.Parallel()
		a := deployByHand(t, 1, policy)
		a.setContainer("resources", "{requests: {cpu: 900}}")
		pod := a.awaitPod(0, "the resize", func(pod *corev1.Pod) bool {
			return pod.Spec.Containers[0].Resources.Requests.Cpu().Value() == 900
		})
		a.patchStatus(0, "conditions: [{type: PodResizePending, status: 'True', reason: Infeasible, message: too big}]")
		return a, pod.UID
	}
	t.Run("in a new pod", func(t *testing.T) {
		a, old := refuse(t, "InPlaceIfPossible")
		a.awaitPod(0, "a successor", func(pod *corev1.Pod) bool { return pod.UID != old })
	})
	t.Run("in a condition", func(t *testing.T) {
		a, _ := refuse(t, "InPlaceOnly")
		a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate, "too big")
		a.equal("deletes", a.deleted(), "")
	})
}

func TestAPodIsUnreadyForTheGracePeriodBeforeItGetsTheImage(t *testing.T) {
	t.Parallel()
	a := deploy(t,
		spec{replicas: 1, rolling: "podUpdatePolicy: InPlaceOnly, inPlaceUpdateStrategy: {gracePeriodSeconds: 3}"})
	var shut time.Time
	finish := a.WatchPods(func(all []*corev1.Pod) error {
		if pod := all[0]; tagOf(pod) == "v1" && !gateIsOpen(pod) && !pods.IsReady(pod) {
			shut = pods.Condition(pod, inplace.Gate).LastTransitionTime.Time
		}
		return nil
	})
	a.setImage("v2")
	a.awaitReady()
	finish()
	started := a.pod(0).Status.ContainerStatuses[0].State.Running.StartedAt
	if shut.IsZero() || started.Sub(shut) < 3*time.Second {
		t.Errorf("the gate was shut at %s, and the new container started at %s", shut, started)
	}
}

func TestADamagedRecordIsReportedAndSpendsBudget(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2,
		rolling: "podUpdatePolicy: InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 3600}"})
	a.setImage("v2")
	pod := a.awaitPod(1, "its grace period", func(pod *corev1.Pod) bool {
		return pod.Annotations[inplace.AnnotationGrace] != ""
	})
	a.Patch(pod, "{metadata: {annotations: {"+inplace.AnnotationGrace+": '{'}}}")
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate, inplace.AnnotationGrace)
	a.rests("0:v1 1:v1 (unready)")
}

func TestAnUpdateThatIsCalledOffGivesBackItsHold(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 1, rolling: "podUpdatePolicy: InPlaceOnly",
		more: "lifecycle: {inPlaceUpdate: {labelsHandler: {hook: x}, markPodNotReady: true}}"})
	a.label(0, "hook: x")
	a.sync(0)
	a.setImage("v2")
	a.awaitState(0, lifecycle.PreparingUpdate, false)
	a.setImage("v1")
	a.equal("restarts", a.awaitState(0, lifecycle.Normal, true).Status.ContainerStatuses[0].RestartCount, 0)
	a.awaitReady()
}
