package rollout_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

const (
	everyKind = "asts ud eds ds"
	// stops are the ways in which a revision can be kept from spreading.
	stops = "canary pause abort"
)

// stopped is a rollout of v2 that has reached one member.
type stopped struct {
	*world
	state string
	cause v1alpha1.RolloutCause
	// left is how many members are still on v2.
	left int
}

// stopAtOne has a judge keep the rollout at one member. A pause or an abort then
// takes its place, so that nothing else stands in the revision's way.
func stopAtOne(t *testing.T, kind, stop string) stopped {
	s := stopped{newWorld(t, kind, 6), "Reconciling/Holding", v1alpha1.CauseJudge, 1}
	s.use(oneCanary)
	s.setImage("v2")
	s.wait(time.Minute)
	if stop != "canary" {
		s.do(v1alpha1.RolloutVerb(stop))
		s.use("[]")
		s.state, s.cause = map[string]string{"pause": "Stalled/Paused",
			"abort": "Stalled/Aborted"}[stop], v1alpha1.CauseRequested
	}
	if stop == "abort" && kind != "ds" {
		s.left = 0
	}
	s.stillStopped()
	return s
}

func (s stopped) stillStopped() {
	s.Helper()
	s.wait(time.Hour)
	s.stands(s.state, s.cause)
	s.runs("v2", s.left, 1)
	s.runs("v1", 6-s.left, 7)
}

// finish has a user let the revision through.
func (s stopped) finish() {
	s.Helper()
	s.do(map[string]v1alpha1.RolloutVerb{
		"Reconciling/Holding": v1alpha1.VerbPromote, "Stalled/Paused": v1alpha1.VerbResume,
		"Stalled/Aborted": v1alpha1.VerbRetry,
	}[s.state])
	s.wait(time.Hour)
	s.isComplete("v2", 6)
}

func whole(b simulation.Backup) simulation.Backup { return b }

func withoutRecords(b simulation.Backup) simulation.Backup {
	for _, object := range b {
		delete(object.GetAnnotations(), v1alpha1.AnnotationRolloutRecord)
	}
	return b
}

func TestARestoreLetsNoReleaseThrough(t *testing.T) {
	forEach(t, everyKind, func(t *testing.T, kind string) {
		forEach(t, stops, func(t *testing.T, stop string) {
			s := stopAtOne(t, kind, stop)
			s.restore(whole)
			s.stillStopped()
			// Kubernetes would make every pod of a native DaemonSet from the newest template.
			if kind != "ds" {
				if s.restore(simulation.Backup.WithoutPods); kind == "eds" && stop == "pause" {
					s.left = 0
				}
				s.stillStopped()
			}
			s.finish()
		})
		t.Run("with no record", func(t *testing.T) {
			s := stopAtOne(t, kind, "canary")
			s.restore(withoutRecords)
			s.stillStopped()
		})
	})
}

func TestARestoreKeepsAnExtendedDaemonSetsCanary(t *testing.T) {
	for name, filter := range map[string]func(simulation.Backup) simulation.Backup{
		"whole": whole, "without pods": simulation.Backup.WithoutPods, "without records": withoutRecords,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "eds", 6, "spec: {strategy: {canary: {validationMode: manual}}}")
			// The canary is then on another node than a new one would choose.
			w.SetNodeReady("n0", false)
			w.setImage("v2")
			w.wait(time.Minute)
			w.SetNodeReady("n0", true)
			w.restore(filter)
			s := stopped{w, "Reconciling/Holding", v1alpha1.CauseCanary, 1}
			s.stillStopped()
			s.finish()
		})
	}
}

func TestARestoreDoesNotRepeatAnOldRequest(t *testing.T) {
	forEach(t, everyKind, func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.use(oneCanary)
		w.setImage("v0")
		w.wait(time.Minute)
		w.annotate(v1alpha1.AnnotationRolloutRequest, `{"id":"old","verb":"promote"}`)
		w.wait(time.Hour)
		w.setImage("v2")
		for _, filter := range []func(simulation.Backup) simulation.Backup{whole, withoutRecords} {
			w.wait(time.Minute)
			w.restore(filter)
			w.wait(time.Hour)
			w.runs("v2", 1, 1)
		}
	})
}

func TestReplacingANativeDaemonSetLetsNoReleaseThrough(t *testing.T) {
	forEach(t, stops, func(t *testing.T, stop string) {
		s := stopAtOne(t, "ds", stop)
		s.replace()
		s.stillStopped()
		s.manager.Crash(time.Minute)
		s.replace()
		s.stillStopped()
		s.finish()
	})
}

func TestScalingToZeroLetsNoReleaseThrough(t *testing.T) {
	forEach(t, everyKind, func(t *testing.T, kind string) {
		forEach(t, stops, func(t *testing.T, stop string) {
			s := stopAtOne(t, kind, stop)
			stable := s.rollout().StableRevision
			s.scale(0)
			s.wait(200 * time.Hour)
			if stop == "canary" {
				s.stands("Ready/Available", v1alpha1.CauseNoReplicas)
			} else {
				s.stands(s.state, s.cause)
			}
			s.scale(6)
			switch {
			case kind == "ds":
				s.wait(time.Hour)
				s.stands(s.state, s.cause)
			case stop == "pause" && kind != "ud":
				s.left = 0
				fallthrough
			default:
				s.stillStopped()
			}
			if got := s.rollout().StableRevision; got != stable {
				t.Errorf("the stable revision is %s, want %s", got, stable)
			}
		})
	})
}

func TestWhatGuardsAnEmptyWorkload(t *testing.T) {
	for name, tc := range map[string]struct {
		kind, spec string
		updated    int
	}{
		"nothing":     {"asts", "{}", 6},
		"a partition": {"asts", "{updateStrategy: {rollingUpdate: {partition: 4}}}", 2},
		"a pause":     {"asts", "{updateStrategy: {rollingUpdate: {paused: true}}}", 0},
		"a canary":    {"eds", "{strategy: {canary: {validationMode: manual}}}", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.kind, 6, "spec: "+tc.spec)
			w.scale(0)
			w.wait(time.Minute)
			w.setImage("v2")
			w.wait(time.Hour)
			w.scale(6)
			w.wait(time.Hour)
			w.runs("v2", tc.updated, tc.updated)
			w.runs("v1", 6-tc.updated, 6)
		})
	}
}

func TestATemplateThatFitsNoNodeProvesNothing(t *testing.T) {
	w := newWorld(t, "eds", 6)
	w.use(oneCanary)
	w.patch("spec: {template: {spec: {nodeSelector: {pool: mian}}}}")
	w.wait(200 * time.Hour)
	w.stands("Reconciling/Holding", v1alpha1.CauseUnproven)
	w.runs("v1", 6, 6)
}

func TestAVerbIsForTheTemplateInTheSpec(t *testing.T) {
	forEach(t, "asts eds", func(t *testing.T, kind string) {
		forEach(t, "down refusing", func(t *testing.T, admission string) {
			forEach(t, "pause abort", func(t *testing.T, verb string) {
				w := stopAtOne(t, kind, "canary")
				w.SetAdmissionDown(admission == "down")
				if admission == "refusing" {
					w.refuses = "v3"
				}
				w.setImage("v3")
				w.wait(time.Minute)
				if admission == "down" {
					w.stands("Reconciling/WriteFailed", v1alpha1.CauseDryRunFailed)
				} else if w.stands("Stalled/InvalidSpec", v1alpha1.CauseDryRunRefused); w.ask(v1alpha1.VerbPromote,
					true) == "" {
					t.Error("a promotion is acknowledged for a template that is no longer in the spec")
				}
				w.do(v1alpha1.RolloutVerb(verb))
				w.wait(time.Minute)
				w.SetAdmissionDown(false)
				w.refuses = ""
				w.wait(time.Hour)
				w.stands(map[string]string{"pause": "Stalled/Paused", "abort": "Stalled/Aborted"}[verb],
					v1alpha1.CauseRequested)
				w.runs("v3", 0, 0)
			})
		})
	})
}

func TestAWebhookThatIsDownDelaysARolloutAndCostsNoPod(t *testing.T) {
	forEach(t, "asts eds", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.SetAdmissionDown(true)
		w.setImage("v2")
		w.wait(time.Hour)
		w.stands("Reconciling/WriteFailed", v1alpha1.CauseDryRunFailed)
		w.runs("v1", 6, 6)
		w.SetAdmissionDown(false)
		w.wait(10 * time.Minute)
		w.isComplete("v2", 6)
	})
}

func TestMembersThatJoinWhileNoManagerRunsGetTheStableRevision(t *testing.T) {
	forEach(t, "asts eds", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.plugins.Set("first", &strategytest.Plugin{Select: strategytest.First})
		w.use("[{name: first}]")
		w.setImage("crashes")
		w.wait(time.Minute)
		w.stands("Reconciling/Progressing", v1alpha1.CauseUpdating)

		w.manager.Crash(time.Minute)
		for _, pod := range apiserver.List[*corev1.Pod](w.Store) {
			if imageOf(pod) == "crashes" {
				w.Store.Delete(simulation.User, pod)
			}
		}
		if kind == "asts" {
			w.scale(9)
		}
		for _, node := range []string{"a0", "a1", "a2"} {
			w.AddNode(node, nil)
		}
		w.plugins.Set("first", &strategytest.Plugin{Select: selectNone})
		w.wait(time.Hour)
		w.runs("crashes", 1, 1)
		w.runs("v1", 8, 8)
	})
}

func selectNone(r *abi.SelectRequest) abi.SelectResponse {
	if r.Purpose != abi.PurposeUpdate {
		return strategytest.First(r)
	}
	return abi.SelectResponse{Reason: "the window is closed"}
}

func TestAPromotionThatWouldStartNothingNeedsForce(t *testing.T) {
	forEach(t, everyKind+" canary", func(t *testing.T, kind string) {
		var w *world
		if kind == "canary" {
			w = newWorld(t, "eds", 6, "spec: {strategy: {canary: {validationMode: manual}}}")
			w.setImage("v2")
			w.wait(time.Minute)
		} else {
			w = stopAtOne(t, kind, "canary").world
		}
		w.plugins.Set("window", &strategytest.Plugin{Select: selectNone})
		w.use(strings.Replace(oneCanary, "[{", "[{name: window}, {", 1))
		refusal := w.ask(v1alpha1.VerbPromote, false)
		for _, want := range []string{
			"nothing would start", "the window is closed", "could no longer abort", "--force",
		} {
			if !strings.Contains(refusal, want) || w.rollout().Promoted {
				t.Errorf("the refusal is %q, want it to say %q; the rollout is %+v", refusal, want, w.rollout())
			}
		}
		if refusal := w.ask(v1alpha1.VerbPromote, true); refusal != "" || !w.rollout().Promoted {
			t.Errorf("with force the refusal is %q, and the rollout is %+v", refusal, w.rollout())
		}
	})
}

func TestAPromotionAtAPartitionNeedsForce(t *testing.T) {
	w := newWorld(t, "asts", 6, "spec: {updateStrategy: {rollingUpdate: {partition: 5}}}")
	w.use(oneCanary)
	w.setImage("v2")
	w.wait(time.Minute)
	if refusal := w.ask(v1alpha1.VerbPromote, false); !strings.Contains(refusal, "the partition is reached") {
		t.Errorf("the refusal is %q", refusal)
	}
}

func TestScalingDoesNotFailASoak(t *testing.T) {
	forEach(t, "asts ud", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.scale(12)
		w.use(`[{name: waves, settings: {steps: [1], soak: 12s, deadline: 20s}}]`)
		w.wait(time.Minute)
		w.setImage("v2")
		for _, members := range slices.Repeat([]int{18, 24, 18, 12}, 30) {
			w.wait(4 * time.Second)
			w.scale(members)
		}
		if r := w.rollout(); r.Phase == v1alpha1.RolloutAborted || w.count("v2") < 6 {
			t.Fatalf("%d pods are updated, and the rollout is %+v", w.count("v2"), r)
		}
		w.wait(10 * time.Minute)
		w.isComplete("v2", 12)
	})
}

func TestADelayedPodIsChosenAgainBeforeItGoes(t *testing.T) {
	const hook = "{labelsHandler: {hook: 'true'}, markPodNotReady: true}"
	for name, spec := range map[string]string{
		"preDelete":     "lifecycle: {preDelete: " + hook + "}",
		"preNormal too": "lifecycle: {preDelete: " + hook + ", preNormal: " + hook + "}",
		"inPlaceUpdate": "lifecycle: {inPlaceUpdate: " + hook +
			"}, updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceOnly}}",
		"grace period": "updateStrategy: {rollingUpdate: " +
			"{podUpdatePolicy: InPlaceOnly, inPlaceUpdateStrategy: {gracePeriodSeconds: 90}}}",
	} {
		t.Run(name, func(t *testing.T) {
			forEach(t, "nothing select order pause abort", func(t *testing.T, change string) {
				w := newWorld(t, "asts", 6, "spec: {template: {metadata: {labels: {hook: 'true'}}}, "+spec+"}")
				// Like most plugins, it names no pod while another is unavailable.
				w.plugins.Set("p", &strategytest.Plugin{Select: func(r *abi.SelectRequest) abi.SelectResponse {
					if slices.ContainsFunc(r.Items, func(i abi.Item) bool { return !i.Available || i.Updated }) {
						return abi.SelectResponse{}
					}
					return strategytest.First(r)
				}})
				w.use("[{name: p}]")
				w.setImage("v2")
				w.wait(time.Minute)
				if name != "grace period" {
					w.stands("Reconciling/Progressing", v1alpha1.CauseLifecycleHook)
				}
				updated := 0
				switch change {
				case "nothing":
					updated = 1
				case "select":
					w.plugins.Set("p", &strategytest.Plugin{Select: selectNone})
				case "order":
					// It still names the pod, but last, and the others' hooks never let go.
					w.plugins.Set("p", &strategytest.Plugin{Select: func(r *abi.SelectRequest) abi.SelectResponse {
						var names []string
						for _, item := range r.Items {
							if item.Candidate && name != "grace period" {
								names = append([]string{item.Name}, names...)
							}
						}
						return abi.SelectResponse{Names: names}
					}})
				default:
					w.do(v1alpha1.RolloutVerb(change))
				}
				for _, value := range []string{"false", "true"} {
					for _, pod := range apiserver.List[*corev1.Pod](w.Store)[5:] {
						pod = pod.DeepCopy()
						pod.Labels["hook"] = value
						w.Store.Put(simulation.User, pod)
					}
					w.wait(time.Hour)
				}
				w.runs("v2", updated, updated)
				if w.runs("v1", 6-updated, 6); change == "order" {
					return
				}
				set := apiserver.List[*v1alpha1.StatefulSet](w.Store)[0]
				if s := set.Status; s.AvailableReplicas != 6 || int(s.UpdatedReplicas) != updated {
					t.Errorf("%d pods are available and %d updated; the rollout is %+v",
						s.AvailableReplicas, s.UpdatedReplicas, s.Rollout)
				}
			})
		})
	}
}
