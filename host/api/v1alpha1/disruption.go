package v1alpha1

// Keys that belong to a DisruptionPolicy.
const (
	// AnnotationPodDisruptionBudgets holds a BudgetPolicy, on a native DaemonSet.
	AnnotationPodDisruptionBudgets = "apps.tack.dev/pod-disruption-budgets"
	// LabelEvictable marks the pods that a node drain may evict under
	// DrainsGovern. Its value is unique to the workload.
	LabelEvictable = "apps.tack.dev/evictable"
	// LabelDrainsOf marks the PodDisruptionBudgets that Tack keeps for a
	// workload. It has the same value as LabelEvictable.
	LabelDrainsOf = "apps.tack.dev/drains-of"
	// FinalizerDrains delays a workload's deletion until Tack has removed those
	// budgets and labels.
	FinalizerDrains = "apps.tack.dev/drains"
)

// ConditionDrainsGoverned is present under DrainsGovern. It is True with
// ReasonGoverning, and False with ReasonBudgetsOverlap while Tack has no
// PodDisruptionBudgets because they would overlap another one.
const ConditionDrainsGoverned = "DrainsGoverned"

// Reasons of the DrainsGoverned condition. ReasonBudgetsOverlap is also a reason
// of Stalled.
const (
	ReasonGoverning      = "Governing"
	ReasonBudgetsOverlap = "BudgetsOverlap"
)

// BudgetPolicy says whether a rollout keeps to PodDisruptionBudgets.
// +kubebuilder:validation:Enum=Honor;Ignore
type BudgetPolicy string

// The budget policies.
const (
	// BudgetsHonor takes a ready pod only if its PodDisruptionBudget allows it.
	BudgetsHonor BudgetPolicy = "Honor"
	// BudgetsIgnore keeps only to the workload's own maxUnavailable.
	BudgetsIgnore BudgetPolicy = "Ignore"
)

// DrainPolicy says whether a workload's strategies have a say in node drains.
// +kubebuilder:validation:Enum=Ignore;Govern
type DrainPolicy string

// The drain policies.
const (
	// DrainsIgnore leaves evictions to Kubernetes.
	DrainsIgnore DrainPolicy = "Ignore"
	// DrainsGovern lets only the pods that the strategies name be evicted, and
	// only within the workload's maxUnavailable.
	DrainsGovern DrainPolicy = "Govern"
)

// DisruptionPolicy says how rollouts and node drains share a workload's pods.
type DisruptionPolicy struct {
	// PodDisruptionBudgets is Honor, the default, or Ignore. Under Honor, a
	// rollout takes a ready pod only if its PodDisruptionBudget allows it.
	// +optional
	PodDisruptionBudgets BudgetPolicy `json:"podDisruptionBudgets,omitempty"`
	// Drains is Ignore, the default, or Govern. Under Govern, the strategies say
	// which pods may be evicted, and evictions count against maxUnavailable.
	// +optional
	Drains DrainPolicy `json:"drains,omitempty"`
}

// DaemonDisruptionPolicy is the DisruptionPolicy of a daemon, whose pods cannot
// move to another node.
type DaemonDisruptionPolicy struct {
	// PodDisruptionBudgets is Honor, the default, or Ignore. Under Honor, a
	// rollout takes a ready pod only if its PodDisruptionBudget allows it.
	// +optional
	PodDisruptionBudgets BudgetPolicy `json:"podDisruptionBudgets,omitempty"`
}

// DrainStatus says what node drains may do to a workload's pods.
type DrainStatus struct {
	// Evictable counts the pods that the strategies let a drain choose from.
	Evictable int32 `json:"evictable"`
	// Allowed is how many of those may be evicted now.
	Allowed int32 `json:"allowed"`
	// Blocked counts the ready pods on draining nodes that may not be evicted
	// now.
	Blocked int32 `json:"blocked"`
}
