package faults_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/testing/faults"
)

func TestTheCheckerNoticesUnsafeDisruptionsAndActions(t *testing.T) {
	with := func(tamper faults.Tamper) func(uint64) faults.Result {
		return func(seed uint64) faults.Result { return faults.Play(seed, tamper) }
	}
	cases := []struct {
		name, kinds string
		broken      faults.Invariant
		detail      string
		play        func(seed uint64) faults.Result
	}{
		{"the limit on sets", "rg", faults.Budget, "the sets", with(withoutLimitOnSets)},
		{"users' budgets", "asts eds ds rg", faults.Budget, "where it needs", with(withoutUsersBudgets)},
		{"a budget for drains", "asts rg", faults.Budget, "a drain took", with(withoutBudgetCut)},
		{"a look for overlaps", "asts rg", faults.Drains, "under both", with(withoutUsersBudgets)},
		{"guarded pods", "asts rg", faults.Drains, "have not named", withEveryPodNamed},
		{"cleaning up", "asts rg", faults.Drains, "is left", with(withoutFinalizers)},
		{"undos on deletion", "asts rg", faults.Undo, "left cordoned", with(withoutFinalizers)},
		{"undos", "asts eds ds rg", faults.Undo, "left cordoned", with(withoutUndos)},
		{"waiting to undo", "rg", faults.Undo, "no pod in service yet", with(withEveryPodReady)},
		{"stored keys", "asts", faults.WriteAhead, "before it was stored", with(withOtherKeys)},
		{"void samples", "asts rg", faults.Freshness, "", with(withEarlyClock)},
	}
	for _, tc := range cases {
		for kind := range strings.FieldsSeq(tc.kinds) {
			t.Run(kind+" without "+tc.name, func(t *testing.T) {
				t.Parallel()
				wantBroken(t, kind, tc.broken, tc.detail, tc.play)
			})
		}
	}
}

var withoutLimitOnSets = rewriting("spec", func(spec string) string {
	return strings.TrimSuffix(spec, "}") + `,"maxUnavailableSets":3}`
})

// filtering is a reader that lets a function change each list.
type filtering struct {
	client.Reader
	filter func(client.ObjectList)
}

func (f filtering) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	defer f.filter(into)
	return f.Reader.List(ctx, into, options...)
}

// withoutUsersBudgets shows a controller the users' budgets as selecting nothing.
func withoutUsersBudgets(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) {
		env.Cache = filtering{env.Cache, func(list client.ObjectList) {
			if budgets, ok := list.(*policyv1.PodDisruptionBudgetList); ok {
				for i := range budgets.Items {
					if pdb := &budgets.Items[i]; pdb.Labels[v1alpha1.LabelDrainsOf] == "" {
						pdb.Spec.Selector = nil
					}
				}
			}
		}}
	})
}

// withEveryPodNamed adds to an answer the candidates that the plugin has left out.
func withEveryPodNamed(seed uint64) faults.Result {
	return faults.PlayWithAlteredAnswers(seed, func(request abi.Request, response abi.Response) {
		answer, ok := response.(*abi.SelectResponse)
		if !ok || request.(*abi.SelectRequest).Purpose != abi.PurposeEvict {
			return
		}
		answer.Names = nil
		for _, item := range request.(*abi.SelectRequest).Items {
			if item.Candidate {
				answer.Names = append(answer.Names, item.Name)
			}
		}
	})
}

// withoutFinalizers has a controller believe that it has set its finalizers.
func withoutFinalizers(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) { env.Client = unfinalized{env.Client} })
}

type unfinalized struct{ client.Client }

func (c unfinalized) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	if data, err := patch.Data(object); err != nil || bytes.Contains(data, []byte(`"finalizers"`)) {
		return err
	}
	return c.Client.Patch(ctx, object, patch, options...)
}

type runnerFunc func(podclient.Action, func(error))

func (f runnerFunc) Start(action podclient.Action, done func(error)) { f(action, done) }

// withoutUndos reports each HTTP undo as done, and sends none.
func withoutUndos(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) {
		runner := env.Actions
		env.Actions = runnerFunc(func(action podclient.Action, done func(error)) {
			if action.Undo {
				done(nil)
			} else {
				runner.Start(action, done)
			}
		})
	})
}

// withOtherKeys sends each HTTP action under a key that is not stored.
func withOtherKeys(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) {
		runner := env.Actions
		env.Actions = runnerFunc(func(action podclient.Action, done func(error)) {
			action.Key += "x"
			runner.Start(action, done)
		})
	})
}

// withEveryPodReady shows a group each new pod as ready.
func withEveryPodReady(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) {
		watch := env.WatchPods
		env.WatchPods = func(strip func(*corev1.Pod)) controller.Pods {
			return watch(func(pod *corev1.Pod) {
				strip(pod)
				pod.Status.Phase = corev1.PodRunning
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			})
		}
	})
}

// withEarlyClock has a controller date every change too early, so that recent samples do not become void.
func withEarlyClock(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) { env.Clock = lagging{env.Clock.Now} })
}

// lagging is a clock that is a minute behind that of the samples.
type lagging struct{ now func() time.Time }

func (l lagging) Now() time.Time { return l.now().Add(-time.Minute) }

func (l lagging) Since(t time.Time) time.Duration { return l.Now().Sub(t) }
