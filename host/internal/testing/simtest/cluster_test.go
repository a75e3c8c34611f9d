package simtest_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

func start(t simtest.T) (*simtest.Cluster, *v1alpha1.StatefulSet) {
	c, set := simtest.New(t, simtest.Options{}), &v1alpha1.StatefulSet{}
	c.AddNode("node", nil)
	c.Create(set, `
metadata: {name: db}
spec:
  replicas: 2
  updateStrategy: {rollingUpdate: {minReadySeconds: 10}}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: v1}]}}`)
	return c, set
}

func readiness(c *simtest.Cluster) (ready []bool) {
	for _, pod := range simtest.List[*corev1.Pod](c) {
		ready = append(ready, pods.IsReady(pod))
	}
	return ready
}

func TestOnlyThoseWhoAreToldToActDo(t *testing.T) {
	c, set := start(t)
	c.RunKubernetes()
	c.Equal("without Tack", readiness(c), "[]")
	c.Equal("the first reconcile writes", c.Reconcile(set), true)
	c.Equal("without Kubernetes", readiness(c), "[false]")
	c.Paused = kube.Nodes
	c.Settle()
	c.Equal("without nodes", readiness(c), "[false]")
	c.Paused = 0
	c.SetUnready("db-1", true)
	c.Settle()
	c.Equal("without time", readiness(c), "[true]")
	c.Equal("the requeue", c.RequeueTime(set), c.Now().Add(10*time.Second))
	c.Restart()
	c.Advance(time.Minute)
	c.Equal("a minute later", readiness(c), "[true false]")
}

func TestAManagerCanCrashBetweenTwoWrites(t *testing.T) {
	c, set := start(t)
	c.FailWrites(simulation.CrashesBefore, func(w apiserver.Write) bool { return w.Kind.Kind == "Pod" && !w.DryRun })
	c.Reconcile(set)
	c.Equal("the observed generation", simtest.Get[*v1alpha1.StatefulSet](c, "db").Status.ObservedGeneration, 1)
	c.Equal("the pods", readiness(c), "[]")
	c.Fault = nil
	c.Settle()
	c.Equal("the pods", readiness(c), "[true]")
	c.Remove(simtest.Get[*corev1.Pod](c, "db-0"))
	c.Equal("the pods", readiness(c), "[]")
}

// recordingT keeps a failure, and leaves the clean-up to the test.
type recordingT struct {
	*testing.T
	failure string
	cleanup func()
}

func (r *recordingT) Fatalf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }
func (r *recordingT) Cleanup(cleanup func())            { r.cleanup = cleanup }

func TestModifyingACachedObjectFailsTheTest(t *testing.T) {
	r := &recordingT{T: t}
	c, _ := start(r)
	c.Settle()
	simtest.Get[*corev1.Pod](c, "db-0").Spec.Hostname = "other"
	r.cleanup()
	if r.failure != "the cached *v1.Pod db-0 was modified" {
		t.Errorf("the failure is %q", r.failure)
	}
}
