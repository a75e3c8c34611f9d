package statefulset_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestAPodWithoutGatesIsReplacedIfItShouldBeDrained(t *testing.T) {
	const grace = ", inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"
	for policy, want := range map[string]struct {
		did      string
		warnings int
	}{
		inPlace:                                {"patch 0", 0},
		inPlace + grace:                        {"delete 0, create 0", 0},
		"podUpdatePolicy: InPlaceOnly" + grace: {"patch 0", 1},
	} {
		f := settled(t, 1, rolling(policy))
		f.editPod(0, func(pod *corev1.Pod) { pod.Spec.ReadinessGates = nil })
		f.setImage("v2")
		f.Settle()
		warnings := slices.DeleteFunc(f.Events, func(e simtest.Event) bool { return e.Reason != "NoReadinessGate" })
		f.equal("warnings under "+policy, len(warnings), want.warnings)
		f.did(want.did)
	}
}

func TestAnAnnotationThatIsMeantToRestartPodsDoes(t *testing.T) {
	for _, c := range []struct{ key, tuning, image, want string }{
		{"checksum/config", "", "v1", "delete 0, create 0"},
		{"kubectl.kubernetes.io/restartedAt", "", "v1", "delete 0, create 0"},
		{"checksum/config", "", "v2", "patch 0"},
		{"team", "", "v1", ""},
		{"checksum/config", "restartOnAnnotations: []", "v1", ""},
		{"a.b/hash", "restartOnAnnotations: [a.b/*]", "v1", "delete 0, create 0"},
		{"axb/hash", "restartOnAnnotations: [a.b/*]", "v1", ""},
	} {
		f := settled(t, 1, rolling(inPlace+", inPlaceUpdateStrategy: {"+c.tuning+"}"))
		f.edit("template: {metadata: {annotations: {" + c.key + ": new}}}")
		f.setImage(c.image)
		f.Settle()
		f.did(c.want)
		f.equal("the pod's "+c.key, f.pod(0).Annotations[c.key], "new")
	}
}

func TestAResizeThatTheNodeDoesNotFinishEnds(t *testing.T) {
	for _, report := range []corev1.PodCondition{
		{Type: corev1.PodResizePending, Reason: corev1.PodReasonDeferred},
		{Type: corev1.PodResizeInProgress, Reason: corev1.PodReasonError},
		{Type: corev1.PodResizeInProgress},
	} {
		f := settled(t, 1, rolling(inPlace))
		f.setRequest("cpu: 2")
		f.reconcile()
		f.did("patch 0")
		report.Status = corev1.ConditionTrue
		f.editPod(0, func(pod *corev1.Pod) { pod.Status.Conditions = append(pod.Status.Conditions, report) })
		f.Sleep(time.Minute)
		f.reconcile()
		f.says(v1alpha1.ConditionReady, "pod db-0 is waiting because its node")
		f.equal("the requeue", f.requeueTime(), f.Now().Add(4*time.Minute))
		f.Sleep(4*time.Minute - time.Second)
		f.reconcile()
		f.did("")
		f.Sleep(time.Second)
		f.reconcile()
		f.did("delete 0")
	}
}

func TestAResizeEndsAlthoughTheNodeReportsWholeBytes(t *testing.T) {
	f := unstarted(t, 1, rolling(inPlace))
	f.setRequest("memory: 1Gi")
	f.start()
	f.setRequest("memory: 1.2Gi")
	f.reconcile()
	f.did("patch 0")
	reported := f.pod(0).Spec.Containers[0].Resources.DeepCopy()
	reported.Requests[corev1.ResourceMemory] = resource.MustParse("1288490189")
	f.editPod(0, func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].Resources = reported })
	for f.reconcile() {
	}
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestGoingBackDuringAGracePeriodReturnsThePodAtOnce(t *testing.T) {
	f := settled(t, 1, rolling(inPlace+", inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"))
	f.setImage("v2")
	f.Settle()
	f.setImage("v1")
	f.Settle()
	f.did("")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestABrokenPodGoesBackOutOfTurnAfterItsGracePeriod(t *testing.T) {
	f := settled(t, 3, rolling(inPlace+", maxUnavailable: 1"))
	f.setImage("v2")
	f.edit(rolling("partition: 2"))
	f.Settle()
	f.setImage("bad")
	f.lose(1)
	f.edit(rolling("partition: 1"))
	f.Settle()
	f.runs("0:v1 1:bad 2:v2")

	f.edit(rolling("partition: 0, inPlaceUpdateStrategy: {gracePeriodSeconds: 2}"))
	f.setImage("v1")
	f.Settle()
	f.Sleep(2 * time.Second)
	f.Settle()
	f.runs("0:v1 1:v1 2:v2")
}

func TestAResizeThatIsSentLateWaitsForTheHookAgain(t *testing.T) {
	f := settled(t, 1, rolling(inPlace)+"lifecycle: {inPlaceUpdate: {labelsHandler: {hook: x}}}")
	before := f.pod(0).Spec.DeepCopy()
	f.setRequest("cpu: 2")
	f.reconcile()
	f.did("patch 0")

	// As if the resize had been refused, and the pod had gone back into service.
	f.editPod(0, func(pod *corev1.Pod) { pod.Spec = *before })
	f.label(0, lifecycle.LabelState, string(lifecycle.Normal))
	f.label(0, "hook", "x")
	f.Settle()
	f.did("")
	f.equal("states", f.states(), "[PreparingUpdate]")
	f.unlabel(0, "hook")
	f.Settle()
	f.did("patch 0")
}

func TestAnUnfinishedResizeIsRevertedAfterAFailedDryRun(t *testing.T) {
	f := settled(t, 1, rolling(inPlace))
	f.setRequest("cpu: 2")
	f.reconcile()
	f.did("patch 0")
	f.editPod(0, func(pod *corev1.Pod) {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible,
		})
	})
	f.setRequest("cpu: 3")
	f.FailWrites(simulation.Fails, func(w apiserver.Write) bool { return w.DryRun && w.Verb == "patch" })
	f.reconcile()
	f.did("")
	f.Fault = nil
	f.Sleep(time.Minute)
	f.reconcile()
	f.did("patch 0")
}
