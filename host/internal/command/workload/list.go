package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/stored"
)

// Summary is one workload in a list. It comes from the workload's status alone.
type Summary struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Argument is the KIND/NAME that the other commands take.
	Argument string `json:"-"`
	// State, Reason and Message are as in View.
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Phase and Started are the rollout's. Started is set until it is complete.
	Phase   v1alpha1.RolloutPhase `json:"phase,omitempty"`
	Started *metav1.Time          `json:"started,omitempty"`
	// Updated and Ready count pods, out of Desired. For a ContainerRecreateRequest, both count the containers
	// that have been recreated.
	Desired int `json:"desired"`
	Updated int `json:"updated"`
	Ready   int `json:"ready"`
}

// Lister lists the workloads of every kind.
type Lister struct {
	// Hidden are the kinds that the user may not list.
	Hidden []*kinds.Kind

	api       client.Client
	namespace string
	selector  labels.Selector
	kinds     []*kinds.Kind
}

// NewLister finds the kinds that the cluster serves and the user may list. An empty namespace means all.
func NewLister(ctx context.Context, api client.Client, namespace string, selector labels.Selector) (*Lister, error) {
	l := &Lister{api: api, namespace: namespace, selector: selector}
	var refusal error
	for _, kind := range kinds.All {
		switch err := api.List(ctx, emptyList(kind), client.InNamespace(namespace), client.Limit(1)); {
		case err == nil:
			l.kinds = append(l.kinds, kind)
		case apierrors.IsForbidden(err):
			l.Hidden, refusal = append(l.Hidden, kind), err
		case !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("listing %s: %w", kind.Resource(), err)
		}
	}
	if len(l.kinds) == 0 {
		return nil, errors.Join(errors.New("you may not list any kind of workload there"), refusal)
	}
	return l, nil
}

func emptyList(kind *kinds.Kind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// List returns the workloads in order of namespace, kind and name. It leaves out a UnitedDeployment's subsets,
// and ContainerRecreateRequests that have ended.
func (l *Lister) List(ctx context.Context) ([]Summary, error) { return l.list(ctx, l.api) }

// Watch calls show with the list now and after each change, until show fails or the context ends.
func (l *Lister) Watch(ctx context.Context, config *rest.Config, show func([]Summary) error) error {
	watched := map[client.Object]cache.ByObject{}
	for _, kind := range l.kinds {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind.GroupVersionKind)
		watched[object] = cache.ByObject{Label: l.selector}
	}
	return follow(ctx, config, l.api, l.namespace, watched, func(from client.Reader) (bool, error) {
		all, err := l.list(ctx, from)
		if err != nil {
			return false, err
		}
		return false, show(all)
	})
}

func (l *Lister) list(ctx context.Context, from client.Reader) ([]Summary, error) {
	all := []Summary{}
	for _, kind := range l.kinds {
		list := emptyList(kind)
		err := from.List(ctx, list, &client.ListOptions{Namespace: l.namespace, LabelSelector: l.selector})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Resource(), err)
		}
		for i := range list.Items {
			if s, listed := summarize(&Workload{Object: &list.Items[i]}); listed {
				all = append(all, s)
			}
		}
	}
	slices.SortFunc(all, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Argument, b.Argument))
	})
	return all, nil
}

func summarize(w *Workload) (s Summary, listed bool) {
	if w.CheckManaged() != nil || parentOf(w.Object) != "" {
		return s, false
	}
	v := w.summary()
	s = Summary{
		Kind: v.Kind, Namespace: v.Namespace, Name: v.Name, Argument: w.Argument(),
		State: v.State, Reason: v.Reason, Message: v.Message,
	}
	if v.SettingsRefused && v.State == v1alpha1.ConditionReady {
		s.Message = v.StrategyFault
	}
	if r := v.Rollout; r != nil && v.State != Unobserved {
		s.Phase = r.Phase
		if r.Phase != v1alpha1.RolloutComplete {
			s.Started = r.Started
		}
	}
	typed := w.Kind().Empty()
	_ = stored.Decode(w.Object, typed) // The manager reports a spec that cannot be decoded, and status is still read.
	pods := kinds.Of(typed).Pods
	switch typed := typed.(type) {
	case *v1alpha1.ContainerRecreateRequest:
		w.addContainers(v)
		s.Phase, s.Started = "", &typed.CreationTimestamp
		s.Desired, s.Updated, s.Ready = len(typed.Spec.Containers), v.Done, v.Done
		return s, typed.Status.CompletionTime == nil
	case *appsv1.DaemonSet:
		pods = &kinds.PodCounts{
			Desired: typed.Status.DesiredNumberScheduled, Updated: typed.Status.UpdatedNumberScheduled,
			Ready: typed.Status.NumberReady,
		}
	}
	s.Desired, s.Updated, s.Ready = int(pods.Desired), int(pods.Updated), int(pods.Ready)
	return s, true
}
