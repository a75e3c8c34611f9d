package uniteddeployment_test

import (
	"context"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/uniteddeployment"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestASubsetThatSurgesIsAvailableOnlyOnceItHasFinished(t *testing.T) {
	c := newClones(t, inClone("updateStrategy: {maxUnavailable: 0, maxSurge: 1}"))
	released := false
	c.Plugins.Set("judge", &strategytest.Plugin{Judge: func(request *abi.JudgeRequest) abi.JudgeResponse {
		target := 1
		for _, item := range request.Items {
			if released && item.Updated && item.Available {
				target++
				for _, pod := range c.pods(item.Name) {
					if pods.IsActive(pod) && (!pods.IsReady(pod) || pod.Spec.Containers[0].Image == "v1") {
						t.Errorf("subset %s counts as available, in spite of pod %s", item.Name, pod.Name)
					}
				}
			}
		}
		if target > len(request.Items) {
			return abi.JudgeResponse{Verdict: abi.VerdictProceed}
		}
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: &target}
	}})
	c.patch("plugins: [{name: judge}]")
	c.expectReady("a/v1:3 b/v1:3")

	c.release("bad")
	c.expect("a/bad:1 a/v1:3 b/v1:3", "Reconciling/Progressing", "subset a")
	c.request(v1alpha1.VerbAbort)
	c.expect("a/v1:3 b/v1:3", "Stalled/Aborted", "")
	c.Equal("the fewest ready pods", c.fewestReady, 6)

	released = true
	c.release("v2")
	c.expectReady("a/v2:3 b/v2:3")
	c.Equal("the fewest ready pods", c.fewestReady, 6)
}

func TestAPartitionInTheOtherSpellingIsReplaced(t *testing.T) {
	c := newClones(t, inClone("updateStrategy: {type: InPlaceOnly}"))
	before := c.identities()
	simtest.Update(c.Cluster, c.set("a"), func(set *v1alpha1.CloneSet) {
		set.Spec.UpdateStrategy.Partition = new(intstr.FromString("100%"))
	})
	c.patch("updateStrategy: {manualUpdate: {partitions: {a: 2}}}")
	c.expectReady("a/v1:3 b/v1:3")
	update := c.set("a").Spec.UpdateStrategy
	c.Equal("the partitions", []any{update.Partition, update.RollingUpdate.Partition}, "[<nil> 2]")

	c.release("v2")
	c.expect("a/v1:2 a/v2:1 b/v2:3", "Ready/PartitionReached", "")
	c.patch("updateStrategy: null")
	c.expectReady("a/v2:3 b/v2:3")
	c.Equal("the pods", c.identities(), before)
}

func TestStatusNamesWhatACloneSetWaitsFor(t *testing.T) {
	for name, tc := range map[string]struct{ spec, census, state, message string }{
		"a pause": {
			templateWith("v2") + ", updateStrategy: {paused: true}",
			"a/v1:3 b/v1:3", "Reconciling/Progressing", "subset a has 3 of 3 pods available and 0 updated: Paused",
		},
		"OnDelete": {
			templateWith("v2") + ", updateStrategy: {type: OnDelete}",
			"a/v1:3 b/v1:3", "Reconciling/Progressing", "OnDelete",
		},
		"a missed deadline": {
			templateWith("bad") + ", progressDeadlineSeconds: 60",
			"a/bad:1 a/v1:2 b/bad:1 b/v1:2", "Reconciling/Progressing", "ProgressDeadlineExceeded",
		},
		"a change that cannot be made in place": {
			"template: {spec: {hostname: other}}, updateStrategy: {type: InPlaceOnly}",
			"a/v1:3 b/v1:3", "Stalled/SubsetStalled", "cannot be updated in place",
		},
		"a pod that is refused": {
			"template: {spec: {containers: [{name: app}]}}", "a/v1:3 b/v1:3", "Stalled/InvalidSpec", "image",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClones(t)
			c.patch(inClone(tc.spec))
			c.expect(tc.census, tc.state, tc.message)
		})
	}
}

func TestReservedPodsDoNotHoldUpACloneSetsUpdate(t *testing.T) {
	c := newClones(t, `topology: {scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}},
		subsets: [{name: a, maxReplicas: 4, nodeSelectorTerm: {matchExpressions: [{key: own, operator: Exists}]}},
			{name: b}]}`, inClone("updateStrategy: {maxUnavailable: 1}"))
	c.expectReady("a/v1:4 b/v1:6")
	c.Equal("the reserved pods", c.ud().Status.ReservedPods, 4)

	c.release("v2")
	c.expectReady("a/v2:4 b/v2:6")
	c.Equal("maxUnavailable after the update", c.set("a").Spec.UpdateStrategy.Settings().MaxUnavailable, 1)

	c.AddNode("own", map[string]string{"own": "yes"})
	c.expectReady("a/v2:4 b/v2:2")
}

func TestAChangeToOrFromCloneSetsKeepsEverySubsetServing(t *testing.T) {
	for _, other := range []string{deployments, statefulSets, advanced} {
		t.Run(other, func(t *testing.T) {
			c := newClones(t)
			c.patch("template: {cloneSetTemplate: null, " + other + ": {spec: {" + templateWith("v2") + "}}}")
			c.expectReady("a/v2:3 b/v2:3")
			c.Equal("the fewest ready pods", c.fewestReady, 6)
			c.Equal("the CloneSets left", len(simtest.List[*v1alpha1.CloneSet](c.Cluster)), 0)

			c.patch("template: {"+other+": null}", inClone(templateWith("v3")))
			c.expectReady("a/v3:3 b/v3:3")
			c.Equal("the fewest ready pods", c.fewestReady, 6)
			c.Equal("the other workloads left",
				len(c.workloads())+len(simtest.List[*v1alpha1.StatefulSet](c.Cluster)), 0)
		})
	}
}

func TestACloneSetTakesOnlyItsOwnClaimsWithIt(t *testing.T) {
	c := newClones(t, inClone(claimTemplates))
	claims := func() []*corev1.PersistentVolumeClaim { return simtest.List[*corev1.PersistentVolumeClaim](c.Cluster) }
	c.patch("topology: {subsets: [{name: a}]}")
	c.expectReady("a/v1:6")
	c.Equal("the claims", len(claims()), 6)

	// The StatefulSet gets the name of the CloneSet.
	c.patch("template: {cloneSetTemplate: null, statefulSetTemplate: {spec: {" + templateWith("v2") + ", " +
		claimTemplates + ", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}")
	c.expectReady("a/v2:6")
	c.Equal("the claims", len(claims()), 6)
	for _, claim := range claims() {
		c.Equal("the deletion of "+claim.Name, claim.DeletionTimestamp != nil, false)
	}
}

const orphaning = client.PropagationPolicy(metav1.DeletePropagationOrphan)

// handToKruise leaves the pods, claims and revisions as OpenKruise's CloneSets would have them. It returns a
// function that orphans them.
func (c *clones) handToKruise() (orphan func()) {
	c.Must(c.Client.Delete(context.Background(), c.ud().DeepCopy(), orphaning))
	c.Advance(time.Minute)
	for _, subset := range []string{"a", "b"} {
		c.Must(c.Client.Delete(context.Background(), c.set(subset).DeepCopy(), orphaning))
	}
	c.Advance(time.Minute)
	setOwners := func(owners func(pod *corev1.Pod) []metav1.OwnerReference) {
		for _, pod := range c.activePods() {
			simtest.Overwrite(c.Cluster, pod, func(pod *corev1.Pod) {
				pod.OwnerReferences = owners(pod)
				delete(pod.Labels, v1alpha1.LabelManaged)
			})
		}
	}
	// A live object with the owner's UID keeps the garbage collector away.
	keeper := &corev1.ConfigMap{}
	c.Create(keeper, "{metadata: {name: keeper}}")
	setOwners(func(pod *corev1.Pod) []metav1.OwnerReference {
		return []metav1.OwnerReference{{
			APIVersion: "apps.kruise.io/v1alpha1", Kind: "CloneSet", Name: pod.Name[:strings.LastIndex(pod.Name, "-")],
			UID: keeper.UID, Controller: new(true),
		}}
	})
	return func() { setOwners(func(*corev1.Pod) []metav1.OwnerReference { return nil }) }
}

func TestThePodsOfOpenKruisesCloneSetsAreTakenOver(t *testing.T) {
	c := newClones(t, inClone(claimTemplates))
	before, orphan := c.identities(), c.handToKruise()
	// Under another name, the usual names of the workloads are not those of the old sets.
	ud := c.manifest(inClone(claimTemplates))
	ud.Name, c.name = "other", "other"
	c.Create(ud, "{}")
	c.expect("a/v1:3 b/v1:3", "Stalled/SubsetOwnedElsewhere", "--cascade=orphan cloneset.apps.kruise.io web-a-")
	orphan()
	c.expectReady("a/v1:3 b/v1:3")
	c.Equal("the pods and claims", c.identities(), before)
	for _, claim := range simtest.List[*corev1.PersistentVolumeClaim](c.Cluster) {
		c.Equal("the owner of "+claim.Name, metav1.IsControlledBy(claim, c.set(subsetOf(claim))), true)
	}
}

func TestAdoptedPodsThatDifferWaitForTheirSubsetsTurn(t *testing.T) {
	c := newClones(t)
	c.handToKruise()()
	c.Plugins.Set("judge", &strategytest.Plugin{Judge: func(*abi.JudgeRequest) abi.JudgeResponse {
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(1)}
	}})
	c.Create(c.manifest(inClone(templateWith("v2")), "plugins: [{name: judge}]"), "{}")
	c.expect("a/v2:3 b/v1:3", "Reconciling/Holding", "")
}

func TestAnOrphanedCloneSetReturnsWithItsPods(t *testing.T) {
	c := newClones(t, inClone(claimTemplates))
	before := c.identities()
	c.Must(c.Client.Delete(t.Context(), c.set("a").DeepCopy(), orphaning))
	c.expectReady("a/v1:3 b/v1:3")
	c.Equal("the pods and claims", c.identities(), before)
}

func TestPreviewOfCloneSets(t *testing.T) {
	for _, name := range []string{"live", "OpenKruise's", "OpenKruise's, without revisions"} {
		t.Run(name, func(t *testing.T) {
			c := newClones(t)
			if name != "live" {
				c.handToKruise()
			}
			if strings.HasSuffix(name, "revisions") {
				for _, revision := range simtest.List[*appsv1.ControllerRevision](c.Cluster) {
					c.Remove(revision)
				}
			}
			for _, tc := range []struct {
				patch, reason  string
				restarts, held int
			}{
				{"replicas: 6", "", 0, 0},
				{"replicas: 4", "replicas", 2, 0},
				{inClone(templateWith("v2")), "image", 6, 0},
				{inClone(templateWith("v2") + ", updateStrategy: {paused: true}"), "image", 6, 6},
				{inClone(templateWith("v2")) + ", updateStrategy: {manualUpdate: {partitions: {a: 2}}}", "image", 6, 2},
			} {
				restarts, err := uniteddeployment.Preview(t.Context(), c.Client, c.manifest(tc.patch))
				c.Must(err)
				var explained, held int
				for _, r := range restarts {
					if strings.Contains(r.Reason, tc.reason) {
						explained++
					}
					if r.Held != "" {
						held++
					}
				}
				if len(restarts) != tc.restarts || explained != tc.restarts || held != tc.held {
					t.Errorf("with %s, the restarts are %+v", tc.patch, restarts)
				}
			}
		})
	}
}
