package daemonset

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
)

var otaConditions = []corev1.PodConditionType{v1alpha1.PodNeedUpgrade, v1alpha1.PodImageReady}

// mark changes the conditions of one pod.
type mark struct {
	pod    *corev1.Pod
	set    []corev1.PodCondition
	remove []corev1.PodConditionType
	// spent is a Job to delete once the pod carries its result.
	spent *metav1.PartialObjectMetadata
}

// unmark takes the conditions off pods that are no longer under OTA.
func unmark(all []*corev1.Pod) (marks []mark) {
	for _, pod := range all {
		m := mark{pod: pod}
		for _, kind := range otaConditions {
			if pods.Condition(pod, kind) != nil {
				m.remove = append(m.remove, kind)
			}
		}
		if len(m.remove) > 0 && pod.DeletionTimestamp == nil {
			marks = append(marks, m)
		}
	}
	return marks
}

// target is the message that ties a condition to the template.
func (s *snapshot) target() string { return v1alpha1.OTAMessagePrefix + s.hash }

// wantsPull reports whether an old pod has an open request for the template's
// images. An answer changes the status or the message, so only a new request
// tries again.
func (s *snapshot) wantsPull(pod *corev1.Pod) bool {
	request := pods.Condition(pod, v1alpha1.PodImageReady)
	return request != nil && request.Status == corev1.ConditionFalse && request.Message == s.target() &&
		pod.DeletionTimestamp == nil && pod.Spec.NodeName != "" && !s.isUpdated(pod)
}

// planOTA tells each pod whether it is old, and serves the requests for images. Obstacle
// is what keeps the API server from admitting a new pod, if anything does. The
// spared nodes, which are sorted, would get none.
func (s *snapshot) planOTA(a *actions, obstacle v1alpha1.RolloutCause, spared []string) {
	jobs := make(map[string]*metav1.PartialObjectMetadata, len(s.jobs))
	for i := range s.jobs {
		jobs[s.jobs[i].Name] = &s.jobs[i]
	}
	pullers := map[types.UID][]*corev1.Pod{}
	for _, puller := range s.pullers {
		if job := metav1.GetControllerOfNoCopy(puller); job != nil {
			pullers[job.UID] = append(pullers[job.UID], puller)
		}
	}

	for _, pod := range s.pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		m, need, reason := mark{pod: pod}, corev1.ConditionFalse, ""
		if !s.isUpdated(pod) {
			was := pods.Condition(pod, v1alpha1.PodNeedUpgrade)
			if was != nil && was.Message != s.target() {
				was = nil
			}
			need, reason = offer(was, obstacle)
			if _, tainted := slices.BinarySearch(spared, pod.Spec.NodeName); tainted {
				need, reason = corev1.ConditionUnknown, reasonTainted
			}
		}
		s.set(&m, v1alpha1.PodNeedUpgrade, need, reason, s.target())

		if s.wantsPull(pod) {
			if job := jobs[jobName(pod, s.hash)]; job == nil {
				a.jobs = append(a.jobs, newJob(s.ds, pod, s.hash))
			} else if over, failure := judgePull(job, pullers[job.UID], s.now, &a.alarm); failure != "" {
				m.spent = job
				s.set(&m, v1alpha1.PodImageReady, corev1.ConditionFalse, v1alpha1.ReasonPullImageFail,
					fmt.Sprintf("Job %s did not pull the images: %s", job.Name, failure))
			} else if over {
				m.spent = job
				s.set(&m, v1alpha1.PodImageReady, corev1.ConditionTrue, v1alpha1.ReasonPullImageSuccess, s.target())
			}
		}
		if len(m.set) > 0 {
			a.marks = append(a.marks, m)
		}
	}
}

// set adds a condition to a mark, unless the pod already has it.
func (s *snapshot) set(m *mark, kind corev1.PodConditionType, holds corev1.ConditionStatus, reason, message string) {
	next := corev1.PodCondition{Type: kind, Status: holds, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(s.now)}
	if last := pods.Condition(m.pod, kind); last != nil && last.Status == holds {
		if last.Message == message && (holds != corev1.ConditionUnknown || last.Reason == reason) {
			return
		}
		next.LastTransitionTime = last.LastTransitionTime
	}
	m.set = append(m.set, next)
}
