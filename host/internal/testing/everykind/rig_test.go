package everykind

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

const template = `template: {metadata: {labels: {app: db, tier: data}}, spec: {containers: [{name: db, image: v1}]}}`

// workloads have four pods each, and a maxUnavailable of 3.
var workloads = map[string]func(*simtest.Cluster) client.Object{
	"recreated":           statefulSet("ReCreate"),
	"in place":            statefulSet("InPlaceIfPossible"),
	"with a grace period": statefulSet("InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 2}"),
	"clones":              cloneSet("ReCreate"),
	"clones in place":     cloneSet("InPlaceIfPossible"),
	"group": func(c *simtest.Cluster) client.Object {
		c.Create(&appsv1.StatefulSet{}, `
metadata: {name: db, labels: {app: db}}
spec:
  replicas: 4
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: db}}
  `+template)
		group := &v1alpha1.RolloutGroup{}
		c.Create(group, `{metadata: {name: db}, spec: {maxUnavailable: 3, selector: {matchLabels: {app: db}}}}`)
		return group
	},
	"extended daemon": func(c *simtest.Cluster) client.Object {
		eds := &v1alpha1.ExtendedDaemonSet{}
		c.Create(eds, `{metadata: {name: db}, spec: {strategy: {rollingUpdate: {maxUnavailable: 3}}, `+template+`}}`)
		return eds
	},
	"native daemon": func(c *simtest.Cluster) client.Object {
		ds := &appsv1.DaemonSet{}
		c.Create(ds, `
metadata:
  name: db
  annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.openyurt.io/max-unavailable: "3"}
spec: {updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: db}}, `+template+`}`)
		return ds
	},
}

func statefulSet(policy string) func(*simtest.Cluster) client.Object {
	return func(c *simtest.Cluster) client.Object {
		set := &v1alpha1.StatefulSet{}
		c.Create(set, `
metadata: {name: db}
spec:
  replicas: 4
  podManagementPolicy: Parallel
  updateStrategy: {rollingUpdate: {maxUnavailable: 3, podUpdatePolicy: `+policy+`}}
  selector: {matchLabels: {app: db}}
  `+template)
		return set
	}
}

func cloneSet(policy string) func(*simtest.Cluster) client.Object {
	return func(c *simtest.Cluster) client.Object {
		set := &v1alpha1.CloneSet{}
		c.Create(set, `
metadata: {name: db}
spec:
  replicas: 4
  updateStrategy: {type: `+policy+`, maxUnavailable: 3}
  selector: {matchLabels: {app: db}}
  `+template)
		return set
	}
}

type rig struct {
	*simtest.Cluster
	workload client.Object
	signals  *simulation.PodSignals
	// fewestReady is the fewest pods that were ready at once.
	fewestReady int
}

func newRig(t *testing.T, create func(*simtest.Cluster) client.Object, budgets ...string) *rig {
	t.Helper()
	r := &rig{fewestReady: 4, signals: &simulation.PodSignals{Names: func(string) []string { return nil }}}
	r.Cluster = simtest.New(t, simtest.Options{PodSignals: r.signals, Options: simulation.Options{
		Options: kube.Options{Behavior: func(*corev1.Pod, *corev1.Container) kube.Behavior {
			return kube.Behavior{StartUp: 5 * time.Second, ShutDown: time.Second}
		}},
	}})
	for i := range 4 {
		r.AddNode(fmt.Sprint("node-", i), nil)
	}
	r.workload = create(r.Cluster)
	r.Advance(10 * time.Minute)
	for i, spec := range budgets {
		r.Create(&policyv1.PodDisruptionBudget{},
			fmt.Sprintf("{metadata: {name: pdb-%d}, spec: {%s, selector: {matchLabels: {tier: data}}}}", i, spec))
	}
	r.Advance(time.Second)
	r.Store.Subscribe(func(apiserver.Change) {
		r.fewestReady = min(r.fewestReady, r.count(func(pod *corev1.Pod) bool {
			return pods.IsActive(pod) && pods.IsReady(pod)
		}))
	})
	return r
}

func (r *rig) count(matches func(*corev1.Pod) bool) (count int) {
	for _, pod := range simtest.List[*corev1.Pod](r.Cluster) {
		if matches(pod) {
			count++
		}
	}
	return count
}

func (r *rig) release() {
	if set := simtest.Get[*appsv1.StatefulSet](r.Cluster, "db"); set != nil {
		simtest.Update(r.Cluster, set, func(s *appsv1.StatefulSet) { s.Spec.Template.Spec.Containers[0].Image = "v2" })
		return
	}
	simtest.Update(r.Cluster, r.workload, func(w client.Object) {
		kinds.Of(w).Template.Spec.Containers[0].Image = "v2"
	})
}

func (r *rig) expect(updated int, state, message string) {
	r.T.Helper()
	c := status.State(kinds.Of(r.Store.Latest(r.workload)).Status)
	if c.Type+"/"+c.Reason != state || !strings.Contains(c.Message, message) {
		r.T.Fatalf("the state is %+v, want %s with %q", c, state, message)
	}
	r.Equal("the updated pods", r.count(func(pod *corev1.Pod) bool {
		return pod.Spec.Containers[0].Image == "v2"
	}), updated)
}

func (r *rig) events(reason string) int {
	return len(slices.DeleteFunc(slices.Clone(r.Events), func(e simtest.Event) bool { return e.Reason != reason }))
}
