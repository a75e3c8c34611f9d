package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RolloutPhase is where a rollout stands.
type RolloutPhase string

// The phases of a rollout.
const (
	// RolloutProgressing means that members are being updated.
	RolloutProgressing RolloutPhase = "Progressing"
	// RolloutHolding means that nothing is under way and a strategy, a failed
	// plugin or a partition keeps the next member from starting.
	RolloutHolding RolloutPhase = "Holding"
	// RolloutPaused means that nothing new starts until a person resumes.
	RolloutPaused RolloutPhase = "Paused"
	// RolloutAborted means that members return to the stable revision and stay
	// there until the template changes or a person retries.
	RolloutAborted RolloutPhase = "Aborted"
	// RolloutComplete means that the spec's revision is the stable one.
	RolloutComplete RolloutPhase = "Complete"
)

// RolloutCause says in a word why a rollout is in its phase. Later releases may
// add causes.
type RolloutCause string

// The causes. A rollout that is Complete has none.
const (
	// CauseUpdating means that members are being updated, or that the next one
	// waits for maxUnavailable to allow it.
	CauseUpdating RolloutCause = "Updating"
	// CauseLifecycleHook means that a lifecycle hook delays a chosen pod.
	CauseLifecycleHook RolloutCause = "LifecycleHook"
	// CauseSubset means that the workload of a UnitedDeployment's subset fails, or
	// holds its own update.
	CauseSubset RolloutCause = "Subset"
	// CauseNodesNotReady means that only nodes that are not ready are left.
	CauseNodesNotReady RolloutCause = "NodesNotReady"

	// CauseRequested means that a person has paused or aborted the rollout.
	CauseRequested RolloutCause = "Requested"
	// CauseJudge means that a plugin's judge holds, pauses or aborts it.
	CauseJudge RolloutCause = "Judge"
	// CauseCanary means that an ExtendedDaemonSet's canary does.
	CauseCanary RolloutCause = "Canary"
	// CauseNothingSelected means that a plugin selects no member for now.
	CauseNothingSelected RolloutCause = "NothingSelected"
	// CausePluginUnavailable means that a plugin is missing, loading or failing.
	CausePluginUnavailable RolloutCause = "PluginUnavailable"
	// CausePluginBusy means that a plugin's call is slow, and waits for its turn
	// behind the slow calls of other workloads.
	CausePluginBusy RolloutCause = "PluginBusy"
	// CausePartition means that the partition is reached.
	CausePartition RolloutCause = "Partition"

	// CauseSpecPaused means that a StatefulSet's spec pauses the rollout.
	CauseSpecPaused RolloutCause = "SpecPaused"
	// CauseRollingUpdatePaused and CauseFrozen mean that AnnotationRollingUpdatePaused
	// or AnnotationRolloutFrozen does.
	CauseRollingUpdatePaused RolloutCause = "RollingUpdatePaused"
	CauseFrozen              RolloutCause = "Frozen"
	// CauseOnDelete and CauseOTA mean that people replace the pods.
	CauseOnDelete RolloutCause = "OnDelete"
	CauseOTA      RolloutCause = "OTA"

	// CauseDryRunRefused means that the API server refuses the template's pods.
	CauseDryRunRefused RolloutCause = "DryRunRefused"
	// CauseDryRunFailed means that it could not check them, for example because a
	// webhook is down. Tack tries again.
	CauseDryRunFailed RolloutCause = "DryRunFailed"
	// CauseQuota means that a ResourceQuota has no room for the next new pod.
	CauseQuota RolloutCause = "Quota"
	// CauseNoReplicas means that the workload has no pod to try the revision on.
	CauseNoReplicas RolloutCause = "NoReplicas"
	// CauseUnproven means that it has pods, but no node can run the new revision.
	CauseUnproven RolloutCause = "Unproven"
	// CauseTooFewCanaryNodes means that a canary cannot have its size.
	CauseTooFewCanaryNodes RolloutCause = "TooFewCanaryNodes"
	// CauseWatchingNodes means that lost nodes stop the rollout until enough
	// updated nodes have stayed ready to outweigh them.
	CauseWatchingNodes RolloutCause = "WatchingNodes"
	// CauseNodesLost means that lost nodes stop it, and waiting cannot help.
	CauseNodesLost RolloutCause = "NodesLost"
)

// Rollout records a move from one revision to another. It is stored before
// anything that it permits is done, and the revisions it names are kept.
type Rollout struct {
	// Revision is the revision of the spec's template.
	Revision string `json:"revision"`
	// StableRevision is the last revision that was rolled out in full.
	StableRevision string `json:"stableRevision"`
	// Provisional is true until a StatefulSet has had a pod. Until then, whichever
	// template is in the spec is the stable one.
	// +optional
	Provisional bool `json:"provisional,omitempty"`
	// Started is when this rollout began, was last retried, or got replicas again.
	// It is unset while the rollout waits for replicas.
	// +optional
	Started *metav1.Time `json:"started,omitempty"`
	// Phase is Progressing, Holding, Paused, Aborted or Complete.
	Phase RolloutPhase `json:"phase"`
	// Cause says why, in a CamelCase word for programs to compare, such as Judge,
	// Requested, Partition or NodesLost.
	// +optional
	Cause RolloutCause `json:"cause,omitempty"`
	// Reason explains the phase to people.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Members maps each revision to the subsets, ordinal ranges or nodes on it.
	// +optional
	Members map[string][]string `json:"members,omitempty"`
	// LastRequest is the id of the last rollout request that was dealt with.
	// +optional
	LastRequest string `json:"lastRequest,omitempty"`
	// LastRequestError says why that request was not obeyed, if it was not.
	// +optional
	LastRequestError string `json:"lastRequestError,omitempty"`
	// ResumedAt is when a person last resumed this rollout.
	// +optional
	ResumedAt *metav1.Time `json:"resumedAt,omitempty"`
	// Promoted is true once a person has overruled this rollout's judges.
	// +optional
	Promoted bool `json:"promoted,omitempty"`
	// Reverting is true while members return to the stable revision because the
	// template was changed back to it.
	// +optional
	Reverting bool `json:"reverting,omitempty"`
	// Canary is true until the revision has passed an ExtendedDaemonSet's canary.
	// +optional
	Canary bool `json:"canary,omitempty"`
	// DryRunPending is true until the API server has accepted a dry run of the
	// revision's pods. No pod is given up for the revision before that.
	// +optional
	DryRunPending bool `json:"dryRunPending,omitempty"`
	// LostNodes are the nodes that a daemon's revision may have taken down, and
	// that have not returned.
	// +listType=atomic
	// +optional
	LostNodes []LostNode `json:"lostNodes,omitempty"`
	// WatchNodesUntil is how long a daemon's rollout that is complete can still
	// lose nodes.
	// +optional
	WatchNodesUntil *metav1.Time `json:"watchNodesUntil,omitempty"`
	// PreviousRevision was stable before. It is so again if nodes that are lost by
	// WatchNodesUntil use up the budget.
	// +optional
	PreviousRevision string `json:"previousRevision,omitempty"`
	// SuspectRevisions are the last 8 of a daemon's earlier revisions that may have taken
	// nodes down. Their pods are replaced even on nodes that are not ready.
	// +listType=atomic
	// +optional
	SuspectRevisions []string `json:"suspectRevisions,omitempty"`
	// Serial counts the changes to the copy of this rollout that is kept on its
	// revision. Of two copies, the one with the higher serial is the later.
	// +optional
	Serial int64 `json:"serial,omitempty"`
}

// LostNode is a node that stopped being ready after it got a pod of the new
// revision, and before that pod had been available for 5 minutes.
type LostNode struct {
	// Name of the Node.
	Name string `json:"name"`
	// UID tells the Node from a replacement of the same name.
	UID types.UID `json:"uid"`
	// State is Counted, Outweighed or Waived.
	State LossState `json:"state"`
}

// LossState says whether a lost node counts against maxUnavailable.
type LossState string

// The states of a loss.
const (
	// LossCounted means that it does.
	LossCounted LossState = "Counted"
	// LossOutweighed means that enough updated nodes have stayed ready since.
	LossOutweighed LossState = "Outweighed"
	// LossWaived means that a person has resumed or retried the rollout since, or
	// that the rollout has ended.
	LossWaived LossState = "Waived"
)

// RolloutVerb is something that a person can ask of a rollout.
type RolloutVerb string

// The verbs.
const (
	VerbPause   RolloutVerb = "pause"
	VerbResume  RolloutVerb = "resume"
	VerbPromote RolloutVerb = "promote"
	VerbAbort   RolloutVerb = "abort"
	VerbRetry   RolloutVerb = "retry"
)

// RolloutRequest is the value of AnnotationRolloutRequest.
type RolloutRequest struct {
	// ID tells one request from the next. Each is obeyed once.
	ID   string      `json:"id"`
	Verb RolloutVerb `json:"verb"`
	// Revision, if set, drops the request unless that revision is the one being
	// rolled out.
	Revision string `json:"revision,omitempty"`
	// Force has a promote obeyed even if no member could start now.
	Force bool `json:"force,omitempty"`
}
