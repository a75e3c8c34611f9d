package migrate

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"tack.dev/tack/host/internal/util/userfile"
)

const kruise = `# The database.
apiVersion: "apps.kruise.io/v1beta1"   # was v1alpha1
kind: StatefulSet
metadata:
    name: db

spec:
    reserveOrdinals: [ 1 ]
`

// withoutMissing lets a case show only the part of a manifest that it is about.
func withoutMissing(notes []Note) []Note {
	return slices.DeleteFunc(notes, func(n Note) bool { return n.Message == isMissing })
}

func TestFile(t *testing.T) {
	const tack = "apps.tack.dev/v1alpha1"
	others := "---\n# Just a comment.\n--- # A service.\napiVersion: v1\nkind: Service\nmetadata: {name: db}\n"
	scaler := func(group, name string) string {
		return "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\n" +
			"spec:\n  scaleTargetRef: {apiVersion: " + group + ", kind: StatefulSet, name: " + name + "}\n"
	}
	vertical := func(group, kind string) string {
		return "---\napiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\n" +
			"spec: {targetRef: {apiVersion: " + group + ", kind: " + kind + ", name: db}}\n"
	}
	const cannotTarget = "spec.targetRef: left as it is, as a VerticalPodAutoscaler cannot target a Tack StatefulSet"
	set := func(group string) string {
		return "{apiVersion: " + group + ", kind: StatefulSet, metadata: {name: db}}\n"
	}
	cases := map[string]struct {
		in, want string
		notes    []string
	}{
		"only the apiVersion changes": {
			in: kruise + others, want: strings.Replace(kruise, "apps.kruise.io/v1beta1", tack, 1) + others,
		},
		"a native set's minReadySeconds moves, with its comment": {
			in: "apiVersion: apps/v1\nkind: StatefulSet\n" +
				"spec:\n  minReadySeconds: 10 # warm-up\n  # Three for a quorum.\n  replicas: 3\n",
			want: "apiVersion: " + tack + "\nkind: StatefulSet\nspec:\n  # Three for a quorum.\n  replicas: 3\n" +
				"  updateStrategy:\n    rollingUpdate:\n      minReadySeconds: 10 # warm-up\n",
		},
		"minReadySeconds moves under OnDelete too": {
			in: "apiVersion: apps/v1\nkind: StatefulSet\nspec:\n  minReadySeconds: 600\n" +
				"  updateStrategy:\n    type: OnDelete\n",
			want: "apiVersion: " + tack + "\nkind: StatefulSet\nspec:\n" +
				"  updateStrategy:\n    type: OnDelete\n    rollingUpdate:\n      minReadySeconds: 600\n",
		},
		"templates lose their null timestamps": {
			in: "apiVersion: apps/v1\nkind: StatefulSet\nspec:\n  template: {metadata: {creationTimestamp: null}}\n" +
				"  volumeClaimTemplates: [{metadata: {creationTimestamp: null, name: a}}]\n",
			want: "apiVersion: " + tack + "\nkind: StatefulSet\nspec:\n  template: {metadata: {}}\n" +
				"  volumeClaimTemplates: [{metadata: {name: a}}]\n",
			notes: []string{"template.metadata.creationTimestamp, spec.volumeClaimTemplates[0].metadata.creation"},
		},
		"a vertical autoscaler is not pointed at a set that moves": {
			in:    set("apps/v1") + vertical("apps/v1", "StatefulSet") + vertical("null", "StatefulSet"),
			want:  set(tack) + vertical("apps/v1", "StatefulSet") + vertical("null", "StatefulSet"),
			notes: []string{cannotTarget, cannotTarget},
		},
		"a vertical autoscaler of OpenKruise's or Tack's set is named": {
			in:    vertical("apps.kruise.io/v1beta1", "StatefulSet") + vertical(tack, "StatefulSet"),
			notes: []string{cannotTarget, cannotTarget},
		},
		"a vertical autoscaler of a set that stays native is fine": {in: vertical("apps/v1", "StatefulSet")},
		"a vertical autoscaler follows a UnitedDeployment": {
			in: vertical("apps.kruise.io/v1alpha1", "UnitedDeployment"), want: vertical(tack, "UnitedDeployment"),
		},
		"an autoscaler follows only a set that moves": {
			in: "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}\n" +
				scaler("apps/v1", "db") + scaler("apps/v1", "other"),
			want: "{apiVersion: " + tack + ", kind: StatefulSet, metadata: {name: db}}\n" +
				scaler(tack, "db") + scaler("apps/v1", "other"),
		},
		"an autoscaler that leaves the group unsaid is named": {
			in:    "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}\n" + scaler("null", "db"),
			want:  "{apiVersion: " + tack + ", kind: StatefulSet, metadata: {name: db}}\n" + scaler("null", "db"),
			notes: []string{"spec.scaleTargetRef: still means the native"},
		},
		"what is said to be left as it is, is": {
			in: "{apiVersion: apps.kruise.io/v1alpha1, kind: WorkloadSpread, " +
				"spec: {targetRef: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet}}}\n",
			notes: []string{"left as it is"},
		},
		"an exported list in JSON": {
			in: `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "apps/v1", "kind": "StatefulSet",
				"metadata": {"name": "on", "uid": "1"}, "status": {"replicas": 1}}]}`,
			want: "apiVersion: v1\nkind: List\nitems:\n- apiVersion: " + tack + "\n  kind: StatefulSet\n  " +
				"metadata:\n    name: \"on\"\n",
			notes: []string{"metadata.uid, status"},
		},
		"an alias cannot drag another object along": {
			in: "kind: List\nitems:\n- {apiVersion: &v apps/v1, kind: StatefulSet}\n" +
				"- {apiVersion: *v, kind: Deployment}\n",
			want: "kind: List\nitems:\n- apiVersion: " + tack + "\n  kind: StatefulSet\n" +
				"- apiVersion: apps/v1\n  kind: Deployment\n",
			notes: []string{"alias"},
		},
		"what has no counterpart or a controller stays": {
			in: "{apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet}\n---\n" +
				"{apiVersion: apps/v1, kind: StatefulSet, " +
				"metadata: {ownerReferences: [{kind: Kafka, name: k, controller: true}]}}\n",
			notes: []string{"no such kind", "Kafka k controls it"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			result, err := File(t.Context(), "in.yaml", []byte(tc.in))
			if err != nil {
				t.Fatal(err)
			}
			if tc.want == "" {
				tc.want = tc.in
			}
			if diff := cmp.Diff(tc.want, string(result.YAML)); diff != "" {
				t.Error(diff)
			}
			result.Notes = withoutMissing(result.Notes)
			if len(result.Notes) != len(tc.notes) {
				t.Fatalf("the notes are %v", result.Notes)
			}
			for i, note := range result.Notes {
				if !strings.Contains(note.String(), tc.notes[i]) || note.Blocking {
					t.Errorf("got %+v, want a warning about %q", note, tc.notes[i])
				}
			}
		})
	}
}

func TestEveryFieldThatTackCannotHonourIsNamedAndKept(t *testing.T) {
	cases := []struct {
		group, kind, body, field string
		blocking                 bool
	}{
		{
			"apps/v1", "StatefulSet", "spec: {minReadySeconds: -1}",
			"spec.updateStrategy.rollingUpdate.minReadySeconds", true,
		},
		{"apps.kruise.io/v1beta1", "StatefulSet", "spec: {minReadySeconds: 5}", "spec.minReadySeconds", true},
		{
			"apps/v1", "StatefulSet", "spec: {template: {spec: {containers: [{name: a}, {imag: b}]}}}",
			"spec.template.spec.containers[1].imag", true,
		},
		{"apps/v1", "StatefulSet", "spec: {podManagementPolicy: Random}", "spec.podManagementPolicy", true},
		{"apps/v1", "StatefulSet", "spec: {replicas: '3'}", "spec.replicas", true},
		{"apps/v1", "StatefulSet", "spec: {volumeClaimTemplates: {spec: {}}}", "spec.volumeClaimTemplates", true},
		{"apps/v1", "StatefulSet", "spec: {updateStrategy: OnDelete}", "spec.updateStrategy", true},
		{"apps/v1", "StatefulSet", "spec: {selector: [{app: db}]}", "spec.selector", true},
		{
			"apps/v1", "StatefulSet", "metadata: {annotations: {kruise.io/auto-generate-persistent-pod-state: 'true'}}",
			"metadata.annotations.kruise.io/auto-generate-persistent-pod-state", false,
		},
		{"apps/v1", "StatefulSet", "replicas: 3", "replicas", true},
		{
			"apps.kruise.io/v1beta1", "StatefulSet",
			"metadata: {labels: {policy.kruise.io/delete-protection: Always}}",
			"metadata.labels.policy.kruise.io/delete-protection", false,
		},
		{
			"apps.kruise.io/v1beta1", "StatefulSet",
			"spec: {updateStrategy: {rollingUpdate: {inPlaceUpdateStrategy: {imagePreDownloadParallelism: 2}}}}",
			"spec.updateStrategy.rollingUpdate.inPlaceUpdateStrategy.imagePreDownloadParallelism", false,
		},
		{
			"apps.kruise.io/v1alpha1", "UnitedDeployment", "spec: {template: {cloneSetTemplate: {spec: {replica: 1}}}}",
			"spec.template.cloneSetTemplate.spec.replica", true,
		},
		{
			"apps.kruise.io/v1alpha1", "UnitedDeployment",
			"spec: {topology: {subsets: [{nodeSelector: {}, patch: {any: 1}}]}}",
			"spec.topology.subsets[0].nodeSelector", true,
		},
		{
			"apps.kruise.io/v1alpha1", "ContainerRecreateRequest", "spec: {containers: [{preStop: {}}]}",
			"spec.containers[0].preStop", true,
		},
		{
			"datadoghq.com/v1alpha1", "ExtendedDaemonSet", "spec: {strategy: {canary: {speed: 1}}}",
			"spec.strategy.canary.speed", true,
		},
	}
	for _, tc := range cases {
		t.Run(tc.field, func(t *testing.T) {
			result, err := File(t.Context(), "in.yaml",
				[]byte("apiVersion: "+tc.group+"\nkind: "+tc.kind+"\n"+tc.body+"\n"))
			result.Notes = withoutMissing(result.Notes)
			if err != nil || len(result.Notes) != 1 ||
				result.Notes[0].Field != tc.field || result.Notes[0].Blocking != tc.blocking {
				t.Fatalf("got %+v, %v", result.Notes, err)
			}
			if key := tc.field[strings.LastIndex(tc.field, ".")+1:]; !strings.Contains(string(result.YAML), key) {
				t.Errorf("%s is gone from\n%s", key, result.YAML)
			}
		})
	}
}

func TestTheResultIsCheckedAsAClusterWould(t *testing.T) {
	const set = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: db}]
`
	const request = "{apiVersion: apps.kruise.io/v1alpha1, kind: ContainerRecreateRequest, " +
		"spec: {podName: a, containers: [{name: a, ports: []}]}}"
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(set) }
	for name, tc := range map[string]struct {
		in, field string
		blocking  bool
	}{
		"a whole manifest passes": {in: set},
		"a bare yes is a boolean": {in: edit("image: db", "image: db, tty: yes")},
		"and so is no text": {
			edit("image: db", "image: yes"), "spec.template.spec.containers[0].image", true,
		},
		"nor is a quoted one a boolean": {
			edit("image: db", "image: db, tty: 'yes'"), "spec.template.spec.containers[0].tty", true,
		},
		"a missing field is a warning": {
			edit("name: db, image", "image"), "spec.template.spec.containers[0].name", false,
		},
		"a bound":                {edit("replicas: 3", "replicas: -1"), "spec.replicas", true},
		"a rule on the selector": {edit("{labels: {app: db}}", "{labels: {app: web}}"), "spec.selector", true},
		"a rule on the budget": {
			edit("replicas: 3", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}"),
			"spec.updateStrategy.rollingUpdate.maxUnavailable", true,
		},
		"a rule on a request": {request, "spec.containers[0].ports", true},
		"a result that is fixed wrong": {
			edit("apps/v1", "apps.tack.dev/v1alpha1", "replicas: 3", "replica: 3"), "spec.replica", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var want []Note
			if tc.field != "" {
				want = []Note{{Field: tc.field, Blocking: tc.blocking}}
			}
			result, err := File(t.Context(), "in.yaml", []byte(tc.in))
			if err != nil || !cmp.Equal(result.Notes, want, cmpopts.IgnoreFields(Note{}, "Object", "Message")) {
				t.Errorf("got %+v, %v", result.Notes, err)
			}
		})
	}
}

// Whatever can be migrated keeps its documents, and a second time changes nothing.
func FuzzFile(f *testing.F) {
	f.Add(kruise + "---\n" + kruise)
	f.Add(`{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"minReadySeconds": 1}} ` +
		`{"kind": "List", "items": [1]}`)
	f.Add("x: &a {apiVersion: apps/v1}\n<<: *a\nkind: StatefulSet\n" +
		"spec: {minReadySeconds: 1, updateStrategy: 3}\n...\n")
	f.Add("{apiVersion: apps/v1, kind: Deployment, spec: {selector: {}, template: {}, replicas: 10, paused: true, " +
		"strategy: {rollingUpdate: {maxSurge: 0}}}}")
	all := Options{Deployments: true}
	f.Fuzz(func(t *testing.T, in string) {
		_, content, err := userfile.Text(userfile.Stdin, strings.NewReader(in))
		if err != nil {
			return
		}
		first, err := all.File(t.Context(), "in", content)
		if err != nil {
			return
		}
		before, _ := userfile.Parse("in", content)
		after, _ := userfile.Parse("out", first.YAML)
		second, err := all.File(t.Context(), "out", first.YAML)
		if err != nil || second.Changed > 0 || len(before) != len(after) {
			t.Errorf("%d documents became %d, of which %d change again: %v\n%s",
				len(before), len(after), second.Changed, err, first.YAML)
		}
	})
}
