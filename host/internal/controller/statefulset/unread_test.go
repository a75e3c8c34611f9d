package statefulset_test

import (
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func TestAChangeThatCannotBeComparedSaysWhy(t *testing.T) {
	c := simulation.New(simulation.Options{Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})
	c.AddNode("node", nil)
	outcome, set := simulation.Refused, &v1alpha1.StatefulSet{}
	c.StartManager(simulation.ManagerOptions{Fault: func(w apiserver.Write) (f simulation.Fault) {
		if w.Kind.Kind == "PodTemplate" {
			f.Outcome = outcome
		}
		return f
	}})
	expect := func(reason string, err error) {
		t.Helper()
		err = errors.Join(err, c.RunFor(time.Minute), c.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set))
		ready := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady)
		if err != nil || ready.Reason != reason {
			t.Fatalf("got %+v and error %v, want reason %s", ready, err, reason)
		}
	}
	expect(v1alpha1.ReasonAvailable, errors.Join(yaml.UnmarshalStrict([]byte(`
metadata: {namespace: ns, name: db}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:v1"}]}}
`), set), c.Client.Create(t.Context(), set)))
	edit := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"template": {"spec": {"dnsPolicy": "Default"}}}}`))
	expect(v1alpha1.ReasonReadFailed, c.Client.Patch(t.Context(), set, edit))
	outcome = simulation.Succeeds
	expect(v1alpha1.ReasonAvailable, nil)
}
