package containerrecreate

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
)

func TestAPlanFromAnOldCopyKeepsTheAgentsRecord(t *testing.T) {
	w := newWorld(t, "").start()
	scheme := runtime.NewScheme()
	w.must(v1alpha1.AddToScheme(scheme))
	server := fake.NewClientBuilder().WithScheme(scheme).WithObjects(w.crr).WithStatusSubresource(w.crr).Build()
	r := &reconciler{Base: controller.NewBase(controller.Env{Client: server, Events: &events.FakeRecorder{}}, ownKind)}
	live := w.crr.DeepCopy()
	live.Status.Agent.Stops = []v1alpha1.ContainerStop{{Name: "a", Attempts: 1}}
	w.must(server.Status().Update(t.Context(), live))

	a, err := plan(t.Context(), w.engine, &w.exit("b").snapshot)
	w.must(err)
	err = r.apply(t.Context(), &w.snapshot, a)

	w.must(server.Get(t.Context(), client.ObjectKeyFromObject(live), live))
	if !apierrors.IsConflict(err) || len(live.Status.Agent.Stops) != 1 {
		t.Errorf("got %v, and the agent's record is %+v", err, live.Status.Agent)
	}
}
