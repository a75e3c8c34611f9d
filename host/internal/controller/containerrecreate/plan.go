package containerrecreate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// generatedTTL is how long a finished request with a generated name and no TTL
// of its own is kept. Those are the ones that pile up. One with a name of its own
// stays, as a sync tool would create it again and so repeat the restart.
const generatedTTL = 7 * 24 * time.Hour

// A virtual node's label is copied, as its provider selects requests by it.
const labelNodeType, virtualKubelet = "type", "virtual-kubelet"

// holdChange is what to do about the request's hold on the pod's readiness.
type holdChange int

const (
	leaveHold holdChange = iota
	takeHold
	dropHold
)

// actions is a plan, in the order in which it is applied.
type actions struct {
	hold holdChange
	// restarts, if not nil, replaces the pod's record of requested restarts.
	restarts pods.RequestedRestarts
	// labels, finalizers and status are what the request should have.
	labels     map[string]string
	finalizers []string
	status     *v1alpha1.ContainerRecreateRequestStatus
	// expired deletes the request.
	expired bool
	alarm   alarm.Alarm
}

type planner struct {
	*snapshot
	actions
	engine *strategy.Engine
}

// plan decides one pass. It has no client and no clock.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, engine: engine, actions: actions{
		labels: maps.Clone(s.crr.Labels), finalizers: slices.Clone(s.crr.Finalizers), status: s.crr.Status.DeepCopy(),
	}}
	switch {
	case isOver(s.crr):
		p.cleanUp()
	case s.unreadable != nil:
		p.fail(v1alpha1.ReasonRefused, "the request cannot be read: "+s.unreadable.Error())
	case s.crr.Status.AdmissionTime == nil:
		p.admit()
	default:
		if err := p.advance(ctx); err != nil {
			return nil, err
		}
		p.recordRestarts()
	}
	return &p.actions, nil
}

func (p *planner) edit() status.Editor {
	return status.Edit(&p.status.WorkloadStatus, p.crr.Generation, p.now)
}

// timestamp is now as a metav1.Time will store it.
func (p *planner) timestamp() *metav1.Time { return &metav1.Time{Time: p.now.Truncate(time.Second)} }

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// admit records what the request is about, or refuses it.
func (p *planner) admit() {
	p.status = &v1alpha1.ContainerRecreateRequestStatus{}
	for _, c := range p.crr.Spec.Containers {
		p.status.ContainerRecreateStates = append(p.status.ContainerRecreateStates,
			v1alpha1.ContainerRecreateState{Name: c.Name, Phase: v1alpha1.RecreatePending})
	}
	if err := p.refusal(); err != nil {
		p.fail(v1alpha1.ReasonRefused, err.Error())
		return
	}
	for i := range p.status.ContainerRecreateStates {
		state := &p.status.ContainerRecreateStates[i]
		_, current := pods.LongRunning(p.pod, state.Name)
		state.StatusContext = instanceOf(current)
	}
	p.status.Phase, p.status.AdmissionTime = v1alpha1.RecreatePending, p.timestamp()
	p.status.AgentProbeTime = p.timestamp()
	p.status.PodUID, p.status.NodeName = p.pod.UID, p.pod.Spec.NodeName
	p.status.TerminationGracePeriodSeconds = new(pods.GraceSeconds(p.pod, p.crr.Spec.Strategy.TerminationGracePeriodSeconds))
	if !p.overdue() {
		p.mark()
		p.awaitAgent()
	}
}

func (p *planner) refusal() error {
	spec := &p.crr.Spec
	switch {
	case p.pod == nil:
		return fmt.Errorf("there is no pod %s in namespace %s", spec.PodName, p.crr.Namespace)
	case spec.PodUID != "" && spec.PodUID != p.pod.UID:
		return fmt.Errorf("pod %s has been replaced: its UID is %s, and the request is for %s", spec.PodName, p.pod.UID, spec.PodUID)
	}
	for _, c := range spec.Containers {
		if err := pods.CheckRestartable(p.pod, c.Name); err != nil {
			return err
		}
	}
	if p.node == nil {
		return fmt.Errorf("node %s of pod %s does not exist", p.pod.Spec.NodeName, spec.PodName)
	}
	return nil
}

// mark gives an unfinished request its labels and finalizers.
func (p *planner) mark() {
	if p.labels == nil {
		p.labels = map[string]string{}
	}
	p.labels[v1alpha1.LabelRecreateActive] = "true"
	p.labels[v1alpha1.LabelRecreatePodUID] = string(p.pod.UID)
	p.labels[v1alpha1.LabelRecreateNodeName] = p.pod.Spec.NodeName
	if len(validation.IsValidLabelValue(p.pod.Spec.NodeName)) > 0 {
		delete(p.labels, v1alpha1.LabelRecreateNodeName)
	}
	if p.node != nil && p.node.Labels[labelNodeType] == virtualKubelet {
		p.labels[labelNodeType] = virtualKubelet
	}
	if !slices.Contains(p.finalizers, v1alpha1.FinalizerRequestedRestarts) {
		p.finalizers = append(p.finalizers, v1alpha1.FinalizerRequestedRestarts)
	}
	if p.crr.Spec.Strategy.UnreadyGracePeriodSeconds != nil && !slices.Contains(p.finalizers, v1alpha1.FinalizerRecreateUnready) {
		p.finalizers = append(p.finalizers, v1alpha1.FinalizerRecreateUnready)
	}
}

// advance moves an admitted request on.
func (p *planner) advance(ctx context.Context) error {
	if cause := p.podGone(); cause != "" {
		p.fail(v1alpha1.ReasonPodGone, fmt.Sprintf("pod %s %s", p.crr.Spec.PodName, cause))
		return nil
	}
	p.mark()
	p.status.NodeName = p.pod.Spec.NodeName
	if p.status.Phase == v1alpha1.RecreateRecreating {
		p.assess()
		p.noteProgress()
		if p.conclude() || p.overdue() || p.stuck() || (p.needsAgent() && !p.probeAgent()) {
			return nil
		}
		return p.release(ctx)
	}

	p.status.Phase, p.status.Released = v1alpha1.RecreatePending, nil
	switch {
	case p.overdue():
	case p.status.Agent == nil:
		p.awaitAgent()
	case ahead(p.crr, p.queue) != nil:
		p.edit().Working(v1alpha1.ReasonQueued, "waiting for request "+ahead(p.crr, p.queue).Name+", which is for the same pod")
	default:
		// This ends the pass, so that no plugin runs under the pod's lock.
		p.status.Phase, p.status.ProgressTime = v1alpha1.RecreateRecreating, p.timestamp()
		p.edit().Working(v1alpha1.ReasonRecreating, "starting")
	}
	return nil
}

func (p *planner) podGone() string {
	switch {
	case p.pod == nil:
		return "was deleted"
	case p.pod.UID != p.status.PodUID:
		return "was replaced by another of that name"
	case p.pod.DeletionTimestamp != nil:
		return "is being deleted"
	case p.pod.Status.Phase == corev1.PodSucceeded || p.pod.Status.Phase == corev1.PodFailed:
		return "has " + strings.ToLower(string(p.pod.Status.Phase))
	}
	return ""
}

// ahead returns the request whose turn it is, or nil if that is crr. Those that
// are not over go:
//
//  1. one that is Recreating first;
//  2. oldest first;
//  3. by name.
func ahead(crr *request, queue []*request) *request {
	rank := func(r *request) int {
		if r.Status.Phase == v1alpha1.RecreateRecreating {
			return 0
		}
		return 1
	}
	first := crr
	for _, other := range queue {
		if other.Name == crr.Name || isOver(other) {
			continue
		}
		if cmp.Or(
			cmp.Compare(rank(other), rank(first)),
			other.CreationTimestamp.Compare(first.CreationTimestamp.Time),
			cmp.Compare(other.Name, first.Name),
		) < 0 {
			first = other
		}
	}
	if first == crr {
		return nil
	}
	return first
}

// cleanUp is for a request that is finished or being deleted.
func (p *planner) cleanUp() {
	if i := slices.Index(p.finalizers, v1alpha1.FinalizerRecreateUnready); i >= 0 {
		p.hold, p.finalizers = dropHold, slices.Delete(p.finalizers, i, i+1)
	}
	if i := slices.Index(p.finalizers, v1alpha1.FinalizerRequestedRestarts); i >= 0 {
		p.recordRestarts()
		p.finalizers = slices.Delete(p.finalizers, i, i+1)
	}
	delete(p.labels, v1alpha1.LabelRecreateActive)
	switch ttl := p.crr.Spec.TTLSecondsAfterFinished; {
	case p.crr.DeletionTimestamp != nil:
	case ttl != nil:
		p.expired = p.alarm.Due(p.status.CompletionTime.Add(seconds(*ttl)), p.now)
	case p.crr.GenerateName != "":
		p.expired = p.alarm.Due(p.status.CompletionTime.Add(generatedTTL), p.now)
	}
}
