// Package kinds has one descriptor for each kind that Tack reconciles. Code that serves all kinds,
// such as the commands, the simulator and the metrics, reads the descriptors, and names a kind only
// for a feature that this kind alone has.
package kinds

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// Kind describes one kind of object that has a controller.
type Kind struct {
	schema.GroupVersionKind
	// ShortName is the kind's name on a command line, and its controller's in --controllers
	// and in the chart.
	ShortName string
	// CRDs are the resources of Tack's that the controller needs.
	CRDs []string
	// OptIn is set for a kind of Kubernetes' own. It is the annotation that hands an object to Tack.
	OptIn string
	// Empty returns a new object of the kind.
	Empty func() client.Object
	// inspect returns false for an object of another Go type.
	inspect func(client.Object) (Workload, bool)

	// RevisionOf names the revision of a workload's pod. It is nil for a kind with no rollouts.
	RevisionOf func(workload string, pod *corev1.Pod) string
	// NameLabel, if set, is the pods' label with the workload's name. It then takes the place
	// of spec.selector.
	NameLabel string
	// GroupLabel, if set, is the pods' label that groups them in place of their zones.
	GroupLabel string
	// OnePerNode says that the kind's members are nodes.
	OnePerNode bool
	// Interchangeable says that its pods have no identity, so that a pod's successor has another name.
	Interchangeable bool
	// HasReplicaSets says that its revisions are replica sets, and not ControllerRevisions.
	HasReplicaSets bool
	// AbortOnlyStops says that Kubernetes creates its pods, always from the newest template, so
	// that an abort cannot take a pod back.
	AbortOnlyStops bool
	// CanFreeze says that it obeys annotation v1alpha1.AnnotationRolloutFrozen.
	CanFreeze bool
}

// Workload points to the parts of an object that mean the same in every kind. A part that the
// kind lacks is nil.
type Workload struct {
	// Status is the part of the status that all kinds share. WholeStatus is the status
	// subresource. A native object has none of Tack's, and its Status is a copy.
	Status      *v1alpha1.WorkloadStatus
	WholeStatus any

	// Template is only a copy for a cloneSetTemplate. EditTemplate can change any.
	Template *corev1.PodTemplateSpec
	Replicas **int32
	Plugins  *[]v1alpha1.PluginReference
	// NodeSelector narrows the nodes of a daemon.
	NodeSelector *metav1.LabelSelector
	Pods         *PodCounts
}

// PodCounts is how many pods a workload should have, has ready, and has updated.
type PodCounts struct{ Desired, Ready, Updated int32 }

// IsNative reports whether the kind is one of Kubernetes' own.
func (k *Kind) IsNative() bool { return k.OptIn != "" }

// RollsOut reports whether the kind has revisions and rollouts.
func (k *Kind) RollsOut() bool { return k.RevisionOf != nil }

// Resource returns the kind's plural name.
func (k *Kind) Resource() string { return strings.ToLower(k.Kind) + "s" }

// Find returns the descriptor of a kind, or nil if Tack has no controller for it.
func Find(kind schema.GroupKind) *Kind {
	if i := slices.IndexFunc(All, func(k *Kind) bool { return k.GroupKind() == kind }); i >= 0 {
		return All[i]
	}
	return nil
}

// Inspect returns the kind of a typed object and its parts. The kind is nil if it has no descriptor.
func Inspect(object client.Object) (*Kind, Workload) {
	for _, kind := range All {
		if workload, ok := kind.inspect(object); ok {
			return kind, workload
		}
	}
	return nil, Workload{}
}

// Of is Inspect for a caller that needs only the parts.
func Of(object client.Object) Workload {
	_, workload := Inspect(object)
	return workload
}

// ShortNames lists the short names of all kinds, or only of those that roll out, for a message.
func ShortNames(onlyRollouts bool) string {
	var names []string
	for _, kind := range All {
		if kind.RollsOut() || !onlyRollouts {
			names = append(names, kind.ShortName)
		}
	}
	return strings.Join(names, ", ")
}

// All has every descriptor.
var All []*Kind

// register completes a descriptor with the Go type of its objects, and adds it to All.
func register[T any, P interface {
	*T
	client.Object
}](kind Kind, parts func(P) Workload) *Kind {
	kind.Empty = func() client.Object { return P(new(T)) }
	kind.inspect = func(object client.Object) (Workload, bool) {
		if typed, ok := object.(P); ok {
			return parts(typed), true
		}
		return Workload{}, false
	}
	All = append(All, &kind)
	return &kind
}
