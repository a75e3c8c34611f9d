package statefulset_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestReservedOrdinalsAreSkipped(t *testing.T) {
	settled(t, 4, "ordinals: {start: 2}\nreserveOrdinals: [3, 5-6]").runs("2:v1 4:v1 7:v1 8:v1")
	settled(t, 2, "reserveOrdinals: [5-7, 1-999999999]").runs("0:v1 1000000000:v1")

	f := settled(t, 2, "reserveOrdinals: [6-5]")
	f.runs("")
	f.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec)
}

func TestOnlyThePlainSpellingOfAnOrdinalCounts(t *testing.T) {
	for name, want := range map[string]bool{
		"db-0": true, "db-10": true,
		"db-01": false, "db-+1": false, "db--1": false, "db-": false, "db-a-1": false, "db1": false,
	} {
		if _, got := statefulset.OrdinalOf(name, "db"); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestANewPodHasItsIdentityClaimsAndGatesOnce(t *testing.T) {
	f := settled(t, 1, `serviceName: svc
volumeClaimTemplates: [{metadata: {name: z}}, {metadata: {name: a}}]`)
	f.edit("template: {spec: {readinessGates: [{conditionType: InPlaceUpdateReady}]}}")
	f.Settle()
	f.did("")

	f.edit("template: {spec: {volumes: [{name: tmp}, {name: a}]}}")
	f.Settle()
	spec := f.pod(0).Spec
	f.equal("identity", []string{spec.Hostname, spec.Subdomain, f.pod(0).Labels["apps.kubernetes.io/pod-index"]},
		"[db-0 svc 0]")
	f.equal("gates", spec.ReadinessGates, "[{InPlaceUpdateReady} {KruisePodReady}]")
	f.equal("volumes", []any{len(spec.Volumes), spec.Volumes[0].Name, spec.Volumes[1].PersistentVolumeClaim.ClaimName},
		"[3 z a-db-0]")
	f.equal("the claim's labels", f.claim("z-db-0").Labels["app"], "db")
	f.equal("its mark for Argo CD", f.claim("z-db-0").Annotations["argocd.argoproj.io/sync-options"], "Prune=false")
}

func TestOneReconcileCreatesOnlySoManyPods(t *testing.T) {
	f := unstarted(t, 10*statefulset.MaxCreates, parallel)
	f.reconcile()
	f.equal("the pods", len(f.pods()), statefulset.MaxCreates)
}

func TestOrderedReadyFillsBeforeItRemoves(t *testing.T) {
	f := settled(t, 3, "")
	f.setUnready(3, true)
	f.edit("reserveOrdinals: [1]")
	f.Settle()
	f.did("create 3")
	f.setUnready(3, false)
	f.Settle()
	f.did("delete 1")
}

func TestPodsThatAnAbandonedRevisionBrokeDoNotBlockAScaleDown(t *testing.T) {
	f := settled(t, 3, rolling(inPlace+", maxUnavailable: 2"))
	f.setImage("bad")
	f.Settle()
	f.runs("0:v1 1:bad 2:bad")
	f.edit("replicas: 1")
	f.setImage("v2")
	f.Settle()
	f.runs("0:v2")
}

func TestResizesThatNeverComeDoNotBlockAScaleDown(t *testing.T) {
	f := settled(t, 3, rolling(inPlace+", maxUnavailable: 2"))
	f.setRequest("cpu: 100")
	f.reconcile()
	f.did("patch 1, patch 2")
	f.edit("replicas: 1")
	f.Settle()
	f.runs("0:v1")
}

func TestAnInfeasibleResizeDoesNotBlockThePodsThatItsBudgetNeeds(t *testing.T) {
	f := settled(t, 2, rolling(inPlace))
	f.Create(&policyv1.PodDisruptionBudget{}, "{metadata: {name: two}, spec: {minAvailable: 2, selector: {}}}")
	f.setRequest("cpu: 100")
	f.reconcile()
	f.did("patch 1")
	f.edit("replicas: 4")
	f.Advance(time.Hour)
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestPlanOrderedReadyWakesForMinReadySeconds(t *testing.T) {
	f := settled(t, 2, rolling("minReadySeconds: 10"))
	f.runs("0:v1")
	f.equal("the requeue", f.requeueTime(), f.Now().Add(10*time.Second))
	for range 2 {
		f.Sleep(10 * time.Second)
		f.Settle()
	}
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	f.equal("nothing is requeued", f.requeueTime().IsZero(), true)
}

func TestPlanTheScaleBudget(t *testing.T) {
	t.Run("an unready pod spends one", func(t *testing.T) {
		f := settled(t, 2, parallel+"scaleStrategy: {maxUnavailable: 3}")
		f.setUnready(1, true)
		f.edit("replicas: 8")
		f.reconcile()
		f.did("create 2, create 3")
	})
	t.Run("a terminating unready pod spends one too", func(t *testing.T) {
		f := settled(t, 1, parallel+"scaleStrategy: {maxUnavailable: 2}")
		f.setUnready(0, true)
		f.Must(f.Client.Delete(t.Context(), f.pod(0)))
		f.edit("replicas: 3")
		f.reconcile()
		f.did("create 1")
	})
	t.Run("one is enough to replace a failed pod", func(t *testing.T) {
		f := settled(t, 2, parallel+"scaleStrategy: {maxUnavailable: 1}")
		f.fail(1)
		f.Settle()
		f.did("delete 1, create 1")
	})
}

// hooked returns a set whose pods all have the label of its preDelete hook.
func hooked(t *testing.T, replicas int, spec string) *fixture {
	f := settled(t, replicas, spec+"lifecycle: {preDelete: {labelsHandler: {hook: x}, markPodNotReady: true}}")
	for ordinal := range replicas {
		f.label(ordinal, "hook", "x")
	}
	return f
}

func TestPlanOrderedReadyWaitsForOneHeldPodAtATime(t *testing.T) {
	f := hooked(t, 3, "")
	f.edit("replicas: 1")
	f.Settle()
	f.equal("states", f.states(), "[Normal Normal PreparingDelete]")
	for _, ordinal := range []int{2, 1} {
		f.equal("ready", pods.IsReady(f.pod(ordinal)), false)
		f.unlabel(ordinal, "hook")
		f.Settle()
	}
	f.did("delete 2, delete 1")
}

func TestACancelledScaleDownIsUndone(t *testing.T) {
	f := hooked(t, 2, withClaims+"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}\n")
	f.edit("replicas: 1")
	f.Settle()
	f.edit("replicas: 2")
	f.Settle()
	f.did("")
	f.equal("states", f.states(), "[Normal Normal]")
	f.equal("the claim's mark", f.claim("data-db-1").Annotations[statefulset.AnnotationScaledAway], "")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestPlanANewPodIsUnavailableUntilPreNormalIsFull(t *testing.T) {
	f := settled(t, 2, "lifecycle: {preNormal: {labelsHandler: {a: x}, finalizersHandler: [b]}}")
	f.label(0, "a", "x")
	f.Settle()
	f.equal("states", f.states(), "[PreparingNormal]")
	f.editPod(0, func(pod *corev1.Pod) { pod.Finalizers = []string{"b"} })
	f.Settle()
	f.equal("states", f.states(), "[Normal PreparingNormal]")
}

func TestClaimOwners(t *testing.T) {
	const both = withClaims + "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}"
	t.Run("a claim gets an owner only once its surplus pod is gone", func(t *testing.T) {
		f := settled(t, 3, both)
		f.Paused = kube.GarbageCollector
		f.edit("replicas: 2")
		f.reconcile()
		f.reconcile()
		f.equal("owners", f.claim("data-db-2").OwnerReferences, "[]")
		f.Settle()
		f.equal("owners", []any{f.claim("data-db-2").OwnerReferences[0].Name, f.claim("data-db-1").OwnerReferences},
			"[db-2 []]")
	})
	for _, regret := range []string{"replicas: 1", "persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}"} {
		t.Run("until then it is kept by "+regret, func(t *testing.T) {
			f := settled(t, 1, both)
			f.edit("replicas: 0")
			f.reconcile()
			f.lose(0)
			f.edit(regret)
			f.Settle()
			claim := f.claim("data-db-0")
			f.equal("owners and mark",
				[]any{claim.OwnerReferences, claim.Annotations[statefulset.AnnotationScaledAway]}, "[[] ]")
		})
	}
	t.Run("a claim that was retained in a scale-down outlives a change to Delete", func(t *testing.T) {
		f := settled(t, 2, withClaims)
		f.edit("replicas: 1")
		f.Settle()
		f.edit(both)
		f.Settle()
		f.equal("owners", f.claim("data-db-1").OwnerReferences, "[]")
	})
	t.Run("no pod is created while an earlier namesake owns its claim", func(t *testing.T) {
		f := settled(t, 1, both)
		f.Paused = kube.GarbageCollector
		f.edit("replicas: 0")
		f.Settle()
		f.edit("replicas: 1")
		f.Settle()
		f.did("delete 0")
		f.Paused = 0
		f.Settle()
		f.did("create 0")
	})
	t.Run("updates and failures keep the claims", func(t *testing.T) {
		f := settled(t, 2, both)
		before := f.claim("data-db-1")
		f.fail(1)
		f.setImage("v2")
		f.Settle()
		f.equal("the same claim", f.claim("data-db-1") == before, true)
	})
	t.Run("a claim that version 1 gave to the set is taken back", func(t *testing.T) {
		f := settled(t, 1, both)
		simtest.Overwrite(f.Cluster, f.set(), func(set *v1alpha1.StatefulSet) { set.Finalizers = nil })
		owner := metav1.NewControllerRef(f.set(), v1alpha1.GroupVersion.WithKind(v1alpha1.KindStatefulSet))
		f.editClaim("data-db-0", func(claim *corev1.PersistentVolumeClaim) {
			claim.OwnerReferences = []metav1.OwnerReference{*owner}
		})
		f.reconcile()
		f.stands(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing))
		f.Settle()
		f.equal("owners and finalizers", []any{f.claim("data-db-0").OwnerReferences, len(f.set().Finalizers)}, "[[] 1]")
		f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	})
	t.Run("a pending pod gets its lost claim again", func(t *testing.T) {
		f := unstarted(t, 1, withClaims)
		f.Paused = kube.Nodes
		f.Settle()
		f.Remove(f.claim("data-db-0"))
		f.reconcile()
		f.equal("the only claim", []any{len(f.claims()), f.claim("data-db-0") != nil}, "[1 true]")
	})
}

func TestAPodIsUpdatedOnlyOnceItsVolumeHasGrown(t *testing.T) {
	f := settled(t, 2, withClaims+"volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}")
	f.setClaimSize("2Gi")
	f.setImage("v2")
	requests := func() []any {
		return []any{
			f.claim("data-db-0").Spec.Resources.Requests.Storage(),
			f.claim("data-db-1").Spec.Resources.Requests.Storage(),
		}
	}
	f.Settle()
	f.did("")
	f.equal("requests", requests(), "[1Gi 2Gi]")

	f.editClaim("data-db-1", func(claim *corev1.PersistentVolumeClaim) {
		claim.Status.Conditions = []corev1.PersistentVolumeClaimCondition{
			{Type: corev1.PersistentVolumeClaimFileSystemResizePending, Status: corev1.ConditionTrue},
		}
	})
	f.Settle()
	f.did("delete 1, create 1")
	f.equal("requests", requests(), "[1Gi 2Gi]")
	f.finishExpansion("data-db-1")
	f.Settle()
	f.equal("requests", requests(), "[2Gi 2Gi]")
}

func TestAClaimOfAnotherClassIsReported(t *testing.T) {
	f := settled(t, 1, withClaims+"volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}")
	f.edit("volumeClaimTemplates: [{spec: {storageClassName: fast}}]")
	f.setImage("v2")
	f.Settle()
	f.did("")
	f.stands(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonCannotUpdate)
}

func TestHistoryKeepsWhatIsInUseAndHealsItself(t *testing.T) {
	f := settled(t, 2, "revisionHistoryLimit: 1\n"+rolling("partition: 1"))
	first := f.status().CurrentRevision
	for _, image := range []string{"v2", "v3", "v4", "v5"} {
		f.setImage(image)
		f.Settle()
	}
	revisions := simtest.List[*appsv1.ControllerRevision](f.Cluster)
	f.equal("revisions", []any{len(revisions), f.revision(first) != nil}, "[3 true]")

	f.Writes = nil
	// With this count, the revision's name looks like one that another controller has chosen.
	f.editStatus(func(status *v1alpha1.StatefulSetStatus) { status.CollisionCount = 7 })
	f.Remove(f.revision(f.status().UpdateRevision))
	f.Settle()
	f.did("")
}

func TestAClaimGetsItsMarksForArgoCDBack(t *testing.T) {
	f := settled(t, 1, withClaims)
	f.editClaim("data-db-0", func(claim *corev1.PersistentVolumeClaim) { claim.Annotations = nil })
	f.Settle()
	f.equal("its annotations", labels.Set(f.claim("data-db-0").Annotations), statefulset.KeepFromArgoCD)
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
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse,
				Reason: corev1.PodReasonUnschedulable, Message: "no room",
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
		f := settled(t, 2, "")
		f.setUnready(1, true)
		f.Sleep(time.Minute)
		f.editPod(1, change)
		f.reconcile()
		f.says(v1alpha1.ConditionReady, want)
	}
}
