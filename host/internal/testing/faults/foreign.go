package faults

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// annotationForeign marks the objects that Tack must not touch.
const annotationForeign = "example.com/foreign"

func isForeign(object client.Object) bool { return object.GetAnnotations()[annotationForeign] != "" }

// ownPods returns the pods of the workload, and of any earlier workload with
// its name.
func ownPods(store *apiserver.Store) []*corev1.Pod {
	return slices.DeleteFunc(apiserver.List[*corev1.Pod](store), func(pod *corev1.Pod) bool {
		return isForeign(pod) || isPuller(pod)
	})
}

// addForeignObjects adds objects that look like the workload's, but have
// another owner, namespace or name.
func (r *run) addForeignObjects() {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	r.Store.Add(simulation.User, owner)
	alike := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace: namespace, Name: name, Annotations: map[string]string{annotationForeign: "true"},
			Labels: map[string]string{
				"app": owner.Name, v1alpha1.LabelManaged: "true",
				v1alpha1.LabelExtendedDaemonSet: owner.Name, v1alpha1.LabelSubsetName: zones[0],
			},
			OwnerReferences: []metav1.OwnerReference{
				*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap")),
			},
		}
	}
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:" + working + "0"}}}
	elsewhere, backup := alike(name+"-0"), alike("backup-"+name+"-0")
	elsewhere.Namespace, elsewhere.OwnerReferences = "elsewhere", nil
	backup.OwnerReferences = nil
	for _, object := range []client.Object{
		&corev1.Pod{ObjectMeta: alike(name + "-99"), Spec: spec},
		&corev1.Pod{ObjectMeta: elsewhere, Spec: spec},
		&corev1.PersistentVolumeClaim{ObjectMeta: backup},
		&appsv1.ControllerRevision{ObjectMeta: alike(name + "-other")},
	} {
		r.Store.Add(simulation.User, object)
	}
}
