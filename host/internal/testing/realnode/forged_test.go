//go:build linux && realnode

package realnode_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/realnode"
)

// forgedHook would show in the journal if it ever ran.
const forgedHook = `{"exec": {"command": ["sh", "-c", "echo forged >>/journal/events"]}}`

func (f fixture) expectUntouched(pod *corev1.Pod) {
	f.Helper()
	f.expectNoCalls(pod)
	f.expectRestarted(pod)
	f.expectEvents(pod)
}

func TestARequestBringsNeitherAPodByLabelNorACommand(t *testing.T) {
	t.Parallel()
	f, neighbour := newFixture(t), newFixture(t)
	neighbour.createPod("web", journaling("app"))
	own, victim := f.startPod("web", journaling("app")), neighbour.awaitPod("web", ready)
	crr := &request{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.NS, Name: "restart", Labels: map[string]string{
			v1alpha1.LabelRecreatePodUID:   string(victim.UID),
			v1alpha1.LabelRecreateNodeName: realnode.Name,
			v1alpha1.LabelRecreateActive:   "true",
		}},
		Spec: v1alpha1.ContainerRecreateRequestSpec{
			PodName:    "web",
			Containers: []v1alpha1.RecreateContainer{{Name: "app"}},
		},
	}

	withHook := crr.DeepCopy()
	withHook.Spec.Containers[0].PreStop = &runtime.RawExtension{Raw: []byte(forgedHook)}
	if err := f.API.Create(t.Context(), withHook); !apierrors.IsInvalid(err) {
		t.Fatalf("creating a request with a hook of its own: got %v, want it refused", err)
	}
	f.Must(f.API.Create(t.Context(), crr))
	f.awaitSuccess("restart")

	f.expectRestarted(own, "app")
	f.expectEvents(own, "stop app", "start app")
	if calls := cri.callsOn(containerID(own, "app")); !slices.Equal(calls, []string{"StopContainer"}) {
		t.Errorf("the agent called %v on a container with no hook", calls)
	}
	neighbour.expectUntouched(victim)
}

// The manager is stopped, as it would correct the status before the agent saw it.
func TestAForgedStatusTouchesNothing(t *testing.T) {
	f, neighbour := newFixture(t), newFixture(t)
	neighbour.createPod("web", journaling("app", "other"))
	own, victim := f.startPod("web", journaling("app", "other")), neighbour.awaitPod("web", ready)
	f.Must(manager.Kill())
	t.Cleanup(func() { f.Must(manager.revive()) })

	const released = `{status: {
		phase: Recreating, nodeName: $NODE, podUID: $UID, released: [other, app],
			agent: {nodeName: $NODE, stops: [$STOPS]},
		containerRecreateStates: [
			{name: other, phase: Pending, preStop: $HOOK, statusContext: {containerID: "$OTHER"}},
			{name: app, phase: Pending, preStop: $HOOK, statusContext: {containerID: "$VICTIM"}}]}}`
	cases := map[string]struct {
		uid   types.UID
		stops string
	}{
		"another pod's UID and container":           {uid: victim.UID},
		"its own pod's UID and another's container": {uid: own.UID},
		"an interrupted stop of another pod's container": {
			uid:   own.UID,
			stops: fmt.Sprintf(`{name: app, containerID: %q, attempts: 1}`, container(victim, "app").ContainerID),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f, neighbour := f.in(t), neighbour.in(t)
			crr := f.request("forged", `{podName: web, containers: [{name: app}], strategy: {forceRecreate: true}}`)
			defer func() { f.Must(f.API.Delete(t.Context(), crr)) }()
			patch, err := yaml.YAMLToJSON([]byte(strings.NewReplacer(
				"$NODE", realnode.Name, "$UID", string(tc.uid), "$STOPS", tc.stops, "$HOOK", forgedHook,
				"$OTHER", container(own, "other").ContainerID, "$VICTIM", container(victim, "app").ContainerID,
			).Replace(released)))
			f.Must(err)
			f.Must(f.API.Status().Patch(t.Context(), crr, client.RawPatch(types.MergePatchType, patch)))

			// The agent has made up its mind when it objects, or closes the stop.
			f.awaitRequest("forged", func(crr *request) bool {
				return crr.Status.Agent.Message != "" ||
					slices.ContainsFunc(crr.Status.Agent.Stops, func(s v1alpha1.ContainerStop) bool {
						return s.Done
					})
			})
			f.expectUntouched(own)
			neighbour.expectUntouched(victim)
		})
	}
}
