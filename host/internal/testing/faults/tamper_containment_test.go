package faults_test

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/testing/faults"
)

func TestTheCheckerNoticesARevisionThatIsNotContained(t *testing.T) {
	with := func(tamper faults.Tamper) func(uint64) faults.Result {
		return func(seed uint64) faults.Result { return faults.Play(seed, tamper) }
	}
	withoutCanary := misreading(`"canary":{[^}]*}`, `"canary":null`)
	cases := []struct {
		name, kinds, detail string
		play                func(seed uint64) faults.Result
	}{
		{"the record", "asts eds ds ud rg clone", "", with(withoutRecord)},
		{"loss counting", "eds ds", "were lost", with(withoutLosses)},
		{"the judges' target", "asts eds ds ud rg clone", "where [1-9] are allowed", withoutTarget},
		{"the canary", "eds", "where [12] are allowed", with(withoutCanary)},
		{"the rule for no replicas", "asts ud", "called .* stable", with(withoutGuardsWhenEmpty)},
		{"approved nodes", "eds", "moved node-", with(withEveryNodeApproved)},
	}
	for _, tc := range cases {
		for kind := range strings.FieldsSeq(tc.kinds) {
			t.Run(kind+" without "+tc.name, func(t *testing.T) {
				t.Parallel()
				wantBroken(t, kind, faults.Containment, tc.detail, tc.play)
			})
		}
	}
}

// withoutRecord makes a controller store its rollout record under a key that
// nothing reads.
func withoutRecord(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) { env.Client = misfiling{env.Client} })
}

type misfiling struct{ client.Client }

func (c misfiling) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	delete(object.GetAnnotations(), v1alpha1.AnnotationRolloutRecord)
	return c.Client.Create(ctx, object, options...)
}

func (c misfiling) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	data, err := patch.Data(object)
	if err != nil {
		return err
	}
	data = bytes.ReplaceAll(data, []byte(v1alpha1.AnnotationRolloutRecord), []byte("example.com/elsewhere"))
	return c.Client.Patch(ctx, object, client.RawPatch(patch.Type(), data), options...)
}

// withoutLosses shows a controller every node as ready.
func withoutLosses(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) { env.Cache = allReady{env.Cache} })
}

type allReady struct{ client.Reader }

func (r allReady) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	err := r.Reader.List(ctx, into, options...)
	if nodes, ok := into.(*corev1.NodeList); ok {
		for i := range nodes.Items {
			node := &nodes.Items[i]
			node.Spec.Taints = nil
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
	}
	return err
}

// withoutTarget passes a judge's verdict to Tack, but not its target.
func withoutTarget(seed uint64) faults.Result {
	return faults.PlayWithAlteredAnswers(seed, func(_ abi.Request, response abi.Response) {
		if ruling, ok := response.(*abi.JudgeResponse); ok {
			ruling.Target = nil
		}
	})
}

var pluginList = regexp.MustCompile(`"plugins":\[[^\]]*\]`)

// withoutGuardsWhenEmpty shows a controller no plugins while there are no replicas.
var withoutGuardsWhenEmpty = rewriting("spec", func(spec string) string {
	if !strings.Contains(spec, `"replicas":0`) {
		return spec
	}
	return pluginList.ReplaceAllString(spec, `"plugins":null`)
})

var firstMember = regexp.MustCompile(`"members":{"[^"]*":\[`)

// withEveryNodeApproved makes a controller believe that it has approved every
// node.
var withEveryNodeApproved = rewriting("status", func(status string) string {
	var nodes strings.Builder
	for n := range 20 {
		fmt.Fprintf(&nodes, `"node-%d",`, n)
	}
	return strings.ReplaceAll(firstMember.ReplaceAllString(status, "${0}"+nodes.String()), ",]", "]")
})
