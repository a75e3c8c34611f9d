package adopt

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// finalizerAdopt keeps an old workload until nothing names it as its owner.
const finalizerAdopt = "apps.tack.dev/adopt"

var orphanDependents = client.PropagationPolicy(metav1.DeletePropagationOrphan)

// guarded lists, by the kind of their owner, the dependents that must outlive it. A controller
// whose cache is behind can take one back just after the garbage collector has orphaned it, and it
// would then be deleted with its owner. Datadog's controller takes nothing back.
var guarded = map[kind][]kind{
	deploymentKind: {replicaSetKind},
	replicaSetKind: {podKind},
	nativeSet:      {podKind, claimKind},
	kruiseSet:      {podKind, claimKind},
	kruiseClones:   {podKind, claimKind},
	kruiseUnited:   {deploymentKind, nativeSet, kruiseSet, kruiseClones},
}

// releasedFirst lists the dependents that cannot be left to the garbage collector, which orphans them in any
// order. OpenKruise's CloneSet, even while it is being deleted, deletes a claim that it owns and may not reuse as
// soon as it no longer owns that claim's pod.
var releasedFirst = map[kind][]kind{kruiseClones: {claimKind}}

// orphanWorkload is orphan for the workload itself, whose spec the plan was made from. The
// generation cannot show a change: any write raises that of OpenKruise's UnitedDeployment, even the
// one that adds the finalizer.
func (p *Plan) orphanWorkload(ctx context.Context, old object) error {
	return until(ctx, func(ctx context.Context) (bool, error) {
		live, err := p.cluster.getSame(ctx, old)
		switch {
		case err != nil || live == nil:
			return true, err
		case live.GetDeletionTimestamp() == nil && !reflect.DeepEqual(live.Object["spec"], old.Object["spec"]):
			return false, errors.New("its spec has changed since the checks")
		}
		return false, p.cluster.advanceDeletion(ctx, live)
	})
}

// orphanReplicaSets lists them anew, as their controller creates them for as long as the workload
// exists.
func (p *Plan) orphanReplicaSets(ctx context.Context) error {
	replicaSets, err := p.cluster.replicaSetsOf(ctx, p.backup.Workload)
	if err != nil {
		return err
	}
	for _, replicaSet := range replicaSets {
		if err := p.cluster.orphan(ctx, replicaSet); err != nil {
			return err
		}
	}
	return nil
}

// orphan deletes an object without its dependents, and waits until it is gone.
func (c cluster) orphan(ctx context.Context, old object) error {
	return until(ctx, func(ctx context.Context) (bool, error) {
		live, err := c.getSame(ctx, old)
		if err != nil || live == nil {
			return true, err
		}
		return false, c.advanceDeletion(ctx, live)
	})
}

// getSame reads an object again. It returns nil if that is gone, and fails if another has its name.
func (c cluster) getSame(ctx context.Context, old object) (object, error) {
	live, err := c.get(ctx, kindOf(old), old.GetName())
	if live != nil && live.GetUID() != old.GetUID() {
		return nil, fmt.Errorf("something has created %s again; stop that, and delete it with --cascade=orphan",
			nameOf(old))
	}
	return live, err
}

// advanceDeletion makes the next write that an orphaning deletion needs, if one is due.
func (c cluster) advanceDeletion(ctx context.Context, live object) (err error) {
	isDeleting := live.GetDeletionTimestamp() != nil
	isHeld := controllerutil.ContainsFinalizer(live, finalizerAdopt)
	switch {
	case !isDeleting && !isHeld && guarded[kindOf(live)] != nil:
		err = c.edit(ctx, live, func(o object) { controllerutil.AddFinalizer(o, finalizerAdopt) })
	case !isDeleting:
		if found, err := c.releaseDependents(ctx, live, releasedFirst[kindOf(live)]...); found || err != nil {
			return client.IgnoreNotFound(err)
		}
		same := client.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())}
		err = c.Delete(ctx, live, same, orphanDependents)
	case isHeld && !controllerutil.ContainsFinalizer(live, metav1.FinalizerOrphanDependents):
		_, err = c.releaseDependents(ctx, live, guarded[kindOf(live)]...)
		if err == nil {
			err = c.edit(ctx, live, func(o object) { controllerutil.RemoveFinalizer(o, finalizerAdopt) })
		}
	}
	return client.IgnoreNotFound(err)
}

// releaseDependents takes an owner off its dependents of some kinds, and reports whether there were any.
func (c cluster) releaseDependents(ctx context.Context, owner object, kinds ...kind) (found bool, err error) {
	isOwner := func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() }
	isTaken := func(o object) bool { return slices.ContainsFunc(o.GetOwnerReferences(), isOwner) }
	for _, k := range kinds {
		taken, err := c.list(ctx, k, isTaken)
		if err != nil {
			return found, err
		}
		for _, dependent := range taken {
			found = true
			err := c.edit(ctx, dependent, func(o object) {
				o.SetOwnerReferences(slices.DeleteFunc(o.GetOwnerReferences(), isOwner))
			})
			if err != nil {
				return found, err
			}
		}
	}
	return found, nil
}
