package daemonset

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

var otaConditions = []corev1.PodConditionType{v1alpha1.PodNeedUpgrade, v1alpha1.PodImageReady}

// conditionPatch changes the conditions of one pod.
type conditionPatch struct {
	pod    *corev1.Pod
	set    []corev1.PodCondition
	remove []corev1.PodConditionType
	// finishedJob, if set, is deleted once the pod's condition holds the Job's result.
	finishedJob *metav1.PartialObjectMetadata
}

// removeOTAConditions returns the patches that clean up pods that are no longer under OTA.
func (s *snapshot) removeOTAConditions() (conditionPatches []conditionPatch) {
	for _, pod := range s.pods {
		if present := s.memos.ota.Of(pod, otaConditionsOn); len(present) > 0 && pod.DeletionTimestamp == nil {
			conditionPatches = append(conditionPatches, conditionPatch{pod: pod, remove: present})
		}
	}
	return conditionPatches
}

func otaConditionsOn(pod *corev1.Pod) (present []corev1.PodConditionType) {
	for _, kind := range otaConditions {
		if pods.Condition(pod, kind) != nil {
			present = append(present, kind)
		}
	}
	return present
}

// target returns the condition message that says which template a condition is about.
func (s *snapshot) target() string { return v1alpha1.OTAMessagePrefix + s.hash }

// wantsPull reports whether an old pod has an unanswered request to pull the template's images. Answering
// changes the condition's status or message, so a failed pull is retried only on a new request.
func (s *snapshot) wantsPull(pod *corev1.Pod) bool {
	request := pods.Condition(pod, v1alpha1.PodImageReady)
	return request != nil && request.Status == corev1.ConditionFalse && request.Message == s.target() &&
		pod.DeletionTimestamp == nil && pod.Spec.NodeName != "" && !s.isUpdated(pod)
}

// planOTA sets each pod's condition PodNeedUpgrade, and serves the requests to pull images. obstacle is what
// keeps the API server from admitting a new pod, if anything does. taintedNodes is sorted, and names the
// nodes that would get no new pod.
func (s *snapshot) planOTA(a *actions, obstacle v1alpha1.RolloutCause, taintedNodes []string) {
	jobs := map[string]*metav1.PartialObjectMetadata{}
	for i := range s.jobs {
		jobs[s.jobs[i].Name] = &s.jobs[i]
	}
	pullPods := map[types.UID][]*corev1.Pod{}
	for _, pod := range s.pullPods {
		if job := metav1.GetControllerOfNoCopy(pod); job != nil {
			pullPods[job.UID] = append(pullPods[job.UID], pod)
		}
	}

	for _, pod := range s.pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		patch := conditionPatch{pod: pod}
		needsUpgrade, reason := s.upgradeOffer(pod, obstacle, taintedNodes)
		s.set(&patch, v1alpha1.PodNeedUpgrade, needsUpgrade, reason, s.target())

		if s.wantsPull(pod) {
			if job := jobs[jobName(pod, s.hash)]; job == nil {
				a.jobs = append(a.jobs, newJob(s.ds, pod, s.hash))
			} else {
				finished, failure := pullResult(job, pullPods[job.UID], s.now, &a.requeue)
				if finished {
					s.answerPull(&patch, job, failure)
				}
			}
		}
		if len(patch.set) > 0 {
			a.conditionPatches = append(a.conditionPatches, patch)
		}
	}
}

// upgradeOffer returns the status and reason for a pod's condition PodNeedUpgrade.
func (s *snapshot) upgradeOffer(
	pod *corev1.Pod, obstacle v1alpha1.RolloutCause, taintedNodes []string,
) (corev1.ConditionStatus, string) {
	_, tainted := slices.BinarySearch(taintedNodes, pod.Spec.NodeName)
	previous := pods.Condition(pod, v1alpha1.PodNeedUpgrade)
	switch {
	case s.isUpdated(pod):
		return corev1.ConditionFalse, ""
	case tainted:
		return corev1.ConditionUnknown, reasonTainted
	case obstacle == "":
		return corev1.ConditionTrue, ""
	case obstacle == v1alpha1.CauseDryRunFailed && previous != nil && previous.Message == s.target():
		// A dry run that fails once must not cost two writes for each pod, so the condition stays as it is.
		return previous.Status, previous.Reason
	}
	return corev1.ConditionUnknown, string(obstacle)
}

// answerPull puts the result of a finished pre-pull Job in the pod's condition PodImageReady.
func (s *snapshot) answerPull(patch *conditionPatch, job *metav1.PartialObjectMetadata, failure string) {
	patch.finishedJob = job
	if failure == "" {
		s.set(patch, v1alpha1.PodImageReady, corev1.ConditionTrue, v1alpha1.ReasonPullImageSuccess, s.target())
		return
	}
	s.set(patch, v1alpha1.PodImageReady, corev1.ConditionFalse, v1alpha1.ReasonPullImageFail,
		fmt.Sprintf("Job %s did not pull the images: %s", job.Name, failure))
}

// set adds a condition to a patch, unless the pod already has that condition.
func (s *snapshot) set(
	patch *conditionPatch, kind corev1.PodConditionType, status corev1.ConditionStatus, reason, message string,
) {
	next := corev1.PodCondition{
		Type: kind, Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(s.now),
	}
	if last := pods.Condition(patch.pod, kind); last != nil && last.Status == status {
		if last.Message == message && (status != corev1.ConditionUnknown || last.Reason == reason) {
			return
		}
		next.LastTransitionTime = last.LastTransitionTime
	}
	patch.set = append(patch.set, next)
}
