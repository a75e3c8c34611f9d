package extendeddaemonset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// Preview returns the running pods that an ExtendedDaemonSet would replace or delete if it adopted them,
// whoever owns them now. The ExtendedDaemonSet and its settings need not exist, but must have their defaults,
// as a dry run returns them. Preview only reads and makes dry runs. It fails if the spec is invalid.
func Preview(
	ctx context.Context, c client.Client, eds *v1alpha1.ExtendedDaemonSet,
	settings []*v1alpha1.ExtendedDaemonsetSetting,
) ([]adoption.Restart, error) {
	s, err := previewSnapshot(ctx, c, eds.DeepCopy(), settings)
	if err != nil {
		return nil, err
	}
	list, named := &corev1.PodList{}, client.MatchingLabels{v1alpha1.LabelExtendedDaemonSet: eds.Name}
	if err := c.List(ctx, list, client.InNamespace(eds.Namespace), named); err != nil {
		return nil, fmt.Errorf("list pods: %w", err)
	}
	comparer, originals := s.newPodComparer(c), map[string]*corev1.Pod{}
	for i := range list.Items {
		pod := &list.Items[i]
		if !pods.IsActive(pod) {
			continue
		}
		id, err := comparer.identify(ctx, pod)
		if err != nil {
			return nil, err
		}
		originals[pod.Name] = pod
		s.pods = append(s.pods, id.adopted(pod, s.specSet))
	}

	p := &planner{snapshot: s, actions: &actions{}}
	var restarts []adoption.Restart
	for name, on := range daemon.ByNode(s.pods) {
		for _, pod := range on {
			restart := adoption.Restart{Pod: pod.Name, Reason: p.whyDeleted(pod, name, on)}
			if node := s.node(name); restart.Reason == "" {
				if s.specSet.isUpToDate(pod, node) {
					continue
				}
				found, err := comparer.compareWith(ctx, s.specSet, originals[pod.Name])
				if err != nil {
					return nil, err
				}
				restart.Reason = cmp.Or(adoption.Summarize(found.differences), "it was made from another revision")
				restart.Held = s.heldBy(node)
			}
			restarts = append(restarts, restart)
		}
	}
	slices.SortFunc(restarts, func(a, b adoption.Restart) int { return cmp.Compare(a.Pod, b.Pod) })
	return restarts, nil
}

// previewSnapshot returns a snapshot that has no pods yet. It has a specSet even if that replica set does not
// exist.
func previewSnapshot(
	ctx context.Context, c client.Client, eds *v1alpha1.ExtendedDaemonSet,
	settings []*v1alpha1.ExtendedDaemonsetSetting,
) (*snapshot, error) {
	all, err := nodes.List(ctx, c)
	if err != nil {
		return nil, err
	}
	var own []*setting
	for _, s := range settings {
		if s.Spec.Reference.Name == eds.Name {
			own = append(own, &setting{ExtendedDaemonsetSetting: s})
		}
	}
	eds.UID = cmp.Or(eds.UID, "dry-run")
	s := newSnapshot(all, own)
	s.setWorkload(eds, nil, time.Now())
	if s.invalid != nil {
		return nil, s.invalid
	}
	if err := s.dryRunSpec(ctx, c); err != nil {
		return nil, err
	}
	claimable, err := s.listReplicaSets(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, object := range claimable {
		if s.labelled(object) {
			s.replicaSets = append(s.replicaSets, s.newReplicaSet(object))
		}
	}
	if err := s.compare(podtemplate.NewComparer(c).For(ctx, client.ObjectKeyFromObject(eds))); err != nil {
		return nil, err
	}
	if s.specSet == nil {
		s.specSet = s.renderReplicaSet()
		s.specSet.UID = eds.UID
		s.replicaSets = append(s.replicaSets, s.specSet)
	}
	return s, nil
}

// whyDeleted says why one of a node's pods would be deleted without a replacement, or returns "".
func (p *planner) whyDeleted(pod *corev1.Pod, nodeName string, on []*corev1.Pod) string {
	node := p.node(nodeName)
	switch {
	case node == nil:
		return "its node does not exist, so it would be deleted"
	case p.specSet.fit(node) == daemon.Excluded:
		return "node " + nodeName + " is not eligible, so it would be deleted"
	}
	kept := p.member(node, on, false).Pods
	if len(kept) > 0 && kept[0] != pod && pod.Status.Phase != corev1.PodUnknown {
		return "node " + nodeName + " also has pod " + kept[0].Name + ", so it would be deleted"
	}
	return ""
}

// heldBy names what keeps the old pod of a node from being replaced, if anything does.
func (s *snapshot) heldBy(node *corev1.Node) string {
	switch {
	case s.control() != "":
		return "the pause"
	case s.specSet.fit(node) == daemon.NoSchedule:
		return "its node's taint"
	}
	return ""
}
