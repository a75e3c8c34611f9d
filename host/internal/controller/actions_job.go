package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/apierror"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/rollout"
)

const (
	// jobTTL is how long a finished Job stays, so that its log can be read.
	jobTTL = 10 * time.Minute
	// jobGrace is how long after its deadline a Job counts as failed although Kubernetes has not ended it, as
	// when its node is down.
	jobGrace = time.Minute
)

// jobName is the same for a repeat of an attempt, so that the repeat finds the first Job.
func jobName(p *v1alpha1.Preparation) string { return "tack-action-" + p.Key }

// newJob returns the Job of a preparation's present attempt. The pod and the peer may be nil. The Job has no
// owner, because an undo must be able to run while the workload is being deleted.
func newJob(
	workload client.Object, p *v1alpha1.Preparation, template *corev1.PodTemplateSpec, timeout time.Duration,
	pod, peer *corev1.Pod,
) *batchv1.Job {
	if pod == nil {
		pod = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: p.Pod.Name}, Spec: corev1.PodSpec{NodeName: p.Pod.Node}}
	}
	if peer == nil {
		peer = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: p.Peer}}
	}
	env := []corev1.EnvVar{
		{Name: "TACK_POD", Value: pod.Name}, {Name: "TACK_POD_IP", Value: pod.Status.PodIP},
		{Name: "TACK_NODE", Value: pod.Spec.NodeName},
		{Name: "TACK_PEER", Value: peer.Name}, {Name: "TACK_PEER_IP", Value: peer.Status.PodIP},
		{Name: "TACK_NAMESPACE", Value: workload.GetNamespace()}, {Name: "TACK_WORKLOAD", Value: workload.GetName()},
		{Name: "TACK_IDEMPOTENCY_KEY", Value: p.Key},
	}
	marks := labels.Set{v1alpha1.LabelAction: p.Action}
	if rollout.IsUndoing(p) {
		marks[v1alpha1.LabelUndo] = "true"
	}
	template = template.DeepCopy()
	template.Labels = labels.Merge(template.Labels, marks)
	// Tack does the retrying, as it first asks the plugin whether the action is still wanted.
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range containers {
			// These come first, so that the template's own variables can refer to them.
			containers[i].Env = slices.Concat(env, containers[i].Env)
		}
	}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: workload.GetNamespace(), Name: jobName(p), Labels: marks},
		Spec: batchv1.JobSpec{
			Template: *template, BackoffLimit: new(int32(0)),
			ActiveDeadlineSeconds:   new(int64(max(timeout.Seconds(), 1))),
			TTLSecondsAfterFinished: new(int32(jobTTL.Seconds())),
		},
	}
}

func (b *Base) startJob(ctx context.Context, job *batchv1.Job, key string) error {
	switch err := client.IgnoreAlreadyExists(b.Client.Create(ctx, job)); {
	case err == nil:
		b.attempts.set(key, attemptState{})
	case apierror.IsRefusal(err), apierror.IsNamespaceTerminating(err):
		b.endAttempt(key, fmt.Errorf("the API server refuses its Job: %w", err))
	default:
		b.endAttempt(doubtKey(key), err)
		return Describe("create Job", job, err)
	}
	return nil
}

// doubtKey is the key of an attempt's last request to create its Job that has failed without a refusal.
func doubtKey(key string) string { return "doubt " + key }

// jobMayAppear reports whether such a request could still be stored.
func (b *Base) jobMayAppear(key string) bool {
	request, failed := b.attempts.get(doubtKey(key))
	return failed && b.Clock.Now().Sub(request.ended) < expect.Patience
}

// checkJob notes how an attempt's Job stands. Jobs are too rare to be worth a cache.
func (b *Base) checkJob(ctx context.Context, namespace string, p *v1alpha1.Preparation, timeout time.Duration) error {
	job := &batchv1.Job{}
	err := b.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: jobName(p)}, job)
	if apierrors.IsNotFound(err) {
		if _, started := b.attempts.get(p.Key); started {
			b.endAttempt(p.Key, fmt.Errorf("its Job %s was deleted", jobName(p)))
		}
		return nil
	}
	if err != nil {
		return fmt.Errorf("read Job %s: %w", jobName(p), err)
	}
	state, _ := b.attempts.get(p.Key)
	if state.jobSeen.IsZero() {
		state.jobSeen = b.Clock.Now()
		b.attempts.set(p.Key, state)
	}
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete:
			b.endAttempt(p.Key, nil)
			return nil
		case c.Type == batchv1.JobFailed:
			b.endAttempt(p.Key, fmt.Errorf("its Job ended with %s; see kubectl logs job/%s", c.Reason, job.Name))
			return nil
		}
	}
	if b.Clock.Since(state.jobSeen) > timeout+jobGrace {
		// A Job that has not started yet must not run after its undo.
		if err := b.UntrackedWriter().Delete(ctx, job); err != nil {
			return Describe("delete Job", job, err)
		}
		b.endAttempt(p.Key, fmt.Errorf("its Job %s has not ended within %s", job.Name, timeout))
	}
	return nil
}
