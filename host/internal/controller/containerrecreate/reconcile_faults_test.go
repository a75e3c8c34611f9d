package containerrecreate_test

import (
	"testing"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestAPlanFromAnOldCopyKeepsTheAgentsRecord(t *testing.T) {
	f := newFixture(t, "").start()
	// The agent records a stop while the manager's write is on its way.
	f.Fault = func(apiserver.Write) simulation.Fault {
		simtest.Overwrite(f.Cluster, f.crr, func(crr *request) {
			crr.Status.Agent.Stops = []v1alpha1.ContainerStop{{Name: "a", Attempts: 1}}
		})
		return simulation.Fault{}
	}
	f.Writes = nil
	f.exit("b").reconcileOnce()
	f.check(len(f.crr.Status.Agent.Stops) == 1, "the agent's record is kept")
	f.check(len(f.Writes) == 0, "the manager's write is not stored")
	f.check(f.RequeueTime(f.crr).Equal(f.Now().Add(time.Second)), "it is requeued as after a conflict")
}

func TestOnlyARefusedRecordLetsACancelledRequestGo(t *testing.T) {
	for name, tc := range map[string]struct {
		outcome         simulation.Outcome
		holdFails, gone bool
	}{
		"the record is refused":        {outcome: simulation.Refused, gone: true},
		"the record fails for a while": {outcome: simulation.Fails},
		"the hold is refused too":      {outcome: simulation.Refused, holdFails: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "strategy: {unreadyGracePeriodSeconds: 0}").start()
			f.FailWrites(tc.outcome, func(write apiserver.Write) bool {
				return writesPod(write) || (tc.holdFails && write.Kind.Kind == "Pod")
			})
			f.Events = nil
			f.deleteRequest().reconcileOnce()
			f.check(f.deleted == tc.gone && f.hasRequeue() != tc.gone, "it goes, or is tried again")
			f.check(f.held() == tc.holdFails, "the hold is removed if it can be")
			f.check(len(f.Events) == 1 && f.Events[0].Type == "Warning" && f.Events[0].Reason == "WriteFailed",
				"there is a warning")
		})
	}
}

func TestARecordIsWithdrawnAfterAFailedWriteInTheLastReconcile(t *testing.T) {
	f := newFixture(t, "activeDeadlineSeconds: 10").start()
	f.Sleep(10 * time.Second)
	f.FailWrites(simulation.Fails, writesPod)
	f.reconcileOnce().want("Completed/DeadlineExceeded a=Failed b=Failed [a b]")
	f.check(len(pods.Requested(f.pod)) == 2, "the record is still there")
	f.Fault = nil
	f.reconcileOnce()
	f.check(len(pods.Requested(f.pod)) == 0 && len(f.crr.Finalizers) == 0, "a crash will count as one")
}
