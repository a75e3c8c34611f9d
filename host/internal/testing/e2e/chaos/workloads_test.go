package chaos

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

// workload is an object that rolls pods, and what it promises about them. Its
// name is their label "app".
type workload struct {
	object *unstructured.Unstructured
	// group is the RolloutGroup that updates a native StatefulSet, or nil.
	group *unstructured.Unstructured
	// template is the JSON pointer of its pod template.
	template string
	// Each subset, or else the whole, has size pods, of which budget may be down.
	subsets      []string
	size, budget int
	// surge is how many more pods there may be.
	surge int
	// canary is how many pods are updated until a user promotes.
	canary          int
	daemon, inPlace bool

	// version numbers the image that the spec asks for.
	version  int
	promoted bool
}

// workloads returns one of each kind but the RolloutGroup, with names that end in the
// suffix. The daemons have a pod on every node unless replicas is zero.
func workloads(suffix string, replicas int) []*workload {
	region := "{key: region, operator: Exists}"
	if replicas == 0 {
		region = "{key: region, operator: In, values: [nowhere]}"
	}
	parse := func(name, manifest string) *unstructured.Unstructured {
		manifest = strings.ReplaceAll(manifest, "$POD", `metadata: {labels: {app: $NAME}}, spec: {
			containers: [{name: app, image: v0, env: [{name: CARGO, value: `+cargo+`$NAME}]}],
			affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
				nodeSelectorTerms: [{matchExpressions: [`+region+`]}]}}}`)
		return object(strings.NewReplacer("$NAME", name+suffix, "$REPLICAS", fmt.Sprint(replicas)).Replace(manifest))
	}
	return []*workload{{
		// The pods name their node, as nothing binds their claims.
		template: "/spec/template", size: replicas, budget: 2,
		object: parse("db", `{apiVersion: apps.tack.dev/v1alpha1, kind: StatefulSet, metadata: {name: $NAME}, spec: {
			replicas: $REPLICAS, podManagementPolicy: Parallel, selector: {matchLabels: {app: $NAME}},
			updateStrategy: {rollingUpdate: {maxUnavailable: 2}},
			template: {$POD, nodeName: n0}},
			volumeClaimTemplates: [{metadata: {name: data},
				spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`),
	}, {
		template: "/spec/template/advancedStatefulSetTemplate/spec/template",
		subsets:  []string{"east", "west"}, size: replicas / 2, budget: 1, inPlace: true,
		object: parse("web", `{apiVersion: apps.tack.dev/v1alpha1, kind: UnitedDeployment,
			metadata: {name: $NAME}, spec: {
			replicas: $REPLICAS, selector: {matchLabels: {app: $NAME}},
			template: {advancedStatefulSetTemplate: {spec: {
				podManagementPolicy: Parallel,
					updateStrategy: {rollingUpdate: {maxUnavailable: 1, podUpdatePolicy: InPlaceIfPossible}},
				template: {$POD}}}}},
			topology: {subsets: [
				{name: east, nodeSelectorTerm: {matchExpressions: [{key: region, operator: In, values: [east]}]}},
				{name: west, nodeSelectorTerm: {matchExpressions: [{key: region, operator: In, values: [west]}]}}]}}}`),
	}, {
		template: "/spec/template", size: min(replicas, 1) * fleet, budget: 2, canary: 1, daemon: true,
		object: parse("agent", `{apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonSet,
			metadata: {name: $NAME}, spec: {
			strategy: {canary: {replicas: 1, validationMode: manual},
				rollingUpdate: {maxUnavailable: 2, slowStartAdditiveIncrease: 100%}},
			template: {$POD}}}}`),
	}, {
		template: "/spec/template", size: min(replicas, 1) * fleet, budget: 2, daemon: true,
		object: parse("logs", `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: $NAME, annotations: {
				apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.openyurt.io/max-unavailable: "2"}},
			spec: {selector: {matchLabels: {app: $NAME}}, updateStrategy: {type: OnDelete}, template: {$POD}}}}`),
	}, {
		template: "/spec/template", size: replicas, budget: 1, surge: 2,
		object: parse("api", `{apiVersion: apps.tack.dev/v1alpha1, kind: CloneSet, metadata: {name: $NAME}, spec: {
			replicas: $REPLICAS, selector: {matchLabels: {app: $NAME}},
			updateStrategy: {maxUnavailable: 1, maxSurge: 2}, template: {$POD}}}}`),
	}}
}

// groupedSet returns a native StatefulSet and its RolloutGroup.
func groupedSet() *workload {
	return &workload{
		template: "/spec/template", size: fleet, budget: 2,
		object: object(fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet,
			metadata: {name: store, labels: {app: store}},
			spec: {replicas: %d, podManagementPolicy: Parallel, updateStrategy: {type: OnDelete},
				selector: {matchLabels: {app: store}},
				template: {metadata: {labels: {app: store}}, spec: {containers: [{name: app, image: v0}]}}}}`, fleet)),
		group: object(`{apiVersion: apps.tack.dev/v1alpha1, kind: RolloutGroup, metadata: {name: store},
			spec: {selector: {matchLabels: {app: store}}, maxUnavailable: 2}}`),
	}
}

// cargo and a workload's name make a text that only its pod template has.
const cargo = "cargo-of-"

// object parses a manifest in YAML's flow style, which may be indented with tabs.
func object(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "\t", " ")), o); err != nil {
		panic(fmt.Sprintf("%v in %s", err, manifest))
	}
	return o
}

func (w *workload) name() string { return w.object.GetName() }

func (w *workload) image() string { return fmt.Sprint("v", w.version) }

func (w *workload) isUpdated(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == w.image() }

// among returns those of the pods that are the workload's.
func (w *workload) among(all []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(all), func(pod *corev1.Pod) bool {
		return pod.Labels["app"] != w.name() || strings.HasPrefix(pod.Name, foreign)
	})
}

func isServing(pod *corev1.Pod) bool { return pods.IsActive(pod) && pods.IsReady(pod) }

func count[T any](all []T, holds func(T) bool) (n int) {
	for _, item := range all {
		if holds(item) {
			n++
		}
	}
	return n
}

func (s *site) create(o *unstructured.Unstructured) *unstructured.Unstructured {
	s.Helper()
	o.SetNamespace(s.NS)
	s.Must(s.API.Create(s.Context(), o, client.FieldValidation("Strict")))
	return o
}

// deploy returns once the workloads have settled.
func (s *site) deploy(all []*workload) []*workload {
	s.Helper()
	for _, w := range all {
		s.create(w.object)
		if w.group != nil {
			s.create(w.group)
		}
	}
	s.awaitSettled(all)
	return all
}

func (s *site) awaitSettled(all []*workload) {
	s.Helper()
	for _, w := range all {
		s.Eventually(func() error { return s.settled(w) })
	}
}

// settled returns what keeps a workload from being at rest on its image.
func (s *site) settled(w *workload) error {
	s.Helper()
	reporter := cmp.Or(w.group, w.object)
	s.Must(s.API.Get(s.Context(), s.Key(w.name()), reporter))
	data, err := json.Marshal(reporter.Object["status"])
	s.Must(err)
	if w.object.GetKind() == v1alpha1.KindDaemonSet {
		data = []byte(w.object.GetAnnotations()[v1alpha1.AnnotationStatus])
	}
	var status v1alpha1.WorkloadStatus
	if json.Unmarshal(data, &status) != nil || status.ObservedGeneration != reporter.GetGeneration() ||
		status.Rollout == nil ||
		status.Rollout.Phase != v1alpha1.RolloutComplete ||
		!meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
		return fmt.Errorf("%s is not ready at generation %d: %s", w.name(), reporter.GetGeneration(), data)
	}
	list := &corev1.PodList{}
	s.Must(s.API.List(s.Context(), list, client.InNamespace(s.NS), client.MatchingLabels{"app": w.name()}))
	own, want := w.among(pointers(list.Items)), w.size*max(len(w.subsets), 1)
	got := count(own, func(pod *corev1.Pod) bool { return isServing(pod) && w.isUpdated(pod) })
	if got != want || len(own) != want {
		return fmt.Errorf("%s has %d pods, of which %d serve %s; want %d", w.name(), len(own), got, w.image(), want)
	}
	return nil
}

func pointers[T any](items []T) (all []*T) {
	for i := range items {
		all = append(all, &items[i])
	}
	return all
}

// restartable is a pod, on the named node, for recreateRequest.
func restartable(name, node string) *unstructured.Unstructured {
	return object(`{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `}, spec: {nodeName: ` + node + `,
		readinessGates: [{conditionType: KruisePodReady}],
			containers: [{name: a, image: i}, {name: b, image: i}, {name: c, image: i}]}}`)
}

// recreateRequest drains a pod, and restarts two of its containers in turn.
func recreateRequest(name, pod string) *unstructured.Unstructured {
	return object(`{apiVersion: apps.tack.dev/v1alpha1, kind: ContainerRecreateRequest, metadata: {name: ` + name + `},
		spec: {podName: ` + pod + `,
		containers: [{name: a}, {name: b}], strategy: {orderedRecreate: true, unreadyGracePeriodSeconds: 1}}}`)
}
