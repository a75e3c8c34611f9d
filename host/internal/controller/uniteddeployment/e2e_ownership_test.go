package uniteddeployment_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
)

// orphan is a Deployment as another controller would have left it.
func orphan(name, subset, labels string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, labels: {%[3]s}}
spec:
  replicas: 1
  selector: {matchLabels: {app: web, apps.kruise.io/subset-name: %[2]s}}
  template:
    metadata: {labels: {app: web, apps.kruise.io/subset-name: %[2]s, apps.kruise.io/controller-revision-hash: web-old}}
    spec: {containers: [{name: app, image: "app:v1"}]}`, name, subset, labels)
}

func subsetLabels(subset string) string {
	return "app: web, apps.kruise.io/controller-revision-hash: web-old, apps.kruise.io/subset-name: " + subset
}

func (a *app) awaitGone(object client.Object) {
	a.Helper()
	a.Eventually(func() error {
		if err := a.API.Get(a.Context(), a.Key(object.GetName()), object); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there, with finalizers %v", object.GetName(), object.GetFinalizers())
		}
		return nil
	})
}

func TestAnotherControllersOrphansAreAdoptedWithoutARestart(t *testing.T) {
	t.Parallel()
	n, elsewhere := rig(t).Namespace(t), rig(t).Namespace(t)
	a := &app{n, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "web"}}, deployments}
	n.Create(orphan("left-a", "a", subsetLabels("a")))
	n.Create(orphan("left-b", "b", subsetLabels("b")))
	n.Create(`{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: web-old, labels: {app: web}},
    revision: 7,
    data: {spec: {template: {$patch: replace,
      deploymentTemplate: {metadata: {creationTimestamp: null, labels: {app: web}},
    spec: {selector: null, strategy: {}, template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Always,
    containers: [{name: app, image: "app:v1", imagePullPolicy: IfNotPresent}]}}}}}}}}`)
	ignored := []client.Object{
		elsewhere.Create(strings.Replace(orphan("far", "a", subsetLabels("a")), "replicas: 1", "replicas: 0", 1)),
		n.Create(strings.Replace(orphan("unlabelled", "x", "app: web"), "replicas: 1", "replicas: 0", 1)),
	}
	a.awaitPods(census{"a app:v1": 1, "b app:v1": 1})

	a.expectUntouched(func() {
		a.Object = n.Create(spec{replicas: 2}.manifest())
		status := a.settle(census{"a app:v1": 1, "b app:v1": 1})
		if status.CurrentRevision != "web-old" || status.UpdatedReplicas != 2 {
			t.Errorf("the status is %+v", status)
		}
	})
	for _, object := range ignored {
		a.Must(a.API.Get(t.Context(), client.ObjectKeyFromObject(object), object))
		if len(object.GetOwnerReferences()) > 0 {
			t.Errorf("%s was adopted", object.GetName())
		}
	}
	a.setImage("app:v2")
	a.settle(census{"a app:v2": 1, "b app:v2": 1})
	if found := a.workloads("a"); len(found) != 1 || found[0].GetName() != "left-a" {
		t.Errorf("subset a has %d workloads", len(found))
	}
}

func TestAnObjectCanBeReplacedOverItsWorkloads(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{kind: statefulSets, replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	kept := a.podsOf("a")[0].UID
	a.Must(a.API.Delete(t.Context(), a.Object, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	a.awaitGone(a.Object)

	// This is the way to change what is immutable.
	a.Object = a.Create(spec{kind: statefulSets, replicas: 2, topology: `{subsets: [{name: a},
    {name: b, nodeSelectorTerm: {matchExpressions: [{key: zone, operator: In, values: [c]}]}}]}`}.manifest())
	a.Eventually(func() error {
		if moved := a.podsOf("b"); len(moved) != 1 || moved[0].Spec.Affinity == nil || moved[0].Spec.NodeName != "n3" {
			return errors.New("subset b has not moved")
		}
		return nil
	})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	if a.podsOf("a")[0].UID != kept || len(a.revisions()) != 1 {
		t.Errorf("subset a was restarted, or the revisions are %v", a.revisions())
	}
}

func TestDuplicatesGoAndStraysAreReleased(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	original, stray := a.workloads("a")[0], a.workloads("b")[0]
	bystander := a.Create(`{apiVersion: v1, kind: Pod, spec: {containers: [{name: app, image: x}]},
    metadata: {name: bystander, labels: {app: web, apps.kruise.io/subset-name: c}}}`)

	a.awaitGone(a.Create(orphan("zz-duplicate", "a", subsetLabels("a"))))
	if left := a.workloads("a"); len(left) != 1 || left[0].GetUID() != original.GetUID() {
		t.Errorf("subset a has %d workloads", len(left))
	}

	// The stray keeps the usual name, so its replacement needs another.
	a.Patch(stray, `{metadata: {labels: {app: other}}}`)
	a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
		a.Must(a.API.Get(t.Context(), a.Key(stray.GetName()), stray))
		if name := s.SubsetStatuses[1].Workload; name == stray.GetName() || metav1.GetControllerOf(stray) != nil {
			return fmt.Errorf("subset b has workload %s and the stray has owners %v", name, stray.GetOwnerReferences())
		}
		return nil
	})
	a.Must(a.API.Get(t.Context(), a.Key("bystander"), bystander))
	if len(a.workloads("b")) != 2 || len(bystander.GetOwnerReferences()) > 0 {
		t.Errorf("subset b has %d workloads, and the bare pod has owners %v",
			len(a.workloads("b")), bystander.GetOwnerReferences())
	}
}

func TestATakenRevisionNameCountsACollision(t *testing.T) {
	t.Parallel()
	first := deploy(t, spec{replicas: 2})
	name := first.settle(census{"a app:v1": 1, "b app:v1": 1}).CurrentRevision

	n := rig(t).Namespace(t)
	n.Create(`{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: ` + name + `},
    revision: 1, data: {other: true}}`)
	a := &app{n, n.Create(spec{replicas: 2}.manifest()), deployments}
	status := a.settle(census{"a app:v1": 1, "b app:v1": 1})
	if status.CollisionCount != 1 || status.CurrentRevision == name {
		t.Errorf("the status is %+v", status)
	}
	a.expectQuiet()
}

func TestASelectorOfExpressionsAlone(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	manifest := strings.Replace(spec{replicas: 2}.manifest(),
		"{matchLabels: {app: web}}", "{matchExpressions: [{key: app, operator: In, values: [web]}]}", 1)
	a := &app{n, n.Create(manifest), deployments}
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.expectQuiet()
}

func TestFailedWritesAreShownAndRetried(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	quota := &corev1.ResourceQuota{}
	allow := func(limits string) {
		n.Patch(quota, fmt.Sprintf(`{spec: {hard: %s}}`, limits))
	}
	quota.Namespace, quota.Name = n.NS, "tight"
	n.Must(n.API.Create(t.Context(), quota))
	allow(`{count/deployments.apps: 0, pods: 0}`)
	n.Eventually(func() error {
		probe := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}}
		probe.Namespace, probe.Name = n.NS, "probe"
		if err := n.API.Create(t.Context(), probe, client.DryRunAll); !apierrors.IsForbidden(err) {
			return fmt.Errorf("the quota is not in force: %w", err)
		}
		return nil
	})

	a := &app{n, n.Create(spec{replicas: 2}.manifest()), deployments}
	a.awaitCondition(v1alpha1.ConditionSubsetProvisioned, v1alpha1.ReasonError, "exceeded quota")
	a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonWriteFailed, "exceeded quota")
	for _, w := range a.Writes() {
		if w.Resource == "deployments" && !w.DryRun && strings.HasPrefix(w.Name, "web-b-") {
			t.Errorf("the second batch was tried after the first failed: %+v", w)
		}
	}

	allow(`{count/deployments.apps: 9, pods: 0}`)
	a.awaitCondition(v1alpha1.ConditionSubsetFailure, v1alpha1.ReasonError, "subset a: FailedCreate")
	a.awaitCondition(v1alpha1.ConditionSubsetProvisioned, v1alpha1.ReasonSucceeded, "")
}

func TestAnInvalidSpecChangesNothing(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ path, value, cause string }{
		"a template that the API server refuses": {
			"/spec/template/deploymentTemplate/spec/template/spec/containers/0/ports", "[{containerPort: 99999}]",
			"containerPort",
		},
		"a patch with a misspelt field": {"/spec/topology/subsets/0/patch", "{spec: {containrs: []}}", "containrs"},
		"a spec that cannot be decoded": {
			"/spec/template/deploymentTemplate/spec/strategy", "{rollingUpdate: {maxSurge: 99999999999}}", "maxSurge",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{replicas: 2})
			a.settle(census{"a app:v1": 1, "b app:v1": 1})
			before := len(a.Writes())
			a.edit(fmt.Sprintf(`[{op: add, path: %s, value: %s}]`, tc.path, tc.value))
			a.AwaitEvent(v1alpha1.ReasonInvalidSpec, tc.cause)
			for _, w := range a.Writes()[before:] {
				if !w.DryRun && w.Subresource != "status" {
					t.Errorf("wrote %+v", w)
				}
			}
			a.edit(fmt.Sprintf(`[{op: remove, path: %s}]`, tc.path))
			status := a.settle(census{"a app:v1": 1, "b app:v1": 1})
			a.Must(e2e.Condition(status.Conditions, v1alpha1.ConditionSubsetUpdated, v1alpha1.ReasonSucceeded, ""))
			d, _ := a.workloads("a")[0].(*appsv1.Deployment)
			if len(a.revisions()) != 1 || d.Status.UpdatedReplicas != 1 {
				t.Errorf("the revisions are %v", a.revisions())
			}
		})
	}
}
