package apiserver

import (
	"cmp"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// noKind is the empty kind that a typed object has after a client has decoded
// it.
var noKind schema.GroupVersionKind

func statusOf(object client.Object) reflect.Value {
	value := reflect.ValueOf(object).Elem()
	if status, ok := fieldsOf(value.Type())["status"]; ok {
		return value.FieldByIndex(status.Index)
	}
	return reflect.Value{}
}

// specOf returns the spec or, for a kind without one, everything but the
// metadata. It is used to detect changes.
func specOf(object client.Object) any {
	value := reflect.ValueOf(object).Elem()
	if spec, ok := fieldsOf(value.Type())["spec"]; ok {
		return value.FieldByIndex(spec.Index).Addr().Interface()
	}
	rest := ShallowCopy(object)
	*metaOf(rest) = metav1.ObjectMeta{}
	return rest
}

// restrict returns a copy of old in which the parts that a write to the
// subresource may change are taken from sent.
func restrict(view View, old, sent client.Object, subresource string) (client.Object, error) {
	invalid := func(err *field.Error) error {
		return apierrors.NewInvalid(view.GroupKind(), old.GetName(), field.ErrorList{err})
	}
	if uid := sent.GetUID(); uid != "" && uid != old.GetUID() {
		return nil, invalid(field.Invalid(field.NewPath("metadata", "uid"), uid, "field is immutable"))
	}
	next := ShallowCopy(old)
	switch pod, isPod := next.(*corev1.Pod); {
	case subresource == "status" && statusOf(old).IsValid():
		if pdb, ok := sent.(*policyv1.PodDisruptionBudget); ok && pdb.Status.DisruptionsAllowed < 0 {
			path := field.NewPath("status", "disruptionsAllowed")
			return nil, invalid(field.Invalid(path, pdb.Status.DisruptionsAllowed, "must not be negative"))
		}
		statusOf(next).Set(statusOf(sent))
	case subresource == "resize" && isPod:
		pod.Spec.Containers = slices.Clone(pod.Spec.Containers)
		for i, c := range sent.(*corev1.Pod).Spec.Containers {
			if i >= len(pod.Spec.Containers) || c.Name != pod.Spec.Containers[i].Name {
				return nil, invalid(field.Forbidden(field.NewPath("spec", "containers"),
					"containers cannot be added or moved"))
			}
			pod.Spec.Containers[i].Resources = c.Resources
		}
	case subresource != "":
		return nil, apierrors.NewNotFound(view.Resource(), old.GetName()+"/"+subresource)
	default:
		is := metaOf(sent)
		isNew := func(finalizer string) bool { return !slices.Contains(old.GetFinalizers(), finalizer) }
		if old.GetDeletionTimestamp() != nil && slices.ContainsFunc(is.Finalizers, isNew) {
			return nil, invalid(field.Forbidden(field.NewPath("metadata", "finalizers"),
				"no new finalizers can be added if the object is being deleted"))
		}
		next = ShallowCopy(sent)
		next.GetObjectKind().SetGroupVersionKind(noKind)
		metadata := *metaOf(old)
		metadata.Labels, metadata.Annotations = is.Labels, is.Annotations
		metadata.Finalizers, metadata.OwnerReferences = is.Finalizers, is.OwnerReferences
		*metaOf(next) = metadata
		if statusOf(old).IsValid() {
			statusOf(next).Set(statusOf(old))
		}
	}
	return next, nil
}

// admit sets the defaults of an object in place, so the object must share no
// memory with the store. It then makes a few of the API server's checks. For a
// new object, old is nil.
func admit(view View, old, object client.Object) error {
	setDefaults(old, object)
	var errs field.ErrorList
	if object.GetName() == "" && object.GetGenerateName() == "" {
		errs = append(errs, field.Required(field.NewPath("metadata", "name"), ""))
	}
	spec := field.NewPath("spec")
	switch o := object.(type) {
	case *corev1.Pod:
		errs = append(errs, checkPodSpec(spec, &o.Spec)...)
		if was, ok := old.(*corev1.Pod); ok && !equality.Semantic.DeepEqual(immutableSpec(was), immutableSpec(o)) {
			errs = append(errs, field.Forbidden(spec,
				"pod updates may not change fields other than images, tolerations and scheduling gates"))
		}
	case *corev1.PodTemplate:
		errs = append(errs, checkPodSpec(field.NewPath("template", "spec"), &o.Template.Spec)...)
	case *appsv1.Deployment:
		errs = append(errs, checkWorkload(o.Spec.Selector, &o.Spec.Template)...)
	case *appsv1.StatefulSet:
		errs = append(errs, checkWorkload(o.Spec.Selector, &o.Spec.Template)...)
	case *appsv1.DaemonSet:
		errs = append(errs, checkWorkload(o.Spec.Selector, &o.Spec.Template)...)
	case *batchv1.Job:
		errs = append(errs, checkJob(o)...)
	case *policyv1.PodDisruptionBudget:
		errs = append(errs, checkBudget(&o.Spec)...)
	}
	if len(errs) > 0 {
		return apierrors.NewInvalid(view.GroupKind(), object.GetName(), errs)
	}
	return nil
}

// immutableSpec returns a pod's spec without the fields that an update may
// change.
func immutableSpec(pod *corev1.Pod) *corev1.PodSpec {
	spec := pod.Spec
	spec.Tolerations, spec.SchedulingGates = nil, nil
	spec.Containers, spec.InitContainers = slices.Clone(spec.Containers), slices.Clone(spec.InitContainers)
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			containers[i].Image = ""
		}
	}
	return &spec
}

func checkWorkload(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) field.ErrorList {
	spec := field.NewPath("spec")
	errs := checkPodSpec(spec.Child("template", "spec"), &template.Spec)
	switch parsed, err := metav1.LabelSelectorAsSelector(selector); {
	case err != nil:
		errs = append(errs, field.Invalid(spec.Child("selector"), field.OmitValueType{}, err.Error()))
	case selector == nil || parsed.Empty():
		errs = append(errs, field.Required(spec.Child("selector"), ""))
	case !parsed.Matches(labels.Set(template.Labels)):
		errs = append(errs, field.Invalid(spec.Child("template", "metadata", "labels"), template.Labels,
			"`selector` does not match template `labels`"))
	}
	return errs
}

func checkJob(job *batchv1.Job) field.ErrorList {
	path, spec := field.NewPath("spec", "template", "spec"), &job.Spec.Template.Spec
	errs := checkPodSpec(path, spec)
	allowed := []corev1.RestartPolicy{corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure}
	if !slices.Contains(allowed, spec.RestartPolicy) {
		errs = append(errs, field.NotSupported(path.Child("restartPolicy"), spec.RestartPolicy, allowed))
	}
	// The name becomes a label of the Job's pods.
	for _, problem := range validation.IsValidLabelValue(job.Name) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), job.Name, problem))
	}
	return errs
}

func checkBudget(budget *policyv1.PodDisruptionBudgetSpec) (errs field.ErrorList) {
	spec := field.NewPath("spec")
	if budget.MinAvailable != nil && budget.MaxUnavailable != nil {
		errs = append(errs, field.Forbidden(spec, "only one of minAvailable and maxUnavailable may be set"))
	}
	if limit := cmp.Or(budget.MinAvailable, budget.MaxUnavailable); limit != nil {
		n, err := intstr.GetScaledValueFromIntOrPercent(limit, 100, true)
		if err != nil || n < 0 || (limit.Type == intstr.String && n > 100) {
			errs = append(errs, field.Invalid(spec, limit.String(), "must be a count or a percentage of pods"))
		}
	}
	if _, err := metav1.LabelSelectorAsSelector(budget.Selector); err != nil {
		errs = append(errs, field.Invalid(spec.Child("selector"), field.OmitValueType{}, err.Error()))
	}
	return errs
}

func checkPodSpec(path *field.Path, spec *corev1.PodSpec) (errs field.ErrorList) {
	path = path.Child("containers")
	if len(spec.Containers) == 0 {
		errs = append(errs, field.Required(path, ""))
	}
	for i := range spec.Containers {
		switch c := &spec.Containers[i]; {
		case c.Name == "":
			errs = append(errs, field.Required(path.Index(i).Child("name"), ""))
		case c.Image == "":
			errs = append(errs, field.Required(path.Index(i).Child("image"), ""))
		case slices.ContainsFunc(spec.Containers[:i], func(other corev1.Container) bool {
			return other.Name == c.Name
		}):
			errs = append(errs, field.Duplicate(path.Index(i).Child("name"), c.Name))
		}
	}
	return errs
}
