package fields

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

const daemon = `{apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonSet, metadata: {name: app},
	spec: {strategy: {}, template: ` + podTemplate + `}}`

func daemonSuites() []suite {
	return []suite{{
		name: "ExtendedDaemonSet", kind: v1alpha1.KindExtendedDaemonSet, manifest: daemon,
		life: func(w *world) { w.release("v2") },
		changes: slices.Concat(templateChanges, pluginListChanges, under("selector.", nodeSelectorChanges...),
			rollingChanges(), canaryChanges(), []change{ignoresBudgets}),
	}, {
		name: "ExtendedDaemonsetSetting", kind: v1alpha1.KindExtendedDaemonsetSetting,
		manifest: `{apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonsetSetting, metadata: {name: app}, spec: {
			reference: {name: app}, nodeSelector: {}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}`,
		before: func(w *world) { w.create(daemon) },
		changes: append(under("nodeSelector.", nodeSelectorChanges...),
			change{field: "reference.name", value: "other"},
			change{field: "reference.kind", value: "Deployment", ignored: true},
			change{field: "reference.apiVersion", value: "apps/v1", ignored: true},
			change{field: "containers.*.name", value: "other"},
			change{field: "containers.*.resources.requests", value: "{cpu: 77m}", reaches: "77m"},
			change{field: "containers.*.resources.limits", value: "{cpu: 77}", reaches: `"77"`},
			change{field: "containers.*.resources.claims", value: "[{name: marker}]", reaches: "marker"},
		),
	}, {
		name: "ExtendedDaemonSetReplicaSet", kind: v1alpha1.KindExtendedDaemonSetReplicaSet,
		manifest: `{apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonSetReplicaSet}`,
		// Tack makes these, so the cases edit a daemon's stable one. A canary then
		// keeps that in use, and a new node gets its pod from it.
		before: func(w *world) {
			w.create(strings.Replace(daemon, "strategy: {}", "strategy: {canary: {validationMode: manual}}", 1))
			w.name = apiserver.List[*v1alpha1.ExtendedDaemonSetReplicaSet](w.Store)[0].Name
			patch := []byte(`{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "v2"}]}}}}`)
			w.must(w.Client.Patch(w.Context(), w.parseObject(daemon), client.RawPatch(types.MergePatchType, patch)))
		},
		changes: each(slices.Concat(templateChanges, []change{{field: "templateGeneration", value: "other"}},
			[]change{{field: "replicas", value: "77", reaches: "Tack scales a replica set from 77"}},
			each(under("selector.", nodeSelectorChanges...), func(c *change) { c.reaches = "Tack restores" }),
		), func(c *change) { c.life = addNode }),
	}}
}

func addNode(w *world) {
	w.AddNode("new", map[string]string{"zone": "east"})
	w.rest()
}

func rollingChanges() []change {
	const path = "strategy.rollingUpdate."
	spaced := values{"strategy.reconcileFrequency": "30s", path + "maxUnavailable": "100%"}
	fast := maps.Clone(spaced)
	fast[path+"slowStartAdditiveIncrease"] = "100%"
	return []change{
		{field: "strategy.reconcileFrequency", value: "30s"},
		{field: path + "maxUnavailable", value: "2"},
		{field: path + "maxParallelPodCreation", value: "1", given: fast},
		{field: path + "slowStartAdditiveIncrease", value: "3", given: spaced},
		{field: path + "slowStartIntervalDuration", value: "10s", given: spaced},
		{field: path + "maxPodSchedulerFailure", value: "1", life: func(w *world) {
			w.edit("template.spec.schedulingGates", "[{name: never}]")
		}},
	}
}

func canaryChanges() []change {
	const path = "strategy.canary."
	canary := func(options string) values { return values{"strategy.canary": "{" + options + "}"} }
	crash := func(w *world) { w.release("crash") }
	hang := func(w *world) { w.release("unready") }
	const touchy = "autoPause: {maxRestarts: 0}"
	const patient = "autoPause: {enabled: false}, autoFail: {maxRestarts: 99}"
	return under(path, slices.Concat(
		each(under("nodeSelector.", nodeSelectorChanges...), func(c *change) { c.given = canary("") }),
		[]change{
			{field: "replicas", value: "2", given: canary("")},
			{field: "nodeAntiAffinityKeys", value: "[zone]", given: canary("replicas: 2")},
			{field: "validationMode", value: "manual", given: canary("")},
			{field: "duration", value: "1m", given: canary("")},
			{field: "noRestartsDuration", value: "15m", given: canary(""), life: restartCanary},
			{field: "autoFail.enabled", value: "false", given: canary(""), life: crash},
			{field: "autoFail.maxRestarts", value: "3", given: canary(""), life: crash},
			{field: "autoFail.maxRestartsDuration", value: "1m", given: canary(patient), life: crash},
			{field: "autoFail.canaryTimeout", value: "11m", given: canary(""), life: hang},
			{field: "autoPause.enabled", value: "false", given: canary(touchy), life: restartCanary},
			{field: "autoPause.maxRestarts", value: "0", given: canary(""), life: restartCanary},
			{
				field: "autoPause.maxSlowStartDuration", value: "1m", given: canary(""), life: slowCanary,
				reports: "Paused",
			},
		})...)
}

// startCanary returns the canary's pod, a minute after its start.
func startCanary(w *world) *corev1.Pod {
	w.apply(values{"template.spec.containers.*.image": "v2"})
	w.must(w.RunFor(time.Minute))
	all := apiserver.List[*corev1.Pod](w.Store)
	return all[slices.IndexFunc(all, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == "v2" })]
}

// restartCanary has the canary's container stop once.
func restartCanary(w *world) {
	pod := startCanary(w)
	w.StopContainer(client.ObjectKeyFromObject(pod), pod.Status.ContainerStatuses[0].ContainerID)
	w.rest()
}

// slowCanary has the canary's container stay in creation. A scheduling gate keeps the
// simulated kubelet from starting it.
func slowCanary(w *world) {
	w.edit("template.spec.schedulingGates", "[{name: slow}]")
	for _, pod := range apiserver.List[*corev1.Pod](w.Store) {
		if pod.Spec.NodeName == "" {
			creating := pod.DeepCopy()
			creating.Status.StartTime = &metav1.Time{Time: w.Now()}
			creating.Status.ContainerStatuses = []corev1.ContainerStatus{{
				Name:  "app",
				State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}},
			}}
			w.must(w.Client.Status().Update(w.Context(), creating))
		}
	}
	w.rest()
}
