package testcluster

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const widgetCRD = `# A comment and an empty document come first.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`

// shared is the cluster of all tests that need one, started by the first.
var shared struct {
	once    sync.Once
	cluster *Cluster
	err     error
}

func TestMain(m *testing.M) {
	if ending := os.Getenv(ownerVariable); ending != "" {
		ownGroupUntil(ending)
	}
	code := m.Run()
	if shared.cluster != nil {
		if err := shared.cluster.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// fixture is a namespace and a node of one test's own, both of the same name.
type fixture struct {
	*Cluster

	t    *testing.T
	name string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	shared.once.Do(func() {
		shared.cluster, shared.err = Start(t.Context(), Options{CRDs: [][]byte{[]byte(widgetCRD)}})
	})
	must(t, shared.err)
	name, err := shared.cluster.NewNamespace(t.Context(), "test")
	must(t, err)
	must(t, shared.cluster.AddNodes(t.Context(), Node{Name: name}))
	return fixture{Cluster: shared.cluster, t: t, name: name}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// podSpec has containers c0, c1 and so on, for the fixture's node.
func (f fixture) podSpec(images ...string) corev1.PodSpec {
	spec := corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: f.name}}
	for i, image := range images {
		spec.Containers = append(spec.Containers, corev1.Container{Name: fmt.Sprintf("c%d", i), Image: image})
	}
	return spec
}

func (f fixture) createPod(name string, spec corev1.PodSpec, annotations map[string]string) {
	f.t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations}, Spec: spec}
	_, err := f.Client.CoreV1().Pods(f.name).Create(f.t.Context(), pod, metav1.CreateOptions{})
	must(f.t, err)
}

func (f fixture) patchPod(name, patch string, subresource ...string) {
	f.t.Helper()
	_, err := f.Client.CoreV1().Pods(f.name).Patch(f.t.Context(), name,
		types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	must(f.t, err)
}

func (f fixture) deletePod(name string) {
	f.t.Helper()
	must(f.t, f.Client.CoreV1().Pods(f.name).Delete(f.t.Context(), name, metav1.DeleteOptions{}))
}

// awaitPod returns the pod once it satisfies ok.
func (f fixture) awaitPod(name string, ok func(*corev1.Pod) bool) (pod *corev1.Pod) {
	f.t.Helper()
	must(f.t, f.Await(f.t.Context(), "pod "+name, func(ctx context.Context) (err error) {
		if pod, err = f.Client.CoreV1().Pods(f.name).Get(ctx, name, metav1.GetOptions{}); err == nil && !ok(pod) {
			return fmt.Errorf("its status is %s", &pod.Status)
		}
		return err
	}))
	return pod
}

func (f fixture) awaitPodGone(name string) {
	f.t.Helper()
	must(f.t, f.Await(f.t.Context(), "the end of pod "+name, func(ctx context.Context) error {
		pod, err := f.Client.CoreV1().Pods(f.name).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return fmt.Errorf("its status is %s: %w", &pod.Status, err)
	}))
}

func condition(pod *corev1.Pod, name corev1.PodConditionType) corev1.ConditionStatus {
	for _, c := range pod.Status.Conditions {
		if c.Type == name {
			return c.Status
		}
	}
	return corev1.ConditionUnknown
}

func anyPod(*corev1.Pod) bool        { return true }
func isReady(pod *corev1.Pod) bool   { return condition(pod, corev1.PodReady) == corev1.ConditionTrue }
func isUnready(pod *corev1.Pod) bool { return condition(pod, corev1.PodReady) == corev1.ConditionFalse }
