package adopt

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Step is one part of a move. Running it a second time changes nothing.
type Step struct {
	Description string
	run         func(context.Context) error
}

// steps lists the move. The order matters:
//
//   - An owner goes before what it owns, or it would create that again.
//   - Settings and revisions are in place before Tack's workload, or it would restart pods for
//     lack of them.
//   - Tack's workload is created last, so that a later run knows by it that the rest is done.
func (p *Plan) steps() []Step {
	var steps []Step
	if !p.Resumed {
		steps = append(steps, Step{"save the old objects to " + p.request.Backup, p.save})
	}
	each := func(objects []object, format string, run func(context.Context, object) error) {
		for _, o := range objects {
			steps = append(steps, Step{fmt.Sprintf(format, nameOf(o)), func(ctx context.Context) error {
				return run(ctx, o)
			}})
		}
	}
	each(p.settings, "create %s", p.create)
	each([]object{p.backup.Workload}, "delete %s, keeping its pods", p.orphanWorkload)
	each(p.backup.Sets, "delete %s, keeping its pods", p.cluster.orphan)
	if p.request.Source.kind == datadogDaemons || p.request.Source.kind == deploymentKind {
		steps = append(steps, Step{"delete its replica sets, keeping their pods", p.orphanReplicaSets})
	}
	each(p.backup.Settings, "delete %s", p.cluster.orphan)
	switch {
	case len(p.revisions) == 0:
	case p.request.Source.kind == deploymentKind:
		steps = append(steps, Step{"keep its other templates as revisions", p.restoreRevisions})
	default:
		steps = append(steps, Step{"restore any revisions that went with it", p.restoreRevisions})
	}
	each(p.autoscalers, "point %s at the new kind", p.repoint)
	each([]object{p.workload}, "create %s", p.create)
	return append(steps, p.lastSteps()...)
}

func (p *Plan) lastSteps() []Step {
	return []Step{
		{"mark the move as finished", p.finish},
		{"wait until " + p.request.Source.Target() + " is Ready", p.awaitReady},
	}
}

func (p *Plan) save(context.Context) error { return p.backup.write(p.request.Backup) }

func (p *Plan) finish(ctx context.Context) error {
	if err := p.cluster.releaseFields(ctx, p.workload); err != nil {
		return err
	}
	if p.backup == nil || p.backup.Finished {
		return nil
	}
	p.backup.Finished = true
	return p.save(ctx)
}

// existing returns the object of Tack's that this move has created, or nil if there is none yet.
func (p *Plan) existing(ctx context.Context, o object) (object, error) {
	live, err := p.cluster.get(ctx, kindOf(o), o.GetName())
	if live != nil && !p.backup.created(live) {
		return nil, fmt.Errorf("%s already exists, and is not from this move; delete it with --cascade=orphan",
			nameOf(o))
	}
	return live, err
}

func (p *Plan) create(ctx context.Context, o object) error {
	live, err := p.existing(ctx, o)
	if err == nil && live == nil {
		err = p.cluster.Create(ctx, o.DeepCopy(), strict)
	}
	if err != nil {
		return err
	}
	return p.cluster.releaseFields(ctx, o)
}

func (p *Plan) repoint(ctx context.Context, autoscaler object) error {
	if !refersTo(autoscaler, "scaleTargetRef", kindOf(p.workload), p.workload.GetName()) {
		patch := client.RawPatch(types.MergePatchType, p.retarget("scaleTargetRef"))
		if err := p.cluster.Patch(ctx, autoscaler.DeepCopy(), patch); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return p.cluster.releaseFields(ctx, autoscaler)
}

// restoreRevisions creates again the revisions that OpenKruise adopts anew while its set is being
// deleted, and that the garbage collector then removes. Without its revision, a pod that a
// partition holds back could not be recreated as it was. It also creates those of a Deployment.
func (p *Plan) restoreRevisions(ctx context.Context) error {
	isDoomed := controlledBy(p.backup.doomed()...)
	for _, revision := range p.revisions {
		err := until(ctx, func(ctx context.Context) (bool, error) {
			live, err := p.cluster.get(ctx, revisionKind, revision.GetName())
			if err != nil || live != nil {
				return err == nil && !isDoomed(live) && live.GetDeletionTimestamp() == nil, err
			}
			return true, p.cluster.Create(ctx, export(revision))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
