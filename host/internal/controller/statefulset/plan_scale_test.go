package statefulset

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
)

func TestPlanSlotsSkipReservedOrdinals(t *testing.T) {
	settled(t, 4, "ordinals: {start: 2}\nreserveOrdinals: [3, 5-6]").runs("2:v1 4:v1 7:v1 8:v1")
	settled(t, 2, "reserveOrdinals: [5-7, 1-999999999]").runs("0:v1 1000000000:v1")

	w := settled(t, 2, "reserveOrdinals: [6-5]")
	w.runs("")
	w.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec)
}

func TestOnlyThePlainSpellingOfAnOrdinalCounts(t *testing.T) {
	for name, want := range map[string]bool{"db-0": true, "db-10": true, "db-01": false, "db-+1": false, "db--1": false, "db-": false, "db-a-1": false, "db1": false} {
		if _, got := ordinalOf(name, "db"); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestANewPodHasItsIdentityClaimsAndGatesOnce(t *testing.T) {
	w := settled(t, 1, `serviceName: svc
volumeClaimTemplates: [{metadata: {name: z}}, {metadata: {name: a}}]`)
	w.edit("template: {spec: {readinessGates: [{conditionType: InPlaceUpdateReady}]}}")
	w.settle()
	w.did("")

	w.edit("template: {spec: {volumes: [{name: tmp}, {name: a}]}}")
	w.settle()
	spec := w.pods[0].Spec
	w.equal("identity", []string{spec.Hostname, spec.Subdomain, w.pods[0].Labels["apps.kubernetes.io/pod-index"]}, "[db-0 svc 0]")
	w.equal("gates", spec.ReadinessGates, "[{InPlaceUpdateReady} {KruisePodReady}]")
	w.equal("volumes", []any{len(spec.Volumes), spec.Volumes[0].Name, spec.Volumes[1].PersistentVolumeClaim.ClaimName}, "[3 z a-db-0]")
	w.equal("the claim's labels", w.claims["z-db-0"].Labels["app"], "db")
	w.equal("its mark for Argo CD", w.claims["z-db-0"].Annotations["argocd.argoproj.io/sync-options"], "Prune=false")
}

func TestOnePassCreatesOnlySoManyPods(t *testing.T) {
	a, _ := newWorld(t, 10*maxCreates, parallel).decide()
	if len(a.creates) != maxCreates {
		t.Errorf("it creates %d pods, want %d", len(a.creates), maxCreates)
	}
}

func TestOrderedReadyFillsBeforeItRemoves(t *testing.T) {
	w := settled(t, 3, "")
	w.sick[3] = true
	w.edit("reserveOrdinals: [1]")
	w.settle()
	w.did("create 3")
	w.sick[3] = false
	w.settle()
	w.did("delete 1")
}

func TestPodsThatAnAbandonedRevisionBrokeDoNotBlockAScaleDown(t *testing.T) {
	w := settled(t, 3, rolling(inPlace+", maxUnavailable: 2"))
	w.setImage("bad")
	w.settle()
	w.runs("0:v1 1:bad 2:bad")
	w.edit("replicas: 1")
	w.setImage("v2")
	w.settle()
	w.runs("0:v2")
}

func TestResizesThatNeverComeDoNotBlockAScaleDown(t *testing.T) {
	w := settled(t, 3, rolling(inPlace+", maxUnavailable: 2"))
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100")}
	w.set.Generation++
	w.pass()
	w.did("patch 1, patch 2")
	w.edit("replicas: 1")
	w.settle()
	w.runs("0:v1")
}

func TestPlanOrderedReadyWakesForMinReadySeconds(t *testing.T) {
	w := settled(t, 2, rolling("minReadySeconds: 10"))
	w.runs("0:v1")
	w.equal("alarm", w.alarm, w.now.Add(10*time.Second))
	for range 2 {
		w.sleep(10 * time.Second)
		w.settle()
	}
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	w.equal("the alarm is off", w.alarm.IsZero(), true)
}

func TestPlanTheScaleBudget(t *testing.T) {
	t.Run("an unready pod spends one", func(t *testing.T) {
		w := settled(t, 2, parallel+"scaleStrategy: {maxUnavailable: 3}")
		w.sicken(1)
		w.edit("replicas: 8")
		w.pass()
		w.did("create 2, create 3")
	})
	t.Run("a terminating unready pod spends one too", func(t *testing.T) {
		w := settled(t, 1, parallel+"scaleStrategy: {maxUnavailable: 2}")
		w.sicken(0)
		w.pods[0].DeletionTimestamp = &metav1.Time{Time: w.now}
		w.edit("replicas: 3")
		w.pass()
		w.did("create 1")
	})
	t.Run("one is enough to replace a failed pod", func(t *testing.T) {
		w := settled(t, 2, parallel+"scaleStrategy: {maxUnavailable: 1}")
		w.pods[1].Status.Phase = corev1.PodFailed
		w.settle()
		w.did("delete 1, create 1")
	})
}

// hooked returns a set whose pods all have the label of its preDelete hook.
func hooked(t *testing.T, replicas int, spec string) *world {
	w := settled(t, replicas, spec+"lifecycle: {preDelete: {labelsHandler: {hook: x}, markPodNotReady: true}}")
	for _, pod := range w.pods {
		pod.Labels["hook"] = "x"
	}
	return w
}

func (w *world) states() []lifecycle.State {
	var states []lifecycle.State
	for _, ordinal := range sortedKeys(w.pods) {
		states = append(states, lifecycle.StateOf(w.pods[ordinal]))
	}
	return states
}

func TestPlanOrderedReadyWaitsForOneHeldPodAtATime(t *testing.T) {
	w := hooked(t, 3, "")
	w.edit("replicas: 1")
	w.settle()
	w.equal("states", w.states(), "[Normal Normal PreparingDelete]")
	for _, ordinal := range []int{2, 1} {
		w.equal("ready", pods.IsReady(w.pods[ordinal]), false)
		delete(w.pods[ordinal].Labels, "hook")
		w.settle()
	}
	w.did("delete 2, delete 1")
}

func TestACancelledScaleDownIsUndone(t *testing.T) {
	w := hooked(t, 2, withClaims+"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}\n")
	w.edit("replicas: 1")
	w.settle()
	w.edit("replicas: 2")
	w.settle()
	w.did("")
	w.equal("states", w.states(), "[Normal Normal]")
	w.equal("the claim's mark", w.claims["data-db-1"].Annotations[annotationScaledAway], "")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestPlanANewPodIsUnavailableUntilPreNormalIsFull(t *testing.T) {
	w := settled(t, 2, "lifecycle: {preNormal: {labelsHandler: {a: x}, finalizersHandler: [b]}}")
	w.pods[0].Labels["a"] = "x"
	w.settle()
	w.equal("states", w.states(), "[PreparingNormal]")
	w.pods[0].Finalizers = []string{"b"}
	w.settle()
	w.equal("states", w.states(), "[Normal PreparingNormal]")
}

func TestClaimOwners(t *testing.T) {
	const both = withClaims + "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}"
	t.Run("a claim gets an owner only once its surplus pod is gone", func(t *testing.T) {
		w := settled(t, 3, both)
		w.edit("replicas: 2")
		w.pass()
		w.pass()
		w.equal("owners", w.claims["data-db-2"].OwnerReferences, "[]")
		w.settle()
		w.equal("owners", []any{w.claims["data-db-2"].OwnerReferences[0].Name, w.claims["data-db-1"].OwnerReferences}, "[db-2 []]")
	})
	for _, regret := range []string{"replicas: 1", "persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}"} {
		t.Run("until then it is kept by "+regret, func(t *testing.T) {
			w := settled(t, 1, both)
			w.edit("replicas: 0")
			w.pass()
			delete(w.pods, 0)
			w.edit(regret)
			w.settle()
			claim := w.claims["data-db-0"]
			w.equal("owners and mark", []any{claim.OwnerReferences, claim.Annotations[annotationScaledAway]}, "[[] ]")
		})
	}
	t.Run("a claim that was retained in a scale-down outlives a change to Delete", func(t *testing.T) {
		w := settled(t, 2, withClaims)
		w.edit("replicas: 1")
		w.settle()
		w.edit(both)
		w.settle()
		w.equal("owners", w.claims["data-db-1"].OwnerReferences, "[]")
	})
	t.Run("no pod is created while an earlier namesake owns its claim", func(t *testing.T) {
		w := settled(t, 1, both)
		w.edit("replicas: 0")
		w.settle()
		w.edit("replicas: 1")
		w.settle()
		w.did("delete 0")
		delete(w.claims, "data-db-0")
		w.settle()
		w.did("create 0")
	})
	t.Run("updates and failures keep the claims", func(t *testing.T) {
		w := settled(t, 2, both)
		before := w.claims["data-db-1"]
		w.pods[1].Status.Phase = corev1.PodFailed
		w.setImage("v2")
		w.settle()
		w.equal("the same claim", w.claims["data-db-1"] == before, true)
	})
	t.Run("a claim that version 1 gave to the set is taken back", func(t *testing.T) {
		w := settled(t, 1, both)
		w.set.Finalizers = nil
		w.claims["data-db-0"].OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w.set, ownKind)}
		w.decide()
		w.stands(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing))
		w.settle()
		w.equal("owners and finalizers", []any{w.claims["data-db-0"].OwnerReferences, len(w.set.Finalizers)}, "[[] 1]")
		w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	})
	t.Run("a pending pod gets its lost claim again", func(t *testing.T) {
		w := newWorld(t, 1, withClaims)
		w.pass()
		clear(w.claims)
		w.pass()
		w.equal("claims", sortedKeys(w.claims), "[data-db-0]")
	})
}

func TestAPodIsUpdatedOnlyOnceItsVolumeHasGrown(t *testing.T) {
	w := settled(t, 2, withClaims+"volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}")
	w.set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("2Gi")}
	w.setImage("v2")
	requests := func() []any {
		return []any{w.claims["data-db-0"].Spec.Resources.Requests.Storage(), w.claims["data-db-1"].Spec.Resources.Requests.Storage()}
	}
	w.settle()
	w.did("")
	w.equal("requests", requests(), "[1Gi 2Gi]")

	claim := w.claims["data-db-1"]
	claim.Status.Conditions = []corev1.PersistentVolumeClaimCondition{{Type: corev1.PersistentVolumeClaimFileSystemResizePending, Status: corev1.ConditionTrue}}
	w.settle()
	w.did("delete 1, create 1")
	w.equal("requests", requests(), "[1Gi 2Gi]")
	claim.Status.Capacity = claim.Spec.Resources.Requests
	w.settle()
	w.equal("requests", requests(), "[2Gi 2Gi]")
}

func TestAClaimOfAnotherClassIsReported(t *testing.T) {
	w := settled(t, 1, withClaims+"volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}")
	w.set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = new("fast")
	w.setImage("v2")
	w.settle()
	w.did("")
	w.stands(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonCannotUpdate)
}

func TestHistoryKeepsWhatIsInUseAndHealsItself(t *testing.T) {
	w := settled(t, 2, "revisionHistoryLimit: 1\n"+rolling("partition: 1"))
	first := w.set.Status.CurrentRevision
	for _, image := range []string{"v2", "v3", "v4", "v5"} {
		w.setImage(image)
		w.settle()
	}
	w.equal("revisions", []any{len(w.revisions), slices.Contains(sortedKeys(w.revisions), first)}, "[3 true]")

	w.log, w.set.Status.CollisionCount = nil, 7 // As if the name were another controller's.
	delete(w.revisions, w.set.Status.UpdateRevision)
	w.settle()
	w.did("")
}

func TestAClaimGetsItsMarksForArgoCDBack(t *testing.T) {
	w := settled(t, 1, withClaims)
	w.claims["data-db-0"].Annotations = nil
	w.settle()
	w.equal("its annotations", labels.Set(w.claims["data-db-0"].Annotations), keepFromArgoCD)
}

func TestAPlanFollowsThePodsThatExistAndNotTheReplicas(t *testing.T) {
	w := settled(t, 3, parallel+rolling("maxUnavailable: 50%"))
	w.edit("replicas: 100000")
	w.setImage("v2")
	var a *actions
	if allocations := testing.AllocsPerRun(1, func() { a, _ = w.decide() }); allocations > 50_000 {
		t.Errorf("a plan made %v allocations, which is in step with the replicas", allocations)
	}
	w.equal("creates and updates", []int{len(a.creates), len(a.updates)}, []int{maxCreates, 0})
}

func TestStatusNamesThePodThatASetWaitsFor(t *testing.T) {
	waiting := func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses[0].State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	}
	cases := map[string]func(*corev1.Pod){
		"pod db-1 is not ready":                         func(*corev1.Pod) {},
		"pod db-1 has container db in CrashLoopBackOff": waiting,
		"pod db-1 cannot be scheduled: no room": func(pod *corev1.Pod) {
			pod.Spec.NodeName, pod.Status.Phase = "", corev1.PodPending
			pod.Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "no room",
			}}
		},
		"pod db-1 is terminating, and waits for finalizer a.io/b": func(pod *corev1.Pod) {
			pod.DeletionTimestamp, pod.Finalizers = &metav1.Time{}, []string{"a.io/b"}
		},
		"pod db-1 waits for readiness gate a.io/lb": func(pod *corev1.Pod) {
			pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: "a.io/lb"})
		},
	}
	for want, change := range cases {
		w := settled(t, 2, "")
		w.sicken(1)
		w.pods[1].Spec.NodeName = "node"
		w.sleep(time.Minute)
		change(w.pods[1])
		w.decide()
		w.says(v1alpha1.ConditionReady, want)
	}
}
