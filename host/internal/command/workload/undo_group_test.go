package workload

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/stored"
)

// setAt describes a set's part of a revision. The image "unknown" stands for a template that is gone.
func setAt(name, image string) v1alpha1.SetRevision {
	set := v1alpha1.SetRevision{Name: name, Revision: name + "-" + image}
	if image != "unknown" {
		set.Template = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
	}
	return set
}

// groupWith returns a cluster with a group whose revisions are r1, r2 and so on. Its sets have the last one.
func groupWith(t *testing.T, r v1alpha1.Rollout, revisions [][]v1alpha1.SetRevision) client.Client {
	t.Helper()
	labels := map[string]string{v1alpha1.LabelRolloutGroup: "db"}
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name), Labels: labels}
	}
	group := &v1alpha1.RolloutGroup{ObjectMeta: named("db")}
	group.Spec.Selector, group.Status.Rollout = &metav1.LabelSelector{MatchLabels: labels}, &r
	objects := []client.Object{group}
	for i, sets := range revisions {
		revision := &appsv1.ControllerRevision{ObjectMeta: named("r" + string(rune('1'+i))), Revision: int64(i + 1)}
		revision.OwnerReferences = append(revision.OwnerReferences,
			*metav1.NewControllerRef(group, kinds.RolloutGroup.GroupVersionKind))
		var err error
		if revision.Data.Raw, err = json.Marshal(v1alpha1.GroupRevision{Sets: sets}); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, revision)
	}
	for _, set := range revisions[len(revisions)-1] {
		objects = append(objects,
			&appsv1.StatefulSet{ObjectMeta: named(set.Name), Spec: appsv1.StatefulSetSpec{Template: *set.Template}})
		group.Status.Sets = append(group.Status.Sets,
			v1alpha1.GroupSetStatus{Name: set.Name, UID: types.UID(set.Name), UpdateRevision: set.Revision})
	}
	scheme := stored.NewScheme()
	return fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(scheme)).
		WithObjects(objects...).Build()
}

// The fake client raises no generation, so these cases go by the templates and not by Undo's own account.
func TestWhichTemplatesAGroupsUndoRestores(t *testing.T) {
	type sets = []v1alpha1.SetRevision
	a1, a2, b1, b2 := setAt("a", "1"), setAt("a", "2"), setAt("b", "1"), setAt("b", "2")
	for name, tc := range map[string]struct {
		rollout   v1alpha1.Rollout
		revisions []sets
		images    []string
		refusal   string
	}{
		"the rest of an undo that has stopped halfway": {
			rollout:   v1alpha1.Rollout{StableRevision: "r1", Revision: "r3"},
			revisions: []sets{{a1, b1}, {a2, b2}, {a1, b2}}, images: []string{"1", "1"},
		},
		"none, if it is repeated during the rollback": {
			rollout:   v1alpha1.Rollout{StableRevision: "r2", Revision: "r2", Reverting: true},
			revisions: []sets{{a2}, {a1}}, images: []string{"1"}, refusal: "of revision 2 already",
		},
		"those from before the last release, though a set has joined since": {
			rollout:   v1alpha1.Rollout{StableRevision: "r3", Revision: "r3"},
			revisions: []sets{{a1}, {a2}, {a2, b2}}, images: []string{"1", "2"},
		},
		"none, if one is unknown": {
			rollout:   v1alpha1.Rollout{StableRevision: "r1", Revision: "r2"},
			revisions: []sets{{a1, setAt("b", "unknown")}, {a2, b2}}, images: []string{"2", "2"},
			refusal: "lacks the template of StatefulSet b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			api := groupWith(t, tc.rollout, tc.revisions)
			w, err := Find(t.Context(), api, "ns", "rg/db")
			if err != nil {
				t.Fatal(err)
			}
			_, err = w.Undo(t.Context(), "")
			if tc.refusal != "" && (err == nil || !strings.Contains(err.Error(), tc.refusal)) {
				t.Errorf("got %v, want %q", err, tc.refusal)
			}
			list := &appsv1.StatefulSetList{}
			if err := api.List(t.Context(), list); err != nil {
				t.Fatal(err)
			}
			var images []string
			for _, set := range list.Items {
				images = append(images, set.Spec.Template.Spec.Containers[0].Image)
			}
			if !slices.Equal(images, tc.images) {
				t.Errorf("got images %q and error %v, want %q", images, err, tc.images)
			}
		})
	}
}
