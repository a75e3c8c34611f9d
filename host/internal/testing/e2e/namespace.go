package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// patience is far more than anything takes, even on a busy machine.
const patience = 5 * time.Minute

// Namespace is one test's part of a rig. Its methods fail the test on an error.
type Namespace struct {
	testing.TB
	*Rig
	// NS is the namespace's name.
	NS string

	requests atomic.Int32
}

// Namespace makes a namespace for a test. If the test fails, the manager's log
// lines about that namespace are shown.
func (r *Rig) Namespace(tb testing.TB) *Namespace {
	tb.Helper()
	name, err := r.NewNamespace(tb.Context(), "test")
	if err != nil {
		tb.Fatal(err)
	}
	n := &Namespace{TB: tb, Rig: r, NS: name}
	tb.Cleanup(func() {
		if tb.Failed() && n.logFile != "" {
			lines := n.LogLines()
			tb.Logf("the manager's log:\n%s", strings.Join(lines[max(len(lines)-20, 0):], "\n"))
		}
	})
	return n
}

// LogLines returns the lines of the manager's log that name the namespace.
func (n *Namespace) LogLines() []string {
	log, err := os.ReadFile(n.logFile)
	n.Must(err)
	return slices.DeleteFunc(strings.Split(string(log), "\n"),
		func(line string) bool { return !strings.Contains(line, n.NS) })
}

// Must fails the test if there is an error.
func (n *Namespace) Must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

// Eventually waits until check returns nil.
func (n *Namespace) Eventually(check func() error) {
	n.Helper()
	var last error
	err := wait.PollUntilContextTimeout(n.Context(), 100*time.Millisecond, patience, true,
		func(context.Context) (bool, error) {
			last = check()
			return last == nil, n.Err()
		})
	if err != nil {
		n.Fatalf("%v, while: %v", err, last)
	}
}

// Key returns the key of an object in the namespace.
func (n *Namespace) Key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: n.NS, Name: name}
}

// Create creates the object of a YAML manifest in the namespace, refusing
// unknown fields as kubectl does, and returns it.
func (n *Namespace) Create(manifest string) client.Object {
	n.Helper()
	object := &unstructured.Unstructured{}
	n.Must(yaml.Unmarshal([]byte(manifest), object))
	object.SetNamespace(n.NS)
	n.Must(n.API.Create(n.Context(), object, client.FieldValidation(metav1.FieldValidationStrict)))
	return object
}

// Patch applies a merge patch, or a JSON patch if it is a list, written as YAML.
func (n *Namespace) Patch(object client.Object, patch string) {
	n.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	n.Must(err)
	kind := types.MergePatchType
	if data[0] == '[' {
		kind = types.JSONPatchType
	}
	n.Must(n.API.Patch(n.Context(), object, client.RawPatch(kind, data),
		client.FieldValidation(metav1.FieldValidationStrict)))
}

// Request asks something of a workload's rollout, and returns the request's id.
func (n *Namespace) Request(workload client.Object, verb v1alpha1.RolloutVerb) string {
	n.Helper()
	id := fmt.Sprint(n.requests.Add(1))
	n.Patch(workload, fmt.Sprintf(`{metadata: {annotations: {%s: '{"id":%q,"verb":%q}'}}}`,
		v1alpha1.AnnotationRolloutRequest, id, verb))
	return id
}

// Writes returns the manager's writes in the namespace so far, without events.
func (n *Namespace) Writes() []testcluster.Write {
	n.Helper()
	writes, err := n.Cluster.Writes(n.Context(), n.user.Name)
	n.Must(err)
	return slices.DeleteFunc(writes, func(w testcluster.Write) bool {
		return w.Namespace != n.NS || w.Resource == "events"
	})
}

// AwaitEvent waits for an event with that reason whose text has the given part.
func (n *Namespace) AwaitEvent(reason, part string) {
	n.Helper()
	n.Eventually(func() error {
		events := &corev1.EventList{}
		n.Must(n.API.List(n.Context(), events, client.InNamespace(n.NS), client.MatchingFields{"reason": reason}))
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, part) }) {
			return fmt.Errorf("none of %d %s events says %q", len(events.Items), reason, part)
		}
		return nil
	})
}

// Condition returns an error unless the list has that condition with that
// reason, and a message with the given part.
func Condition(conditions []metav1.Condition, kind, reason, part string) error {
	c := meta.FindStatusCondition(conditions, kind)
	if c == nil || c.Reason != reason || !strings.Contains(c.Message, part) {
		return fmt.Errorf("want condition %s with reason %s saying %q, got %+v", kind, reason, part, c)
	}
	return nil
}
