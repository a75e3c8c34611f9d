package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/recreate"
	"tack.dev/tack/host/internal/kinds"
)

type recreateOptions struct {
	containers, plugins             []string
	maxUnavailable                  countOrPercent
	ordered, force                  bool
	drain, minStarted, timeout, ttl time.Duration
	graceSeconds                    int64
}

func newRecreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recreate POD|KIND/NAME -c CONTAINER...",
		Short: "Restart containers of a pod, or across a workload",
		Long: `Restart containers in place, with a ContainerRecreateRequest for each pod, and wait
until their replacements are ready. Each pod keeps its node, address and volumes.

KIND is ` + kinds.ShortNames(true) + `, deploy, sts, or a resource's full name. A workload's unready
pods go first. After a failure no further pod is restarted, and the exit status is 1.`,
		Example: `  tack recreate web-0 -c app
  tack recreate deploy/web -c proxy -c app --ordered --max-unavailable 25%`,
		Args: arguments("POD or KIND/NAME"),
	}
	o := recreateOptions{maxUnavailable: countOrPercent{value: intstr.FromInt32(1), least: 1}}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.containers, "container", "c",
		nil, "Container or native sidecar to restart; repeat it, in order, for more")
	flags.Var(&o.maxUnavailable, "max-unavailable", "Pods of the workload that may be unready at once")
	flags.BoolVar(&o.ordered, "ordered", false, "Wait for each container's replacement before stopping the next")
	flags.BoolVar(&o.force, "force", false, "Stop a container even if it has just restarted by itself")
	flags.DurationVar(&o.drain, "drain",
		5*time.Second, "Time that a pod with the readiness gate is unready before the first stop, or 0 for no drain")
	flags.Int64Var(&o.graceSeconds, "grace-period",
		-1, "Seconds for a container's preStop hook and exit, or -1 for the pod's own")
	flags.DurationVar(&o.minStarted, "min-started", 0, "How long a new container must run to count as a success")
	flags.StringArrayVar(&o.plugins, "plugin",
		nil, "Plugin that orders the containers, as NAME or NAME=SETTINGS in JSON; repeatable")
	flags.DurationVar(&o.timeout, "timeout",
		10*time.Minute, "Time limit for each pod, and for waiting on other unready pods")
	flags.DurationVar(&o.ttl, "ttl", time.Hour, "How long a finished request is kept")
	format := addOutputFlag(cmd, "text")
	cluster := addNamespacedFlags(cmd, "pod or workload")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, err := o.spec()
		if err != nil {
			return usageError(cmd, err)
		}
		name := args[0]
		if !strings.Contains(name, "/") {
			name = "pod/" + name
		}
		s, err := cluster.find(cmd, name, "containerrecreaterequests")
		if err != nil {
			return err
		}
		pods, err := recreate.Run(cmd.Context(), s.api, s.Workload, recreate.Options{
			Spec: spec, MaxUnavailable: o.maxUnavailable.of, Timeout: o.timeout,
			Progress: format.progress(cmd), Warnings: cmd.ErrOrStderr(),
		})
		if format.isJSON() && pods != nil {
			err = errors.Join(err, printJSON(cmd.OutOrStdout(), map[string]any{"pods": pods}))
		}
		return err
	}
	return cmd
}

// spec returns the spec that every pod's request starts from.
func (o *recreateOptions) spec() (spec v1alpha1.ContainerRecreateRequestSpec, err error) {
	if len(o.containers) == 0 {
		return spec, errors.New("name a container with -c")
	}
	for i, name := range o.containers {
		if slices.Contains(o.containers[:i], name) {
			return spec, fmt.Errorf("container %q is named twice", name)
		}
		spec.Containers = append(spec.Containers, v1alpha1.RecreateContainer{Name: name})
	}
	for _, plugin := range o.plugins {
		name, settings, given := strings.Cut(plugin, "=")
		reference := v1alpha1.PluginReference{Name: name}
		if given {
			if !json.Valid([]byte(settings)) {
				return spec, fmt.Errorf("the settings of --plugin %s are not JSON", name)
			}
			reference.Settings = &apiextensionsv1.JSON{Raw: []byte(settings)}
		}
		spec.Plugins = append(spec.Plugins, reference)
	}

	seconds := func(flag string, d, least time.Duration) int64 {
		if d < least || d.Seconds() > math.MaxInt32 {
			err = fmt.Errorf("--%s is %s; it must be from %s to 68 years", flag, d, least)
		}
		return int64(math.Ceil(d.Seconds()))
	}
	spec.ActiveDeadlineSeconds = new(seconds("timeout", o.timeout, 3*time.Second))
	// With a shorter TTL, the request could be deleted before its result is
	// read.
	spec.TTLSecondsAfterFinished = new(int32(seconds("ttl", o.ttl, time.Minute)))
	spec.Strategy = v1alpha1.RecreateStrategy{
		OrderedRecreate: o.ordered, ForceRecreate: o.force,
		MinStartedSeconds: int32(seconds("min-started", o.minStarted, 0)),
	}
	if drain := seconds("drain", o.drain, 0); drain > 0 {
		spec.Strategy.UnreadyGracePeriodSeconds = &drain
	}
	if o.graceSeconds >= 0 {
		spec.Strategy.TerminationGracePeriodSeconds = &o.graceSeconds
	}
	return spec, err
}
