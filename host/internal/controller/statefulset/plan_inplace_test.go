package statefulset

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/lifecycle"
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
		w := settled(t, 1, rolling(policy))
		w.pods[0].Spec.ReadinessGates = nil
		w.setImage("v2")
		a, _ := w.decide()
		w.equal("warnings under "+policy, len(a.undrained), want.warnings)
		w.settle()
		w.did(want.did)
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
		w := settled(t, 1, rolling(inPlace+", inPlaceUpdateStrategy: {"+c.tuning+"}"))
		w.set.Spec.Template.Annotations = map[string]string{c.key: "new"}
		w.setImage(c.image)
		w.settle()
		w.did(c.want)
		w.equal("the pod's "+c.key, w.pods[0].Annotations[c.key], "new")
	}
}

func TestAResizeThatTheNodeDoesNotFinishEnds(t *testing.T) {
	for _, report := range []corev1.PodCondition{
		{Type: corev1.PodResizePending, Reason: corev1.PodReasonDeferred},
		{Type: corev1.PodResizeInProgress, Reason: corev1.PodReasonError},
		{Type: corev1.PodResizeInProgress},
	} {
		w := settled(t, 1, rolling(inPlace))
		w.set.Spec.Template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("2")
		w.set.Generation++
		w.pass()
		w.did("patch 0")
		w.setCondition(w.pods[0], report.Type, true).Reason = report.Reason
		w.sleep(time.Minute)
		w.pass()
		w.says(v1alpha1.ConditionReady, "pod db-0 waits, as its node")
		w.equal("the alarm", w.alarm, w.now.Add(4*time.Minute))
		w.sleep(4*time.Minute - time.Second)
		w.pass()
		w.did("")
		w.sleep(time.Second)
		w.pass()
		w.did("delete 0")
	}
}

func TestAResizeEndsAlthoughTheNodeReportsWholeBytes(t *testing.T) {
	w := newWorld(t, 1, rolling(inPlace))
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse("1Gi")
	w.settle()
	w.log = nil
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse("1.2Gi")
	w.set.Generation++
	w.pass()
	w.did("patch 0")
	reported := w.pods[0].Spec.Containers[0].Resources.DeepCopy()
	reported.Requests[corev1.ResourceMemory] = resource.MustParse("1288490189")
	w.pods[0].Status.ContainerStatuses[0].Resources = reported
	for w.pass() {
	}
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestGoingBackDuringAGracePeriodReturnsThePodAtOnce(t *testing.T) {
	w := settled(t, 1, rolling(inPlace+", inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"))
	w.setImage("v2")
	w.settle()
	w.setImage("v1")
	w.settle()
	w.did("")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestABrokenPodGoesBackOutOfTurnAfterItsGracePeriod(t *testing.T) {
	w := settled(t, 3, rolling(inPlace+", maxUnavailable: 1"))
	w.setImage("v2")
	w.edit(rolling("partition: 2"))
	w.settle()
	w.setImage("bad")
	delete(w.pods, 1)
	w.edit(rolling("partition: 1"))
	w.settle()
	w.runs("0:v1 1:bad 2:v2")

	w.edit(rolling("partition: 0, inPlaceUpdateStrategy: {gracePeriodSeconds: 2}"))
	w.setImage("v1")
	w.settle()
	w.sleep(2 * time.Second)
	w.settle()
	w.runs("0:v1 1:v1 2:v2")
}

func TestAResizeThatIsSentLateWaitsForTheHookAgain(t *testing.T) {
	w := settled(t, 1, rolling(inPlace)+"lifecycle: {inPlaceUpdate: {labelsHandler: {hook: x}}}")
	before := w.pods[0].Spec.DeepCopy()
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("2")
	w.set.Generation++
	w.pass()
	w.did("patch 0")

	// As if the resize had been refused, and the pod had gone back into service.
	w.pods[0].Spec = *before
	w.pods[0].Labels[lifecycle.LabelState], w.pods[0].Labels["hook"] = string(lifecycle.Normal), "x"
	w.settle()
	w.did("")
	w.equal("states", w.states(), "[PreparingUpdate]")
	delete(w.pods[0].Labels, "hook")
	w.settle()
	w.did("patch 0")
}
