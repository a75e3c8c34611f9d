package upgrade

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

// A scene that stops a rollout then removes whatever else held it, so that a build
// which overlooks the stop moves a pod.

// annotating returns a merge patch that sets an annotation of the workload.
func annotating(key, value string) []byte {
	return fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
}

// asking returns a merge patch that makes a request.
func asking(verb v1alpha1.RolloutVerb) []byte {
	return annotating(v1alpha1.AnnotationRolloutRequest, fmt.Sprintf(`{"id":"again","verb":%q}`, verb))
}

// awaitRollout waits until the workload's rollout passes a test.
func (s *stage) awaitRollout(holds func(*v1alpha1.WorkloadStatus) bool) {
	s.Helper()
	s.Eventually(func() error {
		if status := statusOf(s.typed()); !holds(status) {
			return fmt.Errorf("the rollout is %+v, with plugins %+v", status.Rollout, status.Plugins)
		}
		return nil
	})
}

func (s *stage) podOn(node string) *corev1.Pod {
	s.Helper()
	all := s.Pods()
	i := slices.IndexFunc(all, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })
	if i < 0 {
		s.Fatalf("node %s has no pod", node)
	}
	return &all[i]
}

func statefulSetPausedBySpec(s *stage) {
	s.rollOut(statefulSet(`updateStrategy: {rollingUpdate: {partition: 2}}`), "/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 2, 2)
	s.edit(`{spec: {updateStrategy: {rollingUpdate: {partition: 0, paused: true}}}}`)
	s.await(v1alpha1.RolloutPaused, 2, 2)
	s.Sequel = []byte(`{"spec":{"updateStrategy":{"rollingUpdate":{"paused":false}}}}`)
}

func statefulSetPausedByRequest(s *stage) {
	statefulSetPausedBySpec(s)
	id := s.Request(s.workload, v1alpha1.VerbPause)
	s.awaitRollout(func(status *v1alpha1.WorkloadStatus) bool { return status.Rollout.LastRequest == id })
	s.Interlude, s.Sequel = s.Sequel, asking(v1alpha1.VerbResume)
}

func pausedUnitedDeployment(s *stage) {
	soakingUnitedDeployment(s)
	s.Request(s.workload, v1alpha1.VerbPause)
	s.await(v1alpha1.RolloutPaused, 2, 2)
	s.edit(`{spec: {plugins: null}}`)
	s.Sequel = asking(v1alpha1.VerbResume)
}

func abortedUnitedDeployment(s *stage) {
	soakingUnitedDeployment(s)
	s.Request(s.workload, v1alpha1.VerbAbort)
	s.await(v1alpha1.RolloutAborted, 4, 0)
	s.edit(`{spec: {plugins: null}}`)
	s.Sequel = asking(v1alpha1.VerbRetry)
}

// extendedDaemonSet ends within its strategy, so that more can follow.
const extendedDaemonSet = `{` + tack + `, kind: ExtendedDaemonSet, metadata: {name: agent},
	spec: {template: ` + template + `}}, strategy: {rollingUpdate: {slowStartAdditiveIncrease: 100%}`

func pausedCanary(s *stage) {
	s.rollOut(extendedDaemonSet+`, canary: {replicas: 1, duration: 1h}}}}`, "/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 3, 1)
	s.Patch(s.workload, string(annotating(v1alpha1.AnnotationCanaryPaused, "true")))
	s.await(v1alpha1.RolloutPaused, 3, 1)
	s.edit(`{spec: {strategy: {canary: {duration: 1m}}}}`)
	s.Sequel = annotating(v1alpha1.AnnotationCanaryUnpaused, "true")
}

func failedCanary(s *stage) {
	s.rollOut(extendedDaemonSet+`, canary: {replicas: 1, validationMode: manual}}}}`, "/spec/template"+image, 4)
	s.await(v1alpha1.RolloutHolding, 3, 1)
	s.edit(`{spec: {strategy: {canary: {autoFail: {canaryTimeout: 1s}}}}}`)
	s.await(v1alpha1.RolloutAborted, 4, 0)
	s.edit(`{spec: {strategy: {canary: {validationMode: auto, duration: 1m, autoFail: {canaryTimeout: null}}}}}`)
	s.Sequel = asking(v1alpha1.VerbRetry)
}

// switchedOff returns a scene in which an annotation stops an ExtendedDaemonSet.
func switchedOff(key string) func(*stage) {
	return func(s *stage) {
		s.rollOut(extendedDaemonSet+`}, plugins: [{name: waves, settings: {steps: [2], soak: 1h}}]}}`,
			"/spec/template"+image, 4)
		s.await(v1alpha1.RolloutHolding, 2, 2)
		s.Patch(s.workload, string(annotating(key, "true")))
		s.await(v1alpha1.RolloutPaused, 2, 2)
		s.edit(`{spec: {plugins: null}}`)
		s.Sequel = annotating(key, "false")
	}
}

// lingeringPod has a node that is approved, though it has no pod of the new revision yet.
func lingeringPod(s *stage) {
	s.workload = s.Create(oneLine(extendedDaemonSet + `},
		plugins: [{name: waves, settings: {steps: [3], soak: 1h, deadline: 2h}}]}}`))
	s.await(v1alpha1.RolloutComplete, 4, 0)
	second := s.podOn("n1")
	s.Patch(second, `{metadata: {finalizers: [example.com/keep]}}`)
	s.Patch(s.workload, "[{op: add, path: /spec/template"+image+", value: v2}]")
	s.awaitPod(second.Name, func(pod *corev1.Pod) bool {
		return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0
	})
	s.await(v1alpha1.RolloutProgressing, 2, 1)
}

func pausedDaemonSet(s *stage) {
	soakingDaemonSet(s)
	s.Request(s.workload, v1alpha1.VerbPause)
	s.await(v1alpha1.RolloutPaused, 2, 2)
	s.Patch(s.workload, fmt.Sprintf(`{metadata: {annotations: {%s: null}}}`, v1alpha1.AnnotationPlugins))
	s.awaitRollout(func(status *v1alpha1.WorkloadStatus) bool { return len(status.Plugins) == 0 })
	s.Sequel = asking(v1alpha1.VerbResume)
}

func abortedDaemonSet(s *stage) {
	soakingDaemonSet(s)
	use := func(settings string) {
		s.Patch(s.workload,
			string(annotating(v1alpha1.AnnotationPlugins, `[{"name":"waves","settings":`+settings+`}]`)))
	}
	updated := s.podOn("n0")
	s.Patch(updated, `{metadata: {annotations: {testcluster.tack.dev/unready: ""}}}`)
	use(`{"steps":[2],"soak":"1h","deadline":"1s"}`)
	s.await(v1alpha1.RolloutAborted, 2, 1)
	s.Patch(updated, `{metadata: {annotations: {testcluster.tack.dev/unready: null}}}`)
	use(`{"steps":[2],"soak":"1s"}`)
	s.await(v1alpha1.RolloutAborted, 2, 2)
	s.Sequel = asking(v1alpha1.VerbRetry)
}
