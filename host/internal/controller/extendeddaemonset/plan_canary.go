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

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/text"
)

// maxPauseReasonBytes bounds what status quotes of canary-paused-reason.
const maxPauseReasonBytes = 256

// canary is the stage of a rollout in which the latest revision is on trial.
type canary struct {
	// CanaryStatus is the next status's.
	*v1alpha1.CanaryStatus
	size  int
	nodes sets.Set[string]
	// pause is a person's reason to pause it in this pass, if any.
	pause string
	// shortage says why it has fewer nodes than its size, if it has.
	shortage rollout.Wait
}

// openCanary carries a running canary over or starts one, if the rollout is at
// that stage.
func (p *planner) openCanary(ctx context.Context) error {
	last := p.status.Canary
	p.status.Canary = nil
	maps.DeleteFunc(p.status.SpentSwitches, func(key, value string) bool { return p.eds.Annotations[key] != value })
	if p.stored.Restored() && p.switchedOn(v1alpha1.AnnotationCanaryUnpaused) {
		// It may be older than the pause that the record has.
		spent := labels.Set{v1alpha1.AnnotationCanaryUnpaused: "true"}
		p.status.SpentSwitches = labels.Merge(p.status.SpentSwitches, spent)
	}
	if !p.pass.InCanary() {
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
	p.obeySwitches()
	return p.chooseNodes(ctx)
}

// canaryNodesByPods returns the nodes of a canary that status does not have, as after
// a restore: those that it has lost, and those that run its pods.
func (p *planner) canaryNodesByPods() (names []string) {
	for _, lost := range p.pass.CountedLosses() {
		names = append(names, lost.Name)
	}
	for _, node := range p.nodes {
		runs := slices.ContainsFunc(p.byNode[node.Name], func(pod *corev1.Pod) bool {
			return p.latest.made(pod) && pod.DeletionTimestamp == nil
		})
		if runs && !slices.Contains(names, node.Name) {
			names = append(names, node.Name)
		}
	}
	return names
}

// obeySwitches acts on the annotations that steer a canary. Tack may not remove
// them, so each acts once, and again only after it has been changed.
func (p *planner) obeySwitches() {
	spend := func(key, value string) bool {
		if p.eds.Annotations[key] != value || p.status.SpentSwitches[key] == value {
			return false
		}
		p.status.SpentSwitches = labels.Merge(p.status.SpentSwitches, labels.Set{key: value})
		return true
	}
	pause := spend(v1alpha1.AnnotationCanaryPaused, "true")
	resume := spend(v1alpha1.AnnotationCanaryUnpaused, "true")
	if spend(v1alpha1.AnnotationCanaryValid, p.latest.Name) {
		p.canary.Validated, resume = true, true
	}
	if resume {
		p.pass.Resume()
	} else if pause {
		p.canary.pause = text.Clean(cmp.Or(p.eds.Annotations[v1alpha1.AnnotationCanaryPausedReason], reasonUnknown), maxPauseReasonBytes)
	}
}

// chooseNodes keeps the canary's nodes that still qualify, and adds to them.
func (p *planner) chooseNodes(ctx context.Context) error {
	c, limits := p.canary, p.limits.canary
	eligible, down := make([]*corev1.Node, 0, len(p.nodes)), sets.Set[string]{}
	for _, node := range p.nodes {
		if p.latest.fit(node) == daemon.Eligible {
			eligible = append(eligible, node)
		} else if !nodes.IsReady(node) {
			down.Insert(node.Name)
		}
	}
	c.size = limits.replicas.of(len(eligible))
	c.Nodes = slices.DeleteFunc(c.Nodes, func(name string) bool { return !p.staysInCanary(name) })
	if len(c.Nodes) > c.size {
		// Those that have the revision stay first, or a smaller canary would spread it further.
		exposed := p.canaryNodesByPods()
		isExposed := func(name string) bool { return slices.Contains(exposed, name) }
		untouched := slices.DeleteFunc(slices.Clone(c.Nodes), isExposed)
		c.Nodes = slices.DeleteFunc(c.Nodes, func(name string) bool { return !isExposed(name) })
		c.Nodes = append(c.Nodes, untouched...)[:c.size]
	}
	if len(c.Nodes) == 0 {
		// What its earlier nodes have shown went with them.
		c.FirstPod = nil
	}
	if c.nodes = sets.New(c.Nodes...); len(c.Nodes) == c.size {
		return nil
	}

	// Nor must a canary be fed the whole fleet if it takes its nodes down too late
	// for them to count as lost.
	lost := 0
	for name := range down {
		if slices.ContainsFunc(p.byNode[name], p.latest.made) {
			lost++
		}
	}
	if lost > c.size {
		c.tooFew("%d nodes have gone down while running the canary, so it gets no more; "+
			"fix or remove them, or abort", lost)
		return nil
	}
	room, capacity := limits.quotas(eligible, c.nodes, c.size)
	if capacity < c.size {
		c.tooFew("the canary needs %d nodes, but only %d qualify; lower canary.replicas, "+
			"or loosen canary.nodeSelector or canary.nodeAntiAffinityKeys", c.size, capacity)
		return nil
	}

	choice, err := p.pass.Select(ctx, strategy.Selection{
		Purpose: abi.PurposeCanary, Items: p.canaryItems(eligible), Budget: c.size - len(c.Nodes),
	})
	for i := 0; i < len(choice.Items) && len(c.Nodes) < c.size; i++ {
		name := choice.Items[i].Name
		if group := groupOf(p.node(name), limits.keys); room[group] > 0 {
			room[group]--
			c.Nodes = append(c.Nodes, name)
			c.nodes.Insert(name)
		}
	}
	if len(c.Nodes) < c.size {
		chosen := fmt.Sprintf("the plugins have chosen %d of %d canary nodes", len(c.Nodes), c.size)
		c.shortage = rollout.Wait{Cause: v1alpha1.CauseNothingSelected, Reason: cmp.Or(choice.Reason, chosen)}
	}
	return err
}

// staysInCanary reports whether a node keeps its place. One that is lost does for as
// long as that counts, so that no other is risked.
func (p *planner) staysInCanary(name string) bool {
	losses := p.pass.LostNodes()
	if i := slices.IndexFunc(losses, func(n v1alpha1.LostNode) bool { return n.Name == name }); i >= 0 {
		return losses[i].State == v1alpha1.LossCounted
	}
	node := p.node(name)
	// Its pod may have been bound or started by now, and then it is about to be lost.
	if node != nil && !nodes.IsReady(node) && slices.ContainsFunc(p.byNode[name], func(pod *corev1.Pod) bool {
		if pod.Spec.NodeName == "" {
			return p.latest.made(pod) && !daemon.IsStuck(pod, p.now, &p.alarm)
		}
		return p.latest.made(pod) && !p.alarm.Due(pod.CreationTimestamp.Add(pods.SlowStart), p.now)
	}) {
		return true
	}
	return node != nil && p.latest.fit(node) == daemon.Eligible &&
		p.limits.canary.selector.Matches(labels.Set(node.Labels))
}

func (c *canary) tooFew(format string, args ...any) {
	c.shortage = rollout.Wait{Cause: v1alpha1.CauseTooFewCanaryNodes, Reason: fmt.Sprintf(format, args...)}
}

// groupOf returns a node's anti-affinity group.
func groupOf(node *corev1.Node, keys []string) string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = node.Labels[key]
	}
	return strings.Join(values, "/")
}

// quotas returns how many more nodes each group may give, and how many the canary
// could have in all.
func (l *canaryLimits) quotas(eligible []*corev1.Node, chosen sets.Set[string], size int) (room map[string]int, capacity int) {
	room, free := map[string]int{}, map[string]int{}
	for _, node := range eligible {
		if !l.selector.Matches(labels.Set(node.Labels)) {
			continue
		}
		group := groupOf(node, l.keys)
		if room[group] += 0; chosen.Has(node.Name) {
			room[group]--
		} else {
			free[group]++
		}
	}
	capacity = len(chosen)
	for group := range room {
		room[group] = max(room[group]+(size+len(room)-1)/len(room), 0)
		capacity += min(room[group], free[group])
	}
	return room, capacity
}

// canaryItems describes the eligible nodes for the choice of a canary's.
func (p *planner) canaryItems(eligible []*corev1.Node) []abi.Item {
	members := make([]daemon.Member, len(eligible))
	for i, node := range eligible {
		on := p.byNode[node.Name]
		members[i] = daemon.Member{Node: node, Pods: on, Updated: len(on) > 0 && p.latest.made(on[0])}
	}
	items := daemon.Survey(members, daemon.Rules{}, p.now, &p.alarm).Items
	for i := range items {
		items[i].Canary = p.canary.nodes.Has(items[i].Name)
		items[i].Candidate = !items[i].Canary && p.limits.canary.selector.Matches(labels.Set(eligible[i].Labels))
	}
	return items
}

// canarySettings brings the canary's record up to date with its pods, and returns
// what the built-in judge needs to know. That is nothing without a canary.
func (p *planner) canarySettings() (json.RawMessage, error) {
	c := p.canary
	if c == nil {
		return nil, nil
	}
	for _, m := range p.front.members {
		if m.Updated && m.Pods[0].DeletionTimestamp == nil {
			// Stored times are cut to the second, which must not shorten the trial.
			c.FirstPod = cmp.Or(c.FirstPod, &metav1.Time{Time: p.now.Add(time.Second - 1).Truncate(time.Second)})
			c.noteRestarts(m.Pods[0])
		}
	}
	settings := p.limits.canary.judged
	settings.Replicas, settings.Pause, settings.Validated = c.size, c.pause, c.Validated
	settings.FirstPod, settings.FirstRestart, settings.LastRestart = timeOf(c.FirstPod), timeOf(c.FirstRestart), timeOf(c.LastRestart)
	data, err := json.Marshal(settings)
	if err != nil {
		return nil, fmt.Errorf("encode the canary's settings: %w", err)
	}
	return data, nil
}

// noteRestarts records when containers stopped, unless someone asked them to.
func (c *canary) noteRestarts(pod *corev1.Pod) {
	requested := pods.Requested(pod)
	for status := range pods.Containers(pod) {
		stop := status.LastTerminationState.Terminated
		if stop == nil || stop.FinishedAt.IsZero() || slices.Contains(requested[status.Name], status.RestartCount) ||
			(status.State.Running == nil && slices.Contains(requested[status.Name], status.RestartCount+1)) {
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

func timeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

// closeCanary ends a canary that has failed or passed, and reports whether it did.
func (p *planner) closeCanary() bool {
	if p.canary == nil || p.pass.InCanary() {
		return false
	}
	p.canary, p.status.Canary = nil, nil
	return true
}
