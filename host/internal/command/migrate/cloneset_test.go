package migrate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const webPods = "selector: {matchLabels: {app: web}}, " +
	"template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}"

func web(apiVersion, kind, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: web}, spec: {%s}}\n", apiVersion, kind, spec)
}

// wantMeaning migrates a file with its Deployments, and compares what the documents mean. It wants one warning
// that has the given part, or none if that is empty.
func wantMeaning(t *testing.T, in, want, warning string) {
	t.Helper()
	result, err := Options{Deployments: true}.File(t.Context(), "in.yaml", []byte(in))
	if err != nil {
		t.Fatal(err)
	}
	meaning := func(text string) []any {
		documents := strings.Split(text, "---\n")
		values := make([]any, len(documents))
		for i, document := range documents {
			if err := yaml.Unmarshal([]byte(document), &values[i]); err != nil {
				t.Fatal(err)
			}
		}
		return values
	}
	if diff := cmp.Diff(meaning(want), meaning(string(result.YAML))); diff != "" {
		t.Error(diff)
	}
	notes := withoutMissing(result.Notes)
	if len(notes) != min(len(warning), 1) || !strings.Contains(fmt.Sprint(notes), warning) ||
		slices.ContainsFunc(notes, func(n Note) bool { return n.Blocking }) {
		t.Errorf("got notes %v, want %q", notes, warning)
	}
}

func TestADeploymentRollsAsItDid(t *testing.T) {
	for _, c := range []struct{ replicas, native, want, warning string }{
		{"10", "", "maxSurge: 25%, maxUnavailable: 25%", ""},
		{"10", "maxUnavailable: 0", "maxSurge: 25%, maxUnavailable: 0", ""},
		{"10", "maxSurge: 200%", "maxSurge: 100%, maxUnavailable: 25%", ""},
		{"10", "maxSurge: 0, maxUnavailable: 3", "maxSurge: 0, maxUnavailable: 3", ""},
		{"10", "maxSurge: 0, maxUnavailable: 100%", "maxSurge: 0, maxUnavailable: 100%", ""},
		{"10", "maxSurge: 0", "maxSurge: 0, maxUnavailable: 20%", "to stay at 2 of 10 pods"},
		{"7", "maxSurge: 0%, maxUnavailable: '50%'", "maxSurge: 0%, maxUnavailable: 42%", "3 of 7"},
		{"150", "maxSurge: 0, maxUnavailable: '1%'", "maxSurge: 0, maxUnavailable: 1", "1 of 150"},
		{"2", "maxSurge: 0", "maxSurge: 0, maxUnavailable: 25%", "once replicas changes"},
		{"null", "maxSurge: 0", "maxSurge: 0, maxUnavailable: 25%", "may take one more pod"},
	} {
		t.Run(c.replicas+"/"+c.native, func(t *testing.T) {
			spec := webPods + ", replicas: " + c.replicas
			wantMeaning(t, web("apps/v1", "Deployment", spec+", strategy: {rollingUpdate: {"+c.native+"}}"),
				web("apps.tack.dev/v1alpha1", "CloneSet",
					spec+", progressDeadlineSeconds: 600, updateStrategy: {rollingUpdate: {"+c.want+"}}"), c.warning)
		})
	}
}

func TestAPatchOfADeploymentGetsNoDefaults(t *testing.T) {
	wantMeaning(t, web("apps/v1", "Deployment", "paused: true"),
		web("apps.tack.dev/v1alpha1", "CloneSet", "updateStrategy: {rollingUpdate: {paused: true}}"), "")
}

func TestWhatNamesAWorkloadFollowsIt(t *testing.T) {
	const (
		native = "{apiVersion: apps/v1, kind: Deployment, name: web}"
		tack   = "{apiVersion: apps.tack.dev/v1alpha1, kind: CloneSet, name: web}"
		other  = "{apiVersion: apps/v1, kind: StatefulSet, name: web}"
	)
	for _, c := range []struct{ kind, field, in, want, warning string }{
		{"HorizontalPodAutoscaler", "scaleTargetRef", native, tack, ""},
		{"HorizontalPodAutoscaler", "scaleTargetRef", other, other, ""},
		{"HorizontalPodAutoscaler", "scaleTargetRef", strings.Replace(tack, "tack.dev", "kruise.io", 1), tack, ""},
		{"VerticalPodAutoscaler", "targetRef", native, tack, ""},
		{"ScaledObject", "scaleTargetRef", "{name: web}", tack, ""},
		{"ScaledObject", "scaleTargetRef", "{name: db}", "{name: db}", ""},
		{"Canary", "targetRef", native, native, "still names the Deployment"},
	} {
		t.Run(c.kind+c.in, func(t *testing.T) {
			referrer := func(ref string) string { return "---\n" + web("example.com/v1", c.kind, c.field+": "+ref) }
			wantMeaning(t, web("apps/v1", "Deployment", "")+referrer(c.in),
				web("apps.tack.dev/v1alpha1", "CloneSet", "")+referrer(c.want), c.warning)
		})
	}
}

func TestRecreateIsRefusedAndLeftWithItsAutoscaler(t *testing.T) {
	in := web("apps/v1", "Deployment", webPods+", strategy: {type: Recreate}") + "---\n" + web("autoscaling/v2",
		"HorizontalPodAutoscaler", "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}")
	result, err := Options{Deployments: true}.File(t.Context(), "in.yaml", []byte(in))
	want := []Note{{"Deployment web", "spec.strategy.type", refusesRecreate, true}}
	if err != nil || string(result.YAML) != in || !slices.Equal(result.Notes, want) {
		t.Errorf("got %v, %v and\n%s", err, result.Notes, result.YAML)
	}
}

const claimTemplates = ", volumeClaimTemplates: [{metadata: {name: data}, " +
	"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"

func TestACloneSetReusesClaimsOnlyIfItDid(t *testing.T) {
	for name, c := range map[string]struct{ version, spec, added, warning string }{
		"v1alpha1 does":     {"v1alpha1", webPods + claimTemplates, "", ""},
		"v1beta1 does not":  {"v1beta1", webPods + claimTemplates, ", scaleStrategy: {enablePVCReuse: false}", ""},
		"unless told":       {"v1beta1", webPods + claimTemplates + ", scaleStrategy: {enablePVCReuse: true}", "", ""},
		"without claims":    {"v1beta1", webPods, "", ""},
		"a patch is unsure": {"v1beta1", "replicas: 1" + claimTemplates, "", "unless the base of this patch does"},
	} {
		t.Run(name, func(t *testing.T) {
			wantMeaning(t, web("apps.kruise.io/"+c.version, "CloneSet", c.spec),
				web("apps.tack.dev/v1alpha1", "CloneSet", c.spec+c.added), c.warning)
		})
	}
}

func TestASubsetsCloneSetReusesClaimsOnlyIfItDid(t *testing.T) {
	united := func(apiVersion, added string) string {
		return web(apiVersion, "UnitedDeployment", "selector: {matchLabels: {app: web}}, "+
			"topology: {subsets: [{name: a}]}, template: {cloneSetTemplate: {metadata: {labels: {app: web}}, "+
			"spec: {"+webPods+claimTemplates+added+"}}}")
	}
	wantMeaning(t, united("apps.kruise.io/v1beta1", ""),
		united("apps.tack.dev/v1alpha1", ", scaleStrategy: {enablePVCReuse: false}"), "")
	wantMeaning(t, united("apps.kruise.io/v1alpha1", ""), united("apps.tack.dev/v1alpha1", ""), "if your OpenKruise")
	const beta = ", updateStrategy: {rollingUpdate: {maxSurge: 1}}"
	wantMeaning(t, united("apps.kruise.io/v1alpha1", beta),
		united("apps.tack.dev/v1alpha1", beta+", scaleStrategy: {enablePVCReuse: false}"), "")
}
