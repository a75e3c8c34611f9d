package containerrecreate_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
)

func TestEveryWaitEnds(t *testing.T) {
	const (
		drained   = "strategy: {unreadyGracePeriodSeconds: 0}"
		untouched = "a=Pending b=Pending []"
		day       = 24 * 60 * 60
	)
	// only selects the container that *name holds, if it is a candidate.
	only := func(name *string) *strategytest.Plugin {
		return &strategytest.Plugin{Select: func(r *abi.SelectRequest) abi.SelectResponse {
			for _, item := range r.Items {
				if item.Candidate && item.Name == *name {
					return abi.SelectResponse{Names: []string{*name}}
				}
			}
			return abi.SelectResponse{Reason: "not now", RequeueAfterSeconds: 3600}
		}}
	}
	for name, tc := range map[string]struct {
		spec string
		play func(*fixture)
	}{
		"the agent vanishes during the drain": {"strategy: {unreadyGracePeriodSeconds: 3600}", func(f *fixture) {
			f.check(f.start().until(300).vanish().until(389).held(), "the pod is held")
			f.until(390).want("Completed/NoAgent a=Failed b=Failed []", "node n1 has not answered for 60 s")
			f.check(!f.held() && !f.hasRequeue(), "the pod is let go")
		}},
		"the agent vanishes before its first stop": {drained, func(f *fixture) {
			f.start().vanish().until(90).want("Completed/NoAgent a=Failed b=Failed [a b]")
			f.check(!f.held(), "the pod is let go")
		}},
		"the agent vanishes in a hook": {drained, func(f *fixture) {
			f.start().stop("a", "").replace("a", true).beginStop("b").vanish()
			f.until(90).want("Completed/NoAgent a=Succeeded* b=Failed* [a b]", "b (stopping)", "hook may have run")
			f.check(!f.held() && len(pods.Requested(f.pod)) == 1,
				"the pod is let go, and a crash of b will count as one")
		}},
		"an agent that has made its last stop is not missed": {drained, func(f *fixture) {
			f.start().stop("a", "").stop("b", "").vanish().until(300).replace("a", true).replace("b", true)
			f.settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"an agent that answers may take the whole grace period": {
			"strategy: {terminationGracePeriodSeconds: 3600}", func(f *fixture) {
				f.start().beginStop("a").until(4199).want("Recreating/Recreating a=Recreating* b=Pending [a b]")
				f.until(4200).want("Completed/ProgressDeadlineExceeded a=Failed* b=Failed [a b]", "4200 s")
			},
		},
		"a manager that was away asks before it gives up": {drained, func(f *fixture) {
			f.start().vanish().Sleep(300 * time.Second)
			f.settle().until(359).want("Recreating/Recreating a=Pending b=Pending [a b]")
			f.until(360).want("Completed/NoAgent a=Failed b=Failed [a b]")
		}},
		"a queued request drains no pod for an agent that has gone": {drained, func(f *fixture) {
			f.queueBehindAnother()
			f.start().vanish().until(100).endOther()
			f.check(!f.settle().until(159).want("Recreating/WaitingForAgent "+untouched).held(), "the pod serves")
			f.until(160).want("Completed/NoAgent a=Failed b=Failed []")
		}},
		"an agent that answers no probes may queue, and run a long hook": {drained, func(f *fixture) {
			f.queueBehindAnother()
			f.silent = true
			f.start().until(100).endOther()
			f.settle().want("Recreating/Recreating a=Pending b=Pending [a b]").stop("a", "").beginStop("b").until(400)
			f.replace("a", true).replace("b", true).settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"an agent that answers no probes vanishes": {drained, func(f *fixture) {
			f.silent = true
			f.start().until(600).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed [a b]")
			f.check(!f.held(), "the pod is let go")
		}},
		"a late clean-up keeps the restarts of later requests": {"containers: [{name: a}]", func(f *fixture) {
			f.start().stop("a", "").replace("a", true).settle().replace("a", true)
			f.crr.Finalizers = []string{v1alpha1.FinalizerRequestedRestarts}
			f.pod.Annotations[pods.AnnotationRequestedRestarts] = `{"a":[1,2]}`
			f.check(len(pods.Requested(f.settle().pod)["a"]) == 2, "both are on record")
		}},
		"a replacement never gets ready": {"strategy: {orderedRecreate: true, unreadyGracePeriodSeconds: 0}",
			func(f *fixture) {
				f.start().until(100).stop("a", "").until(400).replace("a", false).settle()
				f.until(699).want("Recreating/Recreating a=Recreating* b=Pending [a]")
				f.until(700).want("Completed/ProgressDeadlineExceeded a=Failed* b=Failed [a]",
					"a (the replacement is not ready)")
				f.check(!f.held(), "the pod is let go")
			}},
		"a deadline of the request's own takes the place of that": {"activeDeadlineSeconds: 7200", func(f *fixture) {
			f.start().stop("a", "").stop("b", "").until(7199).replace("a", true).replace("b", true)
			f.settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"the runtime stays away": {drained, func(f *fixture) {
			f.start().crr.Status.Agent.Message = "cannot list containers"
			f.settle().until(600).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed [a b]",
				"cannot list containers")
		}},
		"the kubelet keeps the pod in service": {"strategy: {unreadyGracePeriodSeconds: 5}", func(f *fixture) {
			f.start()
			f.pod = readiness.Set(f.pod, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue},
				f.Now())
			f.settle().until(605).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed []", "taking the pod out")
			f.check(!f.held(), "the pod is let go")
		}},
		"the pod cannot be written": {"strategy: {orderedRecreate: true}", func(f *fixture) {
			f.start().stop("a", "").until(50).replace("a", true).FailWrites(simulation.Fails, writesPod)
			f.settle().until(649).want("Recreating/WriteFailed a=Succeeded* b=Pending [a]", "cannot record the restart")
			f.until(650).want("Completed/ProgressDeadlineExceeded a=Succeeded* b=Failed [a]")
		}},
		"a plugin is never installed": {"plugins: [{name: p}]", func(f *fixture) {
			f.start().until(600).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed []", `Plugin "p"`)
		}},
		"a plugin holds a drained pod": {"plugins: [{name: p}], " + drained, func(f *fixture) {
			f.Plugins.Set("p", only(new("a")))
			f.start().stop("a", "").replace("a", true).settle()
			f.until(600).want("Completed/ProgressDeadlineExceeded a=Succeeded* b=Failed [a]", "p: not now")
			f.check(!f.held(), "the pod is let go")
		}},
		"a plugin may hold a pod that serves, at no cost": {"plugins: [{name: p}], " + drained, func(f *fixture) {
			var next string
			f.Plugins.Set("p", only(&next))
			f.start().until(day - 1).want("Recreating/Holding " + untouched)
			f.check(f.crr.Status.AgentProbeTime.Equal(f.crr.Status.AdmissionTime), "the agent is left alone")
			next = "a"
			f.until(day + 599).want("Recreating/Recreating a=Pending b=Pending [a]")
		}},
	} {
		t.Run(name, func(t *testing.T) { tc.play(newFixture(t, tc.spec)) })
	}
}
