package containerrecreate_test

import (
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
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

func TestRefusals(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*fixture)
		want string
	}{
		"no pod":             {func(f *fixture) { f.pod = nil }, "no pod web in namespace ns"},
		"another UID":        {func(f *fixture) { f.crr.Spec.PodUID = "old" }, "has been replaced"},
		"an unscheduled pod": {func(f *fixture) { f.pod.Spec.NodeName = "" }, "no node yet"},
		"a deleted pod": {func(f *fixture) {
			f.pod.DeletionTimestamp, f.pod.DeletionGracePeriodSeconds = new(metav1.NewTime(f.Now())), new(int64(30))
		}, "being deleted"},
		"a finished pod":  {func(f *fixture) { f.pod.Status.Phase = corev1.PodFailed }, "it has failed"},
		"no node":         {func(f *fixture) { f.node = nil }, "node n1 of pod web does not exist"},
		"an unknown name": {func(f *fixture) { f.crr.Spec.Containers[1].Name = "z" }, `"z"; it has a, b, c, s`},
		"an init container": {
			func(f *fixture) { f.crr.Spec.Containers[1].Name = "setup" }, "no container or native sidecar",
		},
		"no instance yet": {func(f *fixture) { f.container("b").ContainerID = "" }, "has not started"},
		"a malformed ID":  {func(f *fixture) { f.container("b").ContainerID = "b0" }, "RUNTIME://ID"},
		"Never": {
			func(f *fixture) { f.pod.Spec.RestartPolicy = corev1.RestartPolicyNever }, "restartPolicy Never",
		},
		"OnFailure": {
			func(f *fixture) { f.pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure }, "might not come back",
		},
		"a container's own policy": {
			func(f *fixture) { f.pod.Spec.Containers[1].RestartPolicy = new(corev1.ContainerRestartPolicyNever) },
			"container b",
		},
		"a rule that restarts the whole pod": {func(f *fixture) {
			f.pod.Spec.Containers[1].RestartPolicyRules = []corev1.ContainerRestartRule{
				{Action: "RestartAllContainers"},
			}
		}, "might restart the whole pod"},
		"a static pod": {
			func(f *fixture) { f.pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} },
			"static pod",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			tc.edit(f)
			status := f.settle().crr.Status
			f.check(status.Phase == v1alpha1.RecreateCompleted &&
				strings.Contains(status.Message, tc.want), "refused, saying "+tc.want)
			f.check(status.NodeName == "" && !f.hasRequeue(), "no agent sees it, and it has no requeue")
		})
	}
}

func TestLifecycles(t *testing.T) {
	const untouched = "a=Pending b=Pending []"
	refusing := func() *strategytest.Plugin {
		return &strategytest.Plugin{
			Select: strategytest.First, Invalid: &guest.Error{Reason: guest.ReasonInvalidSettings, Message: "a cycle"},
		}
	}
	for name, tc := range map[string]struct {
		spec string
		play func(*fixture)
	}{
		"by default all are released, and succeed once their replacements are ready": {"", func(f *fixture) {
			f.settle().want("Pending/WaitingForAgent " + untouched)
			f.check(*f.crr.Status.TerminationGracePeriodSeconds == 30 &&
				len(f.crr.Labels) == 3, "defaults and labels are recorded")
			f.start().want("Recreating/Recreating a=Pending b=Pending [a b]", "a: waiting for the agent")
			f.stop("a", "").stop("b", "").want("Recreating/Recreating a=Recreating* b=Recreating* [a b]",
				"CrashLoopBackOff")
			f.replace("a", true).replace("b",
				false).settle().want("Recreating/Recreating a=Succeeded* b=Recreating* [a b]", "not ready")
			f.container("b").Ready = true
			f.settle().want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
			f.check(!f.hasRequeue() && len(f.crr.Labels) == 2, "it has no requeue, and is no longer active")
		}},
		"ordered awaits a replacement's age, by the manager's clock": {
			"strategy: {orderedRecreate: true, minStartedSeconds: 20}", func(f *fixture) {
				f.start().stop("a", "").until(4).replace("a", false).settle().until(9).container("a").Ready = true
				f.settle().until(23).want("Recreating/Recreating a=Recreating* b=Pending [a]", "must run for 20 s")
				f.until(24).want("Recreating/Recreating a=Succeeded* b=Pending [a b]")
			},
		},
		"a replacement that crashes starts its time again": {"strategy: {minStartedSeconds: 20}", func(f *fixture) {
			f.start().stop("a", "").replace("a", true).settle().until(15).replace("a", true).settle()
			f.until(34).want("Recreating/Recreating a=Recreating* b=Pending [a b]")
			f.until(35).want("Recreating/Recreating a=Succeeded* b=Pending [a b]")
			f.check(slices.Equal(pods.Requested(f.pod)["a"], []int32{1}), "the crash is not on record as requested")
		}},
		"Fail ends at the first failed stop": {"", func(f *fixture) {
			f.start().stop("a", "busy\x1b").want("Completed/StopFailed a=Failed b=Pending [a b]",
				`container a could not be stopped: busy\x1b`)
			f.check(len(pods.Requested(f.pod)) == 0, "restarts that will not happen are off the record")
		}},
		"Ignore goes on, and still ends as failed": {"strategy: {failurePolicy: Ignore, orderedRecreate: true}",
			func(f *fixture) {
				f.start().stop("a", "busy").stop("b", "").replace("b",
					true).settle().want("Completed/StopFailed a=Failed b=Succeeded* [a b]")
			}},
		"a container that has restarted since admission needs no stop": {"", func(f *fixture) {
			f.settle().replace("a", true).exit("b").start().want("Recreating/Recreating a=Succeeded b=Recreating []")
			f.check(pods.Requested(f.pod) == nil, "nothing is on record")
		}},
		"force stops even one that has restarted or exited": {"strategy: {forceRecreate: true}", func(f *fixture) {
			f.settle().replace("a", true).exit("b").start().want("Recreating/Recreating a=Pending b=Pending [a b]")
			f.replace("b", true).settle().stop("a", "").stop("b", "").replace("a", true).replace("b", true).settle()
			f.want("Completed/Succeeded a=Succeeded* b=Succeeded* [a b]")
		}},
		"a native sidecar restarts even in a Job's pod": {"containers: [{name: s}]", func(f *fixture) {
			f.pod.Spec.RestartPolicy = corev1.RestartPolicyNever
			f.start().stop("s", "").replace("s", true).settle().want("Completed/Succeeded s=Succeeded* [s]")
		}},
		"nothing is released during the drain": {"strategy: {unreadyGracePeriodSeconds: 15}", func(f *fixture) {
			f.check(!f.settle().held(), "no drain begins without an agent")
			f.until(2).start().until(16).want("Recreating/Draining " + untouched)
			f.check(f.until(17).stop("a", "").stop("b", "").held(), "the pod is held")
			f.check(!f.replace("a", true).replace("b", true).settle().held() &&
				len(f.crr.Finalizers) == 0, "the pod is let go")
		}},
		"a drain starts over if the kubelet puts the pod back into service": {
			"strategy: {unreadyGracePeriodSeconds: 15}", func(f *fixture) {
				setReady := func(status corev1.ConditionStatus) *fixture {
					f.pod = readiness.Set(f.pod, corev1.PodCondition{Type: corev1.PodReady, Status: status}, f.Now())
					return f.settle()
				}
				f.start().until(5)
				setReady(corev1.ConditionTrue).until(20).want("Recreating/Draining "+untouched, "taking the pod out")
				setReady(corev1.ConditionFalse).until(34).want("Recreating/Draining " + untouched)
				f.until(35).stop("a", "")
			},
		},
		"a drain starts over if the gate was open between two reconciles": {"strategy: {unreadyGracePeriodSeconds: 15}",
			func(f *fixture) {
				gate := pods.Condition(f.start().until(5).pod, readiness.Gate)
				gate.LastTransitionTime.Time = f.Now()
				f.settle().until(19).want("Recreating/Draining " + untouched)
				f.until(20).stop("a", "")
			}},
		"a drain of no time still holds the pod": {"strategy: {unreadyGracePeriodSeconds: 0}", func(f *fixture) {
			f.check(f.start().stop("a", "").held(), "the pod is held")
		}},
		"a drain without the gate says so": {"strategy: {unreadyGracePeriodSeconds: 15}", func(f *fixture) {
			f.pod.Spec.ReadinessGates = nil
			f.start().want("Recreating/NoReadinessGate "+untouched, "stays in service").until(15).stop("a", "")
		}},
		"a deadline ends the drain, and the TTL the request": {
			"strategy: {unreadyGracePeriodSeconds: 15}, activeDeadlineSeconds: 10, ttlSecondsAfterFinished: 60",
			func(f *fixture) {
				f.until(2).start().until(9).want("Recreating/Draining " + untouched)
				f.until(10).want("Completed/DeadlineExceeded a=Failed b=Failed []", "Draining")
				f.check(!f.held() && !f.until(69).deleted && f.until(70).deleted, "let go, and deleted at 70 s")
			},
		},
		"without a TTL, a request with a generated name goes after a week": {"", func(f *fixture) {
			const week = 7 * 24 * 60 * 60
			f.crr.GenerateName, f.pod = "web-", nil
			f.check(!f.settle().until(week-1).deleted && f.until(week).deleted, "it is deleted then")
		}},
		"a deadline names every unfinished container": {
			"strategy: {orderedRecreate: true, minStartedSeconds: 30}, activeDeadlineSeconds: 10", func(f *fixture) {
				f.start().stop("a", "").replace("a", true).settle().until(10)
				f.want("Completed/DeadlineExceeded a=Failed* b=Failed [a]", "deadline of 10 s",
					"a (the replacement must run", "b (not stopped)")
			},
		},
		"queued time counts toward the deadline, and not toward the agent's": {"activeDeadlineSeconds: 100",
			func(f *fixture) {
				f.queueBehindAnother()
				f.start().until(99).want("Pending/Queued "+untouched,
					"first").until(100).want("Completed/DeadlineExceeded a=Failed b=Failed []")
			}},
		"a node without an agent fails after a minute": {"", func(f *fixture) {
			f.settle().until(59).want("Pending/WaitingForAgent " + untouched)
			f.until(60).want("Completed/NoAgent a=Failed b=Failed []", "node n1")
		}},
		"a deleted request takes back the restarts that it has not begun": {"", func(f *fixture) {
			f.start().beginStop("a").deleteRequest()
			record := pods.Requested(f.settle().pod)
			f.check(fmt.Sprint(record) == "map[a:[1]]" && f.deleted, "only a is on record, and the request is gone")
		}},
		"a replaced pod ends the request": {"", func(f *fixture) {
			f.start().pod.UID = "successor"
			f.settle().want("Completed/PodGone a=Failed b=Failed [a b]", "replaced")
		}},
		"a deleted pod ends the request": {"strategy: {unreadyGracePeriodSeconds: 5}", func(f *fixture) {
			f.start().pod = nil
			f.check(len(f.settle().want("Completed/PodGone a=Failed b=Failed []").crr.Finalizers) == 0,
				"the finalizer is gone")
		}},
		"labels are corrected, and a long node name gets none": {"", func(f *fixture) {
			f.node.Name = strings.Repeat("n", 64)
			f.pod.Spec.NodeName = f.node.Name
			f.crr.Labels = map[string]string{
				v1alpha1.LabelRecreateNodeName: "n2", v1alpha1.LabelRecreatePodUID: "other",
			}
			labels := f.start().crr.Labels
			f.check(len(labels) == 2 && labels[v1alpha1.LabelRecreatePodUID] == "uid" &&
				f.crr.Status.NodeName == f.pod.Spec.NodeName, "they are right")
		}},
		"the pod's record is bounded": {"", func(f *fixture) {
			const maxRecordedRestarts = 64
			f.container("a").RestartCount = 100
			var counts []string
			for i := range maxRecordedRestarts {
				counts = append(counts, fmt.Sprint(i+1))
			}
			f.pod.Annotations = map[string]string{
				pods.AnnotationRequestedRestarts: `{"a":[` + strings.Join(counts, ",") + `]}`,
			}
			record := pods.Requested(f.start().pod)["a"]
			f.check(len(record) == maxRecordedRestarts && record[0] == 2 &&
				slices.Contains(record, 101), "the oldest is dropped")
		}},
		"a plugin that fails releases and drains nothing, and is asked again": {
			"plugins: [{name: p}], strategy: {unreadyGracePeriodSeconds: 0}", func(f *fixture) {
				plugin := &strategytest.Plugin{
					Select: func(*abi.SelectRequest) abi.SelectResponse {
						return abi.SelectResponse{Names: []string{"c"}}
					},
				}
				f.Plugins.Set("p", plugin)
				f.check(!f.start().want("Recreating/Holding "+untouched, `Plugin "p"`).held(), "the pod serves")
				plugin.Select = strategytest.First
				f.until(1).want("Recreating/Recreating a=Pending b=Pending [a]")
			},
		},
		"settings that a plugin refuses fail the request, as they cannot be edited": {"plugins: [{name: p}]",
			func(f *fixture) {
				f.Plugins.Set("p", refusing())
				f.start().want("Completed/Refused a=Failed b=Failed []", "a cycle", "a new request")
			}},
		"a policy's settings can, so the request waits for them": {"", func(f *fixture) {
			f.Plugins.Set("p", refusing())
			policy := &v1alpha1.RolloutPolicy{}
			f.Decode("{metadata: {name: freeze}, spec: {plugins: [{name: p}]}}", policy)
			f.Put(policy)
			f.check(!f.start().want("Recreating/Holding "+untouched, `"freeze/p": a cycle`).held(), "the pod serves")
			f.Remove(policy)
			f.settle().want("Recreating/Recreating a=Pending b=Pending [a b]")
		}},
		"unless the built-in may decide": {"plugins: [{name: p, onFailure: UseBuiltin}]", func(f *fixture) {
			f.Plugins.Set("p", refusing())
			f.start().want("Recreating/Recreating a=Pending b=Pending [a b]")
		}},
		"a plugin that holds gives its reason, and is asked again": {"plugins: [{name: p}]", func(f *fixture) {
			f.Plugins.Set("p", &strategytest.Plugin{Select: func(r *abi.SelectRequest) abi.SelectResponse {
				if r.State == nil {
					return abi.SelectResponse{Reason: "not yet", State: []byte("1"), RequeueAfterSeconds: 30}
				}
				return abi.SelectResponse{Names: []string{"b", "a"}}
			}})
			f.start().until(29).want("Recreating/Holding "+untouched, "p: not yet")
			f.check(f.until(30).want("Recreating/Recreating a=Pending b=Pending [b a]").crr.Status.Rollout == nil,
				"there is no rollout")
		}},
	} {
		t.Run(name, func(t *testing.T) { tc.play(newFixture(t, tc.spec)) })
	}
}

func TestItems(t *testing.T) {
	f := newFixture(t, "containers: [{name: a}, {name: b}, {name: c}, {name: s}], "+
		"strategy: {failurePolicy: Ignore}, plugins: [{name: p}]")
	f.pod.Labels = map[string]string{"app": "web"}
	var got []string
	f.Plugins.Set("p", &strategytest.Plugin{Select: func(r *abi.SelectRequest) (response abi.SelectResponse) {
		got = []string{fmt.Sprint(r.Purpose, " ", r.Budget)}
		for _, i := range r.Items {
			got = append(got, fmt.Sprint(i.Name, i.Ordinal, " ", i.Labels["app"], " ", i.Candidate, i.Terminating,
				i.Updated, i.Available, i.RequestedRestarts))
			if i.Candidate && i.Name != "s" {
				response.Names = append(response.Names, i.Name)
			}
		}
		return response
	}})
	f.start().stop("a", "").stop("b", "busy").replace("a", true).settle()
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
		f := newFixture(t, fmt.Sprintf(`
containers: [{name: a}, {name: b}, {name: c}], plugins: [{name: p}], activeDeadlineSeconds: 60,
strategy: {orderedRecreate: %t, forceRecreate: %t, failurePolicy: Ignore, unreadyGracePeriodSeconds: 3}`,
			ordered, force))
		f.Plugins.Set("p", &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
			return abi.SelectResponse{
				Names: rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(t, "answer"), RequeueAfterSeconds: 1,
			}
		}})
		f.start()
		for second := 0; f.crr.Status.CompletionTime == nil; second++ {
			status := &f.crr.Status
			f.check(second <= 60, "the deadline holds")
			f.check(len(slices.Compact(slices.Sorted(slices.Values(status.Released)))) == len(status.Released),
				"none is released twice")
			f.check(len(status.Released) == 0 ||
				(f.held() && f.Now().Sub(status.DrainTime.Time) >= 3*time.Second), "the drain comes first")
			f.check(!ordered || slices.IsSorted(status.Released), "the list's order is kept")
			switch i, event := rapid.IntRange(0, 2).Draw(t, "container"), rapid.IntRange(0, 5).Draw(t, "event"); {
			case event == 0:
				f.Restart()
			case event == 1:
				f.replace(names[i], true)
			case status.ContainerRecreateStates[i].Phase == v1alpha1.RecreatePending &&
				slices.Contains(status.Released, names[i]):
				f.check(!ordered || i == 0 ||
					hasResult(status.ContainerRecreateStates[i-1]), "the one before has its result")
				f.stop(names[i], rapid.SampledFrom([]string{"", "", "busy"}).Draw(t, "failure"))
			}
			f.settle().until(second + 1)
		}
		for _, s := range f.crr.Status.ContainerRecreateStates {
			f.check(hasResult(s), "every container has a result")
			f.check(s.Phase != v1alpha1.RecreateSucceeded ||
				(f.container(s.Name).RestartCount > 0 && (s.IsKilled || !force)), "success is real")
		}
		f.check(!f.held() && len(f.crr.Finalizers) == 0 && !f.hasRequeue(), "nothing is left behind")
	})
}
