package statefulset_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

// setQuota gives the namespace a CPU quota whose usage stays as the test says.
func (f *fixture) setQuota(hard, used string) {
	f.Paused |= kube.Quotas
	if simtest.Get[*corev1.ResourceQuota](f.Cluster, "cpu") == nil {
		f.Create(&corev1.ResourceQuota{}, "metadata: {name: cpu}")
	}
	simtest.Overwrite(f.Cluster, simtest.Get[*corev1.ResourceQuota](f.Cluster, "cpu"), func(q *corev1.ResourceQuota) {
		q.Spec.Hard, q.Status = cpu(hard), corev1.ResourceQuotaStatus{Hard: cpu(hard), Used: cpu(used)}
	})
}

func TestAServingPodMustFitTheQuotaBesideThoseThatAreReplacedAnyway(t *testing.T) {
	f := settled(t, 3, parallel+rolling("maxUnavailable: 2"))
	f.setUnready(2, true)
	f.setQuota("4", "3")
	f.setRequest("cpu: 2")
	f.reconcile()
	f.reconcile()
	f.did("delete 2")
}

func TestWhatALimitRangeGaveTheOldPodIsFreed(t *testing.T) {
	f := unstarted(t, 1, "")
	f.edit("template: {spec: {containers: [{resources: {requests: null}}]}}")
	f.start()
	f.editPod(0, func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = cpu("1") })
	f.setQuota("1", "1")
	f.setRequest("cpu: 100m")
	f.Settle()
	f.did("delete 0, create 0")
}

func TestANewImageInPlaceNeedsNoRoomInAQuota(t *testing.T) {
	f := settled(t, 2, rolling(inPlace))
	f.setQuota("1", "2")
	f.setImage("v2")
	f.Settle()
	f.did("patch 1, patch 0")
}

func TestAnAbortSaysThatAQuotaKeepsItFromGoingBack(t *testing.T) {
	f := settled(t, 3, withPlugin)
	f.allow(1)
	f.setRequest("cpu: 500m")
	f.Settle()
	f.did("delete 2, create 2")
	f.setQuota("3", "3")
	f.Request(f.set(), v1alpha1.VerbAbort)
	f.Settle()
	f.did("")
	stalled := meta.FindStatusCondition(f.status().Conditions, v1alpha1.ConditionStalled)
	f.equal(stalled.Message, strings.Contains(stalled.Message, "ResourceQuota"), true)
	f.setQuota("4", "3")
	f.Settle()
	f.did("delete 2, create 2")
}
