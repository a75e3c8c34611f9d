package uniteddeployment

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// workload is what a subset's Deployment or StatefulSet have in common. A workload from a cache must be
// cloned before it is modified.
type workload interface {
	metav1.Object
	object() client.Object
	kind() string
	groupVersionKind() schema.GroupVersionKind
	clone() workload
	// setSpec copies the whole spec of another workload, which must be of the same kind.
	setSpec(from workload)

	podTemplate() *corev1.PodTemplateSpec
	selector() *metav1.LabelSelector
	setSelector(*metav1.LabelSelector)
	size() int
	setSize(int)
	// partition reports false if the workload cannot have a partition. setPartition then does nothing.
	partition() (count int, ok bool)
	setPartition(int)
	minReady() time.Duration
	// deletesFirst reports whether an update deletes a ready pod without knowing that
	// its successor will be admitted.
	deletesFirst() bool

	status() workloadStatus
	owns(*corev1.Pod) bool
}

// anyStatefulSet is a workload that is either kind of StatefulSet.
type anyStatefulSet interface {
	firstOrdinal() int
	serviceName() string
	claimTemplates() []corev1.PersistentVolumeClaim
}

// workloadStatus is the status of a workload of any kind.
type workloadStatus struct {
	// current is true if the status describes the present spec.
	current bool
	// uncounted is true while a new set may have old pods that it has yet to adopt and count.
	uncounted bool
	// updated counts the pods on the workload's own template.
	replicas, ready, available, updated int
	// busy is true while the workload has a rollout of its own to finish.
	busy bool
	// failure is a problem that the workload reports, and stalled says that a user must fix it.
	failure string
	stalled bool
	// hold says why the workload leaves old pods as they are, apart from its partition.
	hold string
	// claimsDiffer is the message of the workload's ClaimsDiffer condition.
	claimsDiffer string
	// detail is anything else that the workload says it is waiting for.
	detail string
}

// workloadKind is one kind of workload that a template can ask for.
type workloadKind struct {
	// field is the template's name in the spec.
	field string
	gvk   schema.GroupVersionKind
	// object and list are the types in which the kind is cached.
	object client.Object
	list   client.ObjectList
	// fromTemplate returns a copy of the template as a workload, or nil if the template is of another kind.
	fromTemplate func(*v1alpha1.SubsetTemplate) workload
}

var workloadKinds = []workloadKind{
	{
		"deploymentTemplate", deployment{}.groupVersionKind(),
		&appsv1.Deployment{}, &appsv1.DeploymentList{}, newDeployment,
	},
	{
		"statefulSetTemplate", statefulSet{}.groupVersionKind(),
		&appsv1.StatefulSet{}, &appsv1.StatefulSetList{}, newStatefulSet,
	},
	{
		"advancedStatefulSetTemplate", advancedStatefulSet{}.groupVersionKind(),
		stored.New(v1alpha1.KindStatefulSet), stored.NewList(v1alpha1.KindStatefulSet),
		newAdvancedStatefulSet,
	},
}

// newWorkload returns a copy of the template as a workload, or nil if it is empty.
func newWorkload(template *v1alpha1.SubsetTemplate) workload {
	for _, kind := range workloadKinds {
		if w := kind.fromTemplate(template); w != nil {
			return w
		}
	}
	return nil
}

// asWorkload wraps an object of one of the workloadKinds. Tack's own kind is cached undecoded.
func asWorkload(object client.Object) (workload, error) {
	switch object := object.(type) {
	case *appsv1.Deployment:
		return deployment{object}, nil
	case *appsv1.StatefulSet:
		return statefulSet{object}, nil
	}
	set := &v1alpha1.StatefulSet{}
	return advancedStatefulSet{set}, stored.Decode(object.(*unstructured.Unstructured), set)
}

// inherited returns the part of a template's metadata that its workloads get.
func inherited(m *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Labels: m.Labels, Annotations: m.Annotations, Finalizers: m.Finalizers}
}

func subsetOf(object metav1.Object) string { return object.GetLabels()[v1alpha1.LabelSubsetName] }

func revisionOf(object metav1.Object) string {
	return object.GetLabels()[v1alpha1.LabelSubsetRevision]
}
