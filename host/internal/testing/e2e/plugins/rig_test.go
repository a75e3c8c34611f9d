package plugins

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/cli"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var (
	rig       func(testing.TB) *e2e.Rig
	recordDir string
	// exported holds the samples that Prometheus scrapes, by series.
	exported sync.Map
)

func TestMain(m *testing.M) {
	testscript.Main(suite{m}, map[string]func(){"tack": func() { os.Exit(cli.Main()) }})
}

type suite struct{ m *testing.M }

func (s suite) Run() int {
	code, err := s.run()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

func (s suite) run() (code int, err error) {
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for series, value := range exported.Range {
			fmt.Fprintln(w, series, value)
		}
	}))
	defer exporter.Close()
	if recordDir, err = os.MkdirTemp("", "tack-record-"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(recordDir)) }()
	prometheus, err := testcluster.StartPrometheus(context.Background(), exporter.Listener.Addr().String())
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, prometheus.Stop()) }()

	var stop func()
	rig, stop = e2e.Shared(e2e.Options{
		Nodes:        []testcluster.Node{{Name: "n1"}},
		ServeMetrics: true,
		Manager: manager.Options{
			Controllers: []string{"asts"},
			RecordDir:   recordDir,
			Prometheus:  signals.Options{URL: prometheus.URL, Interval: 500 * time.Millisecond},
		},
	})
	defer stop()
	return s.m.Run(), nil
}

// app is a StatefulSet of four pods, in a namespace of its own.
type app struct {
	*e2e.Namespace
	set client.Object
}

// deploy returns once the pods are ready.
func deploy(n *e2e.Namespace, plugins string) *app {
	a := &app{n, n.Create(`
apiVersion: apps.tack.dev/v1alpha1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 4
  podManagementPolicy: Parallel
  plugins: ` + plugins + `
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: v1}]}`)}
	a.awaitRollout(v1alpha1.RolloutComplete, "", "v1 v1 v1 v1")
	return a
}

func (a *app) setImage(image string) {
	a.Helper()
	a.Patch(a.set, `[{op: add, path: /spec/template/spec/containers/0/image, value: `+image+`}]`)
}

// await waits until the status of the latest generation passes a check.
func (a *app) await(check func(*v1alpha1.StatefulSetStatus) error) {
	a.Helper()
	a.Eventually(func() error {
		set := &v1alpha1.StatefulSet{}
		a.Must(a.API.Get(a.Context(), a.Key("db"), set))
		if set.Status.ObservedGeneration != set.Generation || set.Status.Rollout == nil {
			return fmt.Errorf("generation %d is not observed: %+v", set.Generation, set.Status)
		}
		return check(&set.Status)
	})
}

// awaitRollout waits for a phase whose reason has that part, and for ready pods
// with those images.
func (a *app) awaitRollout(phase v1alpha1.RolloutPhase, part, images string) {
	a.Helper()
	a.await(func(s *v1alpha1.StatefulSetStatus) error {
		var got []string
		for _, pod := range a.Pods() {
			got = append(got, pod.Spec.Containers[0].Image)
		}
		if s.Rollout.Phase != phase || !strings.Contains(s.Rollout.Reason, part) ||
			s.ReadyReplicas != 4 || strings.Join(got, " ") != images {
			return fmt.Errorf("the pods run %v, %d are ready, and the rollout is %+v: %v",
				got, s.ReadyReplicas, s.Rollout,
				meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionStrategyReady))
		}
		return nil
	})
}

// declare makes a Plugin with a timeout that a busy machine cannot reach.
func declare(n *e2e.Namespace, name, spec string) client.Object {
	n.Helper()
	return n.Create(`{apiVersion: apps.tack.dev/v1alpha1, kind: Plugin, metadata: {name: ` + name + `}, ` +
		`spec: {limits: {timeout: 30s}, ` + spec + `}}`)
}

func artifact(reference, digest string) string {
	return fmt.Sprintf(`sha256: %q, source: {oci: {reference: %q}}`, digest, reference)
}

// tack runs the command with no credentials, and returns all that it prints.
func tack(t *testing.T, wantExit int, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "tack", args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantExit {
		t.Fatalf("tack %v: %v, want exit status %d\n%s", args, err, wantExit, output)
	}
	return string(output)
}
