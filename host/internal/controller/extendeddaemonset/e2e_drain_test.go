package extendeddaemonset_test

import (
	"context"
	"fmt"
	"os/exec"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// awaitBudget waits until Kubernetes expects so many pods, all healthy, and lets one go.
func (a *agent) awaitBudget(expected int32) {
	a.Helper()
	a.Eventually(func() error {
		budget := &policyv1.PodDisruptionBudget{}
		a.Must(a.API.Get(a.Context(), a.Key("agent"), budget))
		if s := budget.Status; s.ExpectedPods != expected || s.CurrentHealthy != expected || s.DisruptionsAllowed != 1 {
			return fmt.Errorf("the budget is %+v, want %d pods and 1 disruption", s, expected)
		}
		return nil
	})
}

func (a *agent) drain(node int) {
	a.Helper()
	kubectl, err := a.Kubectl(a.Context())
	a.Must(err)
	admin, err := a.User(a.NS, "system:masters")
	a.Must(err)
	ctx, cancel := context.WithTimeout(a.Context(), 3*time.Minute)
	defer cancel()
	before := a.pod(node).UID
	command := exec.CommandContext(ctx, kubectl, "--kubeconfig", admin.Kubeconfig, "--cache-dir", a.TempDir(),
		"drain", "--ignore-daemonsets", a.node(node))
	if output, err := command.CombinedOutput(); err != nil {
		a.Fatalf("the drain failed: %v\n%s", err, output)
	}
	// The daemon tolerates a cordon, so the pod returns.
	if a.pod(node).UID == before {
		a.Errorf("the pod of node %d was not evicted", node)
	}
}

func TestADrainEndsUnderAPodDisruptionBudget(t *testing.T) {
	a := deploy(t, 3, "canary: {replicas: 1, validationMode: manual}")
	a.Create(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: agent},
		spec: {maxUnavailable: 1, selector: {matchLabels: {app: agent}}}}`)
	a.awaitBudget(3)
	a.drain(2)
	a.awaitBudget(3)

	// An autoscaler goes on to delete the node.
	a.Must(a.Client.CoreV1().Nodes().Delete(a.Context(), a.node(2), metav1.DeleteOptions{}))
	a.await("two nodes", func(s *status) bool { return s.Desired == 2 })
	a.awaitBudget(2)

	a.setImage("v2")
	a.await("the canary", func(s *status) bool { return s.Canary != nil && s.UpToDate == 1 && s.Ready == 2 })
	a.awaitBudget(2)
	a.drain(1)

	a.Request(a.eds, v1alpha1.VerbPromote)
	a.await("the end", func(s *status) bool { return s.Rollout.Phase == v1alpha1.RolloutComplete })
	a.awaitBudget(2)
	a.drain(0)
}

func TestScalingAReplicaSetMovesNoPod(t *testing.T) {
	a := deploy(t, 2, "")
	before := a.Identities()
	for _, replicas := range []int32{0, 7} {
		a.Eventually(func() error {
			set := &a.replicaSets()[0]
			scale := &autoscalingv1.Scale{}
			a.Must(a.API.SubResource("scale").Get(a.Context(), set, scale))
			scale.Spec.Replicas = replicas
			return a.API.SubResource("scale").Update(a.Context(), set, client.WithSubResourceBody(scale))
		})
		a.Eventually(func() error {
			if got := a.replicaSets()[0].Spec.Replicas; got != 2 {
				return fmt.Errorf("the scale is %d, want it restored to 2", got)
			}
			return nil
		})
	}
	a.flush()
	a.equal("the pods", a.Identities(), before)
}
