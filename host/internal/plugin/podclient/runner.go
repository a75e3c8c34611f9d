package podclient

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
)

// maxQueueTime bounds an action's wait for a slot. It is short, because the pod's address is only
// known to be right at the start.
const maxQueueTime = 5 * time.Second

// methods repeats the CRD's list, as an action may come from an annotation that no schema has checked.
var methods = []string{"", http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

var errBusy = errors.New("the request was not sent, as too many other actions are waiting for their answers")

// CheckAction finds the mistakes in an action that need no pod to be found. An error starts with
// the name of the field.
func CheckAction(action *v1alpha1.HTTPAction) error {
	example := exampleVariables()
	example["$peer"] = example["$pod"]
	_, pathErr := example.url(action.Path)
	_, bodyErr := example.body(action.Body)
	return cmp.Or(checkPort(action.Port), pathErr, bodyErr)
}

// ActionRunner is the Runner that sends real requests.
type ActionRunner struct {
	client *Client
	pool   Pool
	// closed ends at Close.
	closed context.Context
	close  context.CancelFunc

	mu sync.Mutex
	// busy has an entry for each workload that has an action waiting or in flight.
	busy map[types.NamespacedName]*workloadActions
}

type workloadActions struct {
	share Share
	count int
}

// NewRunner returns a runner that sends its requests with client.
func NewRunner(client *Client) *ActionRunner {
	r := &ActionRunner{client: client, pool: NewPool(), busy: map[types.NamespacedName]*workloadActions{}}
	r.closed, r.close = context.WithCancel(context.Background())
	return r
}

// Close makes every action fail that is still running.
func (r *ActionRunner) Close() { r.close() }

// Start implements Runner.
func (r *ActionRunner) Start(action Action, done func(error)) {
	workload := types.NamespacedName{Namespace: action.Pod.Namespace, Name: action.Workload}
	r.mu.Lock()
	defer r.mu.Unlock()
	actions := cmp.Or(r.busy[workload], &workloadActions{share: r.pool.NewShare()})
	r.busy[workload] = actions
	actions.count++
	go func() {
		err := r.run(action, actions.share)
		r.mu.Lock()
		if actions.count--; actions.count == 0 {
			delete(r.busy, workload)
		}
		r.mu.Unlock()
		done(err)
	}()
}

func (r *ActionRunner) run(action Action, share Share) error {
	if !slices.Contains(methods, action.HTTP.Method) {
		return errors.New("method: it must be GET, POST, PUT, PATCH or DELETE")
	}
	ctx, cancel := context.WithTimeout(r.closed, action.Timeout)
	defer cancel()
	queued, leave := context.WithTimeout(ctx, maxQueueTime)
	defer leave()
	release, err := share.Acquire(queued)
	if err != nil {
		return errBusy
	}
	defer release()

	values := variablesOf(action.Pod, action.Workload)
	values["$peer"] = action.Peer
	got, err := r.client.send(ctx, request{
		pod: action.Pod, port: action.HTTP.Port, method: cmp.Or(action.HTTP.Method, http.MethodPost),
		path: action.HTTP.Path, body: action.HTTP.Body, variables: values, key: action.Key, timeout: action.Timeout,
	})
	if err != nil {
		return err
	}
	return got.failure()
}
