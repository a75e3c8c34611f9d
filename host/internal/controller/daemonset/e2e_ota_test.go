package daemonset_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

const ota = v1alpha1.AnnotationUpdateStrategy + ": OTA"

// awaitCondition returns the message of a pod's condition, once it has the status
// and the reason.
func (f *fleet) awaitCondition(
	node int, kind corev1.PodConditionType, status corev1.ConditionStatus, reason string,
) (message string) {
	f.Helper()
	f.Eventually(func() error {
		c := pods.Condition(f.pod(node), kind)
		if c == nil || c.Status != status || c.Reason != reason {
			return fmt.Errorf("node %d has %+v, want %s %s %s", node, c, kind, status, reason)
		}
		message = c.Message
		return nil
	})
	return message
}

func TestOTAMarksOldPodsAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, ota)
	f.awaitCondition(0, v1alpha1.PodNeedUpgrade, "False", "")
	f.setNodesReady(false, 2)

	// One pod that cannot be marked does not keep the others from it.
	allow := f.refuse("UPDATE", "pods/status", f.pod(0))
	f.setImage("app:2")
	message := f.awaitCondition(2, v1alpha1.PodNeedUpgrade, "True", "")
	allow()
	f.awaitCondition(0, v1alpha1.PodNeedUpgrade, "True", "")
	f.awaitReady("Holding", "each node's owner upgrades it")

	f.Must(f.API.Delete(f.Context(), f.pod(1)))
	f.awaitCondition(1, v1alpha1.PodNeedUpgrade, "False", "")
	if want := "controllerrevision: " + f.pod(1).Labels[appsv1.DefaultDaemonSetUniqueLabelKey]; message != want {
		t.Errorf("the message is %q, want %q", message, want)
	}

	// Back on the first template, a pod of the first generation is new again.
	f.setImage("app:1")
	f.awaitCondition(0, v1alpha1.PodNeedUpgrade, "False", "")
	f.awaitCondition(1, v1alpha1.PodNeedUpgrade, "True", "")
	f.expectDeletes(0)

	f.annotate(v1alpha1.AnnotationUpdateStrategy + ": null")
	f.Eventually(func() error {
		if f.status().UID != "" {
			return errors.New("the status is still there")
		}
		return nil
	})
	for _, pod := range f.Pods() {
		if pods.Condition(&pod, v1alpha1.PodNeedUpgrade) != nil || pods.Condition(&pod, corev1.PodReady) == nil {
			t.Errorf("pod %s is left with %+v", pod.Name, pod.Status.Conditions)
		}
	}
}

func (f *fleet) patchStatus(pod *corev1.Pod, status string) {
	f.Helper()
	f.Must(f.API.Status().Patch(f.Context(), pod,
		client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":`+status+`}`))))
}

// pull asks for the images on node 0, and has the Job's container report a state.
func (f *fleet) pull(target, state string) {
	f.Helper()
	f.patchStatus(f.pod(0),
		fmt.Sprintf(`{"conditions":[{"type":"PodImageReady","status":"False","reason":null,"message":%q}]}`, target))
	jobs, pullers := &batchv1.JobList{}, &corev1.PodList{}
	f.Eventually(func() error {
		f.Must(f.API.List(f.Context(), jobs, client.InNamespace(f.NS)))
		if len(jobs.Items) != 1 {
			return fmt.Errorf("there are %d Jobs", len(jobs.Items))
		}
		f.Must(f.API.List(f.Context(), pullers, client.InNamespace(f.NS), client.MatchingLabels{
			batchv1.ControllerUidLabel: string(jobs.Items[0].UID),
		}))
		if len(pullers.Items) != 1 {
			return errors.New("the Job has no pod")
		}
		return nil
	})
	puller := &pullers.Items[0]
	if c := puller.Spec.Containers[0]; puller.Spec.NodeName != f.node(0) || c.Image != "app:2" ||
		c.ImagePullPolicy != corev1.PullAlways ||
		len(puller.Spec.ImagePullSecrets) != 1 || puller.Spec.Tolerations[0].Key != "edge" ||
		jobs.Items[0].OwnerReferences[0].UID != f.pod(0).UID {
		f.Fatalf("the Job is %+v", jobs.Items[0])
	}
	f.patchStatus(puller, `{"containerStatuses":[{"name":"prepull-app","image":"app:2","state":`+state+`}]}`)
	f.Eventually(func() error {
		if f.Must(f.API.List(f.Context(), jobs, client.InNamespace(f.NS))); len(jobs.Items) > 0 {
			return errors.New("the Job is still there")
		}
		return nil
	})
}

func TestAPrePullFailsAndSucceedsOnANewRequest(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, ota)
	// The test plays this node's kubelet, and the Job must pass the strictest admission.
	f.setNodesReady(false, 0)
	namespace := &corev1.Namespace{}
	namespace.Name = f.NS
	f.Patch(namespace, "{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	f.Patch(f.ds, `{spec: {template: {spec: {containers: [{name: app, image: "app:2", securityContext: {
		allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true,
		seccompProfile: {type: RuntimeDefault}}}],
		imagePullSecrets: [{name: regcred}], tolerations: [{key: edge, operator: Exists}]}}}}`)
	target := f.awaitCondition(0, v1alpha1.PodNeedUpgrade, "True", "")

	f.pull(target, `{"waiting":{"reason":"InvalidImageName"}}`)
	if message := f.awaitCondition(0, v1alpha1.PodImageReady, "False",
		v1alpha1.ReasonPullImageFail); !strings.Contains(message, "Job image-pre-pull-agent-") {
		t.Errorf("the message is %q", message)
	}
	f.pull(target, `{"terminated":{"reason":"StartError","exitCode":128}}`)

	// The answer stays tied to the revision that it was for.
	f.setImage("app:3")
	f.flush()
	pulled, wanted := f.awaitCondition(0, v1alpha1.PodImageReady, "True", v1alpha1.ReasonPullImageSuccess),
		f.awaitCondition(0, v1alpha1.PodNeedUpgrade, "True", "")
	if jobs := f.count("create", "jobs"); pulled != target || wanted == target || jobs != 2 {
		t.Errorf("%d Jobs pulled %q; the target was %q and is %q", jobs, pulled, target, wanted)
	}
}
