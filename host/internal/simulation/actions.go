package simulation

import (
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/simulation/kube"
)

var (
	errNoAddress    = errors.New("the pod has no IP address")
	errNoAnswer     = errors.New("the pod does not answer")
	errActionFailed = errors.New("the pod answered with status 500")
)

// actionRunner is the podclient.Runner of a process. Its results come from kube.Options.Action.
type actionRunner struct{ *process }

// Start implements podclient.Runner. It never calls done after the process has crashed.
func (r actionRunner) Start(action podclient.Action, done func(error)) {
	if r.ctx.Err() != nil {
		return
	}
	wait, err := r.send(action)
	r.cluster.After(wait, func() {
		if r.ctx.Err() == nil {
			done(err)
		}
	})
}

// send schedules the effect of an action. It returns how long the answer takes, and what the answer is.
func (r actionRunner) send(action podclient.Action) (time.Duration, error) {
	switch {
	case action.Pod.Status.PodIP == "":
		return 0, errNoAddress
	case r.cluster.Reach(action.Pod) == nil:
		return action.Timeout, errNoAnswer
	}
	result := r.cluster.ResultOf(kube.Action{
		Name: action.Name, Undo: action.Undo, Pod: client.ObjectKeyFromObject(action.Pod),
		Workload: action.Workload, Peer: action.Peer, Key: action.Key,
	})
	if result.Effect != nil {
		r.cluster.After(result.After, result.Effect)
	}
	switch {
	case result.Hangs || result.After > action.Timeout:
		return action.Timeout, fmt.Errorf("the pod gave no answer within %s", action.Timeout)
	case result.Fails:
		return result.After, errActionFailed
	}
	return result.After, nil
}
