package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"tack.dev/tack/host/internal/kube/pods"
)

// fleet is a group of identical workloads that one contender runs in one namespace.
type fleet struct {
	*bench
	owner *contender
	kind  *kind
	// size is the number of workloads, and podsEach is the number of pods in each workload.
	size, podsEach int

	namespace string
	// generation is what the workloads' status must have observed.
	generation int64
	// groups are the RolloutGroups that update these workloads, or nil.
	groups *fleet
}

// launch creates a fleet, and waits until it is ready.
func (b *bench) launch(ctx context.Context, owner *contender, k *kind, size, podsEach int) (f *fleet, err error) {
	f = &fleet{bench: b, owner: owner, kind: k, size: size, podsEach: podsEach, generation: 1}
	f.namespace, err = b.cluster.NewNamespace(ctx, owner.name)
	if err != nil {
		return nil, err
	}
	return f, f.create(ctx)
}

// launchGrouped creates native StatefulSets, gives each a RolloutGroup of kind k, and returns the sets.
func (b *bench) launchGrouped(ctx context.Context, tack, native *contender, k *kind, size, pods int) (*fleet, error) {
	sets, err := b.launch(ctx, native, onDeleteSet, size, pods)
	if err != nil {
		return nil, err
	}
	groups := *sets
	groups.owner, groups.kind = tack, k
	sets.groups = &groups
	return sets, groups.create(ctx)
}

func (f *fleet) create(ctx context.Context) error {
	if err := each(ctx, f.size, func(ctx context.Context, i int) error {
		_, err := f.workloads().Create(ctx, f.kind.manifest(workloadName(i), f.podsEach), metav1.CreateOptions{})
		return err
	}); err != nil {
		return fmt.Errorf("create a %s: %w", f.kind.name, err)
	}
	return f.awaitDone(ctx)
}

func workloadName(i int) string { return fmt.Sprintf("app%04d", i) }

func (f *fleet) workloads() dynamic.ResourceInterface {
	return f.api.Resource(f.kind.resource).Namespace(f.namespace)
}

// set changes the field at a JSON pointer, and waits until the change is rolled out.
func (f *fleet) set(ctx context.Context, path, value string) error {
	if err := f.patch(ctx, map[string]string{path: value}); err != nil {
		return err
	}
	return f.awaitDone(ctx)
}

// patch changes fields, given as JSON by their pointers, and does not wait.
func (f *fleet) patch(ctx context.Context, values map[string]string) error {
	var operations []string
	for path, value := range values {
		operations = append(operations, fmt.Sprintf(`{"op": "add", "path": %q, "value": %s}`, path, value))
	}
	patch := []byte("[" + strings.Join(operations, ",") + "]")
	if err := each(ctx, f.size, func(ctx context.Context, i int) error {
		_, err := f.workloads().Patch(ctx, workloadName(i), types.JSONPatchType, patch, metav1.PatchOptions{})
		return err
	}); err != nil {
		return fmt.Errorf("set %v of a %s: %w", values, f.kind.name, err)
	}
	f.generation++
	return nil
}

func (f *fleet) awaitDone(ctx context.Context) error {
	if g := f.groups; g != nil {
		// A change to a set does not raise its group's generation.
		return g.awaitAll(ctx, "ready", func(groups []*unstructured.Unstructured) bool {
			return !slices.ContainsFunc(groups, func(group *unstructured.Unstructured) bool {
				return setGeneration(group) != f.generation || !g.kind.done(group, g.podsEach)
			})
		})
	}
	return f.awaitAll(ctx, "ready", func(workloads []*unstructured.Unstructured) bool {
		unfinished := func(w *unstructured.Unstructured) bool { return !f.kind.done(w, f.podsEach) }
		return !slices.ContainsFunc(workloads, unfinished)
	})
}

// awaitAll waits until the workloads' status is current and passes a test. It
// watches the workloads, because polling would slow the API server down.
func (f *fleet) awaitAll(ctx context.Context, state string, test func([]*unstructured.Unstructured) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	informer := dynamicinformer.NewFilteredDynamicInformer(
		f.api, f.kind.resource, f.namespace, 0, cache.Indexers{}, nil,
	).Informer()
	go informer.RunWithContext(ctx)
	what := fmt.Sprintf("%d of kind %s to be %s", f.size, f.kind.name, state)
	return f.await(ctx, f.owner, what, func(context.Context) (bool, error) {
		var seen []*unstructured.Unstructured
		for _, object := range informer.GetStore().List() {
			workload, _ := object.(*unstructured.Unstructured)
			if statusNumber(workload, "observedGeneration") != f.generation {
				return false, nil
			}
			seen = append(seen, workload)
		}
		return len(seen) == f.size && test(seen), nil
	})
}

// verify checks the pods themselves, so that no figure relies on a controller's status alone.
func (f *fleet) verify(ctx context.Context, image string) error {
	list, err := f.cluster.Client.CoreV1().Pods(f.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	good := 0
	for i := range list.Items {
		if pod := &list.Items[i]; pods.IsReady(pod) && pod.Status.ContainerStatuses[0].Image == image {
			good++
		}
	}
	if want := f.size * f.podsEach; good != want {
		return fmt.Errorf("%s says that it is done, but %d of %d pods are ready on %s", f.owner.name, good, want, image)
	}
	return nil
}

func (f *fleet) deleteWorkloads(ctx context.Context) error {
	if err := each(ctx, f.size, func(ctx context.Context, i int) error {
		return f.workloads().Delete(ctx, workloadName(i), metav1.DeleteOptions{})
	}); err != nil {
		return fmt.Errorf("delete a %s: %w", f.kind.name, err)
	}
	return nil
}

// remove deletes the workloads, and waits until their pods are gone.
func (f *fleet) remove(ctx context.Context) error {
	if err := f.deleteWorkloads(ctx); err != nil {
		return err
	}
	return f.await(ctx, f.owner, "the pods to go", func(ctx context.Context) (bool, error) {
		list, err := f.cluster.Client.CoreV1().Pods(f.namespace).List(ctx, metav1.ListOptions{Limit: 1})
		return err == nil && len(list.Items) == 0, err
	})
}
