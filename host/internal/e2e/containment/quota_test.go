package containment

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/workload"
)

func TestNoPodIsTakenWhoseSuccessorAQuotaWouldRefuse(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{statefulSet, extendedDaemonSet, daemonSet} {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			s := small
			s.resources = "requests: {cpu: 100m}"
			a := start(rig(t).Namespace(t), k, s)
			a.Create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 350m}}}`)
			quota := &corev1.ResourceQuota{}
			a.Eventually(func() error {
				a.Must(a.API.Get(a.Context(), a.Key("team"), quota))
				if used := quota.Status.Used[corev1.ResourceRequestsCPU]; used.MilliValue() != 300 {
					return fmt.Errorf("the quota has charged %s", &used)
				}
				return nil
			})

			before := a.Identities()
			a.apply(func(s *spec) { s.image, s.resources = "app:3", "requests: {cpu: 200m}" })
			v := a.await("the quota to hold the first pod", func(v *workload.View) bool {
				return v.Rollout.Cause == v1alpha1.CauseQuota
			})
			if !strings.Contains(v.Rollout.Reason, "ResourceQuota team") {
				t.Errorf("the reason does not name the quota: %s", v.Rollout.Reason)
			}
			a.reconcile()
			a.expectTaken(before, 0)

			a.Patch(quota, `{spec: {hard: {requests.cpu: 600m}}}`)
			a.awaitSettled("app:3")
		})
	}
}
