package versions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
)

func TestAGroupRollsANativeSetAndGovernsItsDrains(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	n.Install("waves")
	set := n.Create(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app, labels: {app: app}},
		spec: {replicas: 3, serviceName: app, updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: app}},
			template: ` + template + `}}`)
	a := start(n, "rg", `{apiVersion: apps.tack.dev/v1alpha1, kind: RolloutGroup, metadata: {name: app},
		spec: {selector: {matchLabels: {app: app}}, disruptionPolicy: {drains: Govern}, plugins: `+oneFirst+`}}`)

	a.Patch(set, `[{op: replace, path: /spec/template/spec/containers/0/image, value: "app:2"}]`)
	a.await("the first step to soak", func(v *workload.View) bool {
		return strings.Contains(v.Rollout.Reason, "soaking") && a.serving("app:2") == 1 && a.serving("app:1") == 2
	})
	// An old pod would come back on the new template, so only the updated pod may be evicted.
	a.Eventually(func() error { return a.tryEviction("app-2") })
	if err := a.tryEviction("app-0"); !apierrors.IsTooManyRequests(err) {
		t.Errorf("the eviction of an old pod got %v, want 429", err)
	}

	_, err := a.found.Request(t.Context(), v1alpha1.VerbPromote, false, time.Minute)
	a.Must(err)
	a.awaitReady("app:2")
	a.expectPromotionOnRecord()

	a.Must(a.API.Delete(t.Context(), a.found.Object.DeepCopy()))
	a.Eventually(func() error {
		budgets, err := a.Client.PolicyV1().PodDisruptionBudgets(a.NS).List(t.Context(), metav1.ListOptions{})
		if err == nil && len(budgets.Items) > 0 {
			return fmt.Errorf("%d budgets are left", len(budgets.Items))
		}
		return err
	})
	if serving := a.serving("app:2"); serving != 3 {
		t.Errorf("%d pods serve once the group is deleted, want 3", serving)
	}
}

// tryEviction makes a dry run.
func (a *app) tryEviction(pod string) error {
	return a.Client.CoreV1().Pods(a.NS).EvictV1(a.Context(), &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: a.NS, Name: pod},
		DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
	})
}
