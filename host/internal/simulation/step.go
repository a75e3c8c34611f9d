package simulation

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SetPaused keeps queued reconciles from running, or lets them run again. The caches of a
// paused manager still follow the cluster. Call it only when no reconcile is about to run.
func (m *Manager) SetPaused(paused bool) {
	m.paused = paused
	if m.Running() {
		m.process.dispatch()
	}
}

// Reconcile reconciles one object at once, whether or not it is queued. The manager must be running.
func (m *Manager) Reconcile(kind string, key client.ObjectKey) {
	request := workItem{m.process.workers[kind], key}
	delete(m.process.waiting, request)
	m.process.run(request)
}

// RequeueTime returns when an object is next reconciled if nothing changes, or zero for never.
// The manager must be running.
func (m *Manager) RequeueTime(kind string, key client.ObjectKey) time.Time {
	return m.process.timers[workItem{m.process.workers[kind], key}].When()
}
