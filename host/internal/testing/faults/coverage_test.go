package faults_test

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"tack.dev/tack/host/internal/testing/faults"
)

// requiredPatterns must each match the journal of at least one fixed seed.
// Otherwise a change to the random draws, or to a controller, could silently
// drop a scenario.
var requiredPatterns = []string{
	// Writes and stops.
	"is slow after", "is refused after", "conflicts after", "fails after", "is made but times out",
	"is lost in a crash", "is made before a crash",
	"times out and lands later", `a cache of Pod starts [\d.]+s behind`,
	"a stop is lost", "a stop fails", "a stop is slow", "a stop loses its answer", "a stop is followed by a crash",
	"a preStop hook fails", "a preStop hook is followed by a crash", "the agent vanishes",
	// Disruptions.
	"is deleted by force", "is evicted", "the probes of", "is cut off", "is replaced",
	`clock is now off by -?\d+m`, "a process crashes",
	"a plugin is unavailable", "the verdict is hold", "Aborted from", "Paused from",
	"admission is down", "nodes join during a failover", "the namespace is lost", "is down, and is replaced",
	// Policies.
	"a quota of .* requests.cpu", "a quota of .* pods", "a limit range", "webhook that refuses new pods",
	"webhook that refuses updates",
	"webhook that refuses resizes", "webhook that refuses to change", "webhook that refuses all", "at a mirror",
	"injects a sidecar", "undoes resizes",
	"Holding .* Quota:", "Holding .* DryRunRefused:",
	// Bad revisions.
	"template to app:crashing", "template to app:unready",
	`template to app:breaking\d`, `template to app:breaking-east\d`,
	"template to app:breaking-later", "template to app:breaking-east-later", "the daemon tolerates everything",
	// Users' edits.
	"leaves the pods out of a backup", "runs kubectl replace", "wants the replicas back", "user: goes back",
	"in the foreground", "taints the nodes against the old DaemonSet", "deletes Datadog's replica set",
	"scales to", "sets the partition", "reserves only", "sets the retention policy", "for deletion", "removes subset",
	"deletes a subset's workload",
	"changes the canary", "changes the setting", "deletes the setting", "deletes a request", "sets the strategy to",
	"deletes the native set", "deletes the workload$", "orphans what it owns", "deletes replica set", "user: upgrades",
	// Groups.
	"changes the sets before they have a group", "user: leaves web-. as it is", "user: runs undo", "user: adds set",
	"removes the group's label", "creates set web-. again", "deletes set web-. for good", "in 2 sets",
	"rg: RolloutGroup .* Aborted", "rg: RolloutGroup .* Paused", "backup: RolloutGroup web: +from",
	// CloneSets.
	"ud: CloneSet", "sets podsToDelete", "maxUnavailable to 0 and maxSurge", "deletes the Deployment and its",
	"clone: .* Aborted",
	"clone: .* DisruptionBudget:", "clone: .* is Undoing", "clone: PersistentVolumeClaim .* deleted true",
	// Budgets and drains.
	`budget-\d+: minAvailable \d allows 1`, `budget-\d+: .* \d+% allows 1`, "maxUnavailable 0", "SyncFailed",
	"user: removes budget", "BudgetsOverlap", "sets podDisruptionBudgets to Ignore", "sets drains to Govern",
	"sets drains to Ignore", "asts: .* DisruptionBudget:", "eds: .* DisruptionBudget:", " ds: .* DisruptionBudget:",
	"rg: .* DisruptionBudget:", `asts: PodDisruptionBudget budget-.* has disrupted \[web`,
	"drain: Pod .* terminating evictable", "rg: Pod .* terminating evictable", "ends with 0 pods left",
	"lets drains take", "the workload is not created again",
	// Actions and signals.
	"a request cordon .* fails", "a request cordon .* hangs", "a request cordon .* succeeds unseen",
	"a request cordon .* meets a crash", "a Job cordon .* fails", "a Job cordon .* hangs",
	"a Job cordon .* meets a crash", "a request switchover", "a Job switchover", "a request to undo .* fails",
	"a Job to undo .* hangs", "to evict is Succeeded", "asts: .* is Undoing", "eds: .* is Undoing",
	" ds: .* is Undoing", "rg: .* is Undoing", "its signals are being fetched",
	// Consequences.
	"eds: .* NodesLost:", "ds: DaemonSet .* NodesLost:", "is lost and Waived", "NoReplicas:", "DryRunFailed:",
	"the first member soaks", "Aborted .* has failed", "until you promote it", "eds: Pod old-.* terminating",
	"kube-controller-manager: Pod .* orphan",
	"PreparingNormal", "PreparingUpdate", "PreparingDelete", "serving .*Infeasible",
	`asts: PersistentVolumeClaim .* [2-5]Gi with 1Gi`,
	`kube-controller-manager: PersistentVolumeClaim .* gone`, "eds: Pod .*@[45]00m", "eds: Pod .*@[67]00m",
	"PullImageSuccess", "PullImageFail",
}

// checklist has the patterns that no journal has matched yet.
type checklist struct {
	mu      sync.Mutex
	missing []*regexp.Regexp
}

func newChecklist(patterns []string) *checklist {
	c := &checklist{}
	for _, pattern := range patterns {
		c.missing = append(c.missing, regexp.MustCompile("(?m)"+pattern))
	}
	return c
}

func (c *checklist) tick(journal *faults.Journal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.missing) > 0 {
		history := strings.Join(journal.Lines(), "\n")
		c.missing = slices.DeleteFunc(c.missing, func(pattern *regexp.Regexp) bool {
			return pattern.MatchString(history)
		})
	}
}
