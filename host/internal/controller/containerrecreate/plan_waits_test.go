package containerrecreate

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/readiness"
	"tack.dev/tack/host/internal/strategy/strategytest"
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
		play func(*world)
	}{
		"the agent vanishes during the drain": {"strategy: {unreadyGracePeriodSeconds: 3600}", func(w *world) {
			w.check(w.start().until(300).vanish().until(389).held(), "the pod is held")
			w.until(390).want("Completed/NoAgent a=Failed b=Failed []", "node n1 has not answered for 60 s")
			w.check(!w.held() && w.wake.IsZero(), "the pod is let go")
		}},
		"the agent vanishes before its first stop": {drained, func(w *world) {
			w.start().vanish().until(90).want("Completed/NoAgent a=Failed b=Failed [a b]")
			w.check(!w.held(), "the pod is let go")
		}},
		"the agent vanishes in a hook": {drained, func(w *world) {
			w.start().stop("a", "").replace("a", true).beginStop("b").vanish()
			w.until(90).want("Completed/NoAgent a=Succeeded* b=Failed* [a b]", "b (stopping)", "hook may have run")
			w.check(!w.held() && len(pods.Requested(w.pod)) == 1, "the pod is let go, and a crash of b will count as one")
		}},
		"an agent that has made its last stop is not missed": {drained, func(w *world) {
			w.start().stop("a", "").stop("b", "").vanish().until(300).replace("a", true).replace("b", true)
			w.settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"an agent that answers may take the whole grace period": {
			"strategy: {terminationGracePeriodSeconds: 3600}", func(w *world) {
				w.start().beginStop("a").until(4199).want("Recreating/Recreating a=Recreating* b=Pending [a b]")
				w.until(4200).want("Completed/ProgressDeadlineExceeded a=Failed* b=Failed [a b]", "4200 s")
			},
		},
		"a manager that was away asks before it gives up": {drained, func(w *world) {
			w.start().vanish().now = epoch.Add(300 * time.Second)
			w.settle().until(359).want("Recreating/Recreating a=Pending b=Pending [a b]")
			w.until(360).want("Completed/NoAgent a=Failed b=Failed [a b]")
		}},
		"a queued request drains no pod for an agent that has gone": {drained, func(w *world) {
			w.queue = []*request{{ObjectMeta: metav1.ObjectMeta{Name: "first"}}}
			w.start().vanish().until(100).queue = nil
			w.check(!w.settle().until(159).want("Recreating/WaitingForAgent "+untouched).held(), "the pod serves")
			w.until(160).want("Completed/NoAgent a=Failed b=Failed []")
		}},
		"an agent that answers no probes may queue, and run a long hook": {drained, func(w *world) {
			w.queue, w.silent = []*request{{ObjectMeta: metav1.ObjectMeta{Name: "first"}}}, true
			w.start().until(100).queue = nil
			w.settle().want("Recreating/Recreating a=Pending b=Pending [a b]").stop("a", "").beginStop("b").until(400)
			w.replace("a", true).replace("b", true).settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"an agent that answers no probes vanishes": {drained, func(w *world) {
			w.silent = true
			w.start().until(600).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed [a b]")
			w.check(!w.held(), "the pod is let go")
		}},
		"a late clean-up keeps the restarts of later requests": {"containers: [{name: a}]", func(w *world) {
			w.start().stop("a", "").replace("a", true).settle().replace("a", true)
			w.crr.Finalizers = []string{v1alpha1.FinalizerRequestedRestarts}
			w.pod.Annotations[pods.AnnotationRequestedRestarts] = `{"a":[1,2]}`
			w.check(len(pods.Requested(w.settle().pod)["a"]) == 2, "both are on record")
		}},
		"a replacement never gets ready": {"strategy: {orderedRecreate: true, unreadyGracePeriodSeconds: 0}", func(w *world) {
			w.start().until(100).stop("a", "").until(400).replace("a", false).settle()
			w.until(699).want("Recreating/Recreating a=Recreating* b=Pending [a]")
			w.until(700).want("Completed/ProgressDeadlineExceeded a=Failed* b=Failed [a]", "a (the replacement is not ready)")
			w.check(!w.held(), "the pod is let go")
		}},
		"a deadline of the request's own takes the place of that": {"activeDeadlineSeconds: 7200", func(w *world) {
			w.start().stop("a", "").stop("b", "").until(7199).replace("a", true).replace("b", true)
			w.settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"the runtime stays away": {drained, func(w *world) {
			w.start().crr.Status.Agent.Message = "cannot list containers"
			w.settle().until(600).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed [a b]", "cannot list containers")
		}},
		"the kubelet keeps the pod in service": {"strategy: {unreadyGracePeriodSeconds: 5}", func(w *world) {
			w.start()
			w.pod = readiness.Set(w.pod, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}, w.now)
			w.settle().until(605).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed []", "taking the pod out")
			w.check(!w.held(), "the pod is let go")
		}},
		"the pod cannot be written": {"strategy: {orderedRecreate: true}", func(w *world) {
			w.start().stop("a", "").until(50).replace("a", true).unwritable = true
			w.settle().until(649).want("Recreating/Recreating a=Succeeded* b=Pending [a]")
			w.until(650).want("Completed/ProgressDeadlineExceeded a=Succeeded* b=Failed [a]")
		}},
		"a plugin is never installed": {"plugins: [{name: p}]", func(w *world) {
			w.start().until(600).want("Completed/ProgressDeadlineExceeded a=Failed b=Failed []", `Plugin "p"`)
		}},
		"a plugin holds a drained pod": {"plugins: [{name: p}], " + drained, func(w *world) {
			w.plugins.Set("p", only(new("a")))
			w.start().stop("a", "").replace("a", true).settle()
			w.until(600).want("Completed/ProgressDeadlineExceeded a=Succeeded* b=Failed [a]", "p: not now")
			w.check(!w.held(), "the pod is let go")
		}},
		"a plugin may hold a pod that serves, at no cost": {"plugins: [{name: p}], " + drained, func(w *world) {
			var next string
			w.plugins.Set("p", only(&next))
			w.start().until(day - 1).want("Recreating/Holding " + untouched)
			w.check(w.crr.Status.AgentProbeTime.Equal(w.crr.Status.AdmissionTime), "the agent is left alone")
			next = "a"
			w.until(day + 599).want("Recreating/Recreating a=Pending b=Pending [a]")
		}},
	} {
		t.Run(name, func(t *testing.T) { tc.play(newWorld(t, tc.spec)) })
	}
}
