package kube

// Components is a set of the modelled parts of Kubernetes.
type Components int

// The components that a test can pause.
const (
	// Nodes is the scheduler, the kubelets and the eviction of pods.
	Nodes Components = 1 << iota
	// Storage binds and expands claims, and removes the finalizer of deleted
	// claims.
	Storage
	// Quotas counts what each ResourceQuota has used.
	Quotas
	// Workloads is the controllers of native Deployments, StatefulSets and DaemonSets.
	Workloads
	// Disruptions keeps the status of PodDisruptionBudgets.
	Disruptions
	// Jobs runs the Jobs of actions.
	Jobs
	// GarbageCollector deletes the objects whose owners are gone.
	GarbageCollector

	// Everything is all of the above.
	Everything = GarbageCollector<<1 - 1
)

// SetPaused stops the given components, so that a test can play their part. Every other
// component resumes, and catches up on the work that it has missed.
func (m *Models) SetPaused(components Components) {
	resumed := m.paused &^ components
	m.paused = components
	if resumed == 0 {
		return
	}
	missed := m.postponed
	m.postponed = nil
	for _, work := range missed {
		work()
	}
}
