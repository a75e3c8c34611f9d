package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/agent"
	"tack.dev/tack/host/internal/agent/agenttest"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// scenes each bring a workload to where it stands still for an hour, or until a
// user acts. The last adds a node, which the daemons must not see.
var scenes = []struct {
	name, story string
	play        func(*stage)
}{
	{"statefulset", "The second wave soaks, after a pause and a resume.", soakingStatefulSet},
	{"statefulset-aborted", "A user has aborted the rollout, and its pods are back.", abortedStatefulSet},
	{
		"statefulset-in-place",
		"One pod waits for its hook after the update, one drains, and one waits for its hook before.",
		inPlaceStatefulSet,
	},
	{"statefulset-paused-by-spec", "Only its spec keeps the rollout from going on.", statefulSetPausedBySpec},
	{
		"statefulset-paused-by-request", "Both its spec and a user have paused the rollout.",
		statefulSetPausedByRequest,
	},
	{"uniteddeployment", "The first of two Deployments soaks.", soakingUnitedDeployment},
	{"uniteddeployment-paused", "A user has paused the rollout after the first Deployment.", pausedUnitedDeployment},
	{"uniteddeployment-aborted", "A user has aborted the rollout, and its pods are back.", abortedUnitedDeployment},
	{"extendeddaemonset", "A canary runs, and a setting and a node override resources.", canary},
	{"extendeddaemonset-canary-paused", "A switch has paused a canary that would pass in a minute.", pausedCanary},
	{"extendeddaemonset-canary-failed", "A canary has timed out, and its node is back.", failedCanary},
	{
		"extendeddaemonset-frozen", "A switch freezes the rollout halfway.",
		switchedOff(v1alpha1.AnnotationRolloutFrozen),
	},
	{"extendeddaemonset-paused", "A switch pauses it halfway.", switchedOff(v1alpha1.AnnotationRollingUpdatePaused)},
	{
		"extendeddaemonset-plugin", "In a wave of three, one node is updated, and the next has a pod that lingers.",
		lingeringPod,
	},
	{"daemonset", "The first wave soaks.", soakingDaemonSet},
	{"daemonset-paused", "A user has paused the rollout halfway.", pausedDaemonSet},
	{"daemonset-aborted", "A plugin has aborted the rollout halfway.", abortedDaemonSet},
	{
		"containerrecreaterequest",
		"The pod is drained, one container is back, the next is being stopped and the last waits.",
		halfRecreated,
	},
}

// stage is where a scene is played.
type stage struct {
	*e2e.Namespace
	recording
	workload client.Object
}

const (
	tack = "apiVersion: apps.tack.dev/v1alpha1"
	// template lacks its last two braces, so that more can follow.
	template = `{metadata: {labels: {app: app, serving: "true"}}, ` +
		`spec: {containers: [{name: app, image: v1, resources: {requests: {cpu: 100m}}}]`
	image = "/spec/containers/0/image"
)

func oneLine(manifest string) string { return strings.Join(strings.Fields(manifest), " ") }

// rollOut creates a workload, waits for its pods, and changes their image.
func (s *stage) rollOut(manifest, imagePath string, size int) {
	s.workload = s.Create(oneLine(manifest))
	s.await(v1alpha1.RolloutComplete, size, 0)
	s.Patch(s.workload, "[{op: add, path: "+imagePath+", value: v2}]")
}

// await waits for a phase, with so many ready pods on each image.
func (s *stage) await(phase v1alpha1.RolloutPhase, v1, v2 int) {
	s.Helper()
	s.Eventually(func() error {
		ready := map[string]int{}
		for _, pod := range s.Pods() {
			if pods.IsReady(&pod) {
				ready[pod.Spec.Containers[0].Image]++
			}
		}
		r := statusOf(s.typed()).Rollout
		if r == nil || r.Phase != phase || ready["v1"] != v1 || ready["v2"] != v2 {
			return fmt.Errorf("the ready pods are %v, and the rollout is %+v", ready, r)
		}
		return nil
	})
}

// edit patches the workload, and waits until its status is of that generation.
func (s *stage) edit(patch string) {
	s.Helper()
	s.Patch(s.workload, patch)
	s.Eventually(func() error {
		if seen := statusOf(s.typed()).ObservedGeneration; seen != s.workload.GetGeneration() {
			return fmt.Errorf("the status is that of generation %d", seen)
		}
		return nil
	})
}

func (s *stage) typed() client.Object {
	blank, err := s.API.Scheme().New(s.workload.GetObjectKind().GroupVersionKind())
	s.Must(err)
	object := blank.(client.Object)
	s.Must(s.API.Get(s.Context(), client.ObjectKeyFromObject(s.workload), object))
	return object
}

func (s *stage) awaitPod(name string, holds func(*corev1.Pod) bool) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{}
	s.Eventually(func() error {
		if s.Must(s.API.Get(s.Context(), s.Key(name), pod)); !holds(pod) {
			return fmt.Errorf("pod %s has %v, %v and %v", name, pod.Labels, pod.Annotations, pod.Status.Conditions)
		}
		return nil
	})
	return pod
}

// statefulSet has pods that name their node, as nothing binds their claims.
func statefulSet(more string) string {
	return `{` + tack + `, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 4, podManagementPolicy: Parallel,
		selector: {matchLabels: {app: app}}, template: ` + template + `, nodeName: n0}},
		volumeClaimTemplates: [{metadata: {name: data},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], ` + more + `}}`
}

func soakingStatefulSet(s *stage) {
	s.rollOut(statefulSet(`plugins: [{name: waves, settings: {steps: [{target: 1, soak: 1s}, 2], soak: 1h}}]`),
		"/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 2, 2)
	s.Request(s.workload, v1alpha1.VerbPause)
	s.await(v1alpha1.RolloutPaused, 2, 2)
	s.Request(s.workload, v1alpha1.VerbResume)
	s.await(v1alpha1.RolloutHolding, 2, 2)
}

func abortedStatefulSet(s *stage) {
	s.rollOut(statefulSet(`updateStrategy: {rollingUpdate: {partition: 3}}`), "/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 3, 1)
	s.Request(s.workload, v1alpha1.VerbAbort)
	s.await(v1alpha1.RolloutAborted, 4, 0)
	s.Patch(s.workload, `{spec: {updateStrategy: {rollingUpdate: {partition: 0}}}}`)
	s.Sequel = asking(v1alpha1.VerbRetry)
}

func inPlaceStatefulSet(s *stage) {
	s.rollOut(statefulSet(`updateStrategy: {rollingUpdate: {maxUnavailable: 3, podUpdatePolicy: InPlaceIfPossible}},
		lifecycle: {inPlaceUpdate: {labelsHandler: {serving: "true"}, markPodNotReady: true}}`),
		"/spec/template"+image, 4)
	in := func(state string) func(*corev1.Pod) bool {
		return func(pod *corev1.Pod) bool {
			return pod.Labels[lifecycle.LabelState] == state && pods.IsReady(pod) == (state == "Updated")
		}
	}
	const letGo = `{metadata: {labels: {serving: null}}}`
	s.Patch(s.awaitPod("db-3", in("PreparingUpdate")), letGo)
	s.awaitPod("db-3", in("Updated"))

	s.edit(`{spec: {updateStrategy: {rollingUpdate: {inPlaceUpdateStrategy: {gracePeriodSeconds: 600}}}}}`)
	s.Patch(s.awaitPod("db-2", in("PreparingUpdate")), letGo)
	s.awaitPod("db-2", func(pod *corev1.Pod) bool { return pod.Annotations[inplace.AnnotationGrace] != "" })
	s.awaitPod("db-1", in("PreparingUpdate"))
	s.Released, s.Sequel = []string{"db-2"}, []byte(`{"spec":{"lifecycle":null}}`)
}

func soakingUnitedDeployment(s *stage) {
	s.rollOut(`{`+tack+`, kind: UnitedDeployment, metadata: {name: web},
		spec: {replicas: 4, selector: {matchLabels: {app: app}},
		plugins: [{name: waves, settings: {steps: [1], soak: 1h}}],
		template: {deploymentTemplate: {spec: {template: `+template+`}}}}},
		topology: {subsets: [
			{name: east, nodeSelectorTerm: {matchExpressions: [{key: region, operator: In, values: [east]}]},
				patch: {spec: {containers: [{name: app, env: [{name: REGION, value: east}]}]}}},
			{name: west, nodeSelectorTerm: {matchExpressions: [{key: region, operator: In, values: [west]}]},
				tolerations: [{key: spot, operator: Exists}]}]}}}`,
		"/spec/template/deploymentTemplate/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 2, 2)
}

func canary(s *stage) {
	s.Patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n3"}},
		fmt.Sprintf(`{metadata: {annotations: {%s%s.agent.app: '{"requests":{"cpu":"300m"}}'}}}`,
			v1alpha1.AnnotationNodeResourcesPrefix, s.NS))
	setting := s.Create(oneLine(`{` + tack + `, kind: ExtendedDaemonsetSetting, metadata: {name: east},
		spec: {reference: {kind: ExtendedDaemonSet, name: agent},
		nodeSelector: {matchLabels: {region: east}}, containers: [{name: app, resources: {requests: {cpu: 200m}}}]}}`))
	s.Eventually(func() error {
		stored := &v1alpha1.ExtendedDaemonsetSetting{}
		if s.Must(s.API.Get(s.Context(), client.ObjectKeyFromObject(setting), stored)); stored.Status.Status == "" {
			return fmt.Errorf("setting %s has no status", stored.Name)
		}
		return nil
	})
	s.rollOut(`{`+tack+`, kind: ExtendedDaemonSet, metadata: {name: agent}, spec: {template: `+template+`}},
		strategy: {canary: {replicas: 1, duration: 1h}, rollingUpdate: {slowStartAdditiveIncrease: 100%}}}}`,
		"/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 3, 1)
}

func soakingDaemonSet(s *stage) {
	s.rollOut(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: logs, annotations: {
			apps.openyurt.io/update-strategy: AdvancedRollingUpdate,
			apps.tack.dev/plugins: '[{"name":"waves","settings":{"steps":[2],"soak":"1h"}}]'}},
		spec: {selector: {matchLabels: {app: app}}, updateStrategy: {type: OnDelete}, template: `+template+`}}}}`,
		"/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 2, 2)
}

func halfRecreated(s *stage) {
	node := agenttest.Start(s.TB, s.Client, "with-agent")
	s.Must(s.API.Status().Patch(s.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}},
		client.RawPatch(client.Merge.Type(), []byte(`{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`))))
	var stopping atomic.Bool
	node.Intercept(func(ctx context.Context, call string) error {
		if call == "stop app/b#0" {
			stopping.Store(true)
			<-ctx.Done()
		}
		return ctx.Err()
	})
	user, err := shipped.Agent(s.Context(), s.Cluster, node.Name)
	s.Must(err)
	var running sync.WaitGroup
	running.Go(func() {
		err := agent.Run(s.Context(), user.Config, agent.Options{
			NodeName: node.Name, Sockets: []string{node.Socket}, Logger: hclog.NewNullLogger(),
		})
		if err != nil {
			s.Error(err)
		}
	})
	s.Cleanup(running.Wait)

	s.Create(oneLine(`{apiVersion: v1, kind: Pod, metadata: {name: app},
		spec: {nodeName: ` + node.Name + `, readinessGates: [{conditionType: KruisePodReady}],
		containers: [{name: a, image: v2}, {name: b, image: v2}, {name: c, image: v2}]}}`))
	s.awaitPod("app", pods.IsReady)
	s.workload = s.Create(oneLine(`{` + tack + `, kind: ContainerRecreateRequest, metadata: {name: restart},
		spec: {podName: app,
		containers: [{name: a}, {name: b}, {name: c}],
			strategy: {orderedRecreate: true, unreadyGracePeriodSeconds: 1}}}`))
	s.Eventually(func() error {
		if calls := node.Calls(); !stopping.Load() || !slices.Equal(calls, []string{"stop app/a#0"}) {
			return fmt.Errorf("the runtime has had %q", calls)
		}
		return nil
	})
}
