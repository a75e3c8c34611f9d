package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
)

type statusOptions struct {
	watch, throughPause bool
	by, revision        string
	timeout             time.Duration
	maxBehind           countOrPercent
}

func newRolloutStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status KIND/NAME",
		Short: "Draw a workload's pods by zone or subset and revision, and say what it waits for",
		Long: `Draw a workload's pods by zone or subset and revision, and say what it waits for.

The exit status is 1 if the workload will not continue by itself: it is paused, aborted or
otherwise Stalled, or a plugin refuses its settings.

With --watch, the command follows the template that the spec had when it started. It exits 0
once that template is rolled out or has reached its partition, and 1 if the template is undone
or replaced. With --revision, it exits 1 unless the spec has that revision.

For a RolloutGroup, it first waits until the manager has taken up the latest change to the
group's StatefulSets. Without --watch, it waits 30 seconds for that, or as long as --timeout.`,
		Example: "  kubectl apply -f db.yaml && tack rollout status asts/db --watch --timeout 30m",
	}
	var o statusOptions
	flags := cmd.Flags()
	flags.BoolVarP(&o.watch, "watch", "w", false, "Follow the rollout to its end")
	flags.DurationVar(&o.timeout, "timeout", 0, "How long to watch before failing, or 0 for no limit")
	flags.StringVar(&o.revision, "revision", "", "Fail unless the spec has this revision, by number or name")
	flags.BoolVar(&o.throughPause, "through-pause", false, "Do not fail on a pause")
	flags.Var(&o.maxBehind, "max-behind",
		"Stop watching once the canary is over and at most this many pods, or this percentage, are not done")
	flags.StringVar(&o.by, "by", "",
		"Label of the pods or their nodes to group by (default the subset or set, or else the zone)")
	format := addOutputFlag(cmd, "text")
	return runOnWorkload(cmd, (*workload.Workload).CheckManaged, func(cmd *cobra.Command, s connectedWorkload) error {
		if o.revision == "" && cmd.Flags().Changed("revision") { // Such as a pipeline's variable that is not set.
			return errors.New("--revision is empty; give a number or a name, or 0 for the latest")
		}
		show := newViewPrinter(cmd.OutOrStdout(), format.isJSON(), o.watch)
		pinned := o.revision != "" && o.revision != "0" // As for kubectl, 0 means the latest.
		if pinned {
			if err := s.CheckRevision(cmd.Context(), o.revision, cmp.Or(o.timeout, managerTimeout)); err != nil {
				return err
			}
		}
		awaited := s.AwaitedTemplate()
		if o.watch {
			return o.follow(cmd.Context(), s, awaited, show)
		}
		if err := s.AwaitSets(cmd.Context(), cmp.Or(o.timeout, managerTimeout)); err != nil {
			return err
		}
		view, err := s.View(cmd.Context(), o.by)
		if err != nil {
			return err
		}
		err = o.failure(s.String(), view)
		if pinned {
			err = cmp.Or(awaited.Check(view), err)
		}
		return errors.Join(show(view), err)
	})
}

func (o *statusOptions) follow(
	ctx context.Context, s connectedWorkload, awaited *workload.AwaitedTemplate, show func(*workload.View) error,
) error {
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	waiting := "the API server has not answered"
	judges := s.Judges()
	err := s.Watch(ctx, s.config, o.by, func(view *workload.View) (bool, error) {
		waiting = view.Message
		if err := awaited.Check(view); err != nil {
			return false, errors.Join(show(view), err)
		}
		done, err := o.outcome(s.String(), view, func() bool { return judges.CanIntervene(ctx, view) })
		return done, errors.Join(show(view), err)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s is not done after %s: %s; see: tack explain %s", s, o.timeout, waiting, s.Argument())
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("stopped watching, and %s continues: %s", s, waiting)
	}
	return err
}

// failure returns an error if the rollout will not continue by itself.
func (o *statusOptions) failure(name string, v *workload.View) error {
	excused := o.throughPause && v.Reason == string(v1alpha1.RolloutPaused)
	switch {
	case v.State == v1alpha1.ConditionStalled && !excused:
		return fmt.Errorf("%s will not continue by itself: %s", name, joinReason(v.Reason, v.Message))
	case v.SettingsRefused:
		return fmt.Errorf("%s will not continue by itself: %s", name, v.StrategyFault)
	}
	return nil
}

// outcome reports whether the rollout is done as far as a CI pipeline is
// concerned, or returns its failure.
func (o *statusOptions) outcome(name string, v *workload.View, judged func() bool) (done bool, err error) {
	if err := o.failure(name, v); err != nil || v.State == v1alpha1.ConditionReady {
		return err == nil && !v.PluginLoading, err
	}
	tolerated := o.maxBehind.of(v.Total)
	nearlyDone := tolerated > 0 && v.State == v1alpha1.ConditionReconciling && v.Done > 0 && v.Total-v.Done <= tolerated
	return nearlyDone && passedChecks(v, judged), nil
}

// passedChecks reports whether the rollout is waiting only for its remaining
// pods, and for no check. An unknown cause may be a check, so it counts as one.
func passedChecks(v *workload.View, judged func() bool) bool {
	r := v.Rollout
	switch {
	case r == nil:
		return !v.Canary
	case v.Canary || r.Canary || r.DryRunPending:
		return false
	}
	switch r.Cause {
	case v1alpha1.CauseNodesNotReady, v1alpha1.CausePartition:
		return true
	case v1alpha1.CauseUpdating, v1alpha1.CauseLifecycleHook, v1alpha1.CauseNothingSelected,
		v1alpha1.CauseOnDelete, v1alpha1.CauseOTA:
		// Status shows a judge's target only once the rollout has reached it.
		return !judged()
	}
	return r.Phase == v1alpha1.RolloutComplete
}
