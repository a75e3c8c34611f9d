package podset

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"tack.dev/tack/host/api/v1alpha1"
)

// A comparison can cost a dry run, so a simulation repeats only if their order does.
func TestRevisionsAreComparedInTheSameOrderEveryTime(t *testing.T) {
	template := func(name string) *corev1.PodTemplateSpec {
		return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{WorkingDir: name}}}}
	}
	s := &Snapshot{Policy: Policy{Template: template("spec"), inPlace: true}}
	s.Observed = &v1alpha1.WorkloadStatus{Rollout: &v1alpha1.Rollout{StableRevision: "r0"}}
	for i := range 4 {
		name := fmt.Sprint("r", i)
		data, err := encodeRevision(template(name))
		if err != nil {
			t.Fatal(err)
		}
		s.History = append(s.History, &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name},
			Data: runtime.RawExtension{Raw: data}})
		s.Pods = append(s.Pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Labels: map[string]string{appsv1.ControllerRevisionHashLabelKey: name},
		}})
	}
	order := func() (pairs []string) {
		if err := s.Compare(func(a, b *corev1.PodTemplateSpec) (bool, error) {
			pairs = append(pairs, a.Spec.Containers[0].WorkingDir+" "+b.Spec.Containers[0].WorkingDir)
			return false, nil
		}); err != nil {
			t.Fatal(err)
		}
		return pairs
	}
	first := order()
	for range 50 {
		if next := order(); len(next) == 0 || !slices.Equal(next, first) {
			t.Fatalf("compared %q, and then %q", first, next)
		}
	}
}
