package extendeddaemonset

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/podtemplate"
	"tack.dev/tack/host/internal/rollout"
)

// site is where a daemon runs.
type site struct {
	// nodes are sorted by name, and settings newest first.
	nodes    []*corev1.Node
	settings []*setting
}

// node returns the one of that name, or nil.
func (s *site) node(name string) *corev1.Node { return nodes.Find(s.nodes, name) }

// snapshot is all that a plan knows. Nothing in it may be modified.
type snapshot struct {
	now time.Time
	eds *v1alpha1.ExtendedDaemonSet
	// invalid says why the spec cannot be acted on, if it cannot.
	invalid error
	limits  limits
	site

	// replicaSets are its own, oldest first. Match is the one that means the same
	// as the spec, if any, and taken holds the names of all in the namespace.
	replicaSets []*replicaSet
	match       *replicaSet
	taken       []string
	// pods are those of its replica sets and of the DaemonSet that it takes over.
	pods []*corev1.Pod
	// podTemplate is whichever has its name.
	podTemplate *corev1.PodTemplate
	quotas      []corev1.ResourceQuota
	// server says whether a pod's successor will be admitted.
	server *admission.Server

	// handovers are of replica sets. Strays are pods to adopt, and outcasts its
	// own that have lost its label.
	handovers        ownership.Changes
	strays, outcasts []*corev1.Pod
	// verdicts are on the orphans, and on pods whose setting has arrived. There are none
	// while comparisonFailure has a cause.
	verdicts          []podVerdict
	comparisonFailure dryrun.Refusal
	// datadogPods have its name, but Datadog's replica sets own them.
	datadogPods []*corev1.Pod

	// stored is the rollout on record, in status or on a replica set.
	stored rollout.Stored
	// refusal is what keeps the API server from accepting the pods of the spec.
	refusal dryrun.Refusal
	// watch is the one thing that a plan does modify.
	watch *daemon.Watch

	past
}

func newSnapshot(eds *v1alpha1.ExtendedDaemonSet, undecodable error, site site, now time.Time) *snapshot {
	s := &snapshot{now: now, eds: eds, invalid: undecodable, site: site}
	if s.invalid == nil {
		s.limits, s.invalid = parseLimits(&eds.Spec)
	}
	return s
}

// replicaSet returns the usable one of that name, or nil.
func (s *snapshot) replicaSet(name string) *replicaSet {
	for _, set := range s.replicaSets {
		if set.Name == name && set.usable() {
			return set
		}
	}
	return nil
}

// ownerOf returns the replica set that controls a pod, or nil.
func (s *snapshot) ownerOf(pod metav1.Object) *replicaSet {
	uid := controllerOf(pod)
	for _, set := range s.replicaSets {
		if set.UID == uid {
			return set
		}
	}
	return nil
}

func controllerOf(object metav1.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}

// compare finds the replica set that means the same as the spec. Of equals it
// keeps the one that the rollout names.
func (s *snapshot) compare(equal podtemplate.Equal) error {
	s.stored = rollout.LoadExtended(&s.eds.Status, s.replicaSets)
	var preferred []*replicaSet
	if last := s.stored.Last; last != nil {
		preferred = append(preferred, s.replicaSet(last.Revision), s.replicaSet(last.StableRevision))
	}
	spec := podtemplate.Essence(&s.eds.Spec.Template)
	for _, set := range slices.Concat(preferred, s.replicaSets) {
		if set == nil || !set.usable() {
			continue
		}
		if same, err := equal(podtemplate.Essence(&set.Spec.Template), spec); err != nil {
			return err
		} else if same {
			s.match = set
			break
		}
	}
	return nil
}

// switchedOn reports whether an annotation is "true".
func (s *snapshot) switchedOn(key string) bool { return s.eds.Annotations[key] == "true" }

// control returns the switch that keeps Tack from replacing pods, if one is on.
func (s *snapshot) control() rollout.Control {
	switch {
	case s.switchedOn(v1alpha1.AnnotationRolloutFrozen):
		return rollout.Frozen
	case s.switchedOn(v1alpha1.AnnotationRollingUpdatePaused):
		return rollout.RollingUpdatePaused
	}
	return ""
}

// matchName is empty if no replica set means the same as the spec.
func (s *snapshot) matchName() string {
	if s.match == nil {
		return ""
	}
	return s.match.Name
}

// revisionOf names the replica set that a pod was made from. No replica set has the
// name that it returns for any other pod.
func (s *snapshot) revisionOf(pod *corev1.Pod) string {
	if owner := s.ownerOf(pod); owner != nil && owner.made(pod) {
		return owner.Name
	}
	return s.eds.Name + "-unknown"
}

func (s *snapshot) labelled(object metav1.Object) bool {
	return object.GetLabels()[v1alpha1.LabelExtendedDaemonSet] == s.eds.Name
}

// sortOut tells its own pods from those that must change hands.
func (s *snapshot) sortOut(pods []*corev1.Pod) {
	for _, pod := range pods {
		owned, alive := s.ownerOf(pod) != nil, pod.DeletionTimestamp == nil
		switch {
		case !owned && controllerOf(pod) != "":
		case !s.labelled(pod):
			if owned && alive {
				s.outcasts = append(s.outcasts, pod)
			}
		case alive && (!owned || !ownership.IsManaged(pod)):
			s.strays = append(s.strays, pod)
		case owned:
			s.pods = append(s.pods, pod)
		}
	}
}
