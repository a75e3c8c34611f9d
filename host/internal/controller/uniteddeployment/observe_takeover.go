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
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/cloneset"
	setcontroller "tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/apierror"
	"tack.dev/tack/host/internal/kube/dryrun"
)

// observeTakeover finds the subsets that another controller still runs, and what deleted workloads have
// left behind. Nothing is adopted with a spec that the API server refuses: a user who then deleted the
// broken UnitedDeployment would lose the pods with it.
func (r *reconciler) observeTakeover(ctx context.Context, s *snapshot, memory *memory) error {
	if subsets := s.emptySubsets(); len(subsets) > 0 {
		found, err := s.listRemains(ctx, r.Live, subsets)
		if err != nil {
			return err
		}
		s.foreignOwners = s.findForeignOwners(found)
		if len(s.foreignOwners) > 0 {
			return nil
		}
		s.findLeftovers(found, isOrphan)
	}
	c := liveClient{r.Client, r.Live}
	isTakingOver := s.isTakingOver()
	if !isTakingOver || memory.takeoverGeneration != s.ud.Generation {
		memory.takeover, memory.takeoverGeneration = dryrun.Refusal{}, s.ud.Generation
	}
	if !isTakingOver {
		return s.matchOwnLeftovers(ctx, c)
	}
	memory.takeover = memory.takeover.Renew(s.now, func() error {
		owner := s.afterAdoption()
		if err := owner.compare(); err != nil {
			return err
		}
		return owner.dryRunTakeover(ctx, c)
	})
	s.specRefusal, s.takeoverWaits = memory.takeover, memory.takeover.Transient
	if cause := s.specRefusal.Invalid(); cause != "" {
		s.invalid = errors.New(cause)
	}
	return nil
}

// isTakingOver reports whether the UnitedDeployment is about to adopt workloads or pods that it has never
// owned.
func (s *snapshot) isTakingOver() bool {
	isNew := func(object client.Object) bool {
		subset := subsetOf(object)
		return isOrphan(object) &&
			(len(s.ud.Status.SubsetStatuses) == 0 || (s.subset(subset) != nil && s.subsetStatus(subset) == nil))
	}
	return slices.ContainsFunc(s.ownershipChanges.Adopt, isNew) || slices.ContainsFunc(s.emptySubsets(), s.inheritsPods)
}

// afterAdoption returns a copy of the snapshot that includes the workloads that are about to be adopted.
func (s *snapshot) afterAdoption() *snapshot {
	owner := *s
	workloads := slices.Clone(s.workloads)
	for _, w := range s.others {
		if slices.Contains(s.ownershipChanges.Adopt, w.object()) {
			workloads = append(workloads, w)
		}
	}
	owner.setWorkloads(workloads)
	return &owner
}

// dryRunTakeover has the API server check the spec, and compares it with the leftovers' pods.
func (s *snapshot) dryRunTakeover(ctx context.Context, c client.Client) (err error) {
	if err := s.dryRunSubsets(ctx, c); err != nil {
		return err
	}
	for _, name := range s.emptySubsets() {
		if left := s.leftovers[name]; left != nil {
			left.spec, err = s.matchPods(ctx, c, name, s.spec)
			if err != nil {
				return fmt.Errorf("subset %s: %w", name, err)
			}
		}
	}
	return nil
}

// matchOwnLeftovers is for the UnitedDeployment's own sets that a user has deleted with
// --cascade=orphan. It compares their pods with the revisions that the sets can return on. A revision that
// the API server refuses matches no pod.
func (s *snapshot) matchOwnLeftovers(ctx context.Context, c client.Client) error {
	for _, name := range s.emptySubsets() {
		left := s.leftovers[name]
		if left == nil {
			continue
		}
		var errs [2]error
		left.spec, errs[0] = s.matchPods(ctx, c, name, s.spec)
		left.stable, errs[1] = s.matchPods(ctx, c, name, s.olderStable().data)
		if err := errors.Join(slices.DeleteFunc(errs[:], apierror.IsRefusal)...); err != nil {
			return fmt.Errorf("compare the pods of subset %s with its template: %w", name, err)
		}
	}
	return nil
}

// matchPods asks the set's controller which of a leftover's pods it would keep. The revision label
// is part of the pod template, so matchPods tries each label that the pods have.
func (s *snapshot) matchPods(ctx context.Context, c client.Client, subset string, to *revisionData) (podMatch, error) {
	left := s.leftovers[subset]
	if to == nil || !left.suits(newWorkload(&to.Spec.Template)) {
		return podMatch{}, nil
	}
	for _, label := range left.podRevisions() {
		match := podMatch{some: true, podRevision: label}
		w, err := s.createOver(match, s.subset(subset), namedRevision{dryRunRevision, to})
		if err != nil {
			return podMatch{}, nil //nolint:nilerr // No pod runs a template that cannot be rendered.
		}
		w.setSize(left.size(&to.Spec.Template))
		restarts, err := previewSet(ctx, c, w)
		if err != nil {
			return podMatch{}, err
		}
		match.all = len(restarts) == 0
		if len(restarts) < len(left.pods) {
			return match, nil
		}
	}
	return podMatch{}, nil
}

// previewSet returns the pods that a new workload of one of Tack's kinds would restart or remove.
func previewSet(ctx context.Context, c client.Client, w workload) ([]adoption.Restart, error) {
	set := w.clone()
	// The dry run fills in the defaults. It would fail for a name that is taken, so the name is cleared
	// meanwhile.
	set.SetName("")
	if err := dryrun.Create(ctx, c, set.kind(), set.object()); err != nil {
		return nil, err
	}
	set.SetName(w.GetName())
	if clones, ok := set.(cloneSet); ok {
		return cloneset.Preview(ctx, c, clones.CloneSet)
	}
	return setcontroller.Preview(ctx, c, set.(advancedStatefulSet).StatefulSet)
}

// listRemains reads from the API server, because the caches hold only the objects that Tack manages.
func (s *snapshot) listRemains(ctx context.Context, live client.Reader, subsets []string) (remains, error) {
	inSubsets, err := labels.NewRequirement(v1alpha1.LabelSubsetName, selection.In, subsets)
	if err != nil {
		return remains{}, err
	}
	listMetadata := func(kind schema.GroupVersionKind, by labels.Selector) ([]*metav1.PartialObjectMetadata, error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		return listAll[*metav1.PartialObjectMetadata](ctx, live, list, s.ud.Namespace, by)
	}
	var found remains
	found.pods, err = listPods(ctx, live, s.ud.Namespace, s.selector.Add(*inSubsets))
	if err != nil {
		return remains{}, err
	}
	found.revisions, err = listMetadata(controller.RevisionKind, s.selector)
	if err != nil {
		return remains{}, err
	}
	if _, ok := newWorkload(&s.spec.Spec.Template).(anySet); ok {
		// A set copies only the matchLabels of its selector to its claims.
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
