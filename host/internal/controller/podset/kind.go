// Package podset is what StatefulSets and CloneSets share. Both own pods that are made from one template, keep
// the template's history in ControllerRevisions, update pods in place, and wait for lifecycle hooks.
//
// A kind decides which pods exist and which go next. This package observes the set, takes each pod through
// the writes of its update or deletion, and applies the plan.
package podset

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind describes a kind of set.
type Kind struct {
	schema.GroupVersionKind
	// ClaimLabel is on each of a set's claims, with the set's name. PodLabel is on each of the kind's pods.
	ClaimLabel, PodLabel string
	// Interchangeable says that pods have no identity, so that a pod's successor has another name.
	Interchangeable bool
}

// Particulars are the rules in which the kinds differ, for one set.
type Particulars interface {
	// IsMember reports whether the set should own a pod.
	IsMember(*corev1.Pod) bool
	// NewPod returns the pod of that name on a revision. It starts from Snapshot.BasePod.
	NewPod(name, revision string, template *corev1.PodTemplateSpec) *corev1.Pod
	// SampleName is the name of a pod to make in a dry run.
	SampleName() string
	// OwnClaim returns a copy of a claim with all that ties it to the set.
	OwnClaim(*corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim
	// SearchClaims asks the API server for the claims that the set should adopt.
	SearchClaims(context.Context, client.Reader) ([]*corev1.PersistentVolumeClaim, error)
	// MayHaveOtherClaims reports whether an edit of the spec may have changed the list of claim templates.
	MayHaveOtherClaims() bool
	// NeedsNodes reports whether the built-in strategy may ask where the pods run.
	NeedsNodes() bool
}
