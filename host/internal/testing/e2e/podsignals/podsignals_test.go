package podsignals

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
)

const plugin = `
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata: {name: database}
spec:
  source: {bundled: leader-last}
  limits: {timeout: 30s}
  signals:
  - {name: leader, http: {port: api, path: /primary}}
  - {name: caughtUp, http: {port: api, path: /status, jsonPath: "{.caughtUp}"}}
  actions:
  - name: switchover
    http: {port: api, path: /switchover, body: '{"leader": "$pod", "candidate": "$peer"}'}`

// replication is the application in a healthy database's pods.
type replication struct {
	mu              sync.Mutex
	leader, lagging string
	switchovers     []string
}

func (a *replication) serve(pod string, w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var body struct{ Leader, Candidate string }
	switch {
	case r.URL.Path == "/status":
		fmt.Fprintf(w, `{"caughtUp": %t}`, pod != a.lagging)
	case pod != a.leader:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/primary":
	case json.NewDecoder(r.Body).Decode(&body) != nil || r.Header.Get("Idempotency-Key") == "":
		w.WriteHeader(http.StatusBadRequest)
	default:
		a.leader, a.switchovers = body.Candidate, append(a.switchovers, body.Leader+" to "+body.Candidate)
	}
}

func (a *replication) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func TestSamplesSteerARolloutBesideAWorkloadWhosePodsMisbehave(t *testing.T) {
	n := rig(t).Namespace(t)
	n.Install("leader-last")
	n.Create(plugin)
	n.Eventually(func() error {
		object := &v1alpha1.Plugin{}
		n.Must(n.API.Get(t.Context(), n.Key("database"), object))
		return e2e.Condition(object.Status.Conditions, v1alpha1.ConditionReady, v1alpha1.ReasonLoaded, "")
	})
	var fault atomic.Value
	fault.Store("redirect")
	bad := deploy(t, "database", func(_ string, w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/elsewhere":
			t.Error("the manager followed a redirect")
		case fault.Load() == "redirect":
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case fault.Load() == "slow":
			<-r.Context().Done()
		default:
			for err := error(nil); err == nil; {
				_, err = fmt.Fprint(w, strings.Repeat("more", 1<<10))
			}
		}
	})
	app := &replication{leader: "db-2", lagging: "db-1"}
	good := deploy(t, "database", app.serve)

	bad.setImage("v2")
	bad.await("v1 v1 v1", "status 302, and Tack follows no redirect")
	fault.Store("slow")

	// The lagging follower goes first, and then holds the rollout for as long as it lags.
	good.setImage("v2")
	good.await("v1 v2 v1", "waiting for db-1 to catch up")
	app.locked(func() { app.lagging = "" })
	good.await("v2 v2 v2", "")
	app.locked(func() {
		if got := strings.Join(app.switchovers, ", "); !slices.Contains([]string{"db-2 to db-0", "db-2 to db-1"}, got) {
			t.Errorf("the switchovers were %q, want one away from db-2", got)
		}
	})

	bad.await("v1 v1 v1", "did not answer in full within 5s")
	fault.Store("endless")
	bad.await("v1 v1 v1", "larger than the limit of 256 KiB")

	// The other workload's sweeps measure the time in which a request would have come.
	settled := good.requests.Load()
	bad.awaitRequests(12)
	if more := good.requests.Load() - settled; more > 0 {
		t.Errorf("a settled workload got %d requests", more)
	}
}
