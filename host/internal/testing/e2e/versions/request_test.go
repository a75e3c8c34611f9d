package versions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/deploy"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// expectPromotionOnRecord checks that the history and the manager's log tell of a rollout that was held and promoted.
func (a *app) expectPromotionOnRecord() {
	a.Helper()
	history, err := a.found.History(a.Context())
	a.Must(err)
	rollouts := history[len(history)-1].Rollouts
	if len(rollouts) != 1 || rollouts[0].Outcome != rollout.Completed || len(rollouts[0].Requests) != 1 ||
		rollouts[0].Requests[0].Verb != v1alpha1.VerbPromote || rollouts[0].Requests[0].By == "" {
		a.Errorf("the last revision has %+v, want one completed rollout that a named user has promoted", rollouts)
	}
	a.Eventually(func() error {
		for _, change := range []string{"to=Holding cause=Judge", "to=Complete"} {
			tells := func(line string) bool {
				return strings.Contains(line, change) && strings.Contains(line, " name=app ")
			}
			if !slices.ContainsFunc(a.LogLines(), tells) {
				return fmt.Errorf("no line of the log says %q: %q", change, a.LogLines())
			}
		}
		return nil
	})
}

func TestThePolicyAndTheManagerFindTheSameName(t *testing.T) {
	if !strings.Contains(deploy.Manager, "findAll(r'"+rollout.NamePattern+"')") {
		t.Errorf("the chart's policy lacks the pattern %s", rollout.NamePattern)
	}
}

func TestARequestMayGiveOnlyItsSendersName(t *testing.T) {
	t.Parallel()
	const idle = `{metadata: {labels: {app: app}}, spec: {nodeSelector: {pool: none},
		containers: [{name: app, image: "app:1"}]}}`
	const selected = `selector: {matchLabels: {app: app}}`
	specs := map[string]string{
		"asts": "replicas: 0, template: " + idle + ", " + selected, "ds": "template: " + idle + ", " + selected,
		"clone": "replicas: 0, template: " + idle + ", " + selected, "eds": "strategy: {}, template: " + idle,
		"rg": selected,
		"ud": "replicas: 0, topology: {subsets: [{name: a}]}, " + selected +
			", template: {deploymentTemplate: {spec: {template: " + idle + "}}}",
	}
	shared := rig(t).Namespace(t)
	shared.Must(shipped.AdmissionPolicies(t.Context(), shared.Cluster))
	login := func(name string) client.Client {
		user, err := shared.User(name, "system:masters")
		shared.Must(err)
		api, err := client.New(user.Config, client.Options{})
		shared.Must(err)
		return api
	}
	alice, bob := login("alice"), login(`corp\bob`)

	for _, kind := range kinds.All {
		if !kind.RollsOut() {
			continue
		}
		t.Run(kind.ShortName, func(t *testing.T) {
			t.Parallel()
			n := rig(t).Namespace(t)
			request := func(more string) string { return `{"id":"1","verb":"pause"` + more + `}` }
			manifest := func(request string) *unstructured.Unstructured {
				object := &unstructured.Unstructured{}
				n.Must(yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: %s, kind: %s, spec: {%s},
					metadata: {name: app, namespace: %s, annotations: {%s: %q}}}`, kind.GroupVersion(), kind.Kind,
					specs[kind.ShortName], n.NS, v1alpha1.AnnotationRolloutRequest, request), object))
				return object
			}
			patch := func(user client.Client, metadata string, options ...client.PatchOption) error {
				return user.Patch(t.Context(), manifest(""),
					client.RawPatch(types.MergePatchType, []byte(`{"metadata":`+metadata+`}`)), options...)
			}
			annotation := func(value string) string {
				return fmt.Sprintf(`{"annotations":{%q:%q}}`, v1alpha1.AnnotationRolloutRequest, value)
			}
			byAlice := request(`,"by":"alice"`)

			// A restore from backup creates the workload with the last request on it.
			n.Must(bob.Create(t.Context(), manifest(byAlice)))
			for _, forged := range []string{
				`,"force":true,"by":"alice"`, `, "by" : "alice"`, `,"by":"corp\\bob","by":"alice"`,
				`,"by":"alice\"corp\\bob"`, `,"by":"corp\\bob "`,
			} {
				n.Eventually(func() error { // The policy takes a moment to come into force.
					err := patch(bob, annotation(request(forged)), client.DryRunAll)
					if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), `set "by" to "corp\\bob"`) {
						return errors.Join(errors.New("want a refusal of "+forged), err)
					}
					return nil
				})
			}

			// Alice's request is in nobody's way.
			n.Must(patch(bob, `{"labels":{"team":"db"},"annotations":{"note":"hello"}}`))
			n.Must(bob.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(manifest(byAlice)),
				client.FieldOwner("gitops"), client.ForceOwnership))
			for _, allowed := range []string{request(`, "by": "corp\\bob"`), request(""), request(`,"by":""`), "{"} {
				n.Must(patch(bob, annotation(allowed)))
			}
			n.Must(patch(alice, annotation(byAlice)))
			n.Must(patch(bob, `{"annotations":null}`))
			n.Must(patch(bob, `{"labels":null}`))
			if err := patch(bob, annotation(byAlice)); !apierrors.IsForbidden(err) {
				t.Errorf("a repeat of alice's request got %v, want a refusal", err)
			}
		})
	}
}
