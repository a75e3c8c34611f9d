package statefulset

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func (w *world) setQuota(hard, used string) {
	w.quotas = []corev1.ResourceQuota{{Status: corev1.ResourceQuotaStatus{Hard: cpu(hard), Used: cpu(used)}}}
}

func (w *world) setCPU(amount string) {
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests = cpu(amount)
	w.set.Generation++
}

// allow has a judge let so many pods go.
func (w *world) allow(target int) {
	w.plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, &target)})
}

func TestAServingPodMustFitTheQuotaBesideThoseThatAreReplacedAnyway(t *testing.T) {
	w := settled(t, 3, parallel+rolling("maxUnavailable: 2"))
	w.sicken(2)
	w.setQuota("4", "3")
	w.setCPU("2")
	w.pass()
	w.pass()
	w.did("delete 2")
}

func TestWhatALimitRangeGaveTheOldPodIsFreed(t *testing.T) {
	w := newWorld(t, 1, "")
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests = nil
	w.settle()
	w.log, w.pods[0].Spec.Containers[0].Resources.Requests = nil, cpu("1")
	w.setQuota("1", "1")
	w.setCPU("100m")
	w.settle()
	w.did("delete 0, create 0")
}

func TestANewImageInPlaceNeedsNoRoomInAQuota(t *testing.T) {
	w := settled(t, 2, rolling(inPlace))
	w.setQuota("1", "2")
	w.setImage("v2")
	w.settle()
	w.did("patch 1, patch 0")
}

func TestAnAbortSaysThatAQuotaKeepsItFromGoingBack(t *testing.T) {
	w := settled(t, 3, withPlugin)
	w.allow(1)
	w.setCPU("500m")
	w.settle()
	w.did("delete 2, create 2")
	w.setQuota("3", "3")
	w.request(v1alpha1.VerbAbort)
	w.settle()
	w.did("")
	stalled := meta.FindStatusCondition(w.set.Status.Conditions, v1alpha1.ConditionStalled)
	w.equal(stalled.Message, strings.Contains(stalled.Message, "ResourceQuota"), true)
	w.setQuota("4", "3")
	w.settle()
	w.did("delete 2, create 2")
}
