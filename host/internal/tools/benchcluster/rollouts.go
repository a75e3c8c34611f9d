package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

const setSize = 200

// statefulSets rolls a StatefulSet of setSize pods.
func (b *bench) statefulSets(ctx context.Context) error {
	native, err := b.rollNative(ctx, rowRecreate, nativeStatefulSet, setSize)
	if err != nil {
		return err
	}
	if b.wants(rowGroup) {
		if err := b.group(ctx, native); err != nil {
			return err
		}
	}
	if !b.wants(rowRecreate) && !b.wants(rowInPlace) {
		return nil
	}
	f, err := b.launchTack(ctx, tackStatefulSet, setSize)
	if err != nil {
		return err
	}
	if b.wants(rowRecreate) {
		tack, err := f.roll(ctx, rowRecreate)
		if err != nil {
			return err
		}
		b.table.atMost(rowRecreate, "writes a pod", tack.writes/setSize, native.writes/setSize, 3.2)
		b.table.against(rowRecreate, "CPU, s", tack.cpu, native.cpu, "native", native.cpu, 1.5)
		b.table.times(rowRecreate, tack, native, 1.1)
	}
	if b.wants(rowInPlace) {
		if err := f.set(ctx, "/spec/updateStrategy/rollingUpdate/podUpdatePolicy", `"InPlaceOnly"`); err != nil {
			return err
		}
		tack, err := f.roll(ctx, rowInPlace)
		if err != nil {
			return err
		}
		// Kubernetes cannot update in place, so its figures are those of recreating.
		b.table.atMost(rowInPlace, "writes a pod", tack.writes/setSize, native.writes/setSize, 3.3)
		b.table.under(rowInPlace, "conflicts, % of writes",
			100*tack.conflicts/tack.writes, 100*native.conflicts/native.writes, 1)
	}
	return f.retire(ctx)
}

// group has a RolloutGroup roll a native StatefulSet. Alone is the cost of Kubernetes' own rolling update.
func (b *bench) group(ctx context.Context, alone cost) error {
	tack, err := b.startTack(ctx)
	if err != nil {
		return err
	}
	native, err := b.startNative(ctx)
	if err != nil {
		return err
	}
	sets, err := b.launchGrouped(ctx, tack, native, tackGroup, 1, setSize)
	if err != nil {
		return err
	}
	spent, err := sets.roll(ctx, rowGroup)
	if err != nil {
		return err
	}
	// Kubernetes still creates the pods, so Tack's figure is only a part of the work.
	b.table.atMost(rowGroup, "writes a pod", spent.writes/setSize, alone.writes/setSize, 1.1)
	return errors.Join(sets.groups.workloads().Delete(ctx, workloadName(0), metav1.DeleteOptions{}),
		sets.retire(ctx), tack.process.Kill())
}

// cloneSets rolls a CloneSet, and a Deployment with the same limits.
func (b *bench) cloneSets(ctx context.Context) error {
	controllers, err := b.startControllers(ctx, nativeDeployments, nativeReplicaSets)
	if err != nil {
		return err
	}
	native, err := b.rollAndRetire(ctx, controllers, rowClones, nativeDeployment, b.clones)
	if err != nil {
		return err
	}
	manager, err := b.startTack(ctx)
	if err != nil {
		return err
	}
	tack, err := b.rollAndRetire(ctx, manager, rowClones, tackCloneSet, b.clones)
	if err != nil {
		return err
	}
	b.table.atMost(rowClones, "writes a pod", tack.writes/float64(b.clones), native.writes/float64(b.clones), 3.1)
	b.table.against(rowClones, "CPU, s", tack.cpu, native.cpu, "native", native.cpu, 1)
	b.table.times(rowClones, tack, native, 1.1)
	return nil
}

// daemons rolls a daemon on every node.
func (b *bench) daemons(ctx context.Context) error {
	native, err := b.rollNative(ctx, rowDaemon, nativeDaemon, nodeCount)
	if err != nil {
		return err
	}
	f, err := b.launchTack(ctx, tackDaemon, nodeCount)
	if err != nil {
		return err
	}
	tack, err := f.roll(ctx, rowDaemon)
	if err != nil {
		return err
	}
	if b.wants(rowDaemon) {
		b.table.atMost(rowDaemon, "writes a pod", tack.writes/nodeCount, native.writes/nodeCount, 2.15)
		b.table.against(rowDaemon, "CPU, s", tack.cpu, native.cpu, "native", native.cpu, 1)
		b.table.times(rowDaemon, tack, native, 1.1)
	}
	if b.wants(rowZoneByZone) {
		steered, err := f.rollUnder(ctx, rowZoneByZone)
		if err != nil {
			return err
		}
		b.table.against(rowZoneByZone, "CPU, s", steered.cpu, native.cpu, "Tack without it", tack.cpu, 1.25)
	}
	return f.retire(ctx)
}

// rollNative measures Kubernetes' controllers while the manager is not running.
func (b *bench) rollNative(ctx context.Context, name string, k *kind, pods int) (cost, error) {
	native, err := b.startNative(ctx)
	if err != nil {
		return cost{}, err
	}
	return b.rollAndRetire(ctx, native, name, k, pods)
}

// rollAndRetire measures the rollouts of one new workload, and then ends its contender.
func (b *bench) rollAndRetire(ctx context.Context, c *contender, name string, k *kind, pods int) (cost, error) {
	f, err := b.launch(ctx, c, k, 1, pods)
	if err != nil {
		return cost{}, err
	}
	spent, err := f.roll(ctx, name)
	if err != nil {
		return cost{}, err
	}
	return spent, f.retire(ctx)
}

func (b *bench) launchTack(ctx context.Context, k *kind, pods int) (*fleet, error) {
	tack, err := b.startTack(ctx)
	if err != nil {
		return nil, err
	}
	return b.launch(ctx, tack, k, 1, pods)
}

// retire ends a fleet's contender, and removes the fleet. It deletes the pods without a grace period,
// which takes a fraction of the time that the garbage collector and the kubelets would.
func (f *fleet) retire(ctx context.Context) error {
	if err := f.owner.process.Kill(); err != nil {
		return err
	}
	pods := f.cluster.Client.CoreV1().Pods(f.namespace)
	list, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return errors.Join(each(ctx, len(list.Items), func(ctx context.Context, i int) error {
		return client.IgnoreNotFound(pods.Delete(ctx, list.Items[i].Name, *metav1.NewDeleteOptions(0)))
	}), f.deleteWorkloads(ctx))
}

// roll changes the image a few times, and returns the median cost of that.
func (f *fleet) roll(ctx context.Context, name string) (cost, error) {
	if err := pause(ctx, aftermath); err != nil {
		return cost{}, err
	}
	var costs []cost
	for range f.rounds {
		spent, err := f.rollOnce(ctx, name)
		if err != nil {
			return cost{}, err
		}
		costs = append(costs, spent)
	}
	return median(costs), nil
}

func (f *fleet) rollOnce(ctx context.Context, name string) (cost, error) {
	image := fmt.Sprint("example.com/app:v", f.generation)
	updater := cmp.Or(f.groups, f).owner
	spent, err := f.measure(ctx, updater, name, func() error { return f.set(ctx, imagePath, strconv.Quote(image)) })
	if err != nil {
		return cost{}, err
	}
	return spent, f.verify(ctx, image)
}

// rollUnder is roll with a bundled plugin, which is compiled before measuring starts.
func (f *fleet) rollUnder(ctx context.Context, name string) (cost, error) {
	if err := f.install(ctx, f.owner, name); err != nil {
		return cost{}, err
	}
	if err := f.set(ctx, "/spec/plugins", fmt.Sprintf(`[{"name": %q}]`, name)); err != nil {
		return cost{}, err
	}
	spent, err := f.roll(ctx, name)
	return spent, errors.Join(err, f.plugins().Delete(ctx, name, metav1.DeleteOptions{}))
}

func (b *bench) plugins() dynamic.ResourceInterface {
	return b.api.Resource(v1alpha1.GroupVersion.WithResource("plugins"))
}

// install creates a Plugin for a bundled module, and waits until the Plugin is ready.
func (b *bench) install(ctx context.Context, tack *contender, name string) error {
	if _, err := b.plugins().Create(ctx, &unstructured.Unstructured{Object: fields{
		"apiVersion": v1alpha1.GroupVersion.String(), "kind": "Plugin",
		"metadata": fields{"name": name}, "spec": fields{"source": fields{"bundled": name}},
	}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	return b.await(ctx, tack, "plugin "+name, func(ctx context.Context) (bool, error) {
		plugin, err := b.plugins().Get(ctx, name, metav1.GetOptions{})
		return err == nil && isReady(plugin, 0), err
	})
}
