package versions

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var pool = map[string]string{"pool": "simulated"}

var rig, stopRig = e2e.Shared(e2e.Options{
	Nodes: []testcluster.Node{{Name: "a", Labels: pool}, {Name: "b", Labels: pool}, {Name: "c", Labels: pool}},
})

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them fit than there are cores. -parallel overrides this.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	code := m.Run()
	stopRig()
	os.Exit(code)
}

func TestTheServerHasTheChosenVersion(t *testing.T) {
	chosen := os.Getenv(testcluster.VersionVariable)
	version, err := rig(t).Client.Discovery().ServerVersion()
	if err != nil || !strings.HasPrefix(version.GitVersion, "v"+chosen) {
		t.Errorf("the server is %v (%v), want %s", version, err, chosen)
	}
}

// app is a workload of that name with three pods, alone in its namespace.
type app struct {
	*e2e.Namespace
	found *workload.Workload
}

// start returns a workload once it is ready. Kind is its short name.
func start(n *e2e.Namespace, kind, manifest string) *app {
	n.Helper()
	n.Create(manifest)
	found, err := workload.Find(n.Context(), n.API, n.NS, kind+"/app")
	n.Must(err)
	a := &app{n, found}
	a.awaitReady("app:1")
	return a
}

func (a *app) edit(patch string) {
	a.Helper()
	a.Patch(a.found.Object.DeepCopy(), patch)
}

// await returns the first view of the present spec that passes a test.
func (a *app) await(what string, test func(*workload.View) bool) (view *workload.View) {
	a.Helper()
	a.Eventually(func() (err error) {
		view, err = a.found.View(a.Context(), "app")
		if err == nil && (view.State == workload.Unobserved || view.Rollout == nil || !test(view)) {
			return fmt.Errorf("waiting for %s: it is %s (%s: %s), with pods %v",
				what, view.State, view.Reason, view.Message, a.Identities())
		}
		return err
	})
	return view
}

func (a *app) awaitReady(image string) {
	a.Helper()
	a.await("every pod to run "+image, func(v *workload.View) bool {
		return v.State == v1alpha1.ConditionReady && len(a.Pods()) == 3 && a.serving(image) == 3
	})
}

// serving counts the ready pods with an image.
func (a *app) serving(image string) (count int) {
	a.Helper()
	for _, pod := range a.Pods() {
		if pod.Spec.Containers[0].Image == image && pods.IsActive(&pod) && pods.IsReady(&pod) {
			count++
		}
	}
	return count
}
