package extendeddaemonset

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/dryrun"
)

const (
	bigOnN1 = "nodeSelector: {matchLabels: {name: n1}}\n" +
		"containers: [{name: agent, resources: {requests: {cpu: 2}}}]"
	resourcesOn = v1alpha1.AnnotationNodeResourcesPrefix + "ns.agent.agent"
)

var datadogsReplicaSet = []metav1.OwnerReference{
	{APIVersion: "datadoghq.com/v1alpha1", Name: "agent-dd", UID: "datadog", Controller: new(true)},
}

func (w *world) hasError() bool {
	return meta.IsStatusConditionTrue(w.eds.Status.Conditions, v1alpha1.ConditionReconcileError)
}

// orphan leaves only the pods, for a new ExtendedDaemonSet of the same name.
func (w *world) orphan() {
	for _, pod := range w.pods {
		pod.OwnerReferences = nil
	}
	w.sets, w.podTemplate, w.eds.Status = nil, nil, v1alpha1.ExtendedDaemonSetStatus{}
	w.log, w.events = nil, nil
}

// leftByDatadog is orphan, with pods that look like those of Datadog's controller.
func (w *world) leftByDatadog() {
	w.orphan()
	for _, pod := range w.pods {
		delete(pod.Labels, v1alpha1.LabelManaged)
		pod.Annotations[v1alpha1.AnnotationTemplateHash] = "datadog"
		delete(pod.Annotations, v1alpha1.AnnotationNodeHash)
		if w.node(pod.Spec.NodeName).Annotations[resourcesOn] != "" {
			pod.Annotations[v1alpha1.AnnotationNodeHash] = "datadog"
		}
		pod.Spec.Tolerations = slices.DeleteFunc(pod.Spec.Tolerations,
			func(t corev1.Toleration) bool { return t.Key == corev1.TaintNodePIDPressure })
	}
}

func TestDatadogsPodsAreReplacedOnlyIfTheyDiffer(t *testing.T) {
	const replaced = "-n1 +n1:v1"
	for name, tc := range map[string]struct {
		before, after func(*world)
		want          string
	}{
		"pinned by affinity": {},
		"pinned by nodeName": {after: func(w *world) { w.pod("n1").Spec.Affinity = nil }},
		"the template's matchFields are overwritten": {
			before: func(w *world) {
				w.edit(`template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: NotIn, values: [n9]}]}]}}}}}`)
			},
			after: func(w *world) {
				required := w.pod("n1").Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
				required.NodeSelectorTerms[0].MatchFields = required.NodeSelectorTerms[0].MatchFields[:1]
			},
		},
		"a canary's label": {after: func(w *world) { setCanaryLabel(w.pod("n1"), true) }},
		"a setting":        {before: func(w *world) { w.addSetting("big", bigOnN1) }},
		"a node annotation": {
			before: func(w *world) { w.node("n1").Annotations[resourcesOn] = `{"requests":{"cpu":"2"}}` },
		},
		"a renamed setting": {
			before: func(w *world) { w.addSetting("big", bigOnN1) },
			after:  func(w *world) { w.settings[0].Name = "large" },
		},
		"a new setting": {after: func(w *world) { w.addSetting("big", bigOnN1) }, want: replaced},
		"a removed node annotation": {
			before: func(w *world) { w.node("n1").Annotations[resourcesOn] = `{"requests":{"cpu":"2"}}` },
			after:  func(w *world) { clear(w.node("n1").Annotations) }, want: replaced,
		},
		"another image": {after: func(w *world) { w.pod("n1").Spec.Containers[0].Image = "v0" }, want: replaced},
		"another image and a missing setting": {
			before: func(w *world) { w.addSetting("big", bigOnN1) },
			after:  func(w *world) { w.settings, w.pod("n1").Spec.Containers[0].Image = nil, "v0" }, want: replaced,
		},
		"a removed toleration": {
			after: func(w *world) { w.pod("n1").Spec.Tolerations[0] = corev1.Toleration{Key: "gpu"} }, want: replaced,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2, quickly)
			if tc.before != nil {
				tc.before(w)
			}
			w.settle()
			if w.leftByDatadog(); tc.after != nil {
				tc.after(w)
			}
			w.expect("v1 v1", running)
			w.did(tc.want)
			w.equal("Datadog's hash", w.pod("n2").Annotations[v1alpha1.AnnotationTemplateHash], "datadog")
			w.says(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
		})
	}
}

func TestOtherResourcesInTheTemplateGoThroughTheCanary(t *testing.T) {
	w := settled(t, 3, withCanary(""))
	w.leftByDatadog()
	w.edit("template: {spec: {containers: [{name: agent, image: v1, resources: {requests: {cpu: 1}}}]}}")
	w.expect("v1 v1 v1", v1alpha1.StateCanary)
	w.did("-n1 +n1:v1")
}

func TestFixingTheManifestKeepsThePodsThatHaveNotBeenReplaced(t *testing.T) {
	w := settled(t, 3, withCanary(""))
	w.leftByDatadog()
	w.setImage("mistake")
	w.expect("mistake v1 v1", v1alpha1.StateCanary)
	w.setImage("v1")
	w.wait(time.Hour)
	w.expect("v1 v1 v1", running)
	w.did("-n1 +n1:mistake -n1 +n1:v1")
}

func TestAdoptionMakesOneDryRunForEachVariant(t *testing.T) {
	w := settled(t, 20)
	w.addSetting("big", bigOnN1)
	w.settle()
	w.leftByDatadog()
	w.settle()
	w.equal("the dry runs", w.server.calls, 2)
}

func TestTacksOwnOrphansAreKnownByTheirHash(t *testing.T) {
	w := settled(t, 2)
	w.addSetting("big", bigOnN1)
	w.settle()
	w.orphan()
	w.pod("n2").Spec.PriorityClassName = "set-by-a-webhook-that-is-gone"
	w.settings = nil
	w.settle()
	w.did("-n1 +n1:v1")
	w.equal("the dry runs", w.server.calls, 0)
}

func TestAnAdoptedPodWaitsForItsSetting(t *testing.T) {
	for name, tc := range map[string]struct {
		then func(*world)
		want string
	}{
		"it arrives": {func(w *world) { w.addSetting("big", bigOnN1) }, ""},
		"it arrives with other resources": {func(w *world) {
			w.addSetting("big", bigOnN1).Spec.Containers[0].Resources.Requests["cpu"] = resource.MustParse("3")
		}, "-n1 +n1:v1"},
		"it arrives and is deleted": {func(w *world) {
			w.addSetting("big", bigOnN1)
			w.settle()
			w.settings = nil
		}, "-n1 +n1:v1"},
		"the label is removed": {func(w *world) {
			delete(w.pod("n1").Labels, v1alpha1.LabelSettingName)
		}, "-n1 +n1:v1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 2, withCanary(""))
			w.addSetting("big", bigOnN1)
			w.settle()
			w.leftByDatadog()
			w.settings = nil
			w.wait(time.Hour)
			w.did("")
			w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonSettingMissing, "ExtendedDaemonsetSetting big")

			tc.then(w)
			w.expect("v1 v1", running)
			w.did(tc.want)
			w.equal("the error", w.hasError(), false)
		})
	}
}

func TestNothingIsAdoptedUntilADryRunSucceeds(t *testing.T) {
	for name, tc := range map[string]struct {
		refusal      dryrun.Refusal
		err          error
		kind, reason string
	}{
		"an invalid spec": {
			dryrun.Refusal{Cause: "oops"}, nil, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec,
		},
		"no verdict on the spec": {
			dryrun.Refusal{Cause: "oops", Transient: true}, nil, v1alpha1.ConditionReconciling, v1alpha1.ReasonWriteFailed,
		},
		"no sample": {
			dryrun.Refusal{}, errors.New("oops"), v1alpha1.ConditionReconciling, v1alpha1.ReasonWriteFailed,
		},
	} {
		for when, first := range map[string]bool{"at first": true, "later": false} {
			t.Run(name+"/"+when, func(t *testing.T) {
				w := settled(t, 2)
				sets, status := w.sets, w.eds.Status
				if w.leftByDatadog(); !first {
					w.sets, w.eds.Status = sets, status
				}
				w.refusal, w.server.err = tc.refusal, tc.err
				w.wait(time.Minute)
				w.says(tc.kind, tc.reason, "oops")
				w.equal("the owners", len(w.pod("n1").OwnerReferences)+len(w.pod("n2").OwnerReferences), 0)

				w.refusal, w.server.err = dryrun.Refusal{}, nil
				w.wait(time.Minute)
				w.says(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
				w.did("")
			})
		}
	}
}

func TestARunningDaemonStartsNoPodBesideDatadogs(t *testing.T) {
	w := settled(t, 2)
	w.pod("n1").OwnerReferences = datadogsReplicaSet
	w.lose("n2")
	w.settle()
	w.did("+n2:v1")
	w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonOwnedByDatadog, "replica set agent-dd")
	w.lose("n1")
	w.settle()
	w.did("+n1:v1")
}

func TestANodeWhoseNewPodsKeepBeingDeletedGetsThemEverMoreSlowly(t *testing.T) {
	w := settled(t, 2)
	var waits []string
	for range 9 {
		lost := w.now
		w.lose("n1")
		for w.settle(); len(w.on("n1")) == 0; w.settle() {
			w.now = w.alarm
		}
		waits = append(waits, w.now.Sub(lost).String())
	}
	w.equal("the waits", strings.Join(waits, " "), "0s 0s 5s 10s 20s 40s 1m20s 2m0s 2m0s")
	w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonPodsKeepBeingDeleted, "named agent in any namespace")
	w.equal("the events", w.events, []string{v1alpha1.ReasonPodsKeepBeingDeleted})

	w.log = nil
	w.lose("n2")
	w.settle()
	w.did("+n2:v1")
	w.wait(newPodAge)
	w.equal("the error", w.hasError(), false)
	w.equal("the requeue is off", w.alarm.IsZero(), true)
}

func TestOrdinaryDeletionsCauseNoBackoff(t *testing.T) {
	for name, remove := range map[string]func(*world){
		"a drain":         func(w *world) { w.node("n1").Spec.Unschedulable = true; w.lose("n1") },
		"of an older pod": func(w *world) { w.now = w.now.Add(newPodAge); w.lose("n1") },
		"a rollout":       func(w *world) { w.setImage(imageOf(w.pod("n1")) + "1") },
		"an eviction": func(w *world) {
			pod := w.pod("n1")
			pod.DeletionTimestamp = new(metav1.NewTime(w.now))
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 1)
			for range 5 {
				before := w.pod("n1").UID
				remove(w)
				w.settle()
				w.equal("the pod is new", w.pod("n1").UID != before, true)
			}
		})
	}
}
