package uniteddeployment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/adoption"
	"tack.dev/tack/host/internal/apierror"
	"tack.dev/tack/host/internal/controller"
	setcontroller "tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/ownership"
)

// observeTakeover finds out what other workloads still have of the subsets, or have left behind.
// Nothing is taken over with a spec that the API server refuses: whoever then deleted the
// UnitedDeployment would lose the pods with it.
func (r *reconciler) observeTakeover(ctx context.Context, s *snapshot, memory *memory) error {
	if subsets := s.unserved(); len(subsets) > 0 {
		found, err := s.listRemains(ctx, r.Live, subsets)
		if err != nil {
			return err
		}
		if s.foreignOwners = s.findForeignOwners(found); len(s.foreignOwners) > 0 {
			return nil
		}
		s.findLeftovers(found, func(o metav1.Object) bool { return metav1.GetControllerOfNoCopy(o) == nil })
	}
	c := liveClient{r.Client, r.Live}
	takesOver := s.takesOver()
	if !takesOver || memory.takeoverGeneration != s.ud.Generation {
		memory.takeover, memory.takeoverGeneration = dryrun.Refusal{}, s.ud.Generation
	}
	if !takesOver {
		return s.matchOwnLeftovers(ctx, c)
	}
	memory.takeover = memory.takeover.Renew(s.now, func() error {
		owner := s.afterAdoption()
		if err := owner.compare(r.Templates.For(ctx, client.ObjectKeyFromObject(s.ud))); err != nil {
			return err
		}
		return owner.dryRunTakeover(ctx, c)
	})
	s.refusal, s.takeoverWaits = memory.takeover, memory.takeover.Transient
	if cause := s.refusal.Invalid(); cause != "" {
		s.invalid = errors.New(cause)
	}
	return nil
}

// takesOver reports whether the UnitedDeployment is about to get what has not been its own.
func (s *snapshot) takesOver() bool {
	isNew := func(object client.Object) bool {
		subset := subsetOf(object)
		return isOrphan(object) &&
			(len(s.ud.Status.SubsetStatuses) == 0 || (s.subset(subset) != nil && s.subsetStatus(subset) == nil))
	}
	return slices.ContainsFunc(s.handovers.Adopt, isNew) || slices.ContainsFunc(s.unserved(), s.inheritsPods)
}

// afterAdoption returns the snapshot with the workloads that it is about to adopt.
func (s *snapshot) afterAdoption() *snapshot {
	owner := *s
	owner.workloads = slices.Clone(s.workloads)
	for _, w := range s.others {
		if slices.Contains(s.handovers.Adopt, w.object()) {
			owner.workloads = append(owner.workloads, w)
		}
	}
	slices.SortFunc(owner.workloads, func(a, b workload) int { return ownership.OldestFirst(a, b) })
	return &owner
}

// dryRunTakeover has the API server check the spec, and compares it with the leftovers' pods.
func (s *snapshot) dryRunTakeover(ctx context.Context, c client.Client) (err error) {
	if err := s.dryRunSubsets(ctx, c); err != nil {
		return err
	}
	for _, name := range s.unserved() {
		if left := s.leftovers[name]; left != nil {
			if left.spec, err = s.matchPods(ctx, c, name, s.spec); err != nil {
				return fmt.Errorf("subset %s: %w", name, err)
			}
		}
	}
	return nil
}

// matchOwnLeftovers compares the pods of a set that was deleted under the UnitedDeployment with
// the revisions that it can return on. A revision that the API server refuses matches no pod.
func (s *snapshot) matchOwnLeftovers(ctx context.Context, c client.Client) error {
	for _, name := range s.unserved() {
		left := s.leftovers[name]
		if left == nil {
			continue
		}
		var errs [2]error
		left.spec, errs[0] = s.matchPods(ctx, c, name, s.spec)
		if last := s.stored.Last; last != nil && last.StableRevision != s.match {
			left.stable, errs[1] = s.matchPods(ctx, c, name, storedContent(s.history, last.StableRevision))
		}
		if err := errors.Join(slices.DeleteFunc(errs[:], apierror.IsRefusal)...); err != nil {
			return fmt.Errorf("compare the pods of subset %s with its template: %w", name, err)
		}
	}
	return nil
}

// matchPods asks the StatefulSet's controller which of a leftover's pods it would keep. Their
// revision label is part of the template, so it tries each that they have.
func (s *snapshot) matchPods(ctx context.Context, c client.Client, subset string, to *content) (podMatch, error) {
	left := s.leftovers[subset]
	if to == nil || to.Spec.Template.AdvancedStatefulSetTemplate == nil {
		return podMatch{}, nil
	}
	for _, label := range left.podRevisions() {
		match := podMatch{some: true, podRevision: label}
		w, err := s.createOver(match, s.subset(subset), named{dryRunRevision, to})
		if err != nil {
			return podMatch{}, nil //nolint:nilerr // No pod runs a template that cannot be rendered.
		}
		w.setSize(left.size(&to.Spec.Template))
		restarts, err := previewSet(ctx, c, w)
		if err != nil {
			return podMatch{}, err
		}
		if match.all = len(restarts) == 0; len(restarts) < len(left.pods) {
			return match, nil
		}
	}
	return podMatch{}, nil
}

// previewSet returns the pods that a new StatefulSet of Tack's kind would restart or remove.
func previewSet(ctx context.Context, c client.Client, w workload) ([]adoption.Restart, error) {
	set, _ := w.clone().(advancedStatefulSet)
	// The dry run fills in the defaults, which it would not for a name that is taken.
	set.Name = ""
	if err := dryrun.Create(ctx, c, set.kind(), set.object()); err != nil {
		return nil, err
	}
	set.Name = w.GetName()
	return setcontroller.Preview(ctx, c, set.StatefulSet)
}

// listRemains needs the API server, as the caches hold only what Tack manages.
func (s *snapshot) listRemains(ctx context.Context, live client.Reader, subsets []string) (remains, error) {
	inSubsets, err := labels.NewRequirement(v1alpha1.LabelSubsetName, selection.In, subsets)
	if err != nil {
		return remains{}, err
	}
	namespace := client.InNamespace(s.ud.Namespace)
	listMetadata := func(kind schema.GroupVersionKind, by labels.Selector) ([]metav1.PartialObjectMetadata, error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := live.List(ctx, list, namespace, client.MatchingLabelsSelector{Selector: by}); err != nil {
			return nil, fmt.Errorf("list %ss: %w", kind.Kind, err)
		}
		return list.Items, nil
	}
	var found remains
	if found.pods, err = listPods(ctx, live, s.ud.Namespace, s.selector.Add(*inSubsets)); err != nil {
		return remains{}, err
	}
	if found.revisions, err = listMetadata(controller.RevisionKind, s.selector); err != nil {
		return remains{}, err
	}
	if _, ok := stamp(&s.spec.Spec.Template).(ordered); ok {
		// A claim gets only these labels of its set's selector.
		selector := labels.SelectorFromSet(s.ud.Spec.Selector.MatchLabels).Add(*inSubsets)
		found.claims, err = listMetadata(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), selector)
	}
	return found, err
}

func listPods(ctx context.Context, live client.Reader, namespace string, s labels.Selector) ([]*corev1.Pod, error) {
	return listAll[*corev1.Pod](ctx, live, &corev1.PodList{}, namespace, s)
}

func (s *snapshot) listRevisions(ctx context.Context, live client.Reader) ([]*appsv1.ControllerRevision, error) {
	return listAll[*appsv1.ControllerRevision](ctx, live, &appsv1.ControllerRevisionList{}, s.ud.Namespace, s.selector)
}

// liveClient reads from the API server, and not from the caches.
type liveClient struct {
	client.Client
	live client.Reader
}

func (c liveClient) Get(ctx context.Context, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
	return c.live.Get(ctx, key, o, options...)
}

func (c liveClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.live.List(ctx, list, options...)
}
