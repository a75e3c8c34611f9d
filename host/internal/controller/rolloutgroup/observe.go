package rolloutgroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/rollout"
)

// observe takes a snapshot. If the caches do not yet show the writes of the last reconcile, it returns how
// long to wait instead.
func (r *reconciler) observe(
	ctx context.Context, cached *unstructured.Unstructured, memory *memory,
) (*snapshot, time.Duration, error) {
	group := &v1alpha1.RolloutGroup{}
	s := &snapshot{
		group: group, invalid: stored.Decode(cached, group), failure: r.WriteFailures(cached).Update.String(),
	}
	if s.invalid == nil {
		if s.selector, s.invalid = metav1.LabelSelectorAsSelector(group.Spec.Selector); s.invalid != nil {
			s.invalid = fmt.Errorf("spec.selector: %w", s.invalid)
		}
	}
	revisions, err := ownership.Cached[*appsv1.ControllerRevision](ctx, r.Cache, &appsv1.ControllerRevisionList{},
		group)
	if err == nil && s.invalid == nil {
		err = r.observeSets(ctx, s)
	}
	if err != nil {
		return nil, 0, err
	}
	controller.RecordSize(ctx, len(s.pods))
	if wait, err := r.AwaitWrites(ctx, group, func() expect.View { return s.view(revisions) }); wait > 0 || err != nil {
		return nil, wait, err
	}

	s.now = r.Clock.Now()
	s.history = revision.NewHistory(ownership.Claim(group, revisions, s.isOwnRevision, &s.ownershipChanges))
	s.stored = rollout.Load(&group.Status.WorkloadStatus, s.history)
	if templates := s.identifyTemplates(); templates != memory.templates {
		memory.templates, memory.changed = templates, s.now
	}
	s.templatesChanged = memory.changed
	s.server = r.Admission(ctx, group, s.now)
	if s.policyPlugins, err = r.PolicyPlugins(ctx, group); err != nil {
		return nil, 0, err
	}
	if err := r.observeSurroundings(ctx, s); err != nil {
		return nil, 0, err
	}
	if s.results, err = r.Results(ctx, group, s.stored.Last); err != nil {
		return nil, 0, err
	}
	return s, 0, r.observeJoined(ctx, s)
}

// observeSets reads the selected StatefulSets and their pods.
func (r *reconciler) observeSets(ctx context.Context, s *snapshot) error {
	key := client.ObjectKeyFromObject(s.group)
	sets, err := r.sets.List(ctx, key, follow.Scope{Labels: s.selector.String()})
	if err != nil {
		return err
	}
	for _, set := range sets {
		// Kubernetes replaces no pod of a set that is being deleted.
		if set.DeletionTimestamp == nil {
			s.sets = append(s.sets, &statefulSet{StatefulSet: set})
		}
	}
	slices.SortFunc(s.sets, func(a, b *statefulSet) int { return cmp.Compare(a.Name, b.Name) })
	if len(s.sets) == 0 || len(s.sets) > v1alpha1.MaxGroupSets {
		r.pods.Stop(key)
		return nil
	}

	s.podSelector = commonSelector(s.sets)
	matching, err := r.pods.List(ctx, key, follow.Scope{Labels: s.podSelector.String()})
	if err != nil {
		return err
	}
	slices.SortFunc(matching, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	for _, pod := range matching {
		if set := s.ownerOf(pod); set != nil {
			set.pods, s.pods = append(set.pods, pod), append(s.pods, pod)
		} else if metav1.GetControllerOfNoCopy(pod) != nil && pod.DeletionTimestamp == nil && !s.hasNamesake(pod) {
			s.strangers = append(s.strangers, pod)
		}
	}
	return nil
}

// hasNamesake reports whether a pod belongs to an earlier or a later StatefulSet with the name of one of the sets.
func (s *snapshot) hasNamesake(pod metav1.Object) bool {
	kind := appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	return slices.ContainsFunc(s.sets, func(set *statefulSet) bool {
		return ownership.HasNamesake(pod, kind, set.Name)
	})
}

func (s *snapshot) ownerOf(pod metav1.Object) *statefulSet {
	if i := slices.IndexFunc(s.sets, func(set *statefulSet) bool { return metav1.IsControlledBy(pod, set) }); i >= 0 {
		return s.sets[i]
	}
	return nil
}

// commonSelector returns one selector that matches the pods of all the sets, and few other pods, so that one
// watch serves the group.
func commonSelector(sets []*statefulSet) labels.Selector {
	// The keys and values come from selectors that the API server has validated.
	isMember, _ := labels.NewRequirement(appsv1.StatefulSetPodNameLabel, selection.Exists, nil)
	selector := labels.NewSelector().Add(*isMember)
	for key := range sets[0].Spec.Selector.MatchLabels {
		var values []string
		for _, set := range sets {
			if value, ok := set.Spec.Selector.MatchLabels[key]; ok {
				values = append(values, value)
			}
		}
		if len(values) == len(sets) && key != appsv1.StatefulSetPodNameLabel {
			slices.Sort(values)
			if shared, err := labels.NewRequirement(key, selection.In, slices.Compact(values)); err == nil {
				selector = selector.Add(*shared)
			}
		}
	}
	return selector
}

// identifyTemplates returns a text that changes whenever a set's template does, or may have.
func (s *snapshot) identifyTemplates() string {
	var text strings.Builder
	for _, set := range s.sets {
		fmt.Fprintln(&text, set.UID, set.Status.UpdateRevision, set.isObserved())
	}
	return text.String()
}

// observeSurroundings reads the other groups, the quotas, the PodDisruptionBudgets and the nodes.
func (r *reconciler) observeSurroundings(ctx context.Context, s *snapshot) (err error) {
	groups := stored.NewList(ownKind.Kind)
	err = r.Cache.List(ctx, groups, client.InNamespace(s.group.Namespace), client.UnsafeDisableDeepCopy)
	if err != nil {
		return fmt.Errorf("list RolloutGroups: %w", err)
	}
	s.rivals = map[string]labels.Selector{}
	for i := range groups.Items {
		item, other := &groups.Items[i], &v1alpha1.RolloutGroup{}
		if item.GetName() == s.group.Name || item.GetDeletionTimestamp() != nil || stored.Decode(item, other) != nil {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(other.Spec.Selector); err == nil {
			s.rivals[other.Name] = selector
		}
	}

	s.quotas, err = r.Quotas(ctx, s.group, s.group.Status.Rollout)
	if err != nil {
		return err
	}
	w := disruption.Workload{
		Kind: ownKind, Policy: s.group.Spec.DisruptionPolicy, Pods: s.pods, Strangers: s.strangers,
		Selectors: []*metav1.LabelSelector{},
	}
	for _, set := range s.sets {
		w.Selectors = append(w.Selectors, set.Spec.Selector)
		w.TemplateLabels = append(w.TemplateLabels, set.Spec.Template.Labels)
	}
	s.budgets, err = r.Budgets(ctx, s.group, w, s.now)
	if err != nil || !s.readsNodes() {
		return err
	}
	if err := r.watchNodes(); err != nil {
		return fmt.Errorf("watch nodes: %w", err)
	}
	s.nodes, err = nodes.Of(ctx, r.Cache, s.pods)
	return err
}

func (s *snapshot) isOwnRevision(r *appsv1.ControllerRevision) bool {
	return metav1.IsControlledBy(r, s.group) || r.Labels[v1alpha1.LabelRolloutGroup] == s.group.Name
}

// view lists the cached objects, so that they can be compared with the writes of the last reconcile.
func (s *snapshot) view(revisions []*appsv1.ControllerRevision) expect.View {
	objects := slices.Concat([]client.Object{s.group}, expect.Objects(s.pods), expect.Objects(revisions))
	return expect.View{Objects: objects, Covers: func(kind string, live metav1.Object) bool {
		switch kind {
		case ownKind.Kind:
			return true
		case controller.PodKind.Kind:
			return s.podSelector != nil && s.podSelector.Matches(labels.Set(live.GetLabels())) && s.ownerOf(live) != nil
		}
		return ownership.IsManaged(live) && ownership.Claimable(live, s.group)
	}}
}

// scopes describe the cached objects that may be stale when a manager has just started. Sets and pods are not
// among them, because their watches begin with a consistent list.
func (s *snapshot) scopes() []controller.Scope {
	own := s.revisionLabels()
	revisions := controller.Scope{
		Kind: controller.RevisionKind, Covers: func(o metav1.Object) bool { return ownership.Claimable(o, s.group) },
		Options: []client.ListOption{client.InNamespace(s.group.Namespace), client.MatchingLabels(own)},
	}
	for _, r := range s.history {
		if own.AsSelector().Matches(labels.Set(r.Labels)) {
			revisions.Seen = append(revisions.Seen, r)
		}
	}
	return []controller.Scope{controller.SelfScope(ownKind, s.group), revisions, s.budgets.Scope()}
}
