package faults

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

const (
	strategyRolling = string(v1alpha1.DaemonSetRolling)
	strategyOTA     = string(v1alpha1.DaemonSetOTA)
)

func (r *run) drawDaemonSet() client.Object {
	ds := &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{
		Selector: newSelector(), Template: r.drawDaemonTemplate(), MinReadySeconds: pick[int32](r.rng, 0, 0, 3),
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType},
	}}
	annotate(ds, v1alpha1.AnnotationUpdateStrategy, pick(r.rng, strategyRolling, strategyRolling, strategyOTA))
	annotate(ds, v1alpha1.AnnotationMaxUnavailable, r.drawBudget().String())
	r.Store.Subscribe(r.serveJob)
	return ds
}

func isOTA(workload client.Object) bool {
	return workload.GetAnnotations()[v1alpha1.AnnotationUpdateStrategy] == strategyOTA
}

func (r *run) editDaemonSet() {
	switch old, next := r.markedOld(), strategyOTA; {
	case len(old) > 0 && !r.oneIn(4):
		pick(r.rng, r.pull, r.pull, r.upgrade)(pick(r.rng, old...))
	case r.oneIn(4):
		if isOTA(r.live()) {
			next = strategyRolling
		}
		r.change("sets the strategy to "+next, func(o client.Object) {
			annotate(o, v1alpha1.AnnotationUpdateStrategy, next)
		})
	case r.oneIn(2):
		r.addNode()
	default:
		budget := r.drawBudget().String()
		r.change("sets max-unavailable to "+budget, func(o client.Object) {
			annotate(o, v1alpha1.AnnotationMaxUnavailable, budget)
		})
	}
}

// markedOld returns the pods that are marked as needing an OTA upgrade.
func (r *run) markedOld() []*corev1.Pod {
	return slices.DeleteFunc(ownPods(r.Store), func(pod *corev1.Pod) bool {
		need := pods.Condition(pod, v1alpha1.PodNeedUpgrade)
		return need == nil || need.Status != corev1.ConditionTrue || pod.DeletionTimestamp != nil
	})
}

// pull asks for the images that a pod is to be upgraded to.
func (r *run) pull(pod *corev1.Pod) {
	r.journal.note("user: asks for the new images of %s", pod.Name)
	pod = pod.DeepCopy()
	pod.Status.Conditions = append(
		slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == v1alpha1.PodImageReady
		}),
		corev1.PodCondition{Type: v1alpha1.PodImageReady, Status: corev1.ConditionFalse},
	)
	pods.Condition(pod, v1alpha1.PodImageReady).Message = pods.Condition(pod, v1alpha1.PodNeedUpgrade).Message
	r.Store.Put(simulation.User, pod)
}

func (r *run) upgrade(pod *corev1.Pod) {
	r.journal.note("user: upgrades %s", pod.Name)
	r.Store.Delete(simulation.User, pod)
}

// upgradeEveryNode upgrades the marked pods, and reports whether there were
// any. A node's owner who has asked for images waits for Tack's answer, so the
// rollout does not finish if Tack misses a request or a mark.
func (r *run) upgradeEveryNode() (upgraded bool) {
	for _, pod := range r.markedOld() {
		pull, need := pods.Condition(pod, v1alpha1.PodImageReady), pods.Condition(pod, v1alpha1.PodNeedUpgrade)
		if pull == nil || pull.Status == corev1.ConditionTrue || pull.Message != need.Message {
			r.upgrade(pod)
			upgraded = true
		}
	}
	return upgraded
}

func isPuller(object client.Object) bool { return object.GetLabels()[v1alpha1.LabelPrePull] != "" }

// serveJob acts as the Job controller. A pre-pull Job gets a finished pod after
// a while, and is deleted after its TTL.
func (r *run) serveJob(change apiserver.Change) {
	job, ok := change.New.(*batchv1.Job)
	if !ok || change.Old != nil || !isPuller(job) {
		return
	}
	puller := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
	puller.Namespace, puller.GenerateName = job.Namespace, job.Name+"-"
	puller.OwnerReferences = []metav1.OwnerReference{
		*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job")),
	}
	puller.Status.Phase = pick(r.rng, corev1.PodSucceeded, corev1.PodSucceeded, corev1.PodFailed)
	took := r.upTo(10 * time.Second)
	r.After(took, func() { r.Store.Add(kube.ControllerManager, puller) })
	r.After(took+time.Duration(*job.Spec.TTLSecondsAfterFinished)*time.Second, func() {
		if r.Store.Exists(job.UID) {
			r.Store.Delete(kube.ControllerManager, job)
		}
	})
}
