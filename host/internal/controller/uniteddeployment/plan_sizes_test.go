package uniteddeployment

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestFixedSizes(t *testing.T) {
	const bounded = `[{name: a, minReplicas: 2, maxReplicas: 3}, {name: b, minReplicas: 1, maxReplicas: 50%}, {name: c, minReplicas: 3}]`
	cases := map[string]struct {
		replicas      int
		subsets       string
		present, want []int
	}{
		"later names take the remainder":       {11, `[{name: a}, {name: b}, {name: c}]`, nil, []int{3, 4, 4}},
		"the largest keeps the remainder":      {10, `[{name: a}, {name: b}, {name: c}]`, []int{5, 2, 2}, []int{4, 3, 3}},
		"a percentage rounds half up":          {10, `[{name: a, replicas: 25%}, {name: b}, {name: c}]`, nil, []int{3, 3, 4}},
		"minimums come first, then list order": {10, bounded, nil, []int{3, 4, 3}},
		"minimums that do not fit go in order": {4, bounded, nil, []int{2, 1, 1}},
		"a minimum wins over a percentage that has shrunk below it": {
			4, `[{name: a, minReplicas: 3, maxReplicas: 50%}, {name: b}]`, nil, []int{3, 1},
		},
		"the largest count": {maxReplicas, `[{name: a, replicas: 100%}, {name: b}]`, nil, []int{maxReplicas, 0}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fmt.Sprintf(`{replicas: %d, topology: {subsets: %s}}`, tc.replicas, tc.subsets))
			w.pass()
			for i, size := range tc.present {
				w.workloads[i].setSize(size)
			}
			w.pass()
			w.expectSizes(tc.want...)
		})
	}
}

func TestInvalidSpecs(t *testing.T) {
	subsets := func(list string) string { return `{replicas: 5, topology: {subsets: ` + list + `}}` }
	cases := map[string]struct{ spec, cause string }{
		"halves that round past the total": {subsets(`[{name: a, replicas: 50%}, {name: b, replicas: 50%}]`), "add up to 6 but spec.replicas is 5"},
		"exact sizes that fall short":      {subsets(`[{name: a, replicas: 4}]`), "add up to 4"},
		"exact sizes beside bounds":        {subsets(`[{name: a, replicas: 1}, {name: b, minReplicas: 1}]`), "cannot be mixed"},
		"a bound that is no size":          {subsets(`[{name: a, maxReplicas: lots}, {name: b}]`), `maxReplicas is "lots"`},
		"a percentage above 100":           {subsets(`[{name: a, minReplicas: 101%}]`), `minReplicas is "101%"`},
		"a negative size":                  {subsets(`[{name: a, replicas: -1}, {name: b}]`), `replicas is "-1"`},
		"a minimum above the maximum":      {subsets(`[{name: a, minReplicas: 3, maxReplicas: 2}, {name: b}]`), "above maxReplicas"},
		"no subset to take the rest":       {subsets(`[{name: a, maxReplicas: 9}]`), "leave one without"},
		"no subset at all":                 {subsets(`[]`), "nowhere to put"},
		"a repeated name":                  {subsets(`[{name: a}, {name: a}]`), "no other subset has"},
		"a patch of the wrong shape":       {subsets(`[{name: a, patch: {spec: {containers: 3}}}]`), `the patch of subset "a"`},
		"a patch with a list for a key":    {subsets(`[{name: a, patch: {spec: {containers: [{name: [x]}, {name: [x]}]}}}]`), `the patch of subset "a"`},
		"a patch that breaks the selector": {subsets(`[{name: a, patch: {metadata: {labels: {app: x}}}}]`), "changes labels"},
		"a quantity that would never parse": {
			subsets(`[{name: a, patch: {spec: {containers: [{name: app, resources: {limits: {cpu: "1e-999999999"}}}]}}}]`), "exponent",
		},
		"too many replicas":            {`{replicas: 2147483647}`, "at most 100000"},
		"no template":                  {`{template: {deploymentTemplate: null}}`, "spec.template is empty"},
		"two templates":                {`{template: {statefulSetTemplate: {spec: {}}}}`, "keep one"},
		"a CloneSet":                   {`{template: {cloneSetTemplate: {spec: {}}}}`, "not offered"},
		"replicas in the template":     {`{template: {deploymentTemplate: {spec: {replicas: 2}}}}`, "use spec.replicas"},
		"pod labels that do not match": {`{selector: {matchLabels: {tier: db}}}`, "spec.template.metadata do not match"},
		"workload labels that do not match": {
			`{template: {deploymentTemplate: {metadata: {labels: {app: x}}}}}`, "deploymentTemplate.metadata do not match",
		},
		"no selector":            {`{selector: null}`, "spec.selector is empty"},
		"a negative partition":   {`{updateStrategy: {manualUpdate: {partitions: {a: -1}}}}`, `partition "a"`},
		"a stranger's partition": {`{updateStrategy: {manualUpdate: {partitions: {z: 1}}}}`, `partition "z"`},
		"reserving StatefulSets": {
			`{` + useStatefulSets + `, topology: {scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}}}}`,
			"needs a deploymentTemplate",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, subsets(`[{name: a}]`))
			w.settle(nil)
			w.edit(tc.spec)
			a := w.pass()
			stalled := meta.FindStatusCondition(a.status.Conditions, v1alpha1.ConditionStalled)
			if a.writes() > 0 || stalled.Reason != v1alpha1.ReasonInvalidSpec || !strings.Contains(stalled.Message, tc.cause) {
				t.Errorf("got %d writes and %+v", a.writes(), stalled)
			}
			if len(a.events) != 1 || !a.events[0].Warning || len(w.pass().events) != 0 || a.status.Replicas != 5 {
				t.Errorf("got events %v and %d replicas", a.events, a.status.Replicas)
			}
		})
	}
}

func (w *world) expectSchedulable(subset int, reason string) {
	w.t.Helper()
	if c := w.ud.Status.SubsetStatuses[subset].Conditions[0]; c.Reason != reason {
		w.t.Fatalf("got %+v, want reason %s", c, reason)
	}
}

// awaitAlarm moves the clock to the plan's alarm, which must be that far off.
func (w *world) awaitAlarm(a *actions, want time.Duration) {
	w.t.Helper()
	if got := a.alarm.After(w.now); got != want {
		w.t.Fatalf("the alarm rings after %s, want %s", got, want)
	}
	w.now = a.alarm.At()
}

const adaptive = `{replicas: 9, topology: {scheduleStrategy: {type: Adaptive}, subsets: [{name: a, minReplicas: 2, maxReplicas: 6}, {name: b}]}}`

func TestAdaptiveBlocksAndRecoversOnItsOwnTimers(t *testing.T) {
	w, room := newWorld(t, adaptive), map[string]int{"a": 4}
	a := w.settle(room)
	w.expectSizes(6, 3)
	w.awaitAlarm(a, 30*time.Second)
	a = w.settle(room)
	w.expectSizes(4, 5)
	w.expectSchedulable(0, v1alpha1.ReasonReschedule)

	w.awaitAlarm(a, 5*time.Minute)
	a = w.settle(room)
	w.expectSchedulable(0, v1alpha1.ReasonRecover)
	w.expectSizes(4, 5)
	w.awaitAlarm(a, 0)

	// The pods that a scale-up adds are timed like the first ones.
	w.now = time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
	w.edit(`{replicas: 11}`)
	a = w.settle(room)
	w.expectSizes(6, 5)
	w.awaitAlarm(a, 30*time.Second)
}

func TestABlockedSubsetKeepsItsMinimum(t *testing.T) {
	w, room := newWorld(t, adaptive), map[string]int{"a": 1}
	w.awaitAlarm(w.settle(room), 30*time.Second)
	w.settle(room)
	w.expectSizes(2, 7)
}

func TestShrinkingUnderAdaptiveHonoursLaterMinimums(t *testing.T) {
	w := newWorld(t, `{replicas: 9, topology: {scheduleStrategy: {type: Adaptive}, subsets: [{name: a, maxReplicas: 6}, {name: b, minReplicas: 2}]}}`)
	w.settle(nil)
	w.edit(`{replicas: 6}`)
	w.settle(nil)
	w.expectSizes(4, 2)
}

func TestWithEverySubsetBlockedItIsNotReady(t *testing.T) {
	w, room := newWorld(t, `{replicas: 3, topology: {scheduleStrategy: {type: Adaptive}, subsets: [{name: a}]}}`), map[string]int{"a": 1}
	w.awaitAlarm(w.settle(room), 30*time.Second)
	w.settle(room)
	if ready := meta.FindStatusCondition(w.ud.Status.Conditions, v1alpha1.ConditionReady); !strings.Contains(ready.Message, "only 1 of 3") {
		t.Errorf("got %+v", ready)
	}
}

const reserve = `{replicas: 6, topology: {scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}},
  subsets: [{name: a, maxReplicas: 4}, {name: b}]}}`

func TestStandInsStayUntilReservedPodsHaveProvedThemselves(t *testing.T) {
	w, room := newWorld(t, reserve), map[string]int{"a": 1}
	w.awaitAlarm(w.settle(room), 30*time.Second)
	w.settle(room)
	w.expectSizes(4, 5)
	if s := w.ud.Status; s.Replicas != 6 || s.ReservedPods != 3 || !strings.HasSuffix(s.LabelSelector, "reserved-pod=false") {
		t.Errorf("the status is %+v", s)
	}

	a := w.settle(nil)
	w.expectSizes(4, 5)
	w.awaitAlarm(a, 5*time.Minute)
	w.settle(nil)
	w.expectSizes(4, 2)
	w.expectSchedulable(0, v1alpha1.ReasonRecover)
}

func TestAnAddedSubsetIsOnTrial(t *testing.T) {
	w := newWorld(t, reserve)
	w.settle(nil)
	w.ud.Spec.Topology.Subsets = append([]v1alpha1.Subset{{Name: "new", MaxReplicas: new(intstr.FromInt32(3))}}, w.ud.Spec.Topology.Subsets...)
	w.pass()
	w.pass()
	w.expectSizes(3, 4, 2)
	a := w.settle(nil)
	w.expectSizes(3, 4, 2)
	w.awaitAlarm(a, 5*time.Minute)
	w.settle(nil)
	w.expectSizes(3, 3, 0)
}

func TestReserveModeRaisesMaxUnavailableOnlyAsFarAsStandInsCover(t *testing.T) {
	w, room := newWorld(t, reserve), map[string]int{"a": 1}
	w.awaitAlarm(w.settle(room), 30*time.Second)
	w.settle(room)
	expect := func(when, want string) {
		t.Helper()
		d, _ := w.workload("a").(deployment)
		if got := d.Spec.Strategy.RollingUpdate.MaxUnavailable.String(); got != want {
			t.Fatalf("%s, maxUnavailable is %s, want %s", when, got, want)
		}
	}
	w.setImage("v2")
	w.pass()
	expect("at first", "3")
	w.run(w.workload("b"), 5)
	w.awaitAlarm(w.pass(), 30*time.Second)
	w.pass()
	w.expectSizes(4, 6)
	expect("before the late pod's stand-in is ready", "3")
	w.run(w.workload("b"), 6)
	w.pass()
	expect("after that", "4")
	w.settle(room)
	expect("in the end", "25%")
}
