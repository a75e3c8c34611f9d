package uniteddeployment

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// workload is what all kinds of a subset's workload have in common. A workload from a cache must be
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
	// has reports whether setSize and setPartition would change nothing.
	has(size, partition int) bool
	minReady() time.Duration
	// deletesFirst reports whether an update deletes a ready pod without knowing that
	// its successor will be admitted.
	deletesFirst() bool

	status() workloadStatus
	owns(*podFacts) bool
}

// anySet is a workload that owns its pods itself, and names them and their claims after itself.
type anySet interface {
	claimTemplates() []corev1.PersistentVolumeClaim
	// makerOf returns the name of a pod or claim without the part that tells it from its siblings. For a pod, that
	// is the name of its set. It returns "" if no set of this kind has made the object.
	makerOf(member metav1.Object) string
}

// anyStatefulSet is a workload that is either kind of StatefulSet.
type anyStatefulSet interface {
	anySet
	firstOrdinal() int
	serviceName() string
}

// stateless is a workload whose pods are interchangeable, so that pods of another subset can stand in for them.
type stateless interface {
	// raiseMaxUnavailable sets maxUnavailable to the larger of count and the template's own value. So zero undoes
	// any earlier raise.
	raiseMaxUnavailable(count int)
}

// isTackKind reports whether Tack itself runs a workload's pods.
func isTackKind(w workload) bool { return w.groupVersionKind().Group == ownKind.Group }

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

// readConditions fills in what the status of one of Tack's own kinds says beside its counts.
func (t *workloadStatus) readConditions(s *v1alpha1.WorkloadStatus) {
	ready := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady)
	t.busy = ready == nil || ready.Status != metav1.ConditionTrue
	if c := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionClaimsDiffer); c != nil {
		t.claimsDiffer = c.Message
	}
	r := ptr.Deref(s.Rollout, v1alpha1.Rollout{})
	stalled := meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionStalled)
	held := r.Phase == v1alpha1.RolloutHolding && r.Cause != v1alpha1.CausePartition
	switch {
	case ready == nil:
	case stalled || ready.Reason == v1alpha1.ReasonWriteFailed:
		t.failure = ready.Reason + ": " + ready.Message
		// A paused set does not stall the UnitedDeployment, so that a user who waits through pauses sees
		// no failure. Nor does a missed deadline, as the update goes on, just as a Deployment's does.
		t.stalled = stalled && ready.Reason != string(v1alpha1.RolloutPaused) &&
			ready.Reason != v1alpha1.ReasonProgressDeadlineExceeded
	case held || r.Cause == v1alpha1.CauseLifecycleHook:
		t.hold = string(r.Cause) + ": " + r.Reason
	case t.busy:
		t.detail = ready.Message
	}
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
	{
		"cloneSetTemplate", cloneSet{}.groupVersionKind(),
		stored.New(v1alpha1.KindCloneSet), stored.NewList(v1alpha1.KindCloneSet), newCloneSet,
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

// asWorkload wraps an object of one of the workloadKinds. Tack's own kinds are cached undecoded.
func asWorkload(object client.Object) (workload, error) {
	switch object := object.(type) {
	case *appsv1.Deployment:
		return deployment{object}, nil
	case *appsv1.StatefulSet:
		return statefulSet{object}, nil
	}
	var w workload = advancedStatefulSet{&v1alpha1.StatefulSet{}}
	if object.GetObjectKind().GroupVersionKind().Kind == v1alpha1.KindCloneSet {
		w = cloneSet{&v1alpha1.CloneSet{}}
	}
	return w, stored.Decode(object.(*unstructured.Unstructured), w.object())
}

// isSetTo reports whether an optional count is present and has the value.
func isSetTo(count *int32, value int) bool { return count != nil && int(*count) == value }

// scaled resolves a number or a percentage of total. It returns zero for nil, and for a value that cannot be read,
// which fails its dry run.
func scaled(value *intstr.IntOrString, total int, roundUp bool) int {
	count, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(value, &intstr.IntOrString{}), total, roundUp)
	return count
}

// inherited returns the part of a template's metadata that its workloads get.
func inherited(m *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Labels: m.Labels, Annotations: m.Annotations, Finalizers: m.Finalizers}
}

func subsetOf(object metav1.Object) string { return object.GetLabels()[v1alpha1.LabelSubsetName] }

func revisionOf(object metav1.Object) string {
	return object.GetLabels()[v1alpha1.LabelSubsetRevision]
}
