// Package recreate implements "tack recreate". It restarts containers across a workload within a budget, by
// creating one ContainerRecreateRequest for each pod. Its messages name the command's flags.
package recreate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
	"tack.dev/tack/host/internal/util/text"
)

const (
	// pollInterval is the time between reads of the requests in progress.
	pollInterval = 500 * time.Millisecond
	// deadlineMargin is how long after a request's deadline the manager has to report the failure.
	deadlineMargin = 10 * time.Second

	maxMessageBytes = 8 << 10
	maxNamed        = 3
)

// Result is what has become of a pod.
type Result string

// The results.
const (
	NotStarted Result = "NotStarted"
	Recreating Result = "Recreating"
	Succeeded  Result = "Succeeded"
	Failed     Result = "Failed"
	Skipped    Result = "Skipped"
)

// Pod is one pod's part in a run. Its JSON is what the command prints.
type Pod struct {
	Name    string `json:"pod"`
	Request string `json:"request,omitempty"`
	Result  Result `json:"result"`
	Message string `json:"message,omitempty"`

	uid   types.UID
	began time.Time
}

// Options say what to restart in each pod, and how fast.
type Options struct {
	// Spec is what every pod's request starts from.
	Spec v1alpha1.ContainerRecreateRequestSpec
	// MaxUnavailable returns the budget for a workload with that many pods. It is at least 1.
	MaxUnavailable func(pods int) int
	// Timeout limits the restart of each pod, and also any wait for other pods to become ready.
	Timeout time.Duration
	// Progress gets a line for each step.
	Progress, Warnings io.Writer
}

// Run restarts the pods that the target has now. Pods that are created later have new containers anyway. Run
// returns the result for each pod, or nil if it refused to start.
func Run(ctx context.Context, api client.Client, target *workload.Workload, options Options) ([]*Pod, error) {
	r := &run{Options: options, api: api, target: target}
	if err := r.listPods(ctx); err != nil {
		return nil, err
	}
	return r.pods, r.restartAll(ctx)
}

type run struct {
	Options
	api    client.Client
	target *workload.Workload
	pods   []*Pod
	// budget is MaxUnavailable as a number of pods.
	budget int
	// blockedSince is when unready pods began to use up the whole budget.
	blockedSince time.Time
}

// restartAll runs until every pod has a result. After a failure it only waits for the requests in progress.
func (r *run) restartAll(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		err := r.pollRequests(ctx)
		if err == nil && r.hasMoreToStart() && r.count(Recreating) < r.budget {
			err = r.startRequests(ctx)
		}
		return err == nil && !r.hasMoreToStart() && r.count(Recreating) == 0, err
	})
	if err == nil {
		return r.conclude()
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%w; %s", err, r.summary())
}

func (r *run) hasMoreToStart() bool { return r.count(Failed) == 0 && r.count(NotStarted) > 0 }

// listPods finds the pods to restart. It fails, before anything is changed, if any pod could never be
// restarted as asked.
func (r *run) listPods(ctx context.Context) error {
	list, wanted, err := r.target.Pods(ctx)
	if err != nil {
		return err
	}
	// Shorter names first puts web-2 before web-10.
	slices.SortFunc(list, func(a, b *corev1.Pod) int {
		return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	var found []*Pod
	var gateless []string
	for _, pod := range list {
		if err := r.check(pod); err != nil && (r.target.IsPod() || !errors.Is(err, pods.ErrNotRunning)) {
			return err
		}
		found = append(found, &Pod{Name: pod.Name, Result: NotStarted, uid: pod.UID})
		if !readiness.HasGate(pod) {
			gateless = append(gateless, pod.Name)
		}
	}
	if len(found) == 0 {
		return fmt.Errorf("%s has no pods", r.target)
	}
	if len(gateless) > 0 && r.Spec.Strategy.UnreadyGracePeriodSeconds != nil {
		fmt.Fprintf(r.Warnings, "Warning: no %s readiness gate to drain with on %s, "+
			"so traffic still arrives as containers stop. "+
			"The pods of Tack's StatefulSet have the gate; for others, --drain=0 hides this warning.\n",
			readiness.Gate, somePods(gateless))
	}
	r.pods, r.budget = found, r.MaxUnavailable(wanted)
	return nil
}

func (r *run) check(pod *corev1.Pod) error {
	for _, c := range r.Spec.Containers {
		if err := pods.CheckRestartable(pod, c.Name); err != nil {
			return err
		}
	}
	return nil
}

func somePods(names []string) string {
	if len(names) == 1 {
		return "pod " + names[0]
	}
	return "pods " + text.JoinFirst(names, maxNamed)
}

// startRequests creates requests for as many pods as the budget allows. It lists the pods again, because a
// pod whose request has just succeeded may not be ready yet.
func (r *run) startRequests(ctx context.Context) error {
	list, wanted, err := r.target.Pods(ctx)
	if err != nil {
		return err
	}
	live := map[types.UID]*corev1.Pod{}
	for _, pod := range list {
		live[pod.UID] = pod
	}
	for _, p := range r.pods {
		if p.Result != NotStarted {
			continue
		}
		if live[p.uid] == nil {
			r.setResult(p, Skipped, "it is gone")
		} else if err := r.check(live[p.uid]); errors.Is(err, pods.ErrNotRunning) {
			r.setResult(p, Skipped, err.Error())
		}
	}
	next, unavailable := nextPods(r.pods, live, wanted, r.budget)
	for _, p := range next {
		if err := r.request(ctx, p, live[p.uid]); err != nil {
			return err
		}
	}

	switch {
	case r.count(Recreating) > 0 || r.count(NotStarted) == 0:
		r.blockedSince = time.Time{}
	case r.blockedSince.IsZero():
		r.blockedSince = time.Now()
		fmt.Fprintf(r.Progress, "waiting: %d of %d pods are unavailable, and --max-unavailable allows %d\n",
			unavailable, wanted, r.budget)
	case time.Since(r.blockedSince) > r.Timeout:
		return fmt.Errorf("after %s, %d of %d pods are still unavailable; fix them or raise --max-unavailable",
			r.Timeout, unavailable, wanted)
	}
	return nil
}

func (r *run) request(ctx context.Context, p *Pod, pod *corev1.Pod) error {
	crr := &v1alpha1.ContainerRecreateRequest{Spec: *r.Spec.DeepCopy()}
	// The server shortens a long prefix, which then must not end in a dot.
	crr.GenerateName = strings.ReplaceAll(pod.Name[:min(len(pod.Name), 57)], ".", "-") + "-"
	crr.Namespace = pod.Namespace
	crr.Spec.PodName, crr.Spec.PodUID = pod.Name, pod.UID
	if !readiness.HasGate(pod) {
		crr.Spec.Strategy.UnreadyGracePeriodSeconds = nil
	}
	if err := r.api.Create(ctx, crr); err != nil {
		return fmt.Errorf("creating the request for pod %s: %w", pod.Name, err)
	}
	p.Request, p.began = crr.Name, time.Now()
	r.setResult(p, Recreating, "created request "+crr.Name)
	return nil
}

// pollRequests updates the result of each pod in progress from its request.
func (r *run) pollRequests(ctx context.Context) error {
	for _, p := range r.pods {
		if p.Result != Recreating {
			continue
		}
		crr := &v1alpha1.ContainerRecreateRequest{}
		err := r.api.Get(ctx, client.ObjectKey{Namespace: r.target.Object.GetNamespace(), Name: p.Request}, crr)
		ready := meta.FindStatusCondition(crr.Status.Conditions, v1alpha1.ConditionReady)
		age := time.Since(p.began)
		switch late := age > r.Timeout+deadlineMargin; {
		case apierrors.IsNotFound(err):
			r.setResult(p, Failed, "its request was deleted")
		case err != nil && (late || ctx.Err() != nil || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)):
			return err
		case err != nil:
			r.setResult(p, Recreating, "cannot read its request, and will try again: "+err.Error())
		case meta.IsStatusConditionTrue(crr.Status.Conditions, v1alpha1.ConditionReady):
			r.setResult(p, Succeeded, ready.Message)
		case crr.Status.CompletionTime != nil:
			r.setResult(p, Failed, crr.Status.Message)
		case late:
			r.setResult(p, Failed, "its request is past the deadline with no result; "+
				"check that tack manager runs, with controller crr")
		case ready != nil:
			r.setResult(p, Recreating, ready.Message)
		case age > deadlineMargin:
			r.setResult(p, Recreating, "waiting for tack manager to admit the request")
		}
	}
	return nil
}

// setResult records a pod's result and message, and prints them if they have changed.
func (r *run) setResult(p *Pod, result Result, message string) {
	message = text.Clean(message, maxMessageBytes)
	if p.Result == result && p.Message == message {
		return
	}
	p.Result, p.Message = result, message
	if result == Failed || result == Skipped {
		message = strings.ToLower(string(result)) + ": " + message
	}
	finished := len(r.pods) - r.count(NotStarted) - r.count(Recreating)
	fmt.Fprintf(r.Progress, "[%d/%d] %s: %s\n", finished, len(r.pods), p.Name, message)
}

func (r *run) count(result Result) (n int) {
	for _, p := range r.pods {
		if p.Result == result {
			n++
		}
	}
	return n
}

func (r *run) summary() string {
	line := fmt.Sprintf("%d of %d pods restarted", r.count(Succeeded), len(r.pods))
	add := func(result Result, words string) {
		if n := r.count(result); n > 0 {
			line += fmt.Sprintf(", %d %s", n, words)
		}
	}
	add(Failed, "failed")
	add(Skipped, "skipped")
	add(NotStarted, "not started")
	add(Recreating, "still under way (see kubectl get crr)")
	return line
}

func (r *run) conclude() error {
	if i := slices.IndexFunc(r.pods, func(p *Pod) bool { return p.Result == Failed }); i >= 0 {
		return fmt.Errorf("pod %s: %s\n%s", r.pods[i].Name, r.pods[i].Message, r.summary())
	}
	if r.count(Succeeded) == 0 {
		return fmt.Errorf("%s has no running pod; %s", r.target, r.summary())
	}
	fmt.Fprintln(r.Progress, r.summary())
	return nil
}
