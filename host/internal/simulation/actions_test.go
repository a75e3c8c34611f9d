package simulation_test

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// newActionWorld has one pod, app-0, and ends every action with the result. Note adds to a log of what has
// happened since, which also has each action's effect.
func newActionWorld(t *testing.T, result kube.ActionResult) (w *world, note func(any), log *[]string) {
	t.Helper()
	log, result.Effect = &[]string{}, func() { note("effect") }
	w = newWorld(t, simulation.Options{Options: kube.Options{Action: func(a kube.Action) kube.ActionResult {
		w.want("the action", []any{a.Name, a.Undo, a.Pod, a.Peer, a.Key}, "[cordon true ns/app-0 app-1 k]")
		return result
	}}})
	w.create(native("StatefulSet", "replicas: 1"))
	w.settle()
	began := w.Now()
	note = func(what any) { *log = append(*log, fmt.Sprint(w.Now().Sub(began), " ", what)) }
	return w, note, log
}

func (w *world) cordonAction() podclient.Action {
	return podclient.Action{
		Name: "cordon", Undo: true, Pod: w.pod("app-0"), Peer: "app-1", Key: "k", Timeout: time.Minute,
	}
}

func TestHowActionsEnd(t *testing.T) {
	cases := map[string]struct {
		result    kube.ActionResult
		http, job string
	}{
		"success": {
			kube.ActionResult{After: time.Second},
			"[1s effect 1s <nil>]", "[1s effect 1s CompletionsReached 11s gone]",
		},
		"a failure that has taken effect": {
			kube.ActionResult{After: time.Second, Fails: true},
			"[1s effect 1s the pod answered with status 500]", "[1s effect 1s BackoffLimitExceeded 11s gone]",
		},
		"a hang that has taken effect": {
			kube.ActionResult{After: time.Second, Hangs: true},
			"[1s effect 1m0s the pod gave no answer within 1m0s]", "[1s effect 1m0s DeadlineExceeded 1m10s gone]",
		},
		"too slow": {
			kube.ActionResult{After: time.Hour},
			"[1m0s the pod gave no answer within 1m0s 1h0m0s effect]", "[1m0s DeadlineExceeded 1m10s gone]",
		},
	}
	for name, tc := range cases {
		w, note, log := newActionWorld(t, tc.result)
		w.StartManager(simulation.ManagerOptions{}).Runner().Start(w.cordonAction(), func(err error) { note(err) })
		w.settle()
		w.want(name+" over HTTP", *log, tc.http)

		w, note, log = newActionWorld(t, tc.result)
		w.Store.Subscribe(func(change apiserver.Change) {
			if job, exists := change.New.(*batchv1.Job); !exists {
				note("gone")
			} else if len(job.Status.Conditions) > 0 {
				note(job.Status.Conditions[0].Reason)
			}
		})
		w.create(`{apiVersion: batch/v1, kind: Job,
  metadata: {name: j, labels: {apps.tack.dev/action: cordon, apps.tack.dev/undo: "true"}},
  spec: {activeDeadlineSeconds: 60, ttlSecondsAfterFinished: 10, template: {spec: {restartPolicy: Never,
    containers: [{name: c, image: i, env: [{name: TACK_POD, value: app-0}, {name: TACK_PEER, value: app-1},
      {name: TACK_IDEMPOTENCY_KEY, value: k}]}]}}}}`)
		w.settle()
		w.want(name+" as a Job", *log, tc.job)
	}
}

func TestAnActionTakesEffectAfterACrashButIsNeverReported(t *testing.T) {
	w, note, log := newActionWorld(t, kube.ActionResult{After: time.Second})
	manager := w.StartManager(simulation.ManagerOptions{})
	manager.Runner().Start(w.cordonAction(), func(err error) { note(err) })
	manager.Crash(0)
	w.settle()
	w.want("log", *log, "[1s effect]")
}

func TestAnActionDoesNotReachAPodOnALostNode(t *testing.T) {
	w, note, log := newActionWorld(t, kube.ActionResult{})
	w.SetNodeReady(w.pod("app-0").Spec.NodeName, false)
	w.StartManager(simulation.ManagerOptions{}).Runner().Start(w.cordonAction(), func(err error) { note(err) })
	w.settle()
	w.want("log", *log, "[1m0s the pod does not answer]")
}
