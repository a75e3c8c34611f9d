// Package adopt moves a running workload from Kubernetes, OpenKruise or Datadog to Tack.
//
// Prepare reads the cluster, makes dry runs and returns a Plan. Running the plan saves the old
// objects to a file, deletes them without their pods, and creates Tack's, whose controllers adopt
// the pods. Every step looks before it writes, so after an interruption a new plan, made from the
// file, runs the same steps again.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/adoption"
)

// Request says what to move.
type Request struct {
	Source    Source
	Namespace string
	// Manifest, if it has a name, holds the workload in its old form or in Tack's. Without it, the
	// live object is converted.
	ManifestName string
	Manifest     []byte
	// Backup is the path of the file for the old objects.
	Backup        string
	AllowRestarts bool
}

// Plan is a move that has passed every check but that for restarts.
type Plan struct {
	// Manifest has the new objects as they belong in git.
	Manifest []byte
	// Restarts are the pods that differ from the new spec.
	Restarts []adoption.Restart
	// Notes say what else the user must know or do.
	Notes []string
	// Resumed means that an earlier run began the move, and Moved that it created Tack's workload.
	Resumed, Moved bool
	// Steps is empty if there is nothing to do.
	Steps []Step

	request Request
	cluster cluster
	backup  *backup
	// workload and settings are Tack's, as they are to be created.
	workload object
	settings []object
	// revisions must exist before the workload does.
	revisions []object
	// autoscalers are the HorizontalPodAutoscalers to point at it.
	autoscalers []object
}

// Prepare plans a move, or what is left of one. It changes nothing.
func Prepare(ctx context.Context, api client.Client, request Request) (*Plan, error) {
	p := &Plan{request: request, cluster: cluster{client.WithFieldOwner(api, fieldManager), request.Namespace}}
	source := request.Source
	saved, err := readBackup(request.Backup)
	if err != nil {
		return nil, err
	}
	old, err := p.cluster.get(ctx, source.kind, source.name)
	if err != nil {
		return nil, err
	}
	moved, err := p.cluster.get(ctx, source.kind.inTack(), source.name)
	if err != nil {
		return nil, err
	}
	if err := request.checkState(old, moved, saved); err != nil {
		return nil, err
	}
	switch {
	case moved != nil:
		return p, p.planAfterMove(ctx, moved, saved)
	case old != nil && old.GetDeletionTimestamp() == nil:
		err = p.begin(ctx, old)
	default:
		p.Resumed, p.backup = true, saved
		err = p.checkWitnesses(ctx, old)
	}
	if err != nil {
		return nil, err
	}
	if err := p.convert(ctx, p.backup.Workload, p.backup.Settings); err != nil {
		return nil, err
	}
	p.carryOver()
	p.revisions = p.backup.Revisions
	if slices.ContainsFunc(p.backup.doomed(), func(o object) bool { return kindOf(o) == kruiseClones }) {
		p.note("OpenKruise's CloneSet adopts no pods, so going back to it would need new pods and claims.")
	}
	checks := []func(context.Context) error{
		p.checkDeployment, p.checkSelector, p.checkManager, p.checkNamesakes, p.findReferences, p.checkRights,
		p.preview, p.keepTemplates,
	}
	for _, check := range checks {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	p.Steps = p.steps()
	return p, nil
}

// checkState fails unless the old workload, Tack's and the backup, any of which may be nil, fit a
// move that is new, interrupted or finished.
func (r Request) checkState(old, moved object, saved *backup) error {
	isRunning := old != nil && old.GetDeletionTimestamp() == nil
	isUnfinished := saved != nil && !saved.Finished && saved.isOf(r)
	isSaved := isUnfinished && old != nil && saved.Workload.GetUID() == old.GetUID()
	switch {
	case old != nil && moved != nil:
		return fmt.Errorf("%s already exists beside %s; delete the one that you do not want with --cascade=orphan",
			r.Source.Target(), r.Source)
	case moved != nil && moved.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s is being deleted", r.Source.Target())
	case moved != nil && isUnfinished && !saved.created(moved):
		return fmt.Errorf("%s exists, but the interrupted move in %s did not create it; delete it with "+
			"--cascade=orphan and run this again, or remove that file if you have finished the move by hand",
			r.Source.Target(), r.Backup)
	case moved != nil, isSaved, isRunning && saved == nil, old == nil && isUnfinished:
		return nil
	case isRunning:
		return fmt.Errorf("%s is the backup of another move, and is never overwritten; "+
			"rename it, or choose another path with --backup", r.Backup)
	case old != nil:
		return fmt.Errorf("%s is being deleted; if tack adopt began that, give its file with --backup", r.Source)
	case saved != nil:
		return fmt.Errorf("namespace %s has no %s, and %s is the backup of another move",
			r.Namespace, r.Source, r.Backup)
	}
	return fmt.Errorf("namespace %s has no %s; check the name and --namespace, or, to finish an interrupted move, "+
		"give its file with --backup", r.Namespace, r.Source)
}

// begin checks the old workload, and gathers what is to be saved.
func (p *Plan) begin(ctx context.Context, old object) error {
	pods, err := p.cluster.podsOf(ctx, old)
	if err != nil {
		return err
	}
	if err := errors.Join(checkOwners(old), checkInPlaceUpdates(pods)); err != nil {
		return err
	}
	p.backup, err = p.cluster.gather(ctx, old, pods)
	if err != nil {
		return err
	}
	for _, o := range p.backup.doomed() {
		if err := checkFinalizers(o); err != nil {
			return err
		}
	}
	return nil
}

// planAfterMove plans what may be left once Tack's workload exists.
func (p *Plan) planAfterMove(ctx context.Context, moved object, saved *backup) (err error) {
	p.Moved = true
	workload, settings := moved, []object(nil)
	if saved != nil && saved.created(moved) {
		p.backup, workload, settings = saved, saved.Workload, saved.Settings
	} else if p.request.Source.kind == datadogDaemons {
		settings, err = p.cluster.settingsOf(ctx, datadogSetting.inTack(), moved.GetName())
	}
	if err != nil {
		return err
	}
	if err := p.convert(ctx, workload, settings); err != nil {
		return err
	}
	p.Notes = nil
	isReady, _, _ := readiness(moved)
	if !isReady || ownsFields(moved) || (p.backup != nil && !p.backup.Finished) {
		p.Steps = p.lastSteps()
	}
	return nil
}

// Refusal returns an error if pods would restart and the request does not allow that. A pod that a
// partition, a pause or OnDelete keeps running does not count.
func (p *Plan) Refusal() error {
	restarts := slices.ContainsFunc(p.Restarts, func(r adoption.Restart) bool { return r.Held == "" })
	switch {
	case !restarts || p.request.AllowRestarts:
		return nil
	case p.Resumed:
		return errors.New("pods would restart, so the move stays unfinished and nothing replaces a lost pod; " +
			"correct the manifest, or pass --allow-restarts")
	}
	return errors.New("pods would restart, so nothing was changed; make the manifest match what they run, " +
		"let a rollout finish, or pass --allow-restarts")
}

// Run takes the steps in order, and reports each before it starts.
func (p *Plan) Run(ctx context.Context, report func(string)) error {
	if err := p.Refusal(); err != nil {
		return err
	}
	for _, step := range p.Steps {
		report(step.Description)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.Description, err)
		}
	}
	return nil
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}
