package uniteddeployment_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/uniteddeployment"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestFixedSizes(t *testing.T) {
	const most = uniteddeployment.MaxReplicas
	const bounded = `[{name: a, minReplicas: 2, maxReplicas: 3}, {name: b, minReplicas: 1, maxReplicas: 50%},
		{name: c, minReplicas: 3}]`
	cases := map[string]struct {
		replicas      int
		subsets       string
		present, want []int
	}{
		"later names take the remainder": {11, `[{name: a}, {name: b}, {name: c}]`, nil, []int{3, 4, 4}},
		"the largest keeps the remainder": {
			10, `[{name: a}, {name: b}, {name: c}]`, []int{5, 2, 2}, []int{4, 3, 3},
		},
		"a percentage rounds half up": {
			10, `[{name: a, replicas: 25%}, {name: b}, {name: c}]`, nil, []int{3, 3, 4},
		},
		"minimums come first, then list order": {10, bounded, nil, []int{3, 4, 3}},
		"minimums that do not fit go in order": {4, bounded, nil, []int{2, 1, 1}},
		"a minimum wins over a percentage that has shrunk below it": {
			4, `[{name: a, minReplicas: 3, maxReplicas: 50%}, {name: b}]`, nil, []int{3, 1},
		},
		"the largest count": {most, `[{name: a, replicas: 100%}, {name: b}]`, nil, []int{most, 0}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, fmt.Sprintf(`{replicas: %d, topology: {subsets: %s}}`, tc.replicas, tc.subsets))
			f.reconcile()
			for i, size := range tc.present {
				simtest.Update(f.Cluster, f.workloads()[i].Object.(*appsv1.Deployment),
					func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(size)) })
			}
			f.reconcile()
			f.expectSizes(tc.want...)
		})
	}
}

func TestInvalidSpecs(t *testing.T) {
	subsets := func(list string) string { return `{replicas: 5, topology: {subsets: ` + list + `}}` }
	cases := map[string]struct{ spec, cause string }{
		"halves that round past the total": {
			subsets(`[{name: a, replicas: 50%}, {name: b, replicas: 50%}]`), "add up to 6 but spec.replicas is 5",
		},
		"exact sizes that fall short": {
			subsets(`[{name: a, replicas: 4}]`), "add up to 4",
		},
		"exact sizes beside bounds": {
			subsets(`[{name: a, replicas: 1}, {name: b, minReplicas: 1}]`), "cannot be mixed",
		},
		"a bound that is no size": {
			subsets(`[{name: a, maxReplicas: lots}, {name: b}]`), `maxReplicas is "lots"`,
		},
		"a percentage above 100": {
			subsets(`[{name: a, minReplicas: 101%}]`), `minReplicas is "101%"`,
		},
		"a negative size": {
			subsets(`[{name: a, replicas: -1}, {name: b}]`), `replicas is "-1"`,
		},
		"a minimum above the maximum": {
			subsets(`[{name: a, minReplicas: 3, maxReplicas: 2}, {name: b}]`), "above maxReplicas",
		},
		"no subset to take the rest": {
			subsets(`[{name: a, maxReplicas: 9}]`), "leave one without",
		},
		"no subset at all": {
			subsets(`[]`), "nowhere to put",
		},
		"a repeated name": {
			subsets(`[{name: a}, {name: a}]`), "no other subset has",
		},
		"a patch of the wrong shape": {
			subsets(`[{name: a, patch: {spec: {containers: 3}}}]`), `the patch of subset "a"`,
		},
		"a patch with a list for a key": {
			subsets(`[{name: a, patch: {spec: {containers: [{name: [x]}, {name: [x]}]}}}]`), `the patch of subset "a"`,
		},
		"a patch that breaks the selector": {
			subsets(`[{name: a, patch: {metadata: {labels: {app: x}}}}]`), "changes labels",
		},
		"a quantity that would never parse": {
			subsets(`[{name: a, patch: {spec: {containers: [
				{name: app, resources: {limits: {cpu: "1e-999999999"}}}]}}}]`),
			"exponent",
		},
		"too many replicas": {
			`{replicas: 2147483647}`, "at most 100000",
		},
		"no template": {
			`{template: {deploymentTemplate: null}}`, "spec.template is empty",
		},
		"two templates": {
			`{template: {statefulSetTemplate: {spec: {}}}}`, "keep one",
		},
		"a misspelt field that the schema lets pass": {
			`{template: {deploymentTemplate: null, cloneSetTemplate: {spec: {template: {spec: {affinity: {a: b}}}}}}}`,
			`cloneSetTemplate: unknown field "spec.template.spec.affinity.a"`,
		},
		"a CloneSet's quantity with a long exponent": {
			`{template: {deploymentTemplate: null, cloneSetTemplate: {spec: {template: {spec: {
				volumes: [{name: a, emptyDir: {sizeLimit: "1e-999999999"}}]}}}}}}`, "exponent above 99",
		},
		"replicas in the template": {
			`{template: {deploymentTemplate: {spec: {replicas: 2}}}}`, "use spec.replicas",
		},
		"pod labels that do not match": {
			`{selector: {matchLabels: {tier: db}}}`, "spec.template.metadata do not match",
		},
		"workload labels that do not match": {
			`{template: {deploymentTemplate: {metadata: {labels: {app: x}}}}}`,
			"deploymentTemplate.metadata do not match",
		},
		"no selector": {
			`{selector: null}`, "spec.selector is empty",
		},
		"a negative partition": {
			`{updateStrategy: {manualUpdate: {partitions: {a: -1}}}}`, `partition "a"`,
		},
		"a stranger's partition": {
			`{updateStrategy: {manualUpdate: {partitions: {z: 1}}}}`, `partition "z"`,
		},
		"reserving StatefulSets": {
			`{` + useStatefulSets + `,
				topology: {scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}}}}`,
			"needs a deploymentTemplate",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, subsets(`[{name: a}]`))
			f.settle(nil)
			f.edit(tc.spec)
			writes := f.reconcile()
			stalled := f.condition(v1alpha1.ConditionStalled)
			f.Equal("the writes", len(writes), 0)
			if stalled.Reason != v1alpha1.ReasonInvalidSpec || !strings.Contains(stalled.Message, tc.cause) {
				t.Errorf("got %+v", stalled)
			}
			if len(f.Events) != 1 || f.Events[0].Type != corev1.EventTypeWarning {
				t.Errorf("got events %v", f.Events)
			}
			f.Equal("the replicas in status", f.ud().Status.Replicas, 5)
			f.reconcile()
			f.Equal("the events of the next reconcile", f.Events, "[]")
		})
	}
}

func (f *fixture) expectSchedulable(subset int, reason string) {
	f.T.Helper()
	if c := f.ud().Status.SubsetStatuses[subset].Conditions[0]; c.Reason != reason {
		f.T.Fatalf("got %+v, want reason %s", c, reason)
	}
}

const adaptive = `{replicas: 9, topology: {scheduleStrategy: {type: Adaptive},
	subsets: [{name: a, minReplicas: 2, maxReplicas: 6}, {name: b}]}}`

func TestAdaptiveBlocksAndRecoversOnItsOwnTimers(t *testing.T) {
	f, room := newFixture(t, adaptive), map[string]int{"a": 4}
	f.settle(room)
	f.expectSizes(6, 3)
	f.awaitRequeue(30 * time.Second)
	f.settle(room)
	f.expectSizes(4, 5)
	f.expectSchedulable(0, v1alpha1.ReasonReschedule)

	f.awaitRequeue(5 * time.Minute)
	f.settle(room)
	f.expectSchedulable(0, v1alpha1.ReasonRecover)
	f.expectSizes(4, 5)
	f.Equal("the requeue", f.RequeueTime(f.ud()), time.Time{})

	// The pods that a scale-up adds are timed like the first ones.
	f.Sleep(30 * 24 * time.Hour)
	f.edit(`{replicas: 11}`)
	f.settle(room)
	f.expectSizes(6, 5)
	f.awaitRequeue(30 * time.Second)
}

func TestABlockedSubsetKeepsItsMinimum(t *testing.T) {
	f, room := newFixture(t, adaptive), map[string]int{"a": 1}
	f.settle(room)
	f.awaitRequeue(30 * time.Second)
	f.settle(room)
	f.expectSizes(2, 7)
}

func TestShrinkingUnderAdaptiveHonoursLaterMinimums(t *testing.T) {
	f := newFixture(t, `{replicas: 9, topology: {scheduleStrategy: {type: Adaptive},
	subsets: [{name: a, maxReplicas: 6}, {name: b, minReplicas: 2}]}}`)
	f.settle(nil)
	f.edit(`{replicas: 6}`)
	f.settle(nil)
	f.expectSizes(4, 2)
}

func TestWithEverySubsetBlockedItIsNotReady(t *testing.T) {
	f := newFixture(t, `{replicas: 3, topology: {scheduleStrategy: {type: Adaptive}, subsets: [{name: a}]}}`)
	room := map[string]int{"a": 1}
	f.settle(room)
	f.awaitRequeue(30 * time.Second)
	f.settle(room)
	if ready := f.condition(v1alpha1.ConditionReady); !strings.Contains(ready.Message, "only 1 of 3") {
		t.Errorf("got %+v", ready)
	}
}

const reserve = `{replicas: 6, topology: {
	scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}},
	subsets: [{name: a, maxReplicas: 4}, {name: b}]}}`

func TestStandInsStayUntilReservedPodsHaveProvedThemselves(t *testing.T) {
	f, room := newFixture(t, reserve), map[string]int{"a": 1}
	f.settle(room)
	f.awaitRequeue(30 * time.Second)
	f.settle(room)
	f.expectSizes(4, 5)
	s := f.ud().Status
	if s.Replicas != 6 || s.ReservedPods != 3 || !strings.HasSuffix(s.LabelSelector, "reserved-pod=false") {
		t.Errorf("the status is %+v", s)
	}

	f.settle(nil)
	f.expectSizes(4, 5)
	f.awaitRequeue(5 * time.Minute)
	f.settle(nil)
	f.expectSizes(4, 2)
	f.expectSchedulable(0, v1alpha1.ReasonRecover)
}

func TestAnAddedSubsetMustBeReadyBeforeOthersShrink(t *testing.T) {
	f := newFixture(t, reserve)
	f.settle(nil)
	f.change(func(spec *v1alpha1.UnitedDeploymentSpec) {
		added := v1alpha1.Subset{Name: "new", MaxReplicas: new(intstr.FromInt32(3))}
		spec.Topology.Subsets = slices.Insert(spec.Topology.Subsets, 0, added)
	})
	f.reconcile()
	f.reconcile()
	f.expectSizes(3, 4, 2)
	f.settle(nil)
	f.expectSizes(3, 4, 2)
	f.awaitRequeue(5 * time.Minute)
	f.settle(nil)
	f.expectSizes(3, 3, 0)
}

func TestReserveModeRaisesMaxUnavailableOnlyAsFarAsStandInsCover(t *testing.T) {
	f, room := newFixture(t, reserve), map[string]int{"a": 1}
	f.settle(room)
	f.awaitRequeue(30 * time.Second)
	f.settle(room)
	expect := func(when, want string) {
		t.Helper()
		if got := f.deployment("a").Spec.Strategy.RollingUpdate.MaxUnavailable.String(); got != want {
			t.Fatalf("%s, maxUnavailable is %s, want %s", when, got, want)
		}
	}
	f.setImage("v2")
	f.reconcile()
	expect("at first", "3")
	f.run(f.workload("b"), 5)
	f.reconcile()
	f.awaitRequeue(30 * time.Second)
	f.reconcile()
	f.expectSizes(4, 6)
	expect("before the late pod's stand-in is ready", "3")
	f.run(f.workload("b"), 6)
	f.reconcile()
	expect("after that", "4")
	f.settle(room)
	expect("in the end", "25%")
}
