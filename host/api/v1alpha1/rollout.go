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
	// RolloutHolding means that no member is being updated, and that a
	// strategy, a failed plugin or a partition keeps the next member from
	// starting.
	RolloutHolding RolloutPhase = "Holding"
	// RolloutPaused means that no further update starts until a user resumes
	// the rollout.
	RolloutPaused RolloutPhase = "Paused"
	// RolloutAborted means that members return to the stable revision and stay
	// there until the template changes or a user retries the rollout.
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
	// CauseSubset means that the workload of a UnitedDeployment's subset is
	// failing, or is holding its own rollout.
	CauseSubset RolloutCause = "Subset"
	// CauseNodesNotReady means that only nodes that are not ready are left.
	CauseNodesNotReady RolloutCause = "NodesNotReady"

	// CauseRequested means that a user has paused or aborted the rollout.
	CauseRequested RolloutCause = "Requested"
	// CauseJudge means that a plugin's judge hook holds, pauses or aborts the
	// rollout.
	CauseJudge RolloutCause = "Judge"
	// CauseCanary means that an ExtendedDaemonSet's canary holds, pauses or
	// aborts the rollout.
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

	// CauseSpecPaused means that the workload's spec pauses the rollout.
	CauseSpecPaused RolloutCause = "SpecPaused"
	// CauseRollingUpdatePaused and CauseFrozen mean that
	// AnnotationRollingUpdatePaused or AnnotationRolloutFrozen pauses the
	// rollout.
	CauseRollingUpdatePaused RolloutCause = "RollingUpdatePaused"
	CauseFrozen              RolloutCause = "Frozen"
	// CauseOnDelete and CauseOTA mean that Tack waits for users to replace the
	// pods.
	CauseOnDelete RolloutCause = "OnDelete"
	CauseOTA      RolloutCause = "OTA"

	// CauseDryRunRefused means that the API server refuses the template's pods.
	CauseDryRunRefused RolloutCause = "DryRunRefused"
	// CauseDryRunFailed means that the API server could not check the
	// template's pods, for example because a webhook is down. Tack retries.
	CauseDryRunFailed RolloutCause = "DryRunFailed"
	// CauseQuota means that a ResourceQuota has no room for the next new pod.
	CauseQuota RolloutCause = "Quota"
	// CauseDisruptionBudget means that a PodDisruptionBudget does not allow the
	// next pod to be taken.
	CauseDisruptionBudget RolloutCause = "DisruptionBudget"
	// CauseBudgetsOverlap means that the next pod is under more than one
	// PodDisruptionBudget, so that Kubernetes cannot evict it.
	CauseBudgetsOverlap RolloutCause = "BudgetsOverlap"
	// CausePreparing means that an action or an undo is running, or waits to be
	// retried.
	CausePreparing RolloutCause = "Preparing"
	// CauseNoReplicas means that the workload has no pod to try the revision on.
	CauseNoReplicas RolloutCause = "NoReplicas"
	// CauseUnproven means that the workload has pods, but no node can run the
	// new revision.
	CauseUnproven RolloutCause = "Unproven"
	// CauseTooFewCanaryNodes means that fewer nodes are available than the
	// canary needs.
	CauseTooFewCanaryNodes RolloutCause = "TooFewCanaryNodes"
	// CauseWatchingNodes means that lost nodes stop the rollout until enough
	// updated nodes have stayed ready to outweigh them.
	CauseWatchingNodes RolloutCause = "WatchingNodes"
	// CauseNodesLost means that lost nodes stop the rollout, and waiting cannot
	// help.
	CauseNodesLost RolloutCause = "NodesLost"
)

// Rollout records a move from one revision to another. Tack stores it before
// acting on it, and keeps the revisions that it names.
type Rollout struct {
	// Revision is the revision of the spec's template.
	Revision string `json:"revision"`
	// StableRevision is the last revision that was rolled out in full.
	StableRevision string `json:"stableRevision"`
	// EarlierRevisions are the last 8 revisions that were stable before it, oldest
	// first, or the hashes of an ExtendedDaemonSet's templates. No RolloutPolicy
	// holds a return to one of them.
	// +listType=atomic
	// +optional
	EarlierRevisions []string `json:"earlierRevisions,omitempty"`
	// Provisional is true until a StatefulSet has had a pod. Until then, the
	// spec's template is always the stable revision.
	// +optional
	Provisional bool `json:"provisional,omitempty"`
	// Started is when this rollout began, was last retried, or got replicas again.
	// It is unset while the rollout waits for replicas.
	// +optional
	Started *metav1.Time `json:"started,omitempty"`
	// Phase is Progressing, Holding, Paused, Aborted or Complete.
	Phase RolloutPhase `json:"phase"`
	// Cause is the machine-readable reason for the phase, such as Judge,
	// Requested, Partition or NodesLost.
	// +optional
	Cause RolloutCause `json:"cause,omitempty"`
	// Reason is the human-readable explanation of the phase.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Members maps each revision to the subsets, ordinal ranges or nodes on it. For
	// a CloneSet, it has the number of pods that may run the new revision.
	// +optional
	Members map[string][]string `json:"members,omitempty"`
	// LastRequest is the id of the last rollout request that Tack handled.
	// +optional
	LastRequest string `json:"lastRequest,omitempty"`
	// LastRequestError says why Tack refused that request, if it did.
	// +optional
	LastRequestError string `json:"lastRequestError,omitempty"`
	// ResumedAt is when a user last resumed this rollout.
	// +optional
	ResumedAt *metav1.Time `json:"resumedAt,omitempty"`
	// Promoted is true once a user has overruled the workload's own judges.
	// +optional
	Promoted bool `json:"promoted,omitempty"`
	// PolicyCleared is true once the RolloutPolicies have let the last member go.
	// +optional
	PolicyCleared bool `json:"policyCleared,omitempty"`
	// Reverting is true while members return to the stable revision because the
	// template was changed back to that revision.
	// +optional
	Reverting bool `json:"reverting,omitempty"`
	// Canary is true until the revision has passed an ExtendedDaemonSet's canary.
	// +optional
	Canary bool `json:"canary,omitempty"`
	// DryRunPending is true until the API server has accepted a dry run of the
	// revision's pods. Until then, no pod is replaced.
	// +optional
	DryRunPending bool `json:"dryRunPending,omitempty"`
	// LostNodes are the nodes that a daemon's revision may have made NotReady,
	// and that have not recovered.
	// +listType=atomic
	// +optional
	LostNodes []LostNode `json:"lostNodes,omitempty"`
	// WatchNodesUntil is the time until which lost nodes still count against a
	// daemon's completed rollout.
	// +optional
	WatchNodesUntil *metav1.Time `json:"watchNodesUntil,omitempty"`
	// PreviousRevision is the previous stable revision. It becomes stable again
	// if the nodes lost before WatchNodesUntil use up maxUnavailable.
	// +optional
	PreviousRevision string `json:"previousRevision,omitempty"`
	// SuspectRevisions are the last 8 earlier revisions of a daemon that may
	// have made nodes NotReady. Their pods are replaced even on nodes that are
	// not ready.
	// +listType=atomic
	// +optional
	SuspectRevisions []string `json:"suspectRevisions,omitempty"`
	// Preparations are the actions that are running, that a member waits to be
	// taken after, or whose undo is owed.
	// +listType=atomic
	// +optional
	Preparations []Preparation `json:"preparations,omitempty"`
	// Definitions has, as JSON, the actions of those preparations, so that an
	// undo outlasts its Plugin.
	// +optional
	Definitions map[string]string `json:"definitions,omitempty"`
	// Waits are what the running rollout has waited for, oldest first.
	// +listType=atomic
	// +optional
	Waits []RolloutWait `json:"waits,omitempty"`
	// Serial counts the changes to the copy of this rollout that is kept on its
	// revision. The copy with the higher serial is newer.
	// +optional
	Serial int64 `json:"serial,omitempty"`
}

// RolloutWait is a time that a rollout spent waiting for one thing.
type RolloutWait struct {
	// Phase is the rollout's phase at the time.
	Phase RolloutPhase `json:"phase"`
	// Cause is the rollout's cause, or the reason that the workload was stalled.
	Cause RolloutCause `json:"cause"`
	// Reason is the human-readable explanation.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Started is when the wait began.
	Started metav1.Time `json:"started"`
	// Seconds is how long the wait lasted. It is unset until the wait ends.
	// +optional
	Seconds int64 `json:"seconds,omitempty"`
	// Count, if set, makes this the sum of that many shorter waits.
	// +optional
	Count int32 `json:"count,omitempty"`
}

// LostNode is a node that stopped being ready after it got a pod of the new
// revision, and before that pod had been available for 5 minutes.
type LostNode struct {
	// Name of the Node.
	Name string `json:"name"`
	// UID distinguishes the Node from a replacement with the same name.
	UID types.UID `json:"uid"`
	// State is Counted if the node counts against maxUnavailable, and otherwise
	// Outweighed or Waived.
	State LossState `json:"state"`
}

// LossState says whether a lost node counts against maxUnavailable.
type LossState string

// The states of a loss.
const (
	// LossCounted means that the node counts against maxUnavailable.
	LossCounted LossState = "Counted"
	// LossOutweighed means that enough updated nodes have stayed ready since.
	LossOutweighed LossState = "Outweighed"
	// LossWaived means that a user has since resumed or retried the rollout, or
	// that the rollout has ended.
	LossWaived LossState = "Waived"
)

// RolloutVerb is an action that a user can request for a rollout.
type RolloutVerb string

// The verbs.
const (
	VerbPause   RolloutVerb = "pause"
	VerbResume  RolloutVerb = "resume"
	VerbPromote RolloutVerb = "promote"
	VerbAbort   RolloutVerb = "abort"
	VerbRetry   RolloutVerb = "retry"
	// VerbUndo changes nothing. It notes in the timeline who has put the
	// template of the request's revision back into the spec.
	VerbUndo RolloutVerb = "undo"
)

// RolloutRequest is the value of AnnotationRolloutRequest.
type RolloutRequest struct {
	// ID distinguishes requests. Tack acts on each ID once.
	ID   string      `json:"id"`
	Verb RolloutVerb `json:"verb"`
	// Revision, if set, makes Tack drop the request unless that revision is
	// being rolled out.
	Revision string `json:"revision,omitempty"`
	// Force makes Tack accept a promote even if no member could start now.
	Force bool `json:"force,omitempty"`
	// By is the name of the user who asks, for the timeline. The chart's
	// admission policy refuses any name but that user's own.
	By string `json:"by,omitempty"`
}
