//go:build linux && realnode

package realnode_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/realnode"
)

func resources(cpu, memory string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse(cpu),
			corev1.ResourceMemory: resource.MustParse(memory),
		},
		Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)},
	}
}

func (f fixture) createSized(policy v1alpha1.PodUpdatePolicy) (*v1alpha1.StatefulSet, *corev1.Pod) {
	f.Helper()
	spec := journaling("app")
	spec.Containers[0].Resources = resources("50m", "64Mi")
	return f.createStatefulSet(policy, spec), f.pod(member)
}

// expectSize checks both the kubelet's word and the container's cgroup.
func (f fixture) expectSize(want corev1.ResourceRequirements) {
	f.Helper()
	// The kubelet reports whole bytes, and the kernel keeps whole pages.
	same := equality.Semantic.Copy()
	f.Must(same.AddFunc(func(a, b corev1.ResourceList) bool {
		return len(a) == len(b) && a.Cpu().Equal(*b.Cpu()) && a.Memory().Value() == b.Memory().Value()
	}))
	if got := container(f.pod(member), "app").Resources; !same.DeepEqual(got, &want) {
		f.Errorf("the set has settled with resources %s", asYAML(got))
	}
	limit := f.shell(member, "app", "cd /sys/fs/cgroup; cat memory.max 2>&- || cat memory/memory.limit_in_bytes")
	if page := int64(os.Getpagesize()); limit != fmt.Sprint(want.Limits.Memory().Value()/page*page) {
		f.Errorf("the cgroup's memory limit is %s, want %s", limit, want.Limits.Memory())
	}
}

func TestAResizeRestartsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	set, pod := f.createSized(v1alpha1.PodUpdateInPlaceIfPossible)
	finish := f.WatchPods(func(list []*corev1.Pod) error {
		if len(list) != 1 {
			return fmt.Errorf("there were %d pods", len(list))
		}
		return ready(list[0])
	})

	// 1.2Gi is no whole number of bytes.
	for _, size := range []corev1.ResourceRequirements{
		resources("100m", "128Mi"), resources("100m", "1.2Gi"), resources("20m", "48Mi"),
	} {
		f.change(set, "resources", size)
		f.awaitSettled(set)
		f.expectSize(size)
	}

	finish()
	f.expectRestarted(pod)
}

func TestAResizeThatNeedsARestartEndsAfterIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := journaling("app", "other")
	spec.Containers[0].Resources = resources("50m", "64Mi")
	spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{
		{ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer},
	}
	set := f.createStatefulSet(v1alpha1.PodUpdateInPlaceIfPossible, spec)
	pod := f.pod(member)

	size := resources("50m", "128Mi")
	f.change(set, "resources", size)
	f.awaitSettled(set)

	f.expectSize(size)
	f.expectRestarted(pod, "app")
}

// tooLarge fits on no machine.
var tooLarge = resources("100000", "64Mi")

func TestAnInfeasibleResizeRecreatesThePod(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	set, before := f.createSized(v1alpha1.PodUpdateInPlaceIfPossible)

	f.change(set, "resources", tooLarge)

	// In a larger cluster, the scheduler could now find it another node.
	after := f.awaitPod(member, func(pod *corev1.Pod) error {
		return hasCondition(pod, corev1.PodScheduled, corev1.ConditionFalse)
	})
	got := after.Spec.Containers[0].Resources
	if after.UID == before.UID || !equality.Semantic.DeepEqual(got, tooLarge) {
		t.Errorf("pod %s became %s with resources %s", before.UID, after.UID, asYAML(got))
	}

	size := resources("60m", "96Mi")
	f.change(set, "resources", size)
	f.awaitSettled(set)
	f.expectSize(size)
}

func TestAnInfeasibleResizeIsReportedUnderInPlaceOnly(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	set, pod := f.createSized(v1alpha1.PodUpdateInPlaceOnly)

	f.change(set, "resources", tooLarge)
	f.awaitStatus(set, func(status *v1alpha1.StatefulSetStatus) bool {
		failure := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionFailedUpdatePod)
		return failure != nil && failure.Status == metav1.ConditionTrue &&
			strings.Contains(failure.Message, member) && !settled(status)
	})
	f.Must(ready(f.pod(member)))

	// The kubelet's verdict on the last size must not be taken for one on this.
	size := resources("60m", "96Mi")
	f.change(set, "resources", size)
	f.awaitSettled(set)
	f.expectSize(size)
	f.expectRestarted(pod)
}

// shrinkBelowUsage asks for less memory than a pod uses, and waits until the set says
// why that does not happen.
func (f fixture) shrinkBelowUsage() (*v1alpha1.StatefulSet, *corev1.Pod) {
	f.Helper()
	spec := journaling("app")
	spec.Containers[0].Resources = resources("50m", "128Mi")
	set := f.createStatefulSet(v1alpha1.PodUpdateInPlaceIfPossible, spec)
	pod := f.pod(member)
	// Shared memory counts against the container that wrote it, and stays.
	f.shell(member, "app", `printf "%50000000s" "" >/dev/shm/ballast`)
	f.awaitUsage(pod, 50_000_000)

	f.change(set, "resources", resources("50m", "32Mi"))
	f.awaitStatus(set, func(status *v1alpha1.StatefulSetStatus) bool {
		c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
		return c != nil && c.Status == metav1.ConditionFalse && strings.Contains(c.Message, "below current usage")
	})
	return set, pod
}

// awaitUsage waits until the kubelet, which samples, knows that a pod uses that much memory.
func (f fixture) awaitUsage(pod *corev1.Pod, bytes int64) {
	f.Helper()
	f.Eventually(func() error {
		data, err := f.Client.CoreV1().RESTClient().Get().
			AbsPath("api/v1/nodes", realnode.Name, "proxy/stats/summary").
			Param("only_cpu_and_memory", "true").DoRaw(f.Context())
		if err != nil {
			return err
		}
		var summary struct {
			Pods []struct {
				PodRef struct{ UID types.UID }
				Memory struct{ UsageBytes int64 }
			}
		}
		f.Must(json.Unmarshal(data, &summary))
		for _, p := range summary.Pods {
			if p.PodRef.UID == pod.UID && p.Memory.UsageBytes >= bytes {
				return nil
			}
		}
		return fmt.Errorf("the kubelet reports %+v", summary)
	})
}

func TestARefusedMemoryDecreaseNamesItsCauseAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	set, pod := f.shrinkBelowUsage()
	f.Must(ready(f.pod(member)))
	account, err := f.run("tack", "explain", "asts/db")
	if f.Must(err); !strings.Contains(strings.Join(strings.Fields(account), " "), "below current usage") {
		t.Errorf("tack explain does not name the cause:\n%s", account)
	}

	size := pod.Spec.Containers[0].Resources
	f.change(set, "resources", size)
	f.awaitSettled(set)

	f.expectSize(size)
	f.expectRestarted(pod)
}
