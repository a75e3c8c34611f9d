package takeover

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/uniteddeployment"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/e2e/recording"
)

// unitedTemplates has the path of each recording's workload template.
var unitedTemplates = map[string]string{
	"ud-adv-git": "/spec/template/advancedStatefulSetTemplate",
	"ud-dep-git": "/spec/template/deploymentTemplate",
	"ud-sts-git": "/spec/template/statefulSetTemplate",
}

func previewUnited(n *e2e.Namespace, manifest string) ([]string, error) {
	n.Helper()
	ud := &v1alpha1.UnitedDeployment{}
	n.Must(yaml.Unmarshal([]byte(manifest), ud))
	ud.Namespace = n.NS
	n.Must(n.API.Create(n.Context(), ud, client.DryRunAll))
	restarts, err := uniteddeployment.Preview(n.Context(), n.API, ud)
	var lines []string
	for _, restart := range restarts {
		lines = append(lines, strings.TrimSpace(restart.Pod+": "+restart.Reason+" "+restart.Held))
	}
	return lines, err
}

func wantUnitedPreview(n *e2e.Namespace, manifest string, want ...string) {
	n.Helper()
	got, err := previewUnited(n, manifest)
	if n.Must(err); !slices.Equal(got, want) {
		n.Errorf("the preview says\n%q\nwant\n%q", got, want)
	}
}

func unitedClaims(n *e2e.Namespace) []string {
	n.Helper()
	list := &corev1.PersistentVolumeClaimList{}
	n.Must(n.API.List(n.Context(), list, client.InNamespace(n.NS)))
	var identities []string
	for _, claim := range list.Items {
		identities = append(identities, claim.Name+" "+string(claim.UID))
	}
	return identities
}

// subsetPods returns the identities of a subset's pods.
func subsetPods(r *recording.Recording, subset string) []string {
	r.Helper()
	prefix := r.Name + "-" + subset + "-"
	return slices.DeleteFunc(r.Identities(), func(id string) bool { return !strings.HasPrefix(id, prefix) })
}

// awaitSubsetImages waits until each subset has that many ready pods of each image, and no others.
func awaitSubsetImages(n *e2e.Namespace, want map[string]int) {
	n.Helper()
	n.Eventually(func() error {
		got := map[string]int{}
		for _, pod := range n.Pods() {
			if !pods.IsReady(&pod) {
				return fmt.Errorf("%s is not ready", pod.Name)
			}
			got[pod.Labels[v1alpha1.LabelSubsetName]+" "+pod.Spec.Containers[0].Image]++
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the pods are %v, want %v", got, want)
		}
		return nil
	})
}

// watchSubsetBudgets fails the test if a subset has no pod that serves.
func watchSubsetBudgets(n *e2e.Namespace) (finish func()) {
	return n.WatchPods(func(all []*corev1.Pod) error {
		serving := map[string]bool{}
		for _, pod := range all {
			if pods.IsReady(pod) && pod.DeletionTimestamp == nil {
				serving[pod.Labels[v1alpha1.LabelSubsetName]] = true
			}
		}
		if len(serving) < 2 {
			return errors.New("a subset is down")
		}
		return nil
	})
}

func TestEveryRecordedUnitedDeploymentIsAdoptedWithNoRestart(t *testing.T) {
	t.Parallel()
	eachWay(t, recording.UnitedDeployments, func(r *recording.Recording, manifest string, keepRevisions bool) {
		before, claims := r.Identities(), unitedClaims(r.Namespace)
		hash := r.Pods()[0].Labels[v1alpha1.LabelSubsetRevision]
		manifest = r.Migrate(manifest)[0]
		wantUnitedPreview(r.Namespace, manifest)
		if r.Orphan(); !keepRevisions {
			r.LoseRevisions()
		}
		wantUnitedPreview(r.Namespace, manifest)
		ud := r.Create(manifest)
		awaitReady(r.Namespace, ud)
		wantSamePods(r.Namespace, before)

		// This makes a revision, but no other pods.
		r.Patch(ud, `[{op: add, path: `+unitedTemplates[r.Name]+`/metadata/labels/team, value: x}]`)
		awaitReady(r.Namespace, ud)
		wantSamePods(r.Namespace, before)
		if after := unitedClaims(r.Namespace); !slices.Equal(after, claims) {
			r.Errorf("the claims were %q and are %q", claims, after)
		}
		for _, pod := range r.Pods() {
			if got := pod.Labels[v1alpha1.LabelSubsetRevision]; got != hash || metav1.GetControllerOf(&pod) == nil {
				r.Errorf("%s has hash %s, want %s, and owners %v", pod.Name, got, hash, pod.OwnerReferences)
			}
		}
	})
}

// It restarts the manager, so it runs alone.
func TestAnAdoptedUnitedDeploymentSurvivesARestartAndScaling(t *testing.T) {
	for _, name := range recording.UnitedDeployments {
		r := recording.Restore(rig(t).Namespace(t), name)
		r.Orphan()
		ud := r.Create(r.Migrate(r.Manifest)[0])
		awaitReady(r.Namespace, ud)
		a, b := subsetPods(r, "a"), subsetPods(r, "b")
		r.RestartManager(t, func() { r.Patch(ud, `{spec: {replicas: 3}}`) })
		awaitSubsetImages(r.Namespace, map[string]int{"a app:1": 1, "b app:1": 2})
		awaitReady(r.Namespace, ud)
		if !slices.Contains(a, subsetPods(r, "a")[0]) || !slices.Equal(subsetPods(r, "b"), b) {
			t.Errorf("%s: the pods were %q and %q, and are %q", name, a, b, r.Identities())
		}
	}
}

func TestAnAbortSparesTheAdoptedPodsThatTheRolloutHasNotReached(t *testing.T) {
	t.Parallel()
	eachWay(t, []string{"ud-adv", "ud-sts"}, func(r *recording.Recording, manifest string, keepRevisions bool) {
		before := r.Identities()
		if r.Orphan(); !keepRevisions {
			r.LoseRevisions()
		}
		ud := r.Create(r.Migrate(manifest)[0])
		awaitReady(r.Namespace, ud)
		r.Patch(ud, `[{op: add, path: /spec/updateStrategy, value: {manualUpdate: {partitions: {a: 1, b: 2}}}},
			{op: add, path: `+unitedTemplates[r.Name]+`/spec/template/spec/containers/0/image, value: "app:2"}]`)
		awaitSubsetImages(r.Namespace, map[string]int{"a app:1": 1, "a app:2": 1, "b app:1": 2})
		awaitReady(r.Namespace, ud)

		r.Request(ud, v1alpha1.VerbAbort)
		awaitSubsetImages(r.Namespace, map[string]int{"a app:1": 2, "b app:1": 2})
		awaitRolledBack(r.Namespace, ud)
		after := r.Identities()
		wantSamePods(r.Namespace, slices.Replace(before, 1, 2, after[1]))
	})
}

// awaitRolledBack waits until each subset's StatefulSet has no partition and no old pod.
func awaitRolledBack(n *e2e.Namespace, ud client.Object) {
	n.Helper()
	awaitState(n, ud, v1alpha1.ConditionStalled, string(v1alpha1.RolloutAborted), "")
	n.Eventually(func() error {
		native, own := &appsv1.StatefulSetList{}, &v1alpha1.StatefulSetList{}
		n.Must(n.API.List(n.Context(), native, client.InNamespace(n.NS)))
		n.Must(n.API.List(n.Context(), own, client.InNamespace(n.NS)))
		check := func(set metav1.Object, template corev1.PodTemplateSpec, observed int64, behind int32) error {
			if template.Spec.Containers[0].Image != "app:1" || observed != set.GetGeneration() || behind > 0 {
				return fmt.Errorf("%s has not rolled back", set.GetName())
			}
			return nil
		}
		var errs []error
		for _, s := range native.Items {
			errs = append(errs,
				check(&s, s.Spec.Template, s.Status.ObservedGeneration, *s.Spec.Replicas-s.Status.UpdatedReplicas))
		}
		for _, s := range own.Items {
			errs = append(errs,
				check(&s, s.Spec.Template, s.Status.ObservedGeneration, *s.Spec.Replicas-s.Status.UpdatedReplicas))
		}
		return errors.Join(errs...)
	})
}

func TestARealDifferenceRollsSubsetsWithinTheirBudgetsAndPartitions(t *testing.T) {
	t.Parallel()
	eachWay(t, []string{"ud-adv", "ud-sts"}, func(r *recording.Recording, manifest string, keepRevisions bool) {
		before := r.Pods()
		ud := &v1alpha1.UnitedDeployment{}
		r.Must(yaml.Unmarshal([]byte(strings.Replace(r.Migrate(manifest)[0], "app:1", "app:2", 1)), ud))
		ud.Spec.UpdateStrategy.ManualUpdate = &v1alpha1.ManualUpdate{Partitions: map[string]int32{"a": 1}}
		text, err := yaml.Marshal(ud)
		r.Must(err)
		var want []string
		for _, pod := range before {
			want = append(want, pod.Name+`: spec.containers[app].image changes from "app:1" to "app:2"`)
		}
		want[0] += " the partition"
		if r.Orphan(); !keepRevisions {
			r.LoseRevisions()
		}
		wantUnitedPreview(r.Namespace, string(text), want...)

		finish := watchSubsetBudgets(r.Namespace)
		created := r.Create(string(text))
		awaitSubsetImages(r.Namespace, map[string]int{"a app:1": 1, "a app:2": 1, "b app:2": 2})
		awaitState(r.Namespace, created, v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, "")
		finish()
		if first := r.Pods()[0]; first.UID != before[0].UID || len(unitedClaims(r.Namespace)) != 4 {
			r.Errorf("%s was replaced, or the claims are %q", first.Name, unitedClaims(r.Namespace))
		}
	})
}

func TestAdoptedSubsetsThatDifferWaitToBeSelected(t *testing.T) {
	t.Parallel()
	for _, name := range recording.UnitedDeployments {
		for _, keepRevisions := range []bool{true, false} {
			t.Run(fmt.Sprint(name, "/revisions=", keepRevisions), func(t *testing.T) {
				t.Parallel()
				r := recording.Restore(rig(t).Namespace(t), name)
				r.Install("zone-by-zone")
				if r.Orphan(); !keepRevisions {
					r.LoseRevisions()
				}
				b, finish := subsetPods(r, "b"), watchSubsetBudgets(r.Namespace)
				ud := r.Create(strings.Replace(r.Migrate(r.Manifest)[0], "app:1", "app:2", 1) +
					"  plugins: [{name: zone-by-zone, settings: {soak: 1h}}]\n")
				awaitState(r.Namespace, ud, v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding), "soaking")
				awaitSubsetImages(r.Namespace, map[string]int{"a app:2": 2, "b app:1": 2})
				if now := subsetPods(r, "b"); !slices.Equal(now, b) {
					t.Errorf("subset b had %q and has %q", b, now)
				}
				r.Patch(ud, `{spec: {plugins: null}}`)
				awaitSubsetImages(r.Namespace, map[string]int{"a app:2": 2, "b app:2": 2})
				awaitReady(r.Namespace, ud)
				finish()
			})
		}
	}
}

func TestAUnitedDeploymentStallsWhileKruiseHasASubset(t *testing.T) {
	t.Parallel()
	for _, name := range recording.UnitedDeployments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recording.Restore(rig(t).Namespace(t), name)
			before, claims := r.Identities(), unitedClaims(r.Namespace)
			ud := r.Create(r.Migrate(r.Manifest)[0])
			for _, object := range r.Objects {
				awaitState(r.Namespace, ud, v1alpha1.ConditionStalled, v1alpha1.ReasonSubsetOwnedElsewhere,
					fmt.Sprintf("run: kubectl delete -n %s --cascade=orphan %s.apps.kruise.io %s",
						r.NS, strings.ToLower(object.GetKind()), object.GetName()))
				wantOnlyStatusWrites(r.Namespace)
				r.OrphanOne(object)
			}
			awaitReady(r.Namespace, ud)
			wantSamePods(r.Namespace, before)
			if after := unitedClaims(r.Namespace); !slices.Equal(after, claims) {
				t.Errorf("the claims were %q and are %q", claims, after)
			}
		})
	}
}

func wantOnlyStatusWrites(n *e2e.Namespace) {
	n.Helper()
	for _, write := range n.Writes() {
		if !write.DryRun && write.Subresource != "status" {
			n.Errorf("the manager wrote %+v", write)
		}
	}
}

func TestAUnitedDeploymentWithAnInvalidSpecAdoptsNothing(t *testing.T) {
	t.Parallel()
	for _, name := range recording.UnitedDeployments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recording.Restore(rig(t).Namespace(t), name)
			before := r.Identities()
			r.Orphan()
			manifest := strings.Replace(r.Migrate(r.Manifest)[0], "{name: conf, mountPath", "{name: typo, mountPath", 1)
			if _, err := previewUnited(r.Namespace, manifest); err == nil || !strings.Contains(err.Error(), "typo") {
				t.Errorf("the preview's error is %v", err)
			}
			ud := r.Create(manifest)
			awaitState(r.Namespace, ud, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "typo")
			wantOnlyStatusWrites(r.Namespace)

			r.Must(r.API.Delete(t.Context(), ud))
			awaitReady(r.Namespace, r.Create(r.Migrate(r.Manifest)[0]))
			wantSamePods(r.Namespace, before)
		})
	}
}

func TestAdoptionKeepsAnUnevenSpread(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "ud-adv")
	manifest := strings.Replace(r.Migrate(r.Manifest)[0], "replicas: 4", "replicas: 3", 1)
	all := r.Pods()
	wantUnitedPreview(r.Namespace, manifest, all[1].Name+": subset a would shrink from 2 to 1 replicas")
	const gone = ": the spec has no subset b, so it would be left with no owner"
	wantUnitedPreview(r.Namespace, strings.Replace(manifest, "- name: b", "- name: c", 1),
		all[2].Name+gone, all[3].Name+gone)

	// Without a running spread, the later name would get the remainder.
	r.Orphan()
	r.Must(r.API.Delete(t.Context(), &all[3]))
	before := r.Identities()
	wantUnitedPreview(r.Namespace, manifest)
	awaitReady(r.Namespace, r.Create(manifest))
	wantSamePods(r.Namespace, before)
}

func TestASubsetWithNoPodsFindsItsClaims(t *testing.T) {
	t.Parallel()
	for _, keepRevisions := range []bool{true, false} {
		t.Run(fmt.Sprint("revisions=", keepRevisions), func(t *testing.T) {
			t.Parallel()
			r := recording.Restore(rig(t).Namespace(t), "ud-adv")
			claims := unitedClaims(r.Namespace)
			if r.Orphan(); !keepRevisions {
				r.LoseRevisions()
			}
			r.Must(r.API.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(r.NS),
				client.MatchingLabels{v1alpha1.LabelSubsetName: "b"}))
			awaitReady(r.Namespace, r.Create(r.Migrate(r.Manifest)[0]))
			if after := unitedClaims(r.Namespace); !slices.Equal(after, claims) || len(r.Pods()) != 4 {
				t.Errorf("the claims were %q and are %q, and the pods are %q", claims, after, r.Identities())
			}
		})
	}
}

func TestWorkloadsWithTheSubsetLabelOnlyOnThemselvesRestartNoPod(t *testing.T) {
	t.Parallel()
	const template = `{metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "app:1"}]}}`
	for field, kind := range map[string]string{
		"deploymentTemplate":          "apiVersion: apps/v1, kind: Deployment",
		"statefulSetTemplate":         "apiVersion: apps/v1, kind: StatefulSet",
		"advancedStatefulSetTemplate": "apiVersion: apps.tack.dev/v1alpha1, kind: StatefulSet",
	} {
		t.Run(field, func(t *testing.T) {
			t.Parallel()
			n := rig(t).Namespace(t)
			for _, subset := range []string{"a", "b"} {
				n.Create(fmt.Sprintf(`{%s, metadata: {name: db-%s, labels: {app: db, %s: %[2]s}},
					spec: {replicas: 2, selector: {matchLabels: {app: db}}, template: %[4]s}}`,
					kind, subset, v1alpha1.LabelSubsetName, template))
			}
			awaitSubsetImages(n, map[string]int{" app:1": 4})
			before := n.Identities()
			manifest := fmt.Sprintf(`{apiVersion: apps.tack.dev/v1alpha1, kind: UnitedDeployment, metadata: {name: db},
				spec: {replicas: 4, selector: {matchLabels: {app: db}}, template: {%s: {spec: {template: %s}}},
				topology: {subsets: [{name: a}, {name: b}]}}}`, field, template)
			wantUnitedPreview(n, manifest)
			ud := n.Create(manifest)
			awaitReady(n, ud)
			wantSamePods(n, before)

			n.Patch(ud, `{spec: {replicas: 5}}`)
			awaitSubsetImages(n, map[string]int{"a app:1": 2, "b app:1": 3})
			n.Eventually(func() error {
				live := &v1alpha1.UnitedDeployment{}
				n.Must(n.API.Get(t.Context(), n.Key("db"), live))
				if live.Status.UpdatedReadyReplicas != 5 {
					return fmt.Errorf("the status is %+v", live.Status)
				}
				return nil
			})
			before = n.Identities()

			setImage := `{op: add, path: /spec/template/` + field + `/spec/template/spec/containers/0/image, value: %q}`
			if field != "deploymentTemplate" {
				n.Patch(ud, `{spec: {updateStrategy: {manualUpdate: {partitions: {a: 2, b: 2}}}}}`)
				n.Patch(ud, fmt.Sprintf(`[`+setImage+`]`, "app:2"))
				awaitSubsetImages(n, map[string]int{"a app:1": 2, "b app:1": 2, "b app:2": 1})
				awaitReady(n, ud)
				n.Request(ud, v1alpha1.VerbAbort)
				awaitSubsetImages(n, map[string]int{"a app:1": 2, "b app:1": 3})
				awaitRolledBack(n, ud)
				wantSamePods(n, append(before[:4], n.Identities()[4]))
				n.Patch(ud, `{spec: {updateStrategy: null}}`)
			}
			n.Patch(ud, fmt.Sprintf(`[`+setImage+`]`, "app:3"))
			awaitSubsetImages(n, map[string]int{"a app:3": 2, "b app:3": 3})
			awaitReady(n, ud)
		})
	}
}
