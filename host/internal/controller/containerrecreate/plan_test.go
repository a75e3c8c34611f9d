package containerrecreate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/guest"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/readiness"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

func TestRefusals(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*world)
		want string
	}{
		"no pod":             {func(w *world) { w.pod = nil }, "no pod web in namespace ns"},
		"another UID":        {func(w *world) { w.crr.Spec.PodUID = "old" }, "has been replaced"},
		"an unscheduled pod": {func(w *world) { w.pod.Spec.NodeName = "" }, "no node yet"},
		"a deleted pod":      {func(w *world) { w.pod.DeletionTimestamp = &metav1.Time{} }, "being deleted"},
		"a finished pod":     {func(w *world) { w.pod.Status.Phase = corev1.PodFailed }, "it has failed"},
		"no node":            {func(w *world) { w.node = nil }, "node n1 of pod web does not exist"},
		"an unknown name":    {func(w *world) { w.crr.Spec.Containers[1].Name = "z" }, `"z"; it has a, b, c, s`},
		"an init container":  {func(w *world) { w.crr.Spec.Containers[1].Name = "setup" }, "no container or native sidecar"},
		"no instance yet":    {func(w *world) { w.container("b").ContainerID = "" }, "has not started"},
		"a malformed ID":     {func(w *world) { w.container("b").ContainerID = "b0" }, "RUNTIME://ID"},
		"Never":              {func(w *world) { w.pod.Spec.RestartPolicy = corev1.RestartPolicyNever }, "restartPolicy Never"},
		"OnFailure":          {func(w *world) { w.pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure }, "might not come back"},
		"a container's own policy": {
			func(w *world) { w.pod.Spec.Containers[1].RestartPolicy = new(corev1.ContainerRestartPolicyNever) }, "container b",
		},
		"a rule that restarts the whole pod": {func(w *world) {
			w.pod.Spec.Containers[1].RestartPolicyRules = []corev1.ContainerRestartRule{{Action: "RestartAllContainers"}}
		}, "might restart the whole pod"},
		"a static pod":  {func(w *world) { w.pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} }, "static pod"},
		"a broken spec": {func(w *world) { w.unreadable = errors.New("spec.x: bad") }, "cannot be read: spec.x"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			tc.edit(w)
			status := w.settle().crr.Status
			w.check(status.Phase == v1alpha1.RecreateCompleted && strings.Contains(status.Message, tc.want), "refused, saying "+tc.want)
			w.check(status.NodeName == "" && w.wake.IsZero(), "no agent sees it, and it has no timer")
		})
	}
}

func TestTheTurnGoesToTheRunningThenTheOldestThenByName(t *testing.T) {
	made := func(name string, minute int, phase v1alpha1.RecreatePhase) *request {
		crr := &request{Status: v1alpha1.ContainerRecreateRequestStatus{Phase: phase}}
		crr.Name, crr.CreationTimestamp = name, metav1.NewTime(epoch.Add(time.Duration(minute)*time.Minute))
		return crr
	}
	queue := []*request{made("a2", 2, "Pending"), made("a1", 2, "Pending"), made("b", 1, ""), made("c", 3, "Recreating"), made("gone", 0, "")}
	queue[4].DeletionTimestamp = &metav1.Time{}
	for _, want := range []string{"c", "b", "a1", "a2"} {
		turn := slices.DeleteFunc(slices.Clone(queue), func(crr *request) bool { return isOver(crr) || ahead(crr, queue) != nil })
		if len(turn) != 1 || turn[0].Name != want {
			t.Fatalf("the turn is %s's, and went to %+v", want, turn)
		}
		turn[0].Status.CompletionTime = &metav1.Time{}
	}
}

func TestLifecycles(t *testing.T) {
	const untouched = "a=Pending b=Pending []"
	refusing := func() *strategytest.Plugin {
		return &strategytest.Plugin{Select: strategytest.First, Invalid: &guest.Error{Reason: guest.ReasonInvalidSettings, Message: "a cycle"}}
	}
	for name, tc := range map[string]struct {
		spec string
		play func(*world)
	}{
		"by default all are released, and succeed once their replacements are ready": {"", func(w *world) {
			w.settle().want("Pending/WaitingForAgent " + untouched)
			w.check(*w.crr.Status.TerminationGracePeriodSeconds == 30 && len(w.crr.Labels) == 3, "defaults and labels are recorded")
			w.start().want("Recreating/Recreating a=Pending b=Pending [a b]", "a: waiting for the agent")
			w.stop("a", "").stop("b", "").want("Recreating/Recreating a=Recreating* b=Recreating* [a b]", "CrashLoopBackOff")
			w.replace("a", true).replace("b", false).settle().want("Recreating/Recreating a=Succeeded* b=Recreating* [a b]", "not ready")
			w.container("b").Ready = true
			w.settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
			w.check(w.wake.IsZero() && len(w.crr.Labels) == 2, "it has no timer, and is no longer active")
		}},
		"ordered awaits a replacement's age, by the manager's clock": {"strategy: {orderedRecreate: true, minStartedSeconds: 20}", func(w *world) {
			w.start().stop("a", "").until(4).replace("a", false).settle().until(9).container("a").Ready = true
			w.settle().until(23).want("Recreating/Recreating a=Recreating* b=Pending [a]", "must run for 20 s")
			w.until(24).want("Recreating/Recreating a=Succeeded* b=Pending [a b]")
		}},
		"a replacement that crashes starts its time again": {"strategy: {minStartedSeconds: 20}", func(w *world) {
			w.start().stop("a", "").replace("a", true).settle().until(15).replace("a", true).settle()
			w.until(34).want("Recreating/Recreating a=Recreating* b=Pending [a b]")
			w.until(35).want("Recreating/Recreating a=Succeeded* b=Pending [a b]")
			w.check(slices.Equal(pods.Requested(w.pod)["a"], []int32{1}), "the crash is not on record as requested")
		}},
		"Fail ends at the first failed stop": {"", func(w *world) {
			w.start().stop("a", "busy\x1b").want("Completed/StopFailed a=Failed b=Pending [a b]", `container a could not be stopped: busy\x1b`)
			w.check(len(pods.Requested(w.pod)) == 0, "restarts that will not happen are off the record")
		}},
		"Ignore goes on, and still ends as failed": {"strategy: {failurePolicy: Ignore, orderedRecreate: true}", func(w *world) {
			w.start().stop("a", "busy").stop("b", "").replace("b", true).settle().want("Completed/StopFailed a=Failed b=Succeeded* [a b]")
		}},
		"a container that has restarted since admission needs no stop": {"", func(w *world) {
			w.settle().replace("a", true).exit("b").start().want("Recreating/Recreating a=Succeeded b=Recreating []")
			w.check(pods.Requested(w.pod) == nil, "nothing is on record")
		}},
		"force stops even one that has restarted or exited": {"strategy: {forceRecreate: true}", func(w *world) {
			w.settle().replace("a", true).exit("b").start().want("Recreating/Recreating a=Pending b=Pending [a b]")
			w.replace("b", true).settle().stop("a", "").stop("b", "").replace("a", true).replace("b", true).settle()
			w.want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"a native sidecar restarts even in a Job's pod": {"containers: [{name: s}]", func(w *world) {
			w.pod.Spec.RestartPolicy = corev1.RestartPolicyNever
			w.start().stop("s", "").replace("s", true).settle().want("Completed/Succeeded s=Succeeded* [s]")
		}},
		"nothing is released during the drain": {"strategy: {unreadyGracePeriodSeconds: 15}", func(w *world) {
			w.check(!w.settle().held(), "no drain begins without an agent")
			w.until(2).start().until(16).want("Recreating/Draining " + untouched)
			w.check(w.until(17).stop("a", "").stop("b", "").held(), "the pod is held")
			w.check(!w.replace("a", true).replace("b", true).settle().held() && len(w.crr.Finalizers) == 0, "the pod is let go")
		}},
		"a drain starts over if the kubelet puts the pod back into service": {"strategy: {unreadyGracePeriodSeconds: 15}", func(w *world) {
			setReady := func(status corev1.ConditionStatus) *world {
				w.pod = readiness.Set(w.pod, corev1.PodCondition{Type: corev1.PodReady, Status: status}, w.now)
				return w.settle()
			}
			w.start().until(5)
			setReady(corev1.ConditionTrue).until(20).want("Recreating/Draining "+untouched, "taking the pod out")
			setReady(corev1.ConditionFalse).until(34).want("Recreating/Draining " + untouched)
			w.until(35).stop("a", "")
		}},
		"a drain starts over if the gate was open between two passes": {"strategy: {unreadyGracePeriodSeconds: 15}", func(w *world) {
			gate := pods.Condition(w.start().until(5).pod, readiness.Gate)
			gate.LastTransitionTime.Time = w.now
			w.settle().until(19).want("Recreating/Draining " + untouched)
			w.until(20).stop("a", "")
		}},
		"a drain of no time still holds the pod": {"strategy: {unreadyGracePeriodSeconds: 0}", func(w *world) {
			w.check(w.start().stop("a", "").held(), "the pod is held")
		}},
		"a drain without the gate says so": {"strategy: {unreadyGracePeriodSeconds: 15}", func(w *world) {
			w.pod.Spec.ReadinessGates = nil
			w.start().want("Recreating/NoReadinessGate "+untouched, "stays in service").until(15).stop("a", "")
		}},
		"a deadline ends the drain, and the TTL the request": {
			"strategy: {unreadyGracePeriodSeconds: 15}, activeDeadlineSeconds: 10, ttlSecondsAfterFinished: 60", func(w *world) {
				w.until(2).start().until(9).want("Recreating/Draining " + untouched)
				w.until(10).want("Completed/DeadlineExceeded a=Failed b=Failed []", "Draining")
				w.check(!w.held() && !w.until(69).deleted && w.until(70).deleted, "let go, and deleted at 70 s")
			},
		},
		"without a TTL, a request with a generated name goes after a week": {"", func(w *world) {
			const week = 7 * 24 * 60 * 60
			w.crr.GenerateName, w.pod = "web-", nil
			w.check(!w.settle().until(week-1).deleted && w.until(week).deleted, "it is deleted then")
		}},
		"a deadline names every unfinished container": {
			"strategy: {orderedRecreate: true, minStartedSeconds: 30}, activeDeadlineSeconds: 10", func(w *world) {
				w.start().stop("a", "").replace("a", true).settle().until(10)
				w.want("Completed/DeadlineExceeded a=Failed* b=Failed [a]", "deadline of 10 s", "a (the replacement must run", "b (not stopped)")
			},
		},
		"queued time counts toward the deadline, and not toward the agent's": {"activeDeadlineSeconds: 100", func(w *world) {
			w.queue = []*request{{ObjectMeta: metav1.ObjectMeta{Name: "first"}}}
			w.start().until(99).want("Pending/Queued "+untouched, "first").until(100).want("Completed/DeadlineExceeded a=Failed b=Failed []")
		}},
		"a node without an agent fails after a minute": {"", func(w *world) {
			w.settle().until(59).want("Pending/WaitingForAgent " + untouched)
			w.until(60).want("Completed/NoAgent a=Failed b=Failed []", "node n1")
		}},
		"a deleted request takes back the restarts that it has not begun": {"", func(w *world) {
			w.start().beginStop("a").crr.DeletionTimestamp = &metav1.Time{}
			record := pods.Requested(w.settle().pod)
			w.check(fmt.Sprint(record) == "map[a:[1]]" && len(w.crr.Finalizers) == 0, "only a is on record")
		}},
		"a replaced pod ends the request": {"", func(w *world) {
			w.start().pod.UID = "successor"
			w.settle().want("Completed/PodGone a=Failed b=Failed [a b]", "replaced")
		}},
		"a deleted pod ends the request": {"strategy: {unreadyGracePeriodSeconds: 5}", func(w *world) {
			w.start().pod = nil
			w.check(len(w.settle().want("Completed/PodGone a=Failed b=Failed []").crr.Finalizers) == 0, "the finalizer is gone")
		}},
		"labels are corrected, and a long node name gets none": {"", func(w *world) {
			w.pod.Spec.NodeName = strings.Repeat("n", 64)
			w.crr.Labels = map[string]string{v1alpha1.LabelRecreateNodeName: "n2", v1alpha1.LabelRecreatePodUID: "other"}
			labels := w.start().crr.Labels
			w.check(len(labels) == 2 && labels[v1alpha1.LabelRecreatePodUID] == "uid" && w.crr.Status.NodeName == w.pod.Spec.NodeName, "they are right")
		}},
		"the pod's record is bounded": {"", func(w *world) {
			w.container("a").RestartCount = 100
			var counts []string
			for i := range maxRecordedRestarts {
				counts = append(counts, fmt.Sprint(i+1))
			}
			w.pod.Annotations = map[string]string{pods.AnnotationRequestedRestarts: `{"a":[` + strings.Join(counts, ",") + `]}`}
			record := pods.Requested(w.start().pod)["a"]
			w.check(len(record) == maxRecordedRestarts && record[0] == 2 && slices.Contains(record, 101), "the oldest is dropped")
		}},
		"a plugin that fails releases and drains nothing, and is asked again": {
			"plugins: [{name: p}], strategy: {unreadyGracePeriodSeconds: 0}", func(w *world) {
				plugin := &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse { return abi.SelectResponse{Names: []string{"c"}} }}
				w.plugins.Set("p", plugin)
				w.check(!w.start().want("Recreating/Holding "+untouched, `Plugin "p"`).held(), "the pod serves")
				plugin.Select = strategytest.First
				w.until(1).want("Recreating/Recreating a=Pending b=Pending [a]")
			},
		},
		"settings that a plugin refuses fail the request, as they cannot be edited": {"plugins: [{name: p}]", func(w *world) {
			w.plugins.Set("p", refusing())
			w.start().want("Completed/Refused a=Failed b=Failed []", "a cycle", "a new request")
		}},
		"unless the built-in may decide": {"plugins: [{name: p, onFailure: UseBuiltin}]", func(w *world) {
			w.plugins.Set("p", refusing())
			w.start().want("Recreating/Recreating a=Pending b=Pending [a b]")
		}},
		"a plugin that holds gives its reason, and is woken": {"plugins: [{name: p}]", func(w *world) {
			w.plugins.Set("p", &strategytest.Plugin{Select: func(r *abi.SelectRequest) abi.SelectResponse {
				if r.State == nil {
					return abi.SelectResponse{Reason: "not yet", State: []byte("1"), RequeueAfterSeconds: 30}
				}
				return abi.SelectResponse{Names: []string{"b", "a"}}
			}})
			w.start().until(29).want("Recreating/Holding "+untouched, "p: not yet")
			w.check(w.until(30).want("Recreating/Recreating a=Pending b=Pending [b a]").crr.Status.Rollout == nil, "there is no rollout")
		}},
	} {
		t.Run(name, func(t *testing.T) { tc.play(newWorld(t, tc.spec)) })
	}
}

func TestItems(t *testing.T) {
	w := newWorld(t, "containers: [{name: a}, {name: b}, {name: c}, {name: s}], strategy: {failurePolicy: Ignore}, plugins: [{name: p}]")
	w.pod.Labels = map[string]string{"app": "web"}
	var got []string
	w.plugins.Set("p", &strategytest.Plugin{Select: func(r *abi.SelectRequest) (response abi.SelectResponse) {
		got = []string{fmt.Sprint(r.Purpose, " ", r.Budget)}
		for _, i := range r.Items {
			got = append(got, fmt.Sprint(i.Name, i.Ordinal, " ", i.Labels["app"], " ", i.Candidate, i.Terminating, i.Updated, i.Available, i.RequestedRestarts))
			if i.Candidate && i.Name != "s" {
				response.Names = append(response.Names, i.Name)
			}
		}
		return response
	}})
	w.start().stop("a", "").stop("b", "busy").replace("a", true).settle()
	want := []string{
		"recreate 4",
		"s3 web true false false true 0",
		"a0 web false false true true 1",
		"b1 web false false false false 0",
		"c2 web false true false false 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestNoPluginOrAccidentBreaksTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"a", "b", "c"}
		ordered, force := rapid.Bool().Draw(t, "ordered"), rapid.Bool().Draw(t, "force")
		w := newWorld(t, fmt.Sprintf(`containers: [{name: a}, {name: b}, {name: c}], plugins: [{name: p}], activeDeadlineSeconds: 60,
  strategy: {orderedRecreate: %t, forceRecreate: %t, failurePolicy: Ignore, unreadyGracePeriodSeconds: 3}`, ordered, force))
		w.plugins.Set("p", &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
			return abi.SelectResponse{Names: rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(t, "answer"), RequeueAfterSeconds: 1}
		}})
		w.start()
		for second := 0; w.crr.Status.CompletionTime == nil; second++ {
			status := &w.crr.Status
			w.check(second <= 60, "the deadline holds")
			w.check(len(slices.Compact(slices.Sorted(slices.Values(status.Released)))) == len(status.Released), "none is released twice")
			w.check(len(status.Released) == 0 || (w.held() && w.now.Sub(status.DrainTime.Time) >= 3*time.Second), "the drain comes first")
			w.check(!ordered || slices.IsSorted(status.Released), "the list's order is kept")
			switch i, event := rapid.IntRange(0, 2).Draw(t, "container"), rapid.IntRange(0, 5).Draw(t, "event"); {
			case event == 0:
				w.engine = strategy.NewEngine(w.plugins) // The manager restarts.
			case event == 1:
				w.replace(names[i], true)
			case status.ContainerRecreateStates[i].Phase == v1alpha1.RecreatePending && slices.Contains(status.Released, names[i]):
				w.check(!ordered || i == 0 || isSettled(status.ContainerRecreateStates[i-1]), "the one before has its result")
				w.stop(names[i], rapid.SampledFrom([]string{"", "", "busy"}).Draw(t, "failure"))
			}
			w.settle().until(second + 1)
		}
		for _, s := range w.crr.Status.ContainerRecreateStates {
			w.check(isSettled(s), "every container has a result")
			w.check(s.Phase != v1alpha1.RecreateSucceeded || (w.container(s.Name).RestartCount > 0 && (s.IsKilled || !force)), "success is real")
		}
		w.check(!w.held() && len(w.crr.Finalizers) == 0 && w.wake.IsZero(), "nothing is left behind")
	})
}
