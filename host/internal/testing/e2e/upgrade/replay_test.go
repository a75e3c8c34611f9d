package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// replay is a recording on a simulated cluster, with today's controllers.
type replay struct {
	*recording
	*simulation.Cluster
	// objects are as recorded, with the workload first.
	objects []client.Object
	// cause is the one that the rollout must show while it stands still.
	cause v1alpha1.RolloutCause
	// still has the pods that must not be disturbed at present.
	still  map[types.UID]bool
	faults []error
}

// play returns all that today's build does wrong with a recording.
func (r *recording) play(ctx context.Context, plugins simulation.Plugins, cause v1alpha1.RolloutCause) error {
	objects, err := r.open()
	if err != nil {
		return err
	}
	p := &replay{
		recording: r, objects: objects, cause: cause, still: map[types.UID]bool{},
		Cluster: simulation.New(simulation.Options{Start: r.Time.Add(time.Minute)}),
	}
	for _, o := range objects {
		p.Restore(apiserver.DeepCopy(o))
		if _, ok := o.(*corev1.Pod); ok {
			p.still[o.GetUID()] = !slices.Contains(r.Released, o.GetName())
		}
	}
	p.Store.Subscribe(p.watch)
	p.Store.Subscribe(p.answerProbe)
	p.StartManager(simulation.ManagerOptions{Plugins: plugins})
	wait := standstill
	if _, restarts := objects[0].(*v1alpha1.ContainerRecreateRequest); restarts {
		wait = 5 * time.Minute // A request gives up on a stop that takes ten.
	}
	p.note(p.RunFor(wait))
	p.checkStandstill()
	if len(p.faults) == 0 && r.Interlude != nil {
		p.patch(ctx, objects[0], r.Interlude)
		p.note(p.RunFor(standstill))
		p.checkStandstill()
	}
	if len(p.faults) == 0 {
		p.finish(ctx)
		p.checkEnd()
	}
	return errors.Join(p.faults...)
}

func (p *replay) note(err error) {
	if err != nil {
		p.faults = append(p.faults, err)
	}
}

func (p *replay) faultf(format string, args ...any) { p.note(fmt.Errorf(format, args...)) }

func (p *replay) patch(ctx context.Context, object client.Object, patch []byte) {
	p.note(p.Client.Patch(ctx, apiserver.DeepCopy(object), client.RawPatch(types.MergePatchType, patch)))
}

func (p *replay) watch(change apiserver.Change) {
	switch o := change.Object().(type) {
	case *corev1.Pod:
		if was, _ := change.Old.(*corev1.Pod); p.still[o.UID] && (change.New == nil || bearing(o) != bearing(was)) {
			p.still[o.UID] = false
			p.faultf("%s moved pod %s, which was not approved, from %q to %q",
				change.Actor, o.Name, bearing(was), bearing(o))
		}
		if image := o.Spec.Containers[0].Image; change.Old == nil && image != p.Image {
			p.faultf("%s made pod %s with image %s", change.Actor, o.Name, image)
		}
	case *appsv1.ControllerRevision, *v1alpha1.ExtendedDaemonSetReplicaSet:
		if change.Old == nil && change.Actor != kube.ControllerManager {
			p.faultf("%s made the new revision %s", change.Actor, o.GetName())
		}
	case *corev1.PersistentVolumeClaim:
		if change.Actor != kube.ControllerManager && !onlyMarksForArgoCD(change.Old, change.New) {
			p.faultf("%s wrote claim %s", change.Actor, o.Name)
		}
	}
}

// onlyMarksForArgoCD reports whether a claim has gained Argo CD's annotations, and
// is otherwise as it was.
func onlyMarksForArgoCD(from, to client.Object) bool {
	if from == nil || to == nil {
		return false
	}
	rest := to.(*corev1.PersistentVolumeClaim).DeepCopy()
	maps.DeleteFunc(rest.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, "argocd.argoproj.io/") })
	rest.TypeMeta, rest.ResourceVersion = from.(*corev1.PersistentVolumeClaim).TypeMeta, from.GetResourceVersion()
	return len(rest.Annotations) < len(to.GetAnnotations()) && equality.Semantic.DeepEqual(from, client.Object(rest))
}

// bearing is what a pod's users would notice a change of.
func bearing(pod *corev1.Pod) string {
	var text strings.Builder
	fmt.Fprintf(&text, "active %t, ready %t", pods.IsActive(pod), pods.IsReady(pod))
	for _, c := range pod.Spec.Containers {
		fmt.Fprintf(&text, ", %s %s", c.Image, c.Resources.Requests.Cpu())
	}
	for _, c := range pod.Status.ContainerStatuses {
		fmt.Fprintf(&text, ", %d restarts", c.RestartCount)
	}
	return text.String()
}

func statusOf(workload client.Object) *v1alpha1.WorkloadStatus {
	switch w := workload.(type) {
	case *v1alpha1.StatefulSet:
		return &w.Status.WorkloadStatus
	case *v1alpha1.UnitedDeployment:
		return &w.Status.WorkloadStatus
	case *v1alpha1.ExtendedDaemonSet:
		return &w.Status.WorkloadStatus
	case *v1alpha1.ContainerRecreateRequest:
		return &w.Status.WorkloadStatus
	}
	return kinds.NativeStatus(workload)
}

// checkStandstill compares where the rollout stands with where it stood.
func (p *replay) checkStandstill() {
	was, is := statusOf(p.objects[0]), statusOf(p.Store.Latest(p.objects[0]))
	standing := func(s *v1alpha1.WorkloadStatus) (r v1alpha1.Rollout) {
		if s.Rollout != nil {
			r = *s.Rollout
			r.Reason, r.Waits = "", nil
		}
		// Whether anything is under way may change once the approved pods are done.
		if r.Phase == v1alpha1.RolloutHolding {
			r.Phase = v1alpha1.RolloutProgressing
		}
		return r
	}
	want, got := standing(was), standing(is)
	if was.Rollout != nil && want.Serial == 0 {
		p.addWhatV1Lacks(&want, got.Serial)
	}
	if !equality.Semantic.DeepEqual(want, got) || got.Cause != p.cause {
		p.faultf("the rollout should be %+v with cause %q, and is %+v", want, p.cause, is.Rollout)
	}
	if is.Rollout != nil {
		p.checkRecord(is.Rollout)
	}
	if !slices.EqualFunc(was.Plugins, is.Plugins, func(a, b v1alpha1.PluginUse) bool {
		return maps.Equal(a.State, b.State)
	}) {
		p.faultf("the plugins' state was %+v, and is %+v", was.Plugins, is.Plugins)
	}
	c := meta.FindStatusCondition(is.Conditions, v1alpha1.ConditionStrategyReady)
	if len(was.Plugins) > 0 && (c == nil || c.Reason != v1alpha1.ReasonStrategyServing) {
		p.faultf("the plugins do not serve: %+v", c)
	}
}

// addWhatV1Lacks turns a rollout of format version 1 into what today's build should
// make of it. It does without the migration, which is what is being tested.
func (p *replay) addWhatV1Lacks(r *v1alpha1.Rollout, serial int64) {
	r.Cause, r.Serial = p.cause, serial
	eds, ok := p.objects[0].(*v1alpha1.ExtendedDaemonSet)
	if !ok {
		return
	}
	r.Canary = eds.Status.Canary != nil
	if r.Phase == v1alpha1.RolloutAborted {
		return
	}
	// The nodes that have had their turn are those without an old pod.
	var moved []string
	for _, node := range p.objects {
		keepsOldPod := func(o client.Object) bool {
			pod, ok := o.(*corev1.Pod)
			return ok && pods.IsActive(pod) && pod.Spec.NodeName == node.GetName() &&
				pod.Spec.Containers[0].Image != p.Image
		}
		if _, ok := node.(*corev1.Node); ok && !slices.ContainsFunc(p.objects, keepsOldPod) {
			moved = append(moved, node.GetName())
		}
	}
	r.Members = map[string][]string{r.Revision: moved}
}

// checkRecord checks that the revisions alone would now tell where the rollout stands.
func (p *replay) checkRecord(r *v1alpha1.Rollout) {
	var revisions []client.Object
	for _, revision := range apiserver.List[*appsv1.ControllerRevision](p.Store) {
		revisions = append(revisions, revision)
	}
	for _, revision := range apiserver.List[*v1alpha1.ExtendedDaemonSetReplicaSet](p.Store) {
		revisions = append(revisions, revision)
	}
	record := rollout.Load(&v1alpha1.WorkloadStatus{}, revisions).Last
	if record == nil || record.Serial != r.Serial || record.Revision != r.Revision ||
		record.StableRevision != r.StableRevision || record.Canary != r.Canary {
		p.faultf("the rollout is %+v, and its record is %+v", r, record)
	}
}

// finish lets the rollout go on. Pods that it was done with must stay still.
func (p *replay) finish(ctx context.Context) {
	_, restarts := p.objects[0].(*v1alpha1.ContainerRecreateRequest)
	clear(p.still)
	for _, pod := range apiserver.List[*corev1.Pod](p.Store) {
		p.still[pod.UID] = !restarts && p.isDone(pod)
		if pod.DeletionTimestamp != nil {
			p.patch(ctx, pod, []byte(`{"metadata":{"finalizers":null}}`))
		}
	}
	if p.Sequel != nil {
		p.patch(ctx, p.objects[0], p.Sequel)
	}
	for more := true; more; more = restarts && p.stopApproved(ctx) {
		if restarts {
			p.note(p.RunFor(time.Minute)) // Any longer, and the request would give up on its agent.
		} else {
			p.note(p.Settle(24 * time.Hour))
		}
	}
}

func (p *replay) isDone(pod *corev1.Pod) bool {
	return pods.IsActive(pod) && pods.IsReady(pod) &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.Image != p.Image
		})
}

// answerProbe does the agent's work of showing that it is still there.
func (p *replay) answerProbe(change apiserver.Change) {
	if _, ok := change.New.(*v1alpha1.ContainerRecreateRequest); !ok {
		return
	}
	p.After(0, func() {
		crr := p.Store.Latest(change.New).(*v1alpha1.ContainerRecreateRequest).DeepCopy()
		if agent := crr.Status.Agent; !agent.ProbeTime.Equal(crr.Status.AgentProbeTime) {
			agent.ProbeTime = crr.Status.AgentProbeTime
			p.Store.Put("agent", crr)
		}
	})
}

// stopApproved does the agent's work for one container, if there is one to stop.
func (p *replay) stopApproved(ctx context.Context) bool {
	crr := p.Store.Latest(p.objects[0]).(*v1alpha1.ContainerRecreateRequest).DeepCopy()
	key, agent := client.ObjectKey{Namespace: crr.Namespace, Name: crr.Spec.PodName}, crr.Status.Agent
	agent.Stops = slices.DeleteFunc(agent.Stops, func(s v1alpha1.ContainerStop) bool { return !s.Done })
	for _, name := range crr.Status.Released {
		if slices.ContainsFunc(agent.Stops, func(s v1alpha1.ContainerStop) bool { return s.Name == name }) {
			continue
		}
		_, current := pods.LongRunning(apiserver.Get[*corev1.Pod](p.Store, key), name)
		p.StopContainer(key, current.ContainerID)
		agent.Stops = append(agent.Stops, v1alpha1.ContainerStop{
			Name: name, Attempts: 1, Done: true,
			ContainerInstance: v1alpha1.ContainerInstance{
				ContainerID: current.ContainerID, RestartCount: current.RestartCount,
			},
		})
		err := p.Client.Status().Update(ctx, crr)
		p.note(err)
		return err == nil
	}
	return false
}

func (p *replay) checkEnd() {
	workload := p.Store.Latest(p.objects[0])
	s := statusOf(workload)
	if !meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady) ||
		(s.Rollout != nil && s.Rollout.Phase != v1alpha1.RolloutComplete) {
		p.faultf("the rollout cannot finish: %+v, %+v", s.Rollout, s.Conditions)
	}
	all := apiserver.List[*corev1.Pod](p.Store)
	if len(all) != len(slices.DeleteFunc(slices.Clone(p.objects), func(o client.Object) bool {
		_, pod := o.(*corev1.Pod)
		return !pod
	})) {
		p.faultf("the rollout ends with another number of pods, %d", len(all))
	}
	_, restarts := workload.(*v1alpha1.ContainerRecreateRequest)
	for _, pod := range all {
		// A recorded request names every container, and no recording has an earlier restart.
		miscounted := func(c corev1.ContainerStatus) bool {
			return c.RestartCount > 1 || (restarts && c.RestartCount == 0)
		}
		if !p.isDone(pod) || slices.ContainsFunc(pod.Status.ContainerStatuses, miscounted) {
			p.faultf("pod %s ends as %q", pod.Name, bearing(pod))
		}
	}
}
