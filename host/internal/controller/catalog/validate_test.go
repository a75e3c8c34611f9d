package catalog

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
)

const jobSpec = `spec: {containers: [{name: c, image: i}]}`

func toJSON(t *testing.T, document string) string {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(document))
	must(t, err)
	return string(converted)
}

func TestTheAPIServerRefusesBadSignalsAndActions(t *testing.T) {
	f := newFixture(t)
	for spec, want := range map[string]string{
		`signals: [{name: s}]`:                                         "exactly one of query and http",
		`signals: [{name: s, query: up, http: {port: 1}}]`:             "exactly one of query and http",
		`signals: [{name: s, by: pod, http: {port: 1}}]`:               "by goes with query",
		`signals: [{name: s, http: {port: 65536}}]`:                    "from 1 to 65535",
		`signals: [{name: s, http: {port: ""}}]`:                       "from 1 to 65535",
		`signals: [{name: s, http: {port: 1, path: "http://a"}}]`:      "must start with /",
		`signals: [{name: s, http: {port: 1, jsonPath: .a}}]`:          "in braces",
		`actions: [{name: a}]`:                                         "exactly one of http and job",
		`actions: [{name: a, http: {port: 1}, job: {}}]`:               "exactly one of http and job",
		`actions: [{name: a, http: {port: 1}, undo: {}}]`:              "exactly one of http and job",
		`actions: [{name: a, job: {}, undo: {http: {port: 0}}}]`:       "from 1 to 65535",
		`actions: [{name: a-, http: {port: 1}}]`:                       "end with a letter or digit",
		`actions: [{name: a, http: {port: 1}, timeout: 999ms}]`:        "from 1s to 1h",
		`actions: [{name: a, http: {port: 1}, timeout: 61m}]`:          "from 1s to 1h",
		`actions: [{name: a, http: {port: 1}, timeout: "one minute"}]`: "from 1s to 1h",
	} {
		object := named("p")
		object.Object["spec"] = json.RawMessage(toJSON(t, "{source: {bundled: b}, "+spec+"}"))
		wantError(t, api.Create(f.t.Context(), object), want)
	}
}

func TestBadSignalsAndActionsLeaveTheLastGoodVersionServing(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	f.install("p", module("one"))
	good := toJSON(t, `{signals: [{name: s, http: {port: api, path: "/$pod"}}, {name: q, query: up, by: node}],
actions: [{name: a, timeout: 1h, http: {port: 1, body: '["$peer"]'}, undo: {job: {`+jobSpec+`}}}]}`)
	f.patchSpec("p", good)
	f.awaitReady("p", v1alpha1.ReasonLoaded)
	in := f.install("p", module("two"))
	serves := func(p *process, status v1alpha1.PluginStatus) {
		t.Helper()
		p.await("p", in.Digest)
		for _, actions := range [][]v1alpha1.PluginAction{p.Actions("p"), status.Actions} {
			if len(actions) != 1 || actions[0].Undo == nil || actions[0].Undo.Job.Spec.Containers[0].Image != "i" {
				t.Fatalf("the actions are %+v", actions)
			}
		}
		if len(p.Signals("p")) != 2 || len(status.Signals) != 2 {
			t.Fatalf("the signals are %+v, and in status %+v", p.Signals("p"), status.Signals)
		}
	}
	serves(p, f.awaitReady("p", v1alpha1.ReasonLoaded).Status)

	job := func(spec string) string { return `actions: [{name: a, job: {spec: {` + spec + `}}}]` }
	for spec, want := range map[string]string{
		`signals: [{name: s, http: {port: "80"}}]`:                 `spec.signals[0].http.port: "80" must be`,
		`signals: [{name: s, http: {port: 1, path: /$peer}}]`:      "http.path: $peer is not a variable",
		`signals: [{name: s, http: {port: 1, jsonPath: "{..a}"}}]`: "http.jsonPath: it must be one expression",
		`actions: [{name: a, http: {port: 1, body: "a=$pod"}}]`:    "spec.actions[0].http.body: it must be JSON",
		`actions: [{name: a, http: {port: 1, body: '"$Pod"'}}]`:    "$Pod is not a variable",
		`actions: [{name: a, http: {port: 1}, undo: {job: {}}}]`:   "undo.job.spec.containers: add a container",
		job(`template: {}`):            `unknown field "spec.template"`,
		job(`containers: 1`):           "spec.actions[0].job.spec.containers: ",
		job(`containers: [{name: c}]`): "give it a name and an image",
		job(`containers: [{name: c, image: i}], restartPolicy: Always`): "cannot have Always",
		job(`overhead: {cpu: "1e-999999999"}`):                          "exponent",

		job(fmt.Sprintf(`containers: [{name: c, image: %s}]`, strings.Repeat("i", 16<<10))): "the limit is 16384",
	} {
		f.patchSpec("p", good)
		f.patchSpec("p", toJSON(t, spec))
		serves(p, f.awaitReady("p", v1alpha1.ReasonInvalidSpec, want, "is still serving").Status)
	}

	// This spec decodes to the last good one, as decoding drops the unknown field.
	f.patchSpec("p", strings.Replace(good, `"image"`, `"imago":1,"image"`, 1))
	status := f.awaitReady("p", v1alpha1.ReasonInvalidSpec, "imago").Status
	p.stop()
	serves(f.start(), status)
}
