package cli

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/scenario"
	"tack.dev/tack/host/internal/util/userfile"
)

const simulationGCPercent = 400

func newSimulateCommand() *cobra.Command {
	var o simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate -f MANIFEST",
		Short: "Simulate a whole rollout on a virtual clock, with no cluster",
		Long: `Create the manifest's workload in a simulated cluster, change its image or apply
another manifest, and print the timeline of the rollout. Tack's own controllers
decide, with the plugins in the real sandbox. The plugin rules needs no --plugin.

The manifest may also hold a RolloutGroup's StatefulSets, PodDisruptionBudgets,
and the Plugin objects that declare signals and actions.

The exit status is 1 unless the rollout completes or reaches its partition, and
every drain and undo ends.`,
		Example: `  tack simulate -f agent.yaml --plugin zone-by-zone=zone-by-zone.wasm --nodes 300
  tack simulate -f db.yaml --to db-v2.yaml --new-pods crash
  tack simulate -f agent.yaml --zone-down zone-b@1m --zone-up zone-b@1h
  tack simulate -f chart-and-group.yaml --drain node-2@30s
  tack simulate -f web.yaml --keep-image --scale 8 --scale 16@10m
  tack simulate -f db.yaml --plugin leader-last=leader-last.wasm \
    --pod-signal leader=0 --pod-signal db-2:leader=1 \
    --action-effect switchover:pod.leader=0,peer.leader=1`,
		Args: arguments(),
	}
	o.add(cmd)
	format := addOutputFlag(cmd, "table")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := o.parse()
		if err != nil {
			return usageError(cmd, err)
		}
		report, err := o.run(cmd, s)
		if err != nil {
			return err
		}
		if format.isJSON() {
			err = printJSON(cmd.OutOrStdout(), report)
		} else {
			err = printSimulation(cmd.OutOrStdout(), report)
		}
		return cmp.Or(err, report.Err())
	}
	return cmd
}

// run reads the files that the flags name into the scenario, and plays it.
func (o *simulateFlags) run(cmd *cobra.Command, s *scenario.Scenario) (_ *scenario.Report, err error) {
	read := func(file string, stdin io.Reader, old *scenario.Manifest) (*scenario.Manifest, error) {
		documents, err := userfile.Read(file, stdin)
		if err != nil {
			return nil, err
		}
		return scenario.ParseManifest(cmd.Context(), documents, old)
	}
	s.From, err = read(string(o.file), cmd.InOrStdin(), nil)
	if err != nil {
		return nil, err
	}
	if o.to != "" {
		s.To, err = read(o.to, cmd.InOrStdin(), s.From)
		if err != nil {
			return nil, err
		}
	}
	limits, err := o.limits.parse()
	if err != nil {
		return nil, err
	}

	// Each reconcile leaves garbage for every pod. At Go's default, collecting that is a quarter of the work.
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(simulationGCPercent))
	}
	box := sandbox.New(sandbox.Options{Code: codecache.User()})
	defer func() { err = errors.Join(err, box.Close()) }()
	s.Plugins = simulation.Plugins{}
	for _, name := range slices.Sorted(maps.Keys(o.plugins)) {
		s.Plugins[name], err = loadGuest(cmd.Context(), box, o.plugins[name], guest.Options{Limits: limits})
		if err != nil {
			return nil, err
		}
	}
	s.Rules, err = guest.Load(cmd.Context(), box, rules.Module(),
		guest.Options{Limits: limits, Builtin: rules.Builtin()})
	if err != nil {
		return nil, err
	}
	s.Progress = newProgressPrinter(cmd.ErrOrStderr(), clock.RealClock{})
	return s.Run(cmd.Context())
}
