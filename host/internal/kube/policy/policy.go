// Package policy decides which RolloutPolicies cover a workload.
package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// Scope is the workloads that one policy covers.
type Scope struct {
	// Invalid is why a selector cannot be read. Such a selector selects everything, so that a mistake in a policy
	// frees no workload.
	Invalid error

	kinds                 []string
	namespaces, workloads labels.Selector
}

// ScopeOf returns the scope of a policy.
func ScopeOf(spec *v1alpha1.RolloutPolicySpec) *Scope {
	s := &Scope{kinds: spec.Kinds}
	s.workloads = s.parse("spec.selector", spec.Selector)
	s.namespaces = s.parse("spec.namespaceSelector", spec.NamespaceSelector)
	return s
}

func (s *Scope) parse(field string, selector *metav1.LabelSelector) labels.Selector {
	if selector == nil {
		return labels.Everything()
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		s.Invalid = fmt.Errorf("%s: %w", field, err)
		return labels.Everything()
	}
	return parsed
}

// HasKind reports whether the scope can include workloads of a kind.
func (s *Scope) HasKind(kind string) bool { return len(s.kinds) == 0 || slices.Contains(s.kinds, kind) }

// Reader reads policies and namespaces.
type Reader struct {
	// Cache may lag. Live is asked only for a namespace that Cache lacks.
	Cache, Live client.Reader
}

// List returns every policy, in order of name. They share memory with the cache, and must not be modified.
func (r Reader) List(ctx context.Context) ([]v1alpha1.RolloutPolicy, error) {
	list := &v1alpha1.RolloutPolicyList{}
	if err := r.Cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list RolloutPolicies: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.RolloutPolicy) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, nil
}

// Covers reports whether a workload is in a scope.
func (r Reader) Covers(ctx context.Context, s *Scope, kind string, workload metav1.Object) (bool, error) {
	if !s.HasKind(kind) || (!s.workloads.Empty() && !s.workloads.Matches(labels.Set(workload.GetLabels()))) {
		return false, nil
	}
	if s.namespaces.Empty() {
		return true, nil
	}
	namespace, key := EmptyNamespace(), client.ObjectKey{Name: workload.GetNamespace()}
	err := r.Cache.Get(ctx, key, namespace, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		err = r.Live.Get(ctx, key, namespace)
	}
	if apierrors.IsNotFound(err) {
		// The namespace has gone with its workloads, or this is a simulation. Every namespace has this label.
		return s.namespaces.Matches(labels.Set{corev1.LabelMetadataName: key.Name}), nil
	} else if err != nil {
		return false, fmt.Errorf("read namespace %s for the RolloutPolicies: %w", key.Name, err)
	}
	return s.namespaces.Matches(labels.Set(namespace.Labels)), nil
}

// Plugins returns the plugins of the policies that cover a workload, in the order in which they are asked.
func (r Reader) Plugins(ctx context.Context, kind string, workload metav1.Object) ([]v1alpha1.PluginReference, error) {
	policies, err := r.List(ctx)
	if err != nil {
		return nil, err
	}
	var plugins []v1alpha1.PluginReference
	for i := range policies {
		covered, err := r.Covers(ctx, ScopeOf(&policies[i].Spec), kind, workload)
		if err != nil {
			return nil, err
		}
		if covered {
			plugins = append(plugins, PluginsOf(&policies[i])...)
		}
	}
	return plugins, nil
}

// PluginsOf returns a policy's plugins, under the names that they have in a workload's status.
func PluginsOf(policy *v1alpha1.RolloutPolicy) []v1alpha1.PluginReference {
	plugins := make([]v1alpha1.PluginReference, len(policy.Spec.Plugins))
	for i, plugin := range policy.Spec.Plugins {
		plugins[i].Name, plugins[i].Settings = v1alpha1.JoinPluginName(policy.Name, plugin.Name), plugin.Settings
	}
	return plugins
}

// EmptyNamespace returns an empty object of the form in which namespaces are cached.
func EmptyNamespace() *metav1.PartialObjectMetadata {
	namespace := &metav1.PartialObjectMetadata{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	return namespace
}
