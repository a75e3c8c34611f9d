package containerrecreate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// generatedTTL is how long a finished request is kept if it has a generated name and no TTL, because such
// requests pile up. A request with a fixed name is kept for ever: a GitOps tool would create it again, and so
// repeat the restart.
const generatedTTL = 7 * 24 * time.Hour

// This label of a virtual node is copied to the request, because the node's provider selects requests by it.
const labelNodeType, virtualKubelet = "type", "virtual-kubelet"

// holdChange is what to do about the request's readiness hold, which keeps the pod out of service.
type holdChange int

const (
	keepHold holdChange = iota
	addHold
	removeHold
)

// actions is a plan, in the order in which it is applied.
type actions struct {
	hold holdChange
	// restarts, if not nil, replaces the pod's record of requested restarts.
	restarts pods.RequestedRestarts
	// labels, finalizers and status are what the request should have.
	labels     map[string]string
	finalizers []string
	status     *requestStatus
	// expired deletes the request.
	expired bool
	requeue requeue.Time
}

type planner struct {
	*snapshot
	actions
	engine *strategy.Engine
}

// plan decides what one reconcile does. It has no client and no clock.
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

// timestamp returns the present time, truncated to the second as the API server stores it.
func (p *planner) timestamp() *metav1.Time { return &metav1.Time{Time: p.now.Truncate(time.Second)} }

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// admit records the pod and container instances that the request applies to, or refuses the request.
func (p *planner) admit() {
	p.status = &requestStatus{}
	for _, c := range p.crr.Spec.Containers {
		p.status.ContainerRecreateStates = append(p.status.ContainerRecreateStates,
			state{Name: c.Name, Phase: v1alpha1.RecreatePending})
	}
	if err := p.validate(); err != nil {
		p.fail(v1alpha1.ReasonRefused, err.Error())
		return
	}
	for i := range p.status.ContainerRecreateStates {
		s := &p.status.ContainerRecreateStates[i]
		_, current := pods.LongRunning(p.pod, s.Name)
		s.StatusContext = instanceOf(current)
	}
	p.status.Phase, p.status.AdmissionTime = v1alpha1.RecreatePending, p.timestamp()
	p.status.AgentProbeTime = p.timestamp()
	p.status.PodUID, p.status.NodeName = p.pod.UID, p.pod.Spec.NodeName
	grace := pods.GraceSeconds(p.pod, p.crr.Spec.Strategy.TerminationGracePeriodSeconds)
	p.status.TerminationGracePeriodSeconds = &grace
	p.enforceDeadline()
	if !p.completed() {
		p.setMetadata()
		p.awaitAgent()
	}
}

// validate returns the reason to refuse the request, or nil.
func (p *planner) validate() error {
	spec := &p.crr.Spec
	switch {
	case p.pod == nil:
		return fmt.Errorf("there is no pod %s in namespace %s", spec.PodName, p.crr.Namespace)
	case spec.PodUID != "" && spec.PodUID != p.pod.UID:
		return fmt.Errorf("pod %s has been replaced: its UID is %s, and the request is for %s",
			spec.PodName, p.pod.UID, spec.PodUID)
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

// setMetadata gives an unfinished request its labels and finalizers.
func (p *planner) setMetadata() {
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
	p.addFinalizer(v1alpha1.FinalizerRequestedRestarts)
	if p.crr.Spec.Strategy.UnreadyGracePeriodSeconds != nil {
		p.addFinalizer(v1alpha1.FinalizerRecreateUnready)
	}
}

func (p *planner) addFinalizer(name string) {
	if !slices.Contains(p.finalizers, name) {
		p.finalizers = append(p.finalizers, name)
	}
}

// advance moves an admitted request on.
func (p *planner) advance(ctx context.Context) error {
	if cause := p.podGone(); cause != "" {
		p.fail(v1alpha1.ReasonPodGone, fmt.Sprintf("pod %s %s", p.crr.Spec.PodName, cause))
		return nil
	}
	p.setMetadata()
	p.status.NodeName = p.pod.Spec.NodeName
	if p.status.Phase == v1alpha1.RecreateRecreating {
		p.updateStates()
		p.noteProgress()
		// Each of these checks may complete the request, and the first to do so gives the reason.
		for _, check := range []func(){p.concludeIfDone, p.enforceDeadline, p.enforceProgressDeadline, p.checkAgent} {
			check()
			if p.completed() {
				return nil
			}
		}
		return p.approveContainers(ctx)
	}

	p.status.Phase, p.status.Released = v1alpha1.RecreatePending, nil
	p.enforceDeadline()
	switch ahead := requestAhead(p.crr, p.queue); {
	case p.completed():
	case p.status.Agent == nil:
		p.awaitAgent()
	case ahead != nil:
		p.edit().Working(v1alpha1.ReasonQueued, "waiting for request "+ahead.Name+", which is for the same pod")
	default:
		// The strategies are not asked until the next reconcile, so that no plugin runs while the pod's lock
		// is held.
		p.status.Phase, p.status.ProgressTime = v1alpha1.RecreateRecreating, p.timestamp()
		p.edit().Working(v1alpha1.ReasonRecreating, "starting")
	}
	return nil
}

// podGone says what has happened to the admitted pod, or returns "" if the pod is still active.
func (p *planner) podGone() string {
	switch {
	case p.pod == nil:
		return "was deleted"
	case p.pod.UID != p.status.PodUID:
		return "was replaced by another of that name"
	case p.pod.DeletionTimestamp != nil:
		return "is being deleted"
	case !pods.IsActive(p.pod):
		return "has " + strings.ToLower(string(p.pod.Status.Phase))
	}
	return ""
}

// requestAhead returns the request that crr must wait for, or nil if crr may run. The requests that are not
// over run in this order:
//
//  1. a request that is already Recreating first;
//  2. oldest first;
//  3. by name.
func requestAhead(crr *request, queue []*request) *request {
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

// cleanUp undoes what a finished or deleted request did to its pod, and deletes the request after its TTL.
func (p *planner) cleanUp() {
	if i := slices.Index(p.finalizers, v1alpha1.FinalizerRecreateUnready); i >= 0 {
		p.hold = removeHold
		p.finalizers = slices.Delete(p.finalizers, i, i+1)
	}
	if i := slices.Index(p.finalizers, v1alpha1.FinalizerRequestedRestarts); i >= 0 {
		p.recordRestarts()
		p.finalizers = slices.Delete(p.finalizers, i, i+1)
	}
	delete(p.labels, v1alpha1.LabelRecreateActive)
	switch ttl := p.crr.Spec.TTLSecondsAfterFinished; {
	case p.crr.DeletionTimestamp != nil:
	case ttl != nil:
		p.expired = p.requeue.Due(p.status.CompletionTime.Add(seconds(*ttl)), p.now)
	case p.crr.GenerateName != "":
		p.expired = p.requeue.Due(p.status.CompletionTime.Add(generatedTTL), p.now)
	}
}
