package kube

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

// Action is one attempt at a plugin's action, or at its undo, as the application sees it.
type Action struct {
	// Name is the action's name in its Plugin.
	Name string
	// Undo says that this is the undo, and Job that it runs as a Job and not over HTTP.
	Undo, Job bool
	// Pod is the pod that is being prepared.
	Pod client.ObjectKey
	// Peer names the other pod that the action involves, if any.
	Workload, Peer string
	// Key is the idempotency key.
	Key string
}

// ActionResult is how an attempt at an action ends. The zero value succeeds at once.
type ActionResult struct {
	// After is how long the application takes. If that exceeds the action's timeout, the attempt times out.
	After time.Duration
	// Fails reports a failure. Hangs reports nothing, so the attempt times out.
	Fails, Hangs bool
	// Effect, if set, is called once the time After has passed, whatever is reported, and even if the manager
	// has crashed. It is not called for a Job that has timed out or been deleted by then.
	Effect func()
}

// ResultOf decides how an attempt that begins now will end. See Options.Action.
func (m *Models) ResultOf(action Action) ActionResult {
	if m.options.Action == nil {
		return ActionResult{After: time.Second}
	}
	return m.options.Action(action)
}

// Reach returns the stored pod with the same UID, if it is running on a node that is in contact. Otherwise it
// returns nil, as no request to that pod would get an answer.
func (m *Models) Reach(pod *corev1.Pod) *corev1.Pod {
	live := apiserver.Get[*corev1.Pod](m.store, client.ObjectKeyFromObject(pod))
	if live == nil || live.UID != pod.UID || live.Status.Phase != corev1.PodRunning {
		return nil
	}
	if node := m.store.Node(live.Spec.NodeName); node != nil && !isReachable(node) {
		return nil
	}
	return live
}

// jobRun is a Job that has begun and not yet finished.
type jobRun struct {
	ActionResult
	began time.Time
}

// syncJob runs the Job of an action, without a pod, and deletes it when its time to live is over. It leaves
// other Jobs alone.
func (m *Models) syncJob(job *batchv1.Job, next *requeue.Time) {
	if _, isAction := job.Labels[v1alpha1.LabelAction]; !isAction || job.DeletionTimestamp != nil {
		return
	}
	now := m.loop.Now()
	if conditions := job.Status.Conditions; len(conditions) > 0 {
		ttl := job.Spec.TTLSecondsAfterFinished
		if ttl != nil && next.Due(conditions[0].LastTransitionTime.Add(time.Duration(*ttl)*time.Second), now) {
			m.store.Delete(ControllerManager, job)
		}
		return
	}
	run := m.jobRuns[job.UID]
	if run == nil {
		m.jobRuns[job.UID] = &jobRun{m.ResultOf(actionOf(job)), now}
		started := *job
		started.Status = batchv1.JobStatus{StartTime: new(m.stamp()), Active: 1}
		m.store.Put(ControllerManager, &started)
		return
	}

	limit := job.Spec.ActiveDeadlineSeconds
	inTime := limit == nil || run.After <= time.Duration(*limit)*time.Second
	ended := inTime && next.Due(run.began.Add(run.After), now)
	if effect := run.Effect; ended && effect != nil {
		run.Effect = nil
		effect()
	}
	switch {
	case ended && !run.Hangs && run.Fails:
		m.finishJob(job, batchv1.JobFailed, batchv1.JobReasonBackoffLimitExceeded)
	case ended && !run.Hangs:
		m.finishJob(job, batchv1.JobComplete, batchv1.JobReasonCompletionsReached)
	case limit != nil && next.Due(run.began.Add(time.Duration(*limit)*time.Second), now):
		m.finishJob(job, batchv1.JobFailed, batchv1.JobReasonDeadlineExceeded)
	}
}

func (m *Models) finishJob(job *batchv1.Job, kind batchv1.JobConditionType, reason string) {
	delete(m.jobRuns, job.UID)
	finished := *job
	finished.Status = batchv1.JobStatus{StartTime: job.Status.StartTime, Conditions: []batchv1.JobCondition{
		{Type: kind, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: m.stamp()},
	}}
	if kind == batchv1.JobComplete {
		finished.Status.Succeeded, finished.Status.CompletionTime = 1, new(m.stamp())
	} else {
		finished.Status.Failed = 1
	}
	m.store.Put(ControllerManager, &finished)
}

// actionOf reads an action from the labels of its Job, and from the environment of the first container.
func actionOf(job *batchv1.Job) Action {
	env := map[string]string{}
	if containers := job.Spec.Template.Spec.Containers; len(containers) > 0 {
		for _, variable := range containers[0].Env {
			env[variable.Name] = variable.Value
		}
	}
	return Action{
		Name: job.Labels[v1alpha1.LabelAction], Undo: job.Labels[v1alpha1.LabelUndo] == "true", Job: true,
		Pod:      client.ObjectKey{Namespace: job.Namespace, Name: env["TACK_POD"]},
		Workload: env["TACK_WORKLOAD"], Peer: env["TACK_PEER"], Key: env["TACK_IDEMPOTENCY_KEY"],
	}
}
