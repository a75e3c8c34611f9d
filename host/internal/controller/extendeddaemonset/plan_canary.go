package extendeddaemonset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/text"
)

// maxPauseReasonBytes bounds what status quotes of canary-paused-reason.
const maxPauseReasonBytes = 256

// canary is the stage of a rollout in which only a few nodes get the latest revision.
type canary struct {
	// CanaryStatus points into the plan's status.
	*v1alpha1.CanaryStatus
	// size is how many nodes the canary should have, and nodes is the set of CanaryStatus.Nodes.
	size  int
	nodes sets.Set[string]
	// pause is the user's reason, if the canary-paused annotation takes effect in this reconcile.
	pause string
	// shortage says why the canary has fewer nodes than its size.
	shortage rollout.Wait
}

// startCanary starts a canary or continues the running one, if the rollout is at that stage.
func (p *planner) startCanary(ctx context.Context) error {
	last := p.status.Canary
	p.status.Canary = nil
	maps.DeleteFunc(p.status.SpentSwitches, func(key, value string) bool { return p.eds.Annotations[key] != value })
	if p.stored.Restored() && p.switchedOn(v1alpha1.AnnotationCanaryUnpaused) {
		// The annotation may be older than the pause in the restored record, so it must not end that pause.
		p.spendSwitch(v1alpha1.AnnotationCanaryUnpaused, "true")
	}
	if !p.strategies.InCanary() {
		return nil
	}
	next := &v1alpha1.CanaryStatus{ReplicaSet: p.latest.Name}
	switch {
	case last == nil:
		next.Nodes = p.canaryNodesByPods()
	case last.ReplicaSet == next.ReplicaSet:
		next = last
	default:
		next.Nodes = last.Nodes
	}
	p.status.Canary, p.canary = next, &canary{CanaryStatus: next}
	p.applyAnnotations()
	return p.chooseNodes(ctx)
}

// canaryNodesByPods returns the nodes that a canary has lost, and then the nodes that run its pods. It lets a
// canary continue when status does not list its nodes, as after a restore.
func (p *planner) canaryNodesByPods() (names []string) {
	for _, lost := range p.strategies.CountedLosses() {
		names = append(names, lost.Name)
	}
	for _, node := range p.nodes {
		runs := slices.ContainsFunc(p.byNode[node.Name], func(pod *corev1.Pod) bool {
			return p.latest.isTemplateOf(pod) && isAlive(pod)
		})
		if runs && !slices.Contains(names, node.Name) {
			names = append(names, node.Name)
		}
	}
	return names
}

// spendSwitch reports whether an annotation has the value and has not taken effect yet. It records in status that
// the annotation now has. Tack may not remove a user's annotations, so each takes effect once, and again only
// after it has been changed.
func (p *planner) spendSwitch(key, value string) bool {
	if p.eds.Annotations[key] != value || p.status.SpentSwitches[key] == value {
		return false
	}
	p.status.SpentSwitches = labels.Merge(p.status.SpentSwitches, labels.Set{key: value})
	return true
}

// applyAnnotations acts on the annotations that pause, resume and promote a canary.
func (p *planner) applyAnnotations() {
	pause := p.spendSwitch(v1alpha1.AnnotationCanaryPaused, "true")
	resume := p.spendSwitch(v1alpha1.AnnotationCanaryUnpaused, "true")
	valid := p.spendSwitch(v1alpha1.AnnotationCanaryValid, p.latest.Name)
	p.canary.Validated = p.canary.Validated || valid
	if resume || valid {
		p.strategies.Resume()
	} else if pause {
		reason := cmp.Or(p.eds.Annotations[v1alpha1.AnnotationCanaryPausedReason], reasonUnknown)
		p.canary.pause = text.Clean(reason, maxPauseReasonBytes)
	}
}

// chooseNodes keeps the canary's nodes that still qualify, and adds nodes until the canary has its size.
func (p *planner) chooseNodes(ctx context.Context) error {
	c, policy := p.canary, p.policy.canary
	eligible := make([]*corev1.Node, 0, len(p.nodes))
	// wentDown counts the nodes that are down and have a pod of the canary.
	wentDown := 0
	for _, node := range p.nodes {
		if p.latest.fit(node) == daemon.Eligible {
			eligible = append(eligible, node)
		} else if !nodes.IsReady(node) && slices.ContainsFunc(p.byNode[node.Name], p.latest.isTemplateOf) {
			wentDown++
		}
	}
	c.size = policy.replicas.of(len(eligible))
	c.Nodes = slices.DeleteFunc(c.Nodes, func(name string) bool { return !p.staysInCanary(name) })
	if len(c.Nodes) > c.size {
		// Prefer the nodes that have the revision. Otherwise shrinking a canary would spread the revision further.
		exposed := sets.New(p.canaryNodesByPods()...)
		untouched := slices.DeleteFunc(slices.Clone(c.Nodes), exposed.Has)
		c.Nodes = slices.DeleteFunc(c.Nodes, func(name string) bool { return !exposed.Has(name) })
		c.Nodes = append(c.Nodes, untouched...)[:c.size]
	}
	if len(c.Nodes) == 0 {
		// The time that the canary ran on its earlier nodes no longer counts.
		c.FirstPod = nil
	}
	c.nodes = sets.New(c.Nodes...)
	if len(c.Nodes) == c.size {
		return nil
	}

	// A canary can take its nodes down too late for them to count as lost. It must not get one node after
	// another until the whole fleet is down.
	if wentDown > c.size {
		c.tooFew("%d nodes have gone down while running the canary, so it gets no more; "+
			"fix or remove them, or abort", wentDown)
		return nil
	}
	room, capacity := policy.spread(eligible, c.nodes, c.size)
	if capacity < c.size {
		c.tooFew("the canary needs %d nodes, but only %d qualify; lower canary.replicas, "+
			"or loosen canary.nodeSelector or canary.nodeAntiAffinityKeys", c.size, capacity)
		return nil
	}

	choice, err := p.strategies.Select(ctx, strategy.Selection{
		Purpose: abi.PurposeCanary, Items: p.canaryItems(eligible), Budget: c.size - len(c.Nodes),
	})
	for _, item := range choice.Items {
		if len(c.Nodes) == c.size {
			break
		}
		if domain := policy.domainOf(p.node(item.Name)); room[domain] > 0 {
			room[domain]--
			c.Nodes = append(c.Nodes, item.Name)
			c.nodes.Insert(item.Name)
		}
	}
	if len(c.Nodes) < c.size {
		chosen := fmt.Sprintf("the plugins have chosen %d of %d canary nodes", len(c.Nodes), c.size)
		c.shortage = rollout.Wait{Cause: v1alpha1.CauseNothingSelected, Reason: cmp.Or(choice.Reason, chosen)}
	}
	return err
}

// staysInCanary reports whether a node remains one of the canary's. A lost node remains for as long as its loss
// counts, so that no other node is put at risk.
func (p *planner) staysInCanary(name string) bool {
	for _, lost := range p.strategies.LostNodes() {
		if lost.Name == name {
			return lost.State == v1alpha1.LossCounted
		}
	}
	node := p.node(name)
	if node == nil {
		return false
	}
	// A node that is down may have started the canary's new pod, and then the node is about to count as lost.
	mayBeLost := !nodes.IsReady(node) && slices.ContainsFunc(p.byNode[name], func(pod *corev1.Pod) bool {
		if pod.Spec.NodeName == "" {
			return p.latest.isTemplateOf(pod) && !daemon.IsStuck(pod, p.now, &p.requeue)
		}
		return p.latest.isTemplateOf(pod) && !p.requeue.Due(pod.CreationTimestamp.Add(pods.SlowStart), p.now)
	})
	return mayBeLost || p.latest.fit(node) == daemon.Eligible && matches(p.policy.canary.selector, node)
}

func (c *canary) tooFew(format string, args ...any) {
	c.shortage = rollout.Wait{Cause: v1alpha1.CauseTooFewCanaryNodes, Reason: fmt.Sprintf(format, args...)}
}

// domainOf returns a node's topology domain, which is its values of the nodeAntiAffinityKeys.
func (c *canaryPolicy) domainOf(node *corev1.Node) string {
	values := make([]string, len(c.keys))
	for i, key := range c.keys {
		values[i] = node.Labels[key]
	}
	return strings.Join(values, "/")
}

// spread returns how many more nodes each topology domain may give the canary, and how many nodes the canary could
// have in all. A domain may give an equal share of the canary's size, rounded up.
func (c *canaryPolicy) spread(
	eligible []*corev1.Node, chosen sets.Set[string], size int,
) (room map[string]int, capacity int) {
	total, given := map[string]int{}, map[string]int{}
	for _, node := range eligible {
		if matches(c.selector, node) {
			domain := c.domainOf(node)
			total[domain]++
			if chosen.Has(node.Name) {
				given[domain]++
			}
		}
	}
	room = map[string]int{}
	capacity = len(chosen)
	for domain, nodes := range total {
		share := (size + len(total) - 1) / len(total)
		room[domain] = max(min(share, nodes)-given[domain], 0)
		capacity += room[domain]
	}
	return room, capacity
}

// canaryItems describes the eligible nodes to the strategies that choose the canary's nodes.
func (p *planner) canaryItems(eligible []*corev1.Node) []abi.Item {
	members := make([]daemon.Member, len(eligible))
	for i, node := range eligible {
		on := p.byNode[node.Name]
		members[i] = daemon.Member{Node: node, Pods: on, Updated: len(on) > 0 && p.latest.isTemplateOf(on[0])}
	}
	items := daemon.NewFleet(members, daemon.Rules{}, p.now, &p.requeue).Items
	for i := range items {
		items[i].Canary = p.canary.nodes.Has(items[i].Name)
		items[i].Candidate = !items[i].Canary && matches(p.policy.canary.selector, eligible[i])
	}
	return items
}

// canarySettings brings the canary's status up to date with its pods, and returns the settings of the built-in
// judge. Without a canary, it returns nil.
func (p *planner) canarySettings() (json.RawMessage, error) {
	c := p.canary
	if c == nil {
		return nil, nil
	}
	for _, m := range p.targetGroup.members {
		if m.Updated && isAlive(m.Pods[0]) {
			// Stored times are truncated to the second. Round up, so that the canary is not shortened.
			c.FirstPod = cmp.Or(c.FirstPod, new(storedTime(p.now.Add(time.Second-1))))
			c.noteRestarts(m.Pods[0])
		}
	}
	settings := p.policy.canary.judgeSettings
	settings.Replicas, settings.Pause, settings.Validated = c.size, c.pause, c.Validated
	settings.FirstPod = timeOf(c.FirstPod)
	settings.FirstRestart, settings.LastRestart = timeOf(c.FirstRestart), timeOf(c.LastRestart)
	data, err := json.Marshal(settings)
	if err != nil {
		return nil, fmt.Errorf("encode the canary's settings: %w", err)
	}
	return data, nil
}

// noteRestarts records when a pod's containers stopped, unless a ContainerRecreateRequest stopped them.
func (c *canary) noteRestarts(pod *corev1.Pod) {
	requested := pods.Requested(pod)
	for status := range pods.Containers(pod) {
		stop := status.LastTerminationState.Terminated
		// A container that has been stopped on request may not have started again yet.
		wasRequested := slices.Contains(requested[status.Name], status.RestartCount) ||
			status.State.Running == nil && slices.Contains(requested[status.Name], status.RestartCount+1)
		if stop == nil || stop.FinishedAt.IsZero() || wasRequested {
			continue
		}
		if c.FirstRestart == nil || stop.FinishedAt.Before(c.FirstRestart) {
			c.FirstRestart = stop.FinishedAt.DeepCopy()
		}
		if c.LastRestart == nil || c.LastRestart.Before(&stop.FinishedAt) {
			c.LastRestart = stop.FinishedAt.DeepCopy()
		}
	}
}

func timeOf(t *metav1.Time) time.Time { return ptr.Deref(t, metav1.Time{}).UTC() }
