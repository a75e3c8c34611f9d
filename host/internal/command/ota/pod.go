// Package ota is the node owner's side of an over-the-air update: listing the pods that are old, asking for
// their new images to be pulled, and upgrading them. It needs only the API server. Package daemonset is the
// manager's side.
package ota

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/pods"
)

// State says whether a pod has its DaemonSet's present template.
type State string

// The states.
const (
	Current     State = "Current"
	Old         State = "Old"
	Terminating State = "Terminating"
	// Unknown lasts until a manager has compared the pod with the template.
	Unknown State = "Unknown"
)

// Images is what has become of the last request for a pod's new images.
type Images string

// The outcomes of a request.
const (
	NotRequested Images = "NotRequested"
	Pulling      Images = "Pulling"
	Pulled       Images = "Pulled"
	Failed       Images = "Failed"
	// Outdated means that the request, answered or not, was for an earlier template.
	Outdated Images = "Outdated"
)

// Pod describes a daemon's pod. Its JSON is what the commands print.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	DaemonSet string `json:"daemonSet"`
	Node      string `json:"node"`
	Ready     bool   `json:"ready"`
	State     State  `json:"state"`
	// Revision is the hash of the pod's template, and Target is the hash of the DaemonSet's template.
	Revision string `json:"revision"`
	Target   string `json:"target,omitempty"`
	Images   Images `json:"images"`
	// Message is why a pull failed.
	Message string `json:"message,omitempty"`
	// Obstacle is why an old pod would not be replaced if it were deleted now.
	Obstacle string `json:"obstacle,omitempty"`
}

func describe(ds *appsv1.DaemonSet, pod *corev1.Pod) Pod {
	p := Pod{
		Namespace: pod.Namespace, Name: pod.Name, DaemonSet: ds.Name, Node: daemon.NodeOf(pod),
		Ready: pods.IsReady(pod),
		State: Unknown, Revision: pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey],
	}
	if need := pods.Condition(pod, v1alpha1.PodNeedUpgrade); need != nil {
		if target := strings.TrimPrefix(need.Message, v1alpha1.OTAMessagePrefix); isCurrentHash(ds, target) {
			p.State, p.Target = Current, target
			if need.Status != corev1.ConditionFalse {
				p.State, p.Obstacle = Old, obstacle(ds, need)
			}
		}
	}
	if pod.DeletionTimestamp != nil {
		p.State = Terminating
	}

	switch pull := pods.Condition(pod, v1alpha1.PodImageReady); {
	case pull == nil:
		p.Images = NotRequested
	case pull.Message == v1alpha1.OTAMessagePrefix+p.Target && pull.Status == corev1.ConditionTrue:
		p.Images = Pulled
	case pull.Message == v1alpha1.OTAMessagePrefix+p.Target:
		p.Images = Pulling
	case pull.Reason == v1alpha1.ReasonPullImageFail:
		p.Images, p.Message = Failed, pull.Message
	default:
		p.Images = Outdated
	}
	return p
}

// obstacle says what keeps the API server from admitting the DaemonSet's new pods, if anything.
func obstacle(ds *appsv1.DaemonSet, need *corev1.PodCondition) string {
	admissionCauses := []v1alpha1.RolloutCause{
		v1alpha1.CauseQuota, v1alpha1.CauseDryRunRefused, v1alpha1.CauseDryRunFailed,
	}
	if r := kinds.NativeStatus(ds).Rollout; r != nil && slices.Contains(admissionCauses, r.Cause) {
		return r.Reason
	}
	if need.Status == corev1.ConditionUnknown {
		return need.Reason
	}
	return ""
}

// isCurrentHash reports whether a hash belongs to the DaemonSet's present template. Just after an edit, a
// pod's conditions still name the previous template. If OpenYurt sets the conditions, the DaemonSet has no
// Tack status to compare with, and the conditions are trusted.
func isCurrentHash(ds *appsv1.DaemonSet, hash string) bool {
	recorded := kinds.NativeStatus(ds)
	return recorded.Rollout == nil ||
		(recorded.ObservedGeneration == ds.Generation && recorded.Rollout.Revision == ds.Name+"-"+hash)
}

// checkPull returns the reason why the new images may not be requested, or nil.
func (p Pod) checkPull() error {
	switch p.State {
	case Terminating:
		return errors.New("it is already being deleted")
	case Unknown:
		return errors.New("no manager has compared it with the present template; " +
			"check that one runs with the controller ds")
	case Current:
		return errors.New("it is up to date")
	case Old:
	}
	return nil
}

// checkUpgrade returns the reason why the pod may not be deleted, or nil. Once images have been requested the
// pull must succeed first, because the user does not want the daemon to be down during the pull.
func (p Pod) checkUpgrade() error {
	if err := p.checkPull(); err != nil {
		return err
	}
	if p.Obstacle != "" {
		return fmt.Errorf("its successor would not be admitted: %s", p.Obstacle)
	}
	switch p.Images {
	case Pulling:
		return fmt.Errorf("the images of revision %s are still being pulled; "+
			"await them with 'tack ota pull --wait'", p.Target)
	case Failed:
		return fmt.Errorf("the last pull failed; try again with 'tack ota pull', "+
			"or delete the pod to go without: %s", p.Message)
	case Outdated:
		return fmt.Errorf("the template has changed since its images were requested; "+
			"get those of revision %s with 'tack ota pull'", p.Target)
	case NotRequested, Pulled:
	}
	return nil
}
