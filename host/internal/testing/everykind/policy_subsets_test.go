package everykind

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestASubsetsOwnWorkloadIsCoveredToo(t *testing.T) {
	forEachOf(t, only("united sets", "united clones"), func(r *policyRig) {
		r.freeze()
		subsets := r.subsets()
		r.Equal("the subsets", len(subsets), 2)
		for _, subset := range subsets {
			mergePatch(r.Cluster, subset, `{spec: {template: {spec: {containers: [{name: db, image: v2}]}}}}`)
		}
		r.rest()
		r.deletePods("v1", 4)
		r.runs("v1:4")
	})
}

const subsetPatch = `patch: {spec: {containers: [{name: db, image: v2}]}}`

func TestASubsetsPatchIsAChangeOfTemplate(t *testing.T) {
	const patch = subsetPatch
	for name, tc := range map[string]struct{ subsets, afterwards string }{
		"of a subset that exists":  {`[{name: a, ` + patch + `}, {name: b}]`, "v1:3 v2:3"},
		"of a new subset":          {`[{name: a}, {name: b}, {name: c, ` + patch + `}]`, "v1:4 v2:2"},
		"of one that replaces all": {`[{name: c, ` + patch + `}]`, "v2:6"},
	} {
		t.Run(name, func(t *testing.T) {
			forEachOf(t, only("united sets", "united deployments"), func(r *policyRig) {
				r.scale(6)
				r.freeze()
				r.patch(`{spec: {topology: {subsets: ` + tc.subsets + `}}}`)
				r.runs("v1:6")
				ready := meta.FindStatusCondition(r.status().Conditions, v1alpha1.ConditionReady)
				r.Equal("status names the policy: "+ready.Message, strings.Contains(ready.Message, "freeze/gate"), true)
				r.thaw()
				r.completes(tc.afterwards)
			})
		})
	}
	forEachOf(t, only("united sets"), func(r *policyRig) {
		r.freeze()
		r.patch(`{spec: {topology: {subsets: [{name: a}, {name: b}, {name: c, ` + patch + `}, {name: d}]}}}`)
		r.scale(12)
		r.runs("v1:12")
		r.Equal("the subsets with a workload", len(simtest.List[*v1alpha1.StatefulSet](r.Cluster)), 3)
		r.setImage("v3")
		r.ask(v1alpha1.VerbAbort)
		r.runs("v1:12")
	})
}

func TestNoDetourGetsASubsetsPatchPastAPolicy(t *testing.T) {
	const plain, withPatch = `{name: a}, {name: c}`, `{name: a}, {name: c, ` + subsetPatch + `}`
	for name, detour := range map[string]func(*policyRig){
		"a rollback": func(r *policyRig) {
			r.setImage("v3")
			r.pause = 0
			r.setSubsets(withPatch)
			r.setImage("v1")
		},
		"a rollback that has begun": func(r *policyRig) {
			r.thaw()
			r.releaseHalf()
			r.pause = 0
			r.setImage("v1")
			r.Advance(time.Second)
			r.setSubsets(withPatch)
		},
		"a return to the revision with the subset that waits": func(r *policyRig) {
			r.setSubsets(withPatch)
			r.setImage("v3")
			r.setSubsets(`{name: a}`)
			r.pause = 0
			r.setSubsets(withPatch)
			r.setImage("v1")
		},
		"deleting every workload": func(r *policyRig) {
			r.setSubsets(`{name: a}, {name: b}, {name: c, ` + subsetPatch + `}`)
			r.deleteSubsets()
		},
		"deleting a subset that is newer than the stable revision": func(r *policyRig) {
			r.setImage("v3")
			r.setSubsets(plain)
			r.setSubsets(withPatch)
			r.deleteSubsets()
		},
		"moving such a subset after an abort": func(r *policyRig) {
			r.setImage("v3")
			r.setSubsets(plain)
			r.setSubsets(`{name: a}, {name: c, tolerations: [{operator: Exists}], ` + subsetPatch + `}`)
			r.ask(v1alpha1.VerbAbort)
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachOf(t, only("united sets", "united deployments"), func(r *policyRig) {
				r.freeze()
				detour(r)
				r.pause = restTime
				r.rest()
				r.runs("v1:4")
				r.setSubsets(withPatch)
				r.setImage("v1")
				r.runs("v1:4")
				r.thaw()
				r.completes("v1:2 v2:2")
			})
		})
	}
}

func TestARollbackBringsBackASubsetWithItsPatch(t *testing.T) {
	const before = `{name: a}, {name: c, ` + subsetPatch + `}`
	forEachOf(t, only("united sets", "united deployments"), func(r *policyRig) {
		r.freeze()
		r.setSubsets(before)
		r.thaw()
		change := func(image, subsets string) {
			r.pause = 0
			r.setImage(image)
			r.pause = restTime
			r.setSubsets(subsets)
		}
		change("v3", `{name: a}, {name: d}`)
		r.completes("v3:4")
		r.freeze()
		change("v1", before)
		r.completes("v1:2 v2:2")
	})
}

func TestAnAbortReachesASubsetThatHasKnownOnlyTheNewRevision(t *testing.T) {
	forEachOf(t, only("united sets", "united clones"), func(r *policyRig) {
		r.releaseHalf()
		r.deleteSubsets()
		r.runs("v1:2 v2:2")
		r.ask(v1alpha1.VerbAbort)
		r.runs("v1:4")
		for _, subset := range r.subsets() {
			mergePatch(r.Cluster, subset, `{spec: {template: {spec: {containers: [{name: db, image: v3}]}}}}`)
		}
		r.rest()
		r.runs("v1:4")
	})
}

func TestARollbackMayHaveOtherSubsetsThanTheStableRevision(t *testing.T) {
	forEachOf(t, only("united sets", "united deployments"), func(r *policyRig) {
		r.setSubsets(`{name: a}, {name: b}, {name: c, replicas: 0, patch: {metadata: {labels: {zone: c}}}}`)
		r.releaseHalf()
		r.setSubsets(`{name: a}, {name: b}`)
		r.setImage("v1")
		r.completes("v1:4")
	})
}

func TestAnEmptySubsetKeepsUpWithItsUnitedDeployment(t *testing.T) {
	forEachOf(t, only("united sets", "united clones"), func(r *policyRig) {
		r.thaw()
		r.setSubsets(`{name: a}, {name: b, replicas: 0}`)
		r.setImage("v2")
		r.completes("v2:4")
		r.freeze()
		r.setSubsets(`{name: a}, {name: b}`)
		r.completes("v2:4")
	})
}
