package daemonset

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/daemon/daemontest"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

const (
	keyStrategy = v1alpha1.AnnotationUpdateStrategy
	keyBudget   = v1alpha1.AnnotationMaxUnavailable
	keyPlugins  = v1alpha1.AnnotationPlugins
)

func TestTheHashIsThatOfTheRevisionWithTheTemplate(t *testing.T) {
	ds := NewFleet("", time.Time{}).DS
	revision := func(hash, image string, number int64, owner metav1.Object) appsv1.ControllerRevision {
		r := appsv1.ControllerRevision{Revision: number}
		r.Labels = map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: hash}
		r.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, ownKind)}
		r.Data.Raw = []byte(`{"spec":{"template":{"$patch":"replace","metadata":{"labels":{"app":"agent"}},` +
			`"spec":{"containers":[{"name":"app","image":"` + image + `"}]}}}}`)
		return r
	}
	got := currentHash(ds, []appsv1.ControllerRevision{
		revision("endless", `app:new","resources":{"limits":{"cpu":"1e-999999999"}},"workingDir":"`, 4, ds),
		revision("right", "app:new", 2, ds), revision("duplicate", "app:new", 1, ds),
		revision("later", "app:next", 3, ds), revision("foreign", "app:new", 9, &metav1.ObjectMeta{UID: "other"}),
	})
	if got != "right" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkPlan plans in the middle of a rollout, with budget to spend.
func BenchmarkPlan(b *testing.B) {
	daemontest.Bench(b, func(b *testing.B, size int) func() {
		now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
		f := NewFleet(strings.Repeat("no", size/2), now)
		slices.SortFunc(f.Nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
		for i, node := range f.Nodes {
			node.Labels = map[string]string{
				corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: strconv.Itoa(i % 3),
			}
			node.Spec.Taints = []corev1.Taint{{Key: "edge", Effect: corev1.TaintEffectNoSchedule}}
		}
		f.DS.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
		f.DS.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "edge", Operator: corev1.TolerationOpExists}}
		engine := strategy.NewEngine(strategytest.NewSource(), strategy.Services{})
		s := &snapshot{
			now: now, ds: f.DS, hash: "new", generation: "3", pods: f.Pods, nodes: f.Nodes,
			watch: &daemon.LossDetector{},
			budgets: &controller.Budgets{
				Budgets: disruption.New(disruption.Workload{Owner: f.DS}, nil, &disruption.Memory{}, now),
			},
		}
		// The first plan begins the rollout, and the timed plans start from its status.
		first, err := plan(b.Context(), engine, s)
		if err != nil {
			b.Fatal(err)
		}
		data, err := json.Marshal(v1alpha1.DaemonSetStatus{UID: f.DS.UID, WorkloadStatus: *first.status})
		if err != nil {
			b.Fatal(err)
		}
		f.DS.Annotations[v1alpha1.AnnotationStatus] = string(data)
		return func() {
			if a, err := plan(b.Context(), engine, s); err != nil || len(a.deletes) == 0 {
				b.Fatal("nothing is deleted:", err)
			}
		}
	})
}

func TestTheCacheKeepsNoCopyOfASpec(t *testing.T) {
	ds := blankMetadata()
	ds.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "{}", keyStrategy: "OTA"}
	ds.ManagedFields = make([]metav1.ManagedFieldsEntry, 1)
	if _, err := stripMetadata(ds); err != nil || len(ds.Annotations) != 1 || !optedIn(ds) || ds.ManagedFields != nil {
		t.Errorf("kept %+v, with error %v", ds.ObjectMeta, err)
	}
}

func TestAJobsNamesAreLegalAndDistinct(t *testing.T) {
	f := NewFleet("oo", time.Time{})
	long := strings.Repeat("x", 62)
	f.DS.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: "a"}}
	f.DS.Spec.Template.Spec.Containers = []corev1.Container{{Name: "init-a"}, {Name: long + "1"}, {Name: long + "2"}}
	f.Pods[0].Name, f.Pods[1].Name = long+"1", long+"2"
	job := newJob(f.DS, f.Pods[0], "hash")
	names := map[string]bool{job.Name: true, jobName(f.Pods[1], "hash"): true, jobName(f.Pods[0], "other"): true}
	for _, c := range job.Spec.Template.Spec.Containers {
		names[c.Name] = true
	}
	for name := range names {
		if faults := validation.IsDNS1123Label(name); len(faults) > 0 || len(names) != 7 {
			t.Errorf("%s, one of %d: %v", name, len(names), faults)
		}
	}
}
