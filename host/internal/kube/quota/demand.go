package quota

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	arithmetic "k8s.io/apiserver/pkg/quota/v1"
)

// Demand is what is known of the size of a pod that is yet to be created.
type Demand struct {
	// Spec is the pod as it will be after admission. If Submitted is set, Spec is only a prediction, and
	// Submitted is the pod before admission.
	Spec, Submitted *corev1.PodSpec
	// Fits says that a dry run found room in every quota while the old pod still existed. Excess, if set, is
	// the quota in which the dry run found no room.
	Fits   bool
	Excess *Excess
	// Known is what a quota requested for the same kind of pod in an earlier dry run, when there was no old
	// pod to make room.
	Known *Excess
	// InPlace says that the old pod is resized instead, and so is charged only for growing.
	InPlace bool
}

// Excess is what the API server reports when a quota has no room for a pod.
type Excess struct {
	Quota string
	// Requested has the pod's size, after admission, in the resources that are short.
	Requested corev1.ResourceList
}

var exceeded = regexp.MustCompile(`exceeded quota: ([a-z0-9.-]+), requested: (\S+), used: `)

// ExcessIn returns nil unless an error says that a quota has no room.
func ExcessIn(err error) *Excess {
	if !apierrors.IsForbidden(err) {
		return nil
	}
	match := exceeded.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}
	excess := &Excess{Quota: match[1], Requested: corev1.ResourceList{}}
	for pair := range strings.SplitSeq(match[2], ",") {
		name, value, _ := strings.Cut(pair, "=")
		if quantity, err := resource.ParseQuantity(value); err == nil {
			excess.Requested[corev1.ResourceName(name)] = quantity
		}
	}
	return excess
}

// of returns what a quota will charge for the pod. What a dry run has shown takes precedence over a
// prediction.
func (d Demand) of(q *corev1.ResourceQuota) corev1.ResourceList {
	needed := d.estimate(q)
	if d.Known != nil && d.Known.Quota == q.Name {
		return arithmetic.Max(needed, d.Known.Requested)
	}
	return needed
}

func (d Demand) estimate(q *corev1.ResourceQuota) corev1.ResourceList {
	needed := usage(q, d.Spec)
	short := d.Excess != nil && d.Excess.Quota == q.Name
	if d.Submitted == nil || (!d.Fits && !short) || !scopesAreKnown(q) {
		return needed
	}
	// The dry run has shown that the pod fits in every resource that it did not name. A prediction that would
	// not fit is therefore too high, and the submitted size is used instead.
	written, free := usage(q, d.Submitted), arithmetic.Subtract(q.Status.Hard, q.Status.Used)
	checked := corev1.ResourceList{}
	for name := range q.Status.Hard {
		checked[name] = needed[name]
		if predicted := needed[name]; predicted.Cmp(free[name]) > 0 {
			checked[name] = written[name]
		}
	}
	if short {
		maps.Copy(checked, d.Excess.Requested)
	}
	return checked
}

// Predict returns the spec that admission is expected to make of next. It assumes that admission will add
// what it added when it made pod from template: containers, default resources, overhead and a priority class.
func Predict(next, template, pod *corev1.PodSpec) *corev1.PodSpec {
	spec := Strip(next)
	spec.InitContainers = predictContainers(spec.InitContainers, template.InitContainers, pod.InitContainers)
	spec.Containers = predictContainers(spec.Containers, template.Containers, pod.Containers)
	if spec.Overhead == nil && runtimeClass(next) == runtimeClass(template) {
		spec.Overhead = pod.Overhead
	}
	if template.PriorityClassName == "" {
		spec.PriorityClassName = cmp.Or(spec.PriorityClassName, pod.PriorityClassName)
	}
	return spec
}

func runtimeClass(spec *corev1.PodSpec) string { return *cmp.Or(spec.RuntimeClassName, new("")) }

// predictContainers may modify next, but not the maps in it.
func predictContainers(next, template, pod []corev1.Container) []corev1.Container {
	find := func(in []corev1.Container, name string) int {
		return slices.IndexFunc(in, func(c corev1.Container) bool { return c.Name == name })
	}
	// withDefaults adds to own the values that the old container was given by admission and not by its
	// template.
	withDefaults := func(own, given, written corev1.ResourceList) corev1.ResourceList {
		filled := corev1.ResourceList{}
		for name, quantity := range given {
			if _, ok := written[name]; !ok {
				filled[name] = quantity
			}
		}
		maps.Copy(filled, own)
		return filled
	}
	for i := range pod {
		inTemplate, inNext := find(template, pod[i].Name), find(next, pod[i].Name)
		switch {
		case inTemplate < 0 && inNext < 0:
			next = slices.Insert(next, min(i, len(next)), pod[i])
		case inTemplate >= 0 && inNext >= 0:
			own, given, written := &next[inNext].Resources, pod[i].Resources, template[inTemplate].Resources
			own.Requests = withDefaults(requestsOf(*own), given.Requests, requestsOf(written))
			own.Limits = withDefaults(own.Limits, given.Limits, written.Limits)
		}
	}
	return next
}
