package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

const (
	stalled    = "Stalled/NodesLost"
	breaksSoon = "breaks-1s"
)

// forEachDaemon tests both kinds, also with the tolerations of a network daemon.
func forEachDaemon(t *testing.T, size int, test func(t *testing.T, w *world)) {
	forEach(t, "eds ds", func(t *testing.T, kind string) {
		t.Run("plain", func(t *testing.T) { test(t, newWorld(t, kind, size)) })
		t.Run("tolerant", func(t *testing.T) {
			test(t, newWorld(t, kind, size, "spec: {template: {spec: {tolerations: [{operator: Exists}]}}}"))
		})
	})
}

func (w *world) node(name string) *corev1.Node {
	return apiserver.Get[*corev1.Node](w.Store, client.ObjectKey{Name: name})
}

func (w *world) down() int {
	return len(slices.DeleteFunc(apiserver.List[*corev1.Node](w.Store), nodes.IsReady))
}

func TestAReleaseThatTakesNodesDownCostsTheBudgetAndIsUndone(t *testing.T) {
	forEachDaemon(t, 10, func(t *testing.T, w *world) {
		w.setImage(breaksSoon)
		w.wait(time.Hour)
		w.stands(stalled, v1alpha1.CauseNodesLost)
		w.runs(breaksSoon, 1, 1)
		if len(w.warnings) != 1 || !strings.HasPrefix(w.warnings[0], "NodesLost: node n0 ") {
			t.Errorf("the warnings are %q", w.warnings)
		}

		w.manager.Crash(time.Minute)
		w.wait(time.Hour)
		w.runs(breaksSoon, 1, 1)

		w.setImage("v1")
		w.wait(time.Minute)
		w.isComplete("v1", 10)
		if w.down() != 0 {
			t.Error("the node has not returned")
		}
	})
}

func TestALossThatNoManagerSawIsFound(t *testing.T) {
	forEachDaemon(t, 10, func(_ *testing.T, w *world) {
		w.setImage("breaks-2s")
		w.wait(1500 * time.Millisecond)
		w.manager.Crash(time.Hour)
		w.wait(2 * time.Hour)
		w.stands(stalled, v1alpha1.CauseNodesLost)
		w.runs("breaks-2s", 1, 1)
	})
}

func TestReplacingALostNodeDoesNotRefillTheBudget(t *testing.T) {
	forEachDaemon(t, 10, func(t *testing.T, w *world) {
		w.breaks = func(node string) bool { return w.node(node).Labels["pool"] == "main" }
		w.setImage(breaksSoon)
		w.wait(time.Minute)
		w.Store.Delete(simulation.User, w.node("n0"))
		w.wait(time.Minute)
		w.AddNode("n0", nil)
		w.wait(time.Hour)
		w.stands(stalled, v1alpha1.CauseNodesLost)
		// Kubernetes gives the new node of a native DaemonSet the newest template.
		if want := map[string]int{"eds": 10, "ds": 9}[w.kind]; w.count("v1") != want {
			t.Errorf("%d pods are on the stable revision, want %d", w.count("v1"), want)
		}
		if w.kind == "ds" {
			w.replace()
		} else {
			w.restore(whole)
		}
		w.wait(time.Hour)
		w.stands(stalled, v1alpha1.CauseNodesLost)
	})
}

func TestLateLossesStopTheRolloutOnceTheyShow(t *testing.T) {
	for image, most := range map[string]int{"breaks-20s": 4, "breaks-3m": 10} {
		t.Run(image, func(t *testing.T) {
			forEachDaemon(t, 10, func(_ *testing.T, w *world) {
				w.setImage(image)
				w.wait(time.Hour)
				w.stands(stalled, v1alpha1.CauseNodesLost)
				w.runs(image, w.down(), most)
				w.setImage("v1")
				w.wait(time.Hour)
				w.isComplete("v1", 10)
			})
		})
	}
}

func TestACompletionThatCameBeforeTheLossesIsTakenBack(t *testing.T) {
	for name, guard := range map[string]func(*world){
		"eds, waves":  func(w *world) { w.use("[{name: waves, settings: {steps: [1], soak: 30s}}]") },
		"ds, waves":   func(w *world) { w.use("[{name: waves, settings: {steps: [1], soak: 30s}}]") },
		"eds, canary": func(w *world) { w.patch("spec: {strategy: {canary: {duration: 1m}}}") },
	} {
		t.Run(name, func(t *testing.T) {
			kind, _, _ := strings.Cut(name, ",")
			w := newWorld(t, kind, 6)
			stable := w.rollout().StableRevision
			guard(w)
			w.setImage("breaks-4m")
			w.wait(3 * time.Minute)
			w.stands("Ready/Available", "")
			w.wait(time.Hour)
			if r := w.rollout(); r.StableRevision != stable {
				t.Fatalf("the rollout is %+v", r)
			}
			w.setImage("v1")
			w.wait(time.Hour)
			w.isComplete("v1", 6)
		})
	}
}

func TestTheFixReachesNodesThatTheFirstRevisionTookDown(t *testing.T) {
	forEach(t, "eds ds", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 3, "spec: {template: {spec: {containers: [{name: app, image: breaks-1s}]}}}")
		w.setImage("v2")
		w.wait(time.Hour)
		w.isComplete("v2", 3)
	})
}

func TestALaterRevisionLeavesAloneANodeThatIsMerelyOffline(t *testing.T) {
	w := newWorld(t, "ds", 10)
	w.setImage("v2")
	w.wait(40 * time.Second)
	w.do(v1alpha1.VerbPause)
	w.wait(time.Hour)
	for _, node := range []string{"n0", "n1", "n2"} {
		w.SetNodeReady(node, false)
	}
	w.setImage("crashes")
	w.wait(time.Minute)
	for _, node := range []string{"n0", "n1", "n2"} {
		w.SetNodeReady(node, true)
	}
	w.wait(time.Hour)
	if got := w.count("crashes"); got != 1 {
		t.Errorf("%d pods crash, with a budget of 1", got)
	}
}

func TestASmallFleetWithANodeDownCompletesOncePromoted(t *testing.T) {
	w := newWorld(t, "ds", 10)
	w.SetNodeReady("n3", false)
	w.setImage("v2")
	w.wait(time.Hour)
	w.stands("Reconciling/Progressing", v1alpha1.CauseNodesNotReady)
	w.do(v1alpha1.VerbPromote)
	w.isComplete("v2", 9)
	w.SetNodeReady("n3", true)
	w.wait(time.Hour)
	w.isComplete("v2", 10)
}

func TestALaterRevisionReachesALostNode(t *testing.T) {
	forEachDaemon(t, 10, func(_ *testing.T, w *world) {
		w.setImage(breaksSoon)
		w.wait(time.Minute)
		w.setImage("v2")
		w.wait(time.Hour)
		w.isComplete("v2", 10)
	})
}

func TestWavesAbortsOnALoss(t *testing.T) {
	forEachDaemon(t, 10, func(_ *testing.T, w *world) {
		w.use("[{name: waves}]")
		w.setImage(breaksSoon)
		w.wait(time.Hour)
		w.stands("Stalled/Aborted", v1alpha1.CauseJudge)
		w.runs(breaksSoon, map[string]int{"eds": 0, "ds": 1}[w.kind], 1)
	})
}

func TestAPauseKeepsEvenAStrandedPod(t *testing.T) {
	w := newWorld(t, "eds", 10)
	w.setImage(breaksSoon)
	w.wait(time.Minute)
	w.annotate(v1alpha1.AnnotationRollingUpdatePaused, "true")
	w.setImage("v1")
	w.wait(time.Hour)
	w.stands("Stalled/Paused", v1alpha1.CauseRollingUpdatePaused)
	w.runs(breaksSoon, 1, 1)
}

func TestWhatEndsALoss(t *testing.T) {
	for name, end := range map[string]func(*world){
		"the node returns": func(w *world) { w.SetNodeReady("n0", true) },
		"a user resumes": func(w *world) {
			w.do(v1alpha1.VerbResume)
			w.Store.Delete(simulation.User, w.node("n0"))
			w.AddNode("n0", nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachDaemon(t, 10, func(_ *testing.T, w *world) {
				w.setImage("v2")
				w.wait(3 * time.Second)
				w.SetNodeReady("n0", false)
				w.wait(time.Hour)
				w.stands(stalled, v1alpha1.CauseNodesLost)
				end(w)
				w.wait(time.Hour)
				w.isComplete("v2", 10)
			})
		})
	}
}

func TestWhatIsNoLoss(t *testing.T) {
	for name, fail := range map[string]func(*world){
		"a node that is drained": func(w *world) {
			node := w.node("n0").DeepCopy()
			node.Spec.Unschedulable = true
			w.Store.Put(simulation.User, node)
			w.wait(time.Second)
		},
		"a node that fails later": func(w *world) { w.wait(6 * time.Minute) },
		"one that does so with no manager": func(w *world) {
			w.manager.Crash(7 * time.Minute)
			w.wait(6 * time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachDaemon(t, 10, func(t *testing.T, w *world) {
				w.setImage("v2")
				w.wait(10 * time.Second)
				w.do(v1alpha1.VerbPause)
				fail(w)
				w.SetNodeReady("n0", false)
				w.wait(time.Hour)
				if lost := w.rollout().LostNodes; len(lost) > 0 {
					t.Errorf("%v are lost", lost)
				}
				w.do(v1alpha1.VerbResume)
				w.wait(time.Minute)
				w.runs("v2", 10, 10)
			})
		})
	}
}

func TestAReleaseThatTakesSomeNodesDownIsNotStable(t *testing.T) {
	forEachDaemon(t, 40, func(t *testing.T, w *world) {
		w.breaks = func(node string) bool { return slices.Contains([]string{"n1", "n2", "n3"}, node) }
		w.setImage(breaksSoon)
		w.wait(24 * time.Hour)
		w.stands(stalled, v1alpha1.CauseNodesLost)
		if r := w.rollout(); r.StableRevision == r.Revision {
			t.Errorf("the rollout is %+v", r)
		}
	})
}

func TestALargeFleetThatLosesNodesAtRandomFinishesUnaided(t *testing.T) {
	forEach(t, "eds ds", func(t *testing.T, kind string) {
		w, random := newWorld(t, kind, 1000), rand.New(rand.NewPCG(1, 2))
		w.setImage("v2")
		for range 1000 / 200 {
			w.wait(time.Duration(random.IntN(20)) * time.Second)
			w.SetNodeReady(fmt.Sprint("n", random.IntN(1000)), false)
		}
		w.wait(time.Minute)
		w.stands("Reconciling/Holding", v1alpha1.CauseWatchingNodes)
		w.wait(5 * time.Minute)
		w.stands("Ready/Available", "")
		if w.count("v2") < 995 || len(w.warnings) > 0 {
			t.Errorf("%d nodes are updated, and the warnings are %q", w.count("v2"), w.warnings)
		}
	})
}
