package crds_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

const (
	workload = `{metadata: {labels: {app: web}}, spec: {template: {metadata: {labels: {app: web}}, ` +
		`spec: {containers: [{name: web, image: web}]}}}}`
	validUnited = `
apiVersion: apps.tack.dev/v1alpha1
kind: UnitedDeployment
metadata: {generateName: web-, namespace: default}
spec:
  replicas: 10
  selector: {matchLabels: {app: web}}
  template: {statefulSetTemplate: ` + workload + `}
  topology: {subsets: [{name: a}, {name: b}]}
`
	asDeployment = `template: {statefulSetTemplate: null, deploymentTemplate: ` + workload + `}`
	asCloneSet   = `template: {statefulSetTemplate: null, cloneSetTemplate: ` + workload + `}`
)

// The helpers below write patches of a spec.

func subsets(list string) string { return "topology: {subsets: [" + list + "]}" }
func inner(fields string) string { return "template: {statefulSetTemplate: {spec: {" + fields + "}}}" }
func container(fields string) string {
	return inner("template: {spec: {containers: [{name: web, image: web, " + fields + "}]}}")
}
func expression(e string) string {
	return "selector: {matchLabels: null, matchExpressions: [" + e + "]}"
}
func placement(term string) string { return subsets("{name: a, nodeSelectorTerm: {" + term + "}}") }
func toleration(t string) string   { return subsets("{name: a, tolerations: [{" + t + "}]}") }
func partitions(m string) string   { return "updateStrategy: {manualUpdate: {partitions: " + m + "}}" }
func adaptive(fields string) string {
	return "topology: {scheduleStrategy: {type: Adaptive, adaptive: {" + fields + "}}}"
}
func claim(name, size string) string {
	return inner("volumeClaimTemplates: [{metadata: {name: " + name +
		"}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: " + size + "}}}}]")
}

// united applies patches of the spec, one a line, to a valid UnitedDeployment.
func united(t *testing.T, patches string) *unstructured.Unstructured {
	t.Helper()
	var wrapped []string
	for patch := range strings.Lines(patches) {
		wrapped = append(wrapped, "spec: {"+strings.TrimSpace(patch)+"}")
	}
	return object(t, validUnited, wrapped...)
}

func create(t *testing.T, patches string) *unstructured.Unstructured {
	t.Helper()
	u := united(t, patches)
	must(t, api.Create(t.Context(), u))
	return u
}

func TestUnitedDeploymentAdmission(t *testing.T) {
	const badSize = "or a whole percentage from 0% to 100%"
	cases := map[string]struct{ patches, want string }{
		"a StatefulSet without selector or serviceName": {"", ""},
		"a Deployment": {asDeployment, ""},
		"no replicas":  {"replicas: null", ""},
		"a selector of expressions": {
			expression("{key: app, operator: In, values: [web]}, {key: old, operator: DoesNotExist}, " +
				"{key: app, operator: NotIn, values: [db]}, {key: app, operator: Exists}"), "",
		},
		"a workload without labels":  {"template: {statefulSetTemplate: {metadata: null}}", ""},
		"exact sizes that add up":    {subsets("{name: a, replicas: 25%}, {name: b, replicas: 7}"), ""},
		"an exact size and the rest": {subsets("{name: a, replicas: 100%}, {name: b}"), ""},
		"bounds": {
			subsets("{name: a, minReplicas: 5, maxReplicas: 50%}, {name: b, minReplicas: 30}"), "",
		},
		"reserve mode with Deployments": {asDeployment + "\n" + adaptive("reserveUnschedulablePods: true"), ""},
		"a partition above a size":      {partitions("{a: 50, b: 0}"), ""},
		"placement by labels and a name": {
			placement("matchExpressions: [{key: example.com/cores, operator: Gt, values: ['4']}], " +
				"matchFields: [{key: metadata.name, operator: In, values: [n1]}]"), "",
		},
		"a toleration of everything": {toleration("operator: Exists"), ""},
		"settings of any shape": {
			"plugins: [{name: a, settings: {soak: 1m}}, {name: b, settings: [1.5]}]", "",
		},

		"negative replicas": {
			"replicas: -1", "spec.replicas in body should be greater than or equal to 0",
		},
		"no selector":              {"selector: null", "spec.selector: Required"},
		"an empty selector":        {"selector: {matchLabels: null}", "an empty selector"},
		"a selector of other pods": {"selector: {matchLabels: {tier: front}}", "does not match the pods"},
		"an expression for other pods": {
			expression("{key: app, operator: NotIn, values: [web]}"), "does not match the pods",
		},
		"a workload with another label": {
			"template: {statefulSetTemplate: {metadata: {labels: {app: db}}}}", "does not match the workloads",
		},
		"a workload without a needed key": {
			expression("{key: app, operator: Exists}") + "\ntemplate: {statefulSetTemplate: {metadata: null}}",
			"does not match the workloads",
		},
		"an expression without values": {expression("{key: app, operator: In}"), "In and NotIn need values"},
		"no template":                  {"template: {statefulSetTemplate: null}", "exactly one of"},
		"two templates":                {"template: {deploymentTemplate: " + workload + "}", "exactly one of"},
		"a StatefulSet's own replicas": {inner("replicas: 0"), "Tack sizes each subset"},
		"a Deployment's own replicas": {
			asDeployment + "\ntemplate: {deploymentTemplate: {spec: {replicas: 1}}}", "Tack sizes each subset",
		},
		"a StatefulSet's own partition": {
			inner("updateStrategy: {rollingUpdate: {partition: 1}}"), "Tack sets each subset's partition",
		},
		"no containers": {inner("template: {spec: {containers: null}}"), "containers: Required"},
		"a misspelt field in a pod": {
			container("imagePullPolcy: Always"),
			`unknown field "spec.template.statefulSetTemplate.spec.template.spec.containers[0].imagePullPolcy"`,
		},
		"a quantity that is none": {
			container("resources: {limits: {memory: 1GB}}"), "resources.limits.memory",
		},
		"a quantity with a long exponent": {
			container(`resources: {limits: {cpu: "1e-99999"}}`), "resources.limits.cpu",
		},
		"a subset's name twice":       {subsets("{name: a}, {name: a}"), "Duplicate value"},
		"a subset's name in capitals": {subsets("{name: East}"), "must be a DNS label"},
		"a negative size":             {subsets("{name: a, minReplicas: -1}"), badSize},
		"a size beyond 32 bits":       {subsets("{name: a, maxReplicas: 4294967296}, {name: b}"), badSize},
		"a number in quotes":          {subsets("{name: a, replicas: '3'}, {name: b}"), badSize},
		"a fractional percentage":     {subsets("{name: a, replicas: 12.5%}, {name: b}"), badSize},
		"a percentage above 100": {
			subsets("{name: a, minReplicas: 101%, maxReplicas: 3}, {name: b}"), badSize,
		},
		"exact sizes and bounds": {
			subsets("{name: a, replicas: 1}, {name: b, minReplicas: 1}"), "cannot be mixed",
		},
		"halves that round past the total": {
			"replicas: 5\n" + subsets("{name: a, replicas: 50%}, {name: b, replicas: 50%}"),
			"add up to 6, more than spec.replicas (5)",
		},
		"exact sizes that fall short": {
			subsets("{name: a, replicas: 3}, {name: b, replicas: 40%}"), "add up to 7, less than spec.replicas (10)",
		},
		"a minimum above the maximum": {
			subsets("{name: a}, {name: b, minReplicas: 6, maxReplicas: 50%}"),
			"subset b has minReplicas above maxReplicas",
		},
		"a maximum everywhere": {subsets("{name: a, maxReplicas: 20}"), "every subset has maxReplicas"},
		"Adaptive with an exact size": {
			adaptive("") + "\n" + subsets("{name: a, replicas: 1}, {name: b}"), "cannot have an exact size",
		},
		"reserve mode with StatefulSets": {adaptive("reserveUnschedulablePods: true"), "only Deployments"},
		"a negative timer": {
			adaptive("unschedulableDuration: -1"), "unschedulableDuration in body should be greater",
		},
		"a partition of no subset":  {partitions("{a: 1, c: 1}"), "a key names no subset"},
		"a negative partition":      {partitions("{a: -1}"), "partitions.a in body should be greater"},
		"a patch that is no object": {subsets("{name: a, patch: [1]}"), "patch in body must be of type object"},
		"an unknown node operator": {
			placement("matchExpressions: [{key: zone, operator: Is}]"), `Unsupported value: "Is"`,
		},
		"a node key with a space": {
			placement("matchExpressions: [{key: my zone, operator: Exists}]"), "matchExpressions[0].key",
		},
		"a node expression with no values": {
			placement("matchExpressions: [{key: zone, operator: In}]"), "In and NotIn need values",
		},
		"a node field other than the name": {
			placement("matchFields: [{key: spec.podCIDR, operator: In, values: [x]}]"),
			"only matches the key metadata.name",
		},
		"a toleration of a value alone":   {toleration("value: spot"), "any other needs a key"},
		"a toleration that cannot expire": {toleration("key: spot, tolerationSeconds: 5"), "needs effect NoExecute"},
		"a plugin twice":                  {"plugins: [{name: a}, {name: a}]", "Duplicate value"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			verdict(t, api.Create(t.Context(), united(t, tc.patches), client.DryRunAll), tc.want)
		})
	}
}

func TestUnitedDeploymentChanges(t *testing.T) {
	const (
		east   = "matchExpressions: [{key: zone, operator: In, values: [east]}]"
		fixed  = "a StatefulSet cannot change this field"
		placed = "placement cannot be changed"
	)
	cases := map[string]struct{ before, after, want string }{
		"the pod template": {"", container("args: [new]"), ""},
		"what a StatefulSet allows": {
			"", inner("minReadySeconds: 5, ordinals: {start: 1}, updateStrategy: {type: OnDelete}, " +
				"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}"), "",
		},
		"a default spelled out": {
			"", inner("podManagementPolicy: OrderedReady, revisionHistoryLimit: 10, serviceName: ''"), "",
		},
		"a size spelled another way": {claim("data", "1.5Gi"), claim("data", "1610612736"), ""},
		"the kind of template":       {inner("serviceName: web"), asDeployment, ""},
		"a subset for another":       {placement(east), subsets("{name: b}"), ""},
		"the order of the subsets": {
			subsets("{name: a, nodeSelectorTerm: {" + east + "}}, {name: b}"),
			subsets("{name: b}, {name: a, nodeSelectorTerm: {" + east + "}}"), "",
		},

		"the selector":          {"", expression("{key: app, operator: Exists}"), "the selector cannot be changed"},
		"a subset's term":       {placement(east), placement(strings.Replace(east, "east", "west", 1)), placed},
		"a subset's first term": {"", placement(east), placed},
		"a subset's toleration": {toleration("key: spot"), subsets("{name: a}"), placed},
		"the service":           {"", inner("serviceName: web"), "serviceName: Invalid value"},
		"the management policy": {"", inner("podManagementPolicy: Parallel"), fixed},
		"the inner selector":    {"", inner("selector: {matchLabels: {app: web}}"), fixed},
		"a first claim":         {"", claim("data", "1Gi"), fixed},
		"a claim's name":        {claim("data", "1Gi"), claim("logs", "1Gi"), fixed},
		"a claim's size":        {claim("data", "1Gi"), claim("data", "2Gi"), "cannot change the size"},
		"a bound, past the other": {
			"", subsets("{name: a, minReplicas: 3, maxReplicas: 2}, {name: b}"), "subset a has minReplicas above",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			u := create(t, tc.before)
			u.Object["spec"] = united(t, tc.after).Object["spec"]
			verdict(t, api.Update(t.Context(), u), tc.want)
		})
	}
}

func TestScale(t *testing.T) {
	cases := map[string]struct {
		subsets  string
		replicas int
		want     string
	}{
		"even subsets take any total": {"{name: a}, {name: b}", 7, ""},
		"a percentage may fall below a fixed minimum": {
			"{name: a, minReplicas: 2, maxReplicas: 50%}, {name: b}", 0, "",
		},
		"a total below the exact sizes is refused": {
			"{name: a, replicas: 4}, {name: b}", 3, "add up to 4, more than spec.replicas (3)",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, tc.replicas))
			verdict(t, api.SubResource("scale").Patch(t.Context(), create(t, subsets(tc.subsets)), patch), tc.want)
		})
	}
}

// A Go client drops some empty fields, adds others and respells quantities.
func TestAGoClientCanWriteBackWhatItRead(t *testing.T) {
	u := create(t, claim("data", "1.5Gi")+"\n"+
		subsets("{name: a, nodeSelectorTerm: {}, tolerations: []}, "+
			"{name: b, tolerations: [{key: spot, value: '', effect: ''}]}"))
	var typed v1alpha1.UnitedDeployment
	must(t, stored.Decode(u, &typed))
	typed.Spec.Replicas = new(int32(3))
	must(t, api.Update(t.Context(), &typed))
}

func TestTheLargestTopologyFitsTheCostBudget(t *testing.T) {
	var list, keys []string
	for i := range 256 {
		list = append(list, fmt.Sprintf("{name: s%d, minReplicas: 1%%, "+
			"nodeSelectorTerm: {matchExpressions: [{key: zone, operator: In, values: [z%[1]d]}]}, "+
			"tolerations: [{key: spot}]}", i))
		keys = append(keys, fmt.Sprintf("s%d: 1", i))
	}
	all := strings.Join(list, ", ")
	for _, sized := range []string{
		strings.Replace(all, "1%,", "1%, maxReplicas: 9%,", 255),
		strings.ReplaceAll(all, "minReplicas: 1%", "replicas: 1%"),
	} {
		u := create(t, "replicas: 0\n"+subsets(sized)+"\n"+partitions("{"+strings.Join(keys, ", ")+"}"))
		must(t, unstructured.SetNestedField(u.Object, int64(5), "spec", "revisionHistoryLimit"))
		must(t, api.Update(t.Context(), u))
	}
}

// awkward has what a schema taken straight from Kubernetes' types would refuse
// or change.
const awkward = `
selector: {matchLabels: {app: web}}
template:
  metadata: {labels: {app: web}, annotations: {a: b}, generateName: web-}
  spec:
    imagePullSecrets: [{name: twice}, {name: twice}]
    hostAliases: [{ip: 192.0.2.1, hostnames: [a]}, {ip: 192.0.2.1, hostnames: [b]}]
    affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}
    volumes: [{name: disk, iscsi: {iqn: "iqn.2001-04.com.example:disk", targetPortal: 192.0.2.1}}]
    containers:
    - name: web
      image: web
      env: [{name: A, value: one}, {name: A, value: two}]
      ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}, {containerPort: 53, name: again}]
      resources: {requests: {cpu: 0.5, memory: "129e6"}, limits: {cpu: 2, memory: 1.5Gi}}
      readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Accept}]}}
      livenessProbe: {grpc: {port: 81}}
volumeClaimTemplates:
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  status: {phase: Pending}
`

func TestATemplateThatKubernetesAcceptsIsStoredAsWritten(t *testing.T) {
	native := object(t, "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: web, namespace: default}\nspec:"+
		strings.ReplaceAll(awkward, "\n", "\n  "))
	want := native.DeepCopy().Object["spec"]
	// kubectl writes this into the manifests that it generates.
	must(t, unstructured.SetNestedField(native.Object, nil, "spec", "template", "metadata", "creationTimestamp"))

	path := []string{"spec", "template", "statefulSetTemplate", "spec"}
	u := united(t, "")
	must(t, unstructured.SetNestedField(u.Object, native.Object["spec"], path...))
	must(t, api.Create(t.Context(), native, client.DryRunAll))
	must(t, api.Create(t.Context(), u))

	got, _, err := unstructured.NestedFieldNoCopy(u.Object, path...)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-written +stored):\n%s", diff)
	}
	must(t, stored.Decode(u, &v1alpha1.UnitedDeployment{}))
}
