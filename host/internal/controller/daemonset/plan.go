package daemonset

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// actions are the writes of one pass, in order.
type actions struct {
	// status is nil to remove it. The events are sent if it has changed.
	status *v1alpha1.WorkloadStatus
	events []status.Event
	// deletes are old pods.
	deletes []*corev1.Pod
	marks   []mark
	jobs    []*batchv1.Job
	alarm   alarm.Alarm
}

func (a *actions) idle() bool { return len(a.deletes)+len(a.marks)+len(a.jobs) == 0 }

// plan decides what one pass does.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	stored := s.storedStatus()
	a := &actions{status: stored.DeepCopy()}
	if !asksFor(s.ds, v1alpha1.DaemonSetOTA) {
		a.marks = unmark(s.pods)
	}
	if !optedIn(s.ds) {
		// The status goes last, as it is what brings a new manager back here.
		if len(a.marks) == 0 {
			a.status = nil
		}
		return a, nil
	}

	c, invalid := parseConfig(s.ds)
	placement, err := newPlacement(&s.ds.Spec.Template.Spec)
	if invalid = cmp.Or(invalid, err); invalid != nil {
		// Nobody keeps the conditions true from here on.
		a.marks = unmark(s.pods)
		a.events = status.Halt(a.status, s.ds, invalid, s.now)
		return a, nil
	}
	if s.hash == "" {
		return a, nil
	}

	members := s.members(placement)
	fleet := daemon.Survey(members, daemon.Rules{
		MaxUnavailable: c.budget.of(len(members)),
		MinReady:       time.Duration(s.ds.Spec.MinReadySeconds) * time.Second,
		SkipNotReady:   true,
	}, s.now, &a.alarm)
	pass := engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(s.ds)},
		UID: s.ds.UID, Now: s.now, Plugins: c.plugins, Status: stored,
		Request:  s.ds.Annotations[v1alpha1.AnnotationRolloutRequest],
		Revision: s.revisionName(s.hash), Baseline: s.baseline(stored),
	})
	if c.ota {
		s.planOTA(a)
	}
	released, err := advance(ctx, pass, fleet, c)
	if err != nil {
		return nil, err
	}
	for _, node := range released[:min(len(released), daemon.MaxDeletes)] {
		a.deletes = append(a.deletes, fleet.Member(node).Pods[0])
	}
	s.report(a, stored, pass.Outcome(), fleet, c)
	return a, nil
}

// advance returns the nodes whose pods may go.
func advance(ctx context.Context, pass *strategy.Pass, fleet *daemon.Fleet, c config) (released []string, err error) {
	var ruling strategy.Ruling
	if !c.ota {
		if ruling, err = pass.Judge(ctx, fleet.Items, nil); err != nil {
			return nil, err
		}
	}
	// An abort only stops: a deleted pod would come back from the same template.
	if pass.Aborted() {
		return nil, nil
	}
	progress, err := pass.Advance(ctx, fleet.Step(), ruling)
	if c.ota {
		return nil, err // The rollout is followed, but each node's owner drives it.
	}
	return progress.Release, err
}

// newPlacement overlooks the taints of a node that is down. They outlast its
// return by a moment, in which its missing pod must already cost budget.
func newPlacement(template *corev1.PodSpec) (*daemon.Placement, error) {
	spec := *template
	spec.Tolerations = slices.Clone(spec.Tolerations)
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		spec.Tolerations = daemon.Tolerate(spec.Tolerations, key, corev1.TaintEffectNoSchedule)
	}
	return daemon.NewPlacement(&spec, nil)
}

// members returns, by name, the nodes that keep a pod and the ready ones that are
// about to get one. Kubernetes itself removes the pods of any other node.
func (s *snapshot) members(placement *daemon.Placement) []daemon.Member {
	byNode := daemon.ByNode(s.pods)
	members := make([]daemon.Member, 0, len(byNode))
	for _, node := range s.nodes {
		switch pods, fit := byNode[node.Name], placement.Fit(node); {
		case len(pods) > 0 && fit != daemon.Excluded:
			members = append(members, daemon.Member{Node: node, Pods: pods, Updated: s.isUpdated(pods[0])})
		case fit == daemon.Eligible && nodes.IsReady(node):
			members = append(members, daemon.Member{Node: node, Released: true})
		}
	}
	return members
}

// baseline is the stable revision of a DaemonSet that Tack first meets in the
// middle of an update: the one that most old pods have.
func (s *snapshot) baseline(stored *v1alpha1.WorkloadStatus) string {
	if stored.Rollout != nil {
		return ""
	}
	counts, commonest := map[string]int{}, ""
	for _, pod := range s.pods {
		if s.isUpdated(pod) {
			continue
		}
		name := s.revisionName(cmp.Or(hashOf(pod), "unknown"))
		if counts[name]++; counts[name] > counts[commonest] {
			commonest = name
		}
	}
	return commonest
}
