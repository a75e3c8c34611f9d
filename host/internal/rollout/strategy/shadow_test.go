package strategy_test

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

// shade lists a plugin in mode Shadow, under the name "next".
func (f *fleet) shade(p strategy.Plugin) {
	if p != nil {
		f.source.Set("next", p)
	}
	f.workload.Plugins = append(f.workload.Plugins, v1alpha1.PluginReference{
		Name: "next", Mode: v1alpha1.PluginModeShadow,
	})
}

// findings returns what the shadow has to say once it has been asked. Nothing is
// approved meanwhile. It needs a synctest bubble.
func (f *fleet) findings() v1alpha1.ShadowStatus {
	for range 2 {
		f.decide()
		f.workload.Status.Rollout = f.outcome.Rollout
		synctest.Wait()
	}
	i := slices.IndexFunc(f.outcome.Plugins, func(use v1alpha1.PluginUse) bool { return use.Name == "next" })
	return *f.outcome.Plugins[i].Shadow
}

func TestAShadowIsComparedWithWhatIsEnforced(t *testing.T) {
	judge := func(verdict abi.Verdict, target *int) *plugin {
		return &plugin{Judge: strategytest.Rule(verdict, target)}
	}
	for name, c := range map[string]struct {
		enforced, shadow *plugin
		want             map[string]string
	}{
		"the same choice": {&plugin{Select: choose("m1")}, &plugin{Select: choose("m1")}, nil},
		"another choice": {&plugin{Select: choose("m1")}, &plugin{Select: choose("m2", "m0")},
			map[string]string{"select": "[m2 m0], where now has [m1]"}},
		"no choice": {
			&plugin{Select: choose("m1")}, &plugin{Select: choose()},
			map[string]string{"select": "none, where now has [m1]"},
		},
		"the same verdict": {judge(abi.VerdictHold, nil), judge(abi.VerdictHold, new(1)), nil},
		"another target": {judge(abi.VerdictProceed, new(1)), judge(abi.VerdictProceed, new(2)),
			map[string]string{"judge": "proceed to 2, where now has proceed to 1"}},
		"against the built-in": {
			nil, judge(abi.VerdictAbort, nil), map[string]string{"judge": "abort, where the built-in has proceed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFleet(t, 3)
				if c.enforced != nil {
					f.use("now", c.enforced, "")
				}
				f.shade(c.shadow)
				f.workload.Revision = "B"
				f.findings()
				if got := f.findings(); !maps.Equal(got.Differing, c.want) ||
					got.Differences != int64(len(c.want)) || c.shadow.Calls != 1 {
					t.Errorf("after %d calls got %+v, want one call and %v", c.shadow.Calls, got, c.want)
				}
				want := strategy.Comparisons{Same: int64(1 - len(c.want)), Different: int64(len(c.want))}
				if got := f.engine.ShadowStats(); len(got) != 1 || got[0].Comparisons != want {
					t.Errorf("the tallies are %+v, want %+v", got, want)
				}
				if f.engine.Forget(f.workload.Ref); len(f.engine.ShadowStats()) != 0 {
					t.Error("a tally outlives its workload")
				}
			})
		})
	}
}

func TestAShadowsSizesAreOnlyReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 0)
		f.shade(&plugin{Allocate: func(*abi.AllocateRequest) abi.AllocateResponse {
			return abi.AllocateResponse{Sizes: map[string]int{"a": 4, "b": 0}}
		}})
		sizes, err := f.begin().Allocate(t.Context(),
			abi.AllocateRequest{Replicas: 4, Subsets: []abi.Subset{{Name: "a"}, {Name: "b"}}}, nil)
		if err != nil || sizes["a"] != 2 {
			t.Fatalf("got %v, %v", sizes, err)
		}
		sizes["a"] = 99
		synctest.Wait()
		if got := f.findings().Differing["allocate"]; got != "[a=4 b=0], where the built-in has [a=2 b=2]" {
			t.Errorf("got %q", got)
		}
	})
}

// stuck answers nothing until its channel is closed.
type stuck struct {
	*plugin
	until chan struct{}
}

func (s stuck) Decide(ctx context.Context, request abi.Request) (abi.Response, error) {
	<-s.until
	return s.plugin.Decide(ctx, request)
}

func TestNoShadowChangesARollout(t *testing.T) {
	type step struct {
		Release   []string
		Rollout   v1alpha1.Rollout
		Condition string
		Steered   bool
	}
	rollOut := func(t *testing.T, prepare func(*fleet)) (steps []step) {
		f := newFleet(t, 3)
		prepare(f)
		f.step.Budget, f.workload.Revision = 1, "B"
		for range 5 {
			steps = append(steps, step{
				f.pass(), *f.outcome.Rollout, f.outcome.Condition.String(), f.begin().PinsMembers(),
			})
			synctest.Wait()
			f.settle()
		}
		return steps
	}
	refusal := &guest.Error{Reason: guest.ReasonInvalidSettings, Message: "no"}
	for name, c := range map[string]struct {
		shadow  *plugin
		stuck   bool
		failing string
	}{
		"one that aborts": {
			shadow: &plugin{Judge: strategytest.Rule(abi.VerdictAbort, nil), Select: choose()},
		},
		"one that never answers":    {shadow: &plugin{Select: choose()}, stuck: true},
		"one that is missing":       {failing: "load"},
		"one that traps":            {shadow: &plugin{Select: choose(), Err: errTrap}, failing: "select"},
		"one that talks nonsense":   {shadow: &plugin{Judge: strategytest.Rule("maybe", nil)}, failing: "judge"},
		"one that refuses settings": {shadow: &plugin{Select: choose(), Invalid: refusal}, failing: "validate"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				until := make(chan struct{})
				defer close(until)
				var shaded *fleet
				got := rollOut(t, func(f *fleet) {
					switch shaded = f; {
					case c.stuck:
						f.shade(stuck{c.shadow, until})
					case c.shadow == nil:
						f.shade(nil)
					default:
						f.shade(c.shadow)
					}
				})
				if want := rollOut(t, func(*fleet) {}); !reflect.DeepEqual(got, want) ||
					want[4].Rollout.Phase != complete {
					t.Errorf("with the shadow:\n%+v\nwithout:\n%+v", got, want)
				}
				if failing := shaded.findings().Failing; strings.Join(slices.Collect(maps.Keys(failing)),
					" ") != c.failing {
					t.Errorf("it fails in %v, want %q", failing, c.failing)
				}
			})
		})
	}
}

func TestAShadowComesToRestAndIsAnnouncedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, wakes := newFleet(t, 3), 0
		f.engine.OnPluginChange("Fleet", func(types.NamespacedName) { wakes++ })
		f.use("now", &plugin{Judge: strategytest.Rule(abi.VerdictHold, nil)}, "")
		shadow := &plugin{Judge: func(*abi.JudgeRequest) abi.JudgeResponse {
			return abi.JudgeResponse{Verdict: abi.VerdictAbort, State: json.RawMessage(`1`), RequeueAfterSeconds: 60}
		}}
		f.shade(shadow)
		f.workload.Revision = "B"
		var events []string
		run := func() {
			for range 3 {
				before := f.workload.Status
				f.pass()
				synctest.Wait()
				for _, event := range status.Changes(before, f.workload.Status) {
					if strings.HasPrefix(event.Reason, "Shadow") {
						events = append(events, event.Reason)
					}
				}
			}
		}
		if run(); wakes != 1 || shadow.Calls != 1 {
			t.Errorf("%d wakes and %d calls, want one of each", wakes, shadow.Calls)
		}
		f.wait(time.Minute)
		if run(); shadow.Calls != 2 {
			t.Errorf("%d calls after its timer, want 2", shadow.Calls)
		}
		f.restartManager()
		if run(); !slices.Equal(events, []string{"ShadowDiffers"}) || f.findings().Differences != 1 {
			t.Errorf("one lasting difference gave %v and %+v", events, f.findings())
		}

		shadow.Err = errTrap
		f.workload.Plugins[1].Settings = &apiextensionsv1.JSON{Raw: []byte(`{"a":1}`)}
		if run(); events[len(events)-1] != "ShadowFailed" || f.findings().Differences != 0 {
			t.Errorf("new settings and a trap gave %v and %+v", events, f.findings())
		}

		shadow.Err, shadow.Judge = nil, func(request *abi.JudgeRequest) abi.JudgeResponse {
			if request.State != nil {
				t.Errorf("it enforces with a shadow's state, %s", request.State)
			}
			return abi.JudgeResponse{Verdict: abi.VerdictAbort}
		}
		f.workload.Plugins[1].Mode = v1alpha1.PluginModeEnforce
		f.expect(aborted)
		if use := f.outcome.Plugins[1]; use.Shadow != nil {
			t.Errorf("status still has %+v", use.Shadow)
		}
	})
}
