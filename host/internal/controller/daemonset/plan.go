package daemonset

import (
	"cmp"
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// actions are the writes of one pass, in order.
type actions struct {
	// record is for the revision that the status names, unless it is empty.
	record string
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
		s.awaitKubernetes(a)
		return a, nil
	}

	site := s.site()
	members, spared := s.members(site, placement)
	w := s.workload(site, stored, c)
	refusal := s.checkTemplate(w.Stored, members)
	w.DryRun = refusal
	a.alarm.Set(refusal.Retry)
	pass := engine.Begin(ctx, w)
	s.watch.Look(site, pass.Machine)
	fleet := daemon.Survey(members, daemon.Rules{
		MaxUnavailable: c.budget.of(len(members)), MinReady: site.MinReady, Lost: pass.CountedLosses(),
	}, s.now, &a.alarm)
	fleet.Depart(nil, s.now, &a.alarm)

	var stranded []*corev1.Pod
	step := fleet.Step()
	gate := s.gate(site, fleet)
	step.Admission, step.Delay = gate, s.whyEmpty(a, fleet)
	if c.ota {
		step.Shortage = s.checkOTA(a, gate, members)
		s.planOTA(a, step.Shortage.Cause, spared)
	} else {
		fleet.ChargeBegun(gate)
		stranded = site.Stranded(pass.Machine)
	}
	// An abort only stops: a deleted pod would come back from the same template.
	step.NoWayBack, step.Stranded = true, len(stranded)
	ruling, err := pass.Judge(ctx, step)
	if err != nil {
		return nil, err
	}
	progress, err := pass.Advance(ctx, step, ruling)
	if err != nil {
		return nil, err
	}
	if progress.Rescue {
		a.deletes = stranded
	}
	for _, node := range progress.Release {
		a.deletes = append(a.deletes, fleet.Member(node).Pods[0])
	}
	a.deletes = a.deletes[:min(len(a.deletes), daemon.MaxDeletes)]
	health := status.Health{Remark: cmp.Or(describeSpared(spared), fleet.Remark())}
	if health.Obstacle = fleet.Holdup(s.now, &a.alarm); health.Obstacle == "" && refusal.Cause == "" {
		health.Obstacle = step.Delay.Reason
	}
	s.report(a, stored, pass.Outcome(nil), fleet, health)
	return a, nil
}

// workload describes the DaemonSet to the strategies.
func (s *snapshot) workload(site daemon.Site, stored *v1alpha1.WorkloadStatus, c config) strategy.Workload {
	w := strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(s.ds)},
		UID: s.ds.UID, Now: s.now, Plugins: c.plugins, Status: stored, Stored: rollout.Load(stored, s.revisions),
		RevisionPrefix: s.revisionName(""),
		Spec: rollout.Spec{
			Revision: s.revisionName(s.hash), Daemon: true, Control: c.control(),
			Request: s.ds.Annotations[v1alpha1.AnnotationRolloutRequest],
		},
	}
	if stored.Rollout == nil {
		w.Baseline, w.Left = daemon.Baseline(s.pods, site.RevisionOf, w.Revision)
	}
	return w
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
// about to get one. Kubernetes itself removes the pods of any other node. Spared
// names the nodes that are left out as their pod could not be replaced.
func (s *snapshot) members(site daemon.Site, placement *daemon.Placement) (members []daemon.Member, spared []string) {
	members = make([]daemon.Member, 0, len(site.Pods))
	for _, node := range s.nodes {
		switch pods, fit := site.Pods[node.Name], placement.Fit(node); {
		case len(pods) > 0 && s.isIrreplaceable(pods[0], node, fit):
			spared = append(spared, node.Name)
		case len(pods) > 0 && fit != daemon.Excluded:
			members = append(members, daemon.Member{Node: node, Pods: pods, Updated: s.isUpdated(pods[0])})
		case fit == daemon.Eligible && nodes.IsReady(node):
			members = append(members, daemon.Member{Node: node, Released: true})
		}
	}
	return members, spared
}
