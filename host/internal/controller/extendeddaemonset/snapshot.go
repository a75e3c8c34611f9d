package extendeddaemonset

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/rollout"
)

// snapshot is everything that a plan may know. Its objects are shared with the caches, and must not be
// modified.
type snapshot struct {
	now time.Time
	eds *v1alpha1.ExtendedDaemonSet
	// invalid is why the spec cannot be acted on at all, or nil.
	invalid error
	policy  policy
	// policyPlugins are the plugins that RolloutPolicies add.
	policyPlugins []v1alpha1.PluginReference
	// nodes are sorted by name, and settings are sorted newest first.
	nodes    []*corev1.Node
	settings []*setting

	// replicaSets are the replica sets that the workload owns, oldest first. specSet is the one whose template
	// means the same as the spec's, or nil.
	replicaSets []*replicaSet
	specSet     *replicaSet
	// takenNames are the names of all replica sets in the namespace.
	takenNames []string
	// pods are the pods of replicaSets, and of the DaemonSet that is being taken over.
	pods []*corev1.Pod
	// podTemplate is the PodTemplate with the workload's name, whoever owns it, or nil.
	podTemplate *corev1.PodTemplate
	quotas      []corev1.ResourceQuota
	// server makes the dry runs of single pods, and remembers their answers.
	server *admission.Server
	// budgets is nil unless the snapshot is complete.
	budgets *controller.Budgets
	// results are those of the stored rollout's actions.
	results rollout.Results

	// ownershipChanges are the replica sets to adopt or release.
	ownershipChanges ownership.Changes
	// podsToAdopt have the workload's name label, but lack an owner or Tack's label. podsToRelease are owned,
	// but have lost the name label.
	podsToAdopt, podsToRelease []*corev1.Pod
	// identified are patches that record on pods what comparePods has found them to run. There are none while
	// comparisonFailure has a cause.
	identified        []change
	comparisonFailure dryrun.Refusal
	// datadogPods have the workload's name label, but Datadog's replica sets own them.
	datadogPods []*corev1.Pod

	// stored is the rollout as it is recorded in status or on a replica set.
	stored rollout.Stored
	// specRefusal is why the API server does not accept a pod of the spec in a dry run.
	specRefusal dryrun.Refusal
	// lossDetector and memos belong to memory. They are the only state that a plan modifies.
	lossDetector *daemon.LossDetector
	memos        memos

	// failures are those of the last reconcile.
	failures controller.WriteFailures
	recentWrites
}

// newSnapshot returns a snapshot without a workload. The nodes must be sorted by name.
func newSnapshot(nodes []*corev1.Node, settings []*setting) *snapshot {
	return &snapshot{nodes: nodes, settings: validateSettings(settings, nodes)}
}

func (s *snapshot) setWorkload(eds *v1alpha1.ExtendedDaemonSet, undecodable error, now time.Time) {
	s.eds, s.invalid, s.now = eds, undecodable, now
	if s.invalid == nil {
		s.policy, s.invalid = readPolicy(&eds.Spec)
	}
}

// node returns the node of that name, or nil.
func (s *snapshot) node(name string) *corev1.Node { return nodes.Find(s.nodes, name) }

// replicaSet returns the usable replica set of that name, or nil.
func (s *snapshot) replicaSet(name string) *replicaSet {
	for _, set := range s.replicaSets {
		if set.Name == name && set.usable() {
			return set
		}
	}
	return nil
}

// usableSets returns the usable replica sets, beginning with the preferred ones, which may be nil. The result
// can have a replica set twice.
func (s *snapshot) usableSets(preferred ...*replicaSet) []*replicaSet {
	return slices.DeleteFunc(append(preferred, s.replicaSets...), func(set *replicaSet) bool {
		return set == nil || !set.usable()
	})
}

// ownerOf returns the replica set that controls a pod, or nil.
func (s *snapshot) ownerOf(pod *corev1.Pod) *replicaSet {
	return s.replicaSetWithUID(s.memos.controllerOf(pod))
}

func (s *snapshot) replicaSetWithUID(uid types.UID) *replicaSet {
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

func isOrphan(object metav1.Object) bool { return controllerOf(object) == "" }

// isAlive reports whether a pod is not being deleted.
func isAlive(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }

// compare fills in stored and specSet. If several replica sets mean the same as the spec, it prefers those that
// the stored rollout names.
func (s *snapshot) compare(equal podtemplate.Equal) error {
	s.stored = rollout.LoadExtended(&s.eds.Status, s.replicaSets)
	last := cmp.Or(s.stored.Last, &v1alpha1.Rollout{})
	spec := podtemplate.Normalize(&s.eds.Spec.Template)
	for _, set := range s.usableSets(s.replicaSet(last.Revision), s.replicaSet(last.StableRevision)) {
		if same, err := equal(podtemplate.Normalize(&set.Spec.Template), spec); err != nil {
			return err
		} else if same {
			s.specSet = set
			break
		}
	}
	return nil
}

// switchedOn reports whether an annotation is "true".
func (s *snapshot) switchedOn(key string) bool { return s.eds.Annotations[key] == "true" }

// control returns the annotation switch that keeps Tack from replacing pods, or "" if none is on.
func (s *snapshot) control() rollout.Control {
	switch {
	case s.switchedOn(v1alpha1.AnnotationRolloutFrozen):
		return rollout.Frozen
	case s.switchedOn(v1alpha1.AnnotationRollingUpdatePaused):
		return rollout.RollingUpdatePaused
	}
	return ""
}

// specSetName is empty if no replica set means the same as the spec.
func (s *snapshot) specSetName() string {
	if s.specSet == nil {
		return ""
	}
	return s.specSet.Name
}

// revisionOf names the replica set whose template a pod runs. For any other pod, it returns a name that no
// replica set has.
func (s *snapshot) revisionOf(pod *corev1.Pod) string {
	origin := s.memos.originOf(pod)
	if owner := s.replicaSetWithUID(origin.controller); owner != nil && owner.isTemplateAt(origin) {
		return owner.Name
	}
	return s.eds.Name + "-unknown"
}

// labelled reports whether an object has the label with the workload's name.
func (s *snapshot) labelled(object metav1.Object) bool {
	return object.GetLabels()[v1alpha1.LabelExtendedDaemonSet] == s.eds.Name
}

// claimPods adds each pod to pods, podsToAdopt or podsToRelease. It ignores the pods of other owners.
func (s *snapshot) claimPods(pods ...*corev1.Pod) {
	for _, pod := range pods {
		claim := s.memos.claimOf(pod)
		owned, alive := s.replicaSetWithUID(claim.controller) != nil, isAlive(pod)
		switch {
		case !owned && claim.controller != "":
		case claim.workload != s.eds.Name:
			if owned && alive {
				s.podsToRelease = append(s.podsToRelease, pod)
			}
		case alive && (!owned || !claim.managed):
			s.podsToAdopt = append(s.podsToAdopt, pod)
		case owned:
			s.pods = append(s.pods, pod)
		}
	}
}
