package extendeddaemonset_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

const (
	bigOnN1 = "nodeSelector: {matchLabels: {name: n1}}\n" +
		"containers: [{name: agent, resources: {requests: {cpu: 2}}}]"
	resourcesOn = v1alpha1.AnnotationNodeResourcesPrefix + "ns.agent.agent"
)

var datadogsReplicaSet = []metav1.OwnerReference{
	{APIVersion: "datadoghq.com/v1alpha1", Name: "agent-dd", UID: "datadog", Controller: new(true)},
}

func (f *fixture) hasError() bool {
	return meta.IsStatusConditionTrue(f.eds.Status.Conditions, v1alpha1.ConditionReconcileError)
}

// orphan replaces the ExtendedDaemonSet with a new one of the same name, and keeps only the pods.
func (f *fixture) orphan() {
	for _, pod := range f.pods {
		pod.OwnerReferences = nil
	}
	f.eds.UID, f.eds.Status = "", v1alpha1.ExtendedDaemonSetStatus{}
	f.sets, f.podTemplate = nil, nil
	f.log, f.events, f.samples = nil, nil, 0
}

// leftByDatadog is orphan, with pods that look like those of Datadog's controller.
func (f *fixture) leftByDatadog() {
	f.orphan()
	f.makePodsDatadogsOrphans()
}

func (f *fixture) makePodsDatadogsOrphans() {
	for _, pod := range f.pods {
		pod.OwnerReferences = nil
		delete(pod.Labels, v1alpha1.LabelManaged)
		pod.Annotations[v1alpha1.AnnotationTemplateHash] = "datadog"
		delete(pod.Annotations, v1alpha1.AnnotationNodeHash)
		if f.node(pod.Spec.NodeName).Annotations[resourcesOn] != "" {
			pod.Annotations[v1alpha1.AnnotationNodeHash] = "datadog"
		}
		pod.Spec.Tolerations = slices.DeleteFunc(pod.Spec.Tolerations,
			func(t corev1.Toleration) bool { return t.Key == corev1.TaintNodePIDPressure })
	}
}

func TestDatadogsPodsAreReplacedOnlyIfTheyDiffer(t *testing.T) {
	const replaced = "-n1 +n1:v1"
	for name, tc := range map[string]struct {
		before, after func(*fixture)
		want          string
	}{
		"pinned by affinity": {},
		"pinned by nodeName": {after: func(f *fixture) { f.pod("n1").Spec.Affinity = nil }},
		"the template's matchFields are overwritten": {
			before: func(f *fixture) {
				f.edit(`template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: NotIn, values: [n9]}]}]}}}}}`)
			},
			after: func(f *fixture) {
				required := f.pod("n1").Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
				required.NodeSelectorTerms[0].MatchFields = required.NodeSelectorTerms[0].MatchFields[:1]
			},
		},
		"a canary's label": {after: func(f *fixture) { f.pod("n1").Labels[v1alpha1.LabelCanary] = "true" }},
		"a setting":        {before: func(f *fixture) { f.addSetting("big", bigOnN1) }},
		"a node annotation": {
			before: func(f *fixture) { f.node("n1").Annotations[resourcesOn] = `{"requests":{"cpu":"2"}}` },
		},
		"a renamed setting": {
			before: func(f *fixture) { f.addSetting("big", bigOnN1) },
			after:  func(f *fixture) { f.settings[0].Name = "large" },
		},
		"a new setting": {after: func(f *fixture) { f.addSetting("big", bigOnN1) }, want: replaced},
		"a removed node annotation": {
			before: func(f *fixture) { f.node("n1").Annotations[resourcesOn] = `{"requests":{"cpu":"2"}}` },
			after:  func(f *fixture) { clear(f.node("n1").Annotations) }, want: replaced,
		},
		"another image": {after: func(f *fixture) { f.pod("n1").Spec.Containers[0].Image = "v0" }, want: replaced},
		"another image and a missing setting": {
			before: func(f *fixture) { f.addSetting("big", bigOnN1) },
			after:  func(f *fixture) { f.settings, f.pod("n1").Spec.Containers[0].Image = nil, "v0" }, want: replaced,
		},
		"a removed toleration": {
			after: func(f *fixture) { f.pod("n1").Spec.Tolerations[0] = corev1.Toleration{Key: "gpu"} }, want: replaced,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2, quickly)
			if tc.before != nil {
				tc.before(f)
			}
			f.settle()
			f.leftByDatadog()
			if tc.after != nil {
				tc.after(f)
			}
			f.expect("v1 v1", running)
			f.expectWrites(tc.want)
			f.equal("Datadog's hash", f.pod("n2").Annotations[v1alpha1.AnnotationTemplateHash], "datadog")
			f.expectCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
		})
	}
}

func TestOtherResourcesInTheTemplateGoThroughTheCanary(t *testing.T) {
	f := settled(t, 3, withCanary(""))
	f.leftByDatadog()
	f.edit("template: {spec: {containers: [{name: agent, image: v1, resources: {requests: {cpu: 1}}}]}}")
	f.expect("v1 v1 v1", v1alpha1.StateCanary)
	f.expectWrites("-n1 +n1:v1")
}

func TestFixingTheManifestKeepsThePodsThatHaveNotBeenReplaced(t *testing.T) {
	f := settled(t, 3, withCanary(""))
	f.leftByDatadog()
	f.setImage("mistake")
	f.expect("mistake v1 v1", v1alpha1.StateCanary)
	f.setImage("v1")
	f.wait(time.Hour)
	f.expect("v1 v1 v1", running)
	f.expectWrites("-n1 +n1:mistake -n1 +n1:v1")
}

func TestRemovingASettingKeepsTheAdoptedPodsThatNeverHadIt(t *testing.T) {
	f := settled(t, 2)
	f.leftByDatadog()
	f.addSetting("big", bigOnN1)
	f.eds.Annotations = map[string]string{v1alpha1.AnnotationRollingUpdatePaused: "true"}
	f.settle()
	f.settings, f.eds.Annotations = nil, nil
	f.expect("v1 v1", running)
	f.expectWrites("")
}

func TestAdoptionMakesOneDryRunForEachVariant(t *testing.T) {
	f := settled(t, 20)
	f.addSetting("big", bigOnN1)
	f.settle()
	f.leftByDatadog()
	f.settle()
	f.equal("the dry runs", f.samples, 2)
}

func TestTacksOwnOrphansAreKnownByTheirHash(t *testing.T) {
	f := settled(t, 2)
	f.addSetting("big", bigOnN1)
	f.settle()
	f.orphan()
	f.pod("n2").Spec.PriorityClassName = "set-by-a-webhook-that-is-gone"
	f.settings = nil
	f.settle()
	f.expectWrites("-n1 +n1:v1")
	f.equal("the dry runs", f.samples, 0)
}

func TestAnAdoptedPodWaitsForItsSetting(t *testing.T) {
	for name, tc := range map[string]struct {
		then func(*fixture)
		want string
	}{
		"it arrives": {func(f *fixture) { f.addSetting("big", bigOnN1) }, ""},
		"it arrives with other resources": {func(f *fixture) {
			f.addSetting("big", bigOnN1).Spec.Containers[0].Resources.Requests["cpu"] = resource.MustParse("3")
		}, "-n1 +n1:v1"},
		"it arrives and is deleted": {func(f *fixture) {
			f.addSetting("big", bigOnN1)
			f.settle()
			f.settings = nil
		}, "-n1 +n1:v1"},
		"the label is removed": {func(f *fixture) {
			delete(f.pod("n1").Labels, v1alpha1.LabelSettingName)
		}, "-n1 +n1:v1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := settled(t, 2, withCanary(""))
			f.addSetting("big", bigOnN1)
			f.settle()
			f.leftByDatadog()
			f.settings = nil
			f.wait(time.Hour)
			f.expectWrites("")
			f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonSettingMissing,
				"ExtendedDaemonsetSetting big")

			tc.then(f)
			f.expect("v1 v1", running)
			f.expectWrites(tc.want)
			f.equal("the error", f.hasError(), false)
		})
	}
}

func TestNothingIsAdoptedUntilADryRunSucceeds(t *testing.T) {
	down := apierrors.NewInternalError(errors.New("oops"))
	for name, tc := range map[string]struct {
		specErr, sampleErr error
		kind, reason       string
	}{
		"an invalid spec": {
			apierrors.NewBadRequest("oops"), nil, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec,
		},
		"no verdict on the spec": {down, nil, v1alpha1.ConditionReconciling, v1alpha1.ReasonWriteFailed},
		"no sample":              {nil, down, v1alpha1.ConditionReconciling, v1alpha1.ReasonWriteFailed},
	} {
		for when, first := range map[string]bool{"at first": true, "later": false} {
			t.Run(name+"/"+when, func(t *testing.T) {
				f := settled(t, 2)
				if first {
					f.leftByDatadog()
				} else {
					f.makePodsDatadogsOrphans()
					// A spec is checked again only while its dry run is pending.
					f.eds.Status.Rollout.DryRunPending = tc.specErr != nil
				}
				f.specErr, f.sampleErr = tc.specErr, tc.sampleErr
				f.wait(time.Minute)
				f.expectCondition(tc.kind, tc.reason, "oops")
				f.equal("the owners", len(f.pod("n1").OwnerReferences)+len(f.pod("n2").OwnerReferences), 0)

				f.specErr, f.sampleErr = nil, nil
				f.wait(time.Minute)
				f.expectCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
				f.expectWrites("")
			})
		}
	}
}

func TestARunningDaemonStartsNoPodBesideDatadogs(t *testing.T) {
	f := settled(t, 2)
	f.pod("n1").OwnerReferences = datadogsReplicaSet
	delete(f.pod("n1").Labels, v1alpha1.LabelManaged)
	f.removePods("n2")
	f.settle()
	f.expectWrites("+n2:v1")
	f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonOwnedByDatadog, "replica set agent-dd")
	f.removePods("n1")
	f.settle()
	f.expectWrites("+n1:v1")
}

func TestANodeWhoseNewPodsKeepBeingDeletedGetsThemEverMoreSlowly(t *testing.T) {
	f := settled(t, 2)
	var waits []string
	for range 9 {
		lost := f.Now()
		f.removePods("n1")
		for f.settle(); len(f.podsOn("n1")) == 0; f.settle() {
			f.JumpTo(f.requeueTime())
		}
		waits = append(waits, f.Now().Sub(lost).String())
	}
	f.equal("the waits", strings.Join(waits, " "), "0s 0s 5s 10s 20s 40s 1m20s 2m0s 2m0s")
	f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonPodsKeepBeingDeleted,
		"named agent in any namespace")
	f.equal("the events", f.events, []string{v1alpha1.ReasonPodsKeepBeingDeleted})

	f.log = nil
	f.removePods("n2")
	f.settle()
	f.expectWrites("+n2:v1")
	f.wait(time.Minute)
	f.equal("the error", f.hasError(), false)
	f.equal("the requeue is off", f.requeueTime().IsZero(), true)
}

func TestOrdinaryDeletionsCauseNoBackoff(t *testing.T) {
	for name, remove := range map[string]func(*fixture){
		"a drain":         func(f *fixture) { f.node("n1").Spec.Unschedulable = true; f.removePods("n1") },
		"of an older pod": func(f *fixture) { f.Sleep(time.Minute); f.removePods("n1") },
		"a rollout":       func(f *fixture) { f.setImage(imageOf(f.pod("n1")) + "1") },
		"an eviction": func(f *fixture) {
			pod := f.pod("n1")
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(f.Now())), new(int64(30))
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := settled(t, 1)
			for range 5 {
				before := f.pod("n1").UID
				remove(f)
				f.settle()
				f.equal("the pod is new", f.pod("n1").UID != before, true)
			}
		})
	}
}

func TestACanaryIsNotSkippedForPodsThatAllAwaitTheirSetting(t *testing.T) {
	const bigEverywhere = "containers: [{name: agent, resources: {requests: {cpu: 2}}}]"
	f := settled(t, 2, withCanary(""))
	f.addSetting("big", bigEverywhere)
	f.settle()
	f.leftByDatadog()
	f.settings = nil
	f.wait(time.Hour)
	f.expectWrites("")
	f.expectCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonSettingMissing, "such as big")

	f.addSetting("big", bigEverywhere)
	f.expect("v1 v1", running)
	f.expectWrites("")
}
