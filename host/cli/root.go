// Package cli is the tack command. It is not a stable Go API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command that the process's arguments name, and returns its exit
// status. The first SIGINT or SIGTERM asks the command to stop, and a second
// ends the process.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	root := newRootCommand(os.Args[0])
	addCompletion(root, os.Args[0], os.Args[1:])
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	for line := range strings.SplitSeq("error: "+strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(os.Stderr, clean(line))
	}
	return 1
}

func newRootCommand(program string) *cobra.Command {
	root := newGroup("tack", "Run Kubernetes workloads whose strategies are WebAssembly plugins",
		newCRDsCommand(),
		newManagerCommand(),
		newPluginGroup(),
		newReplayCommand(),
		newAgentCommand(),
		newRolloutGroup(),
		newSetGroup(),
		newExplainCommand(),
		newSimulateCommand(),
		newRecreateCommand(),
		newOTAGroup(),
		newMigrateCommand(),
		newAdoptCommand(),
		newVersionCommand(),
	)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(usageError)
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl tack"}
	}
	return root
}

func newPluginGroup() *cobra.Command {
	return newGroup("plugin", "Write, test and install plugins",
		newPluginNewCommand(),
		newPluginUpgradeCommand(),
		newPluginBuildCommand(),
		newPluginTestCommand(),
		newPluginRunCommand(),
		newPluginBenchCommand(),
		newPluginInspectCommand(),
		newPluginInstallCommand(),
		newPluginPushCommand(),
		newPluginListCommand(),
	)
}

// newGroup returns a command that only holds others. Left to itself, cobra
// answers a misspelt subcommand with help and exit status 0.
func newGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:                        name,
		Short:                      short,
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
				return fmt.Errorf("unknown command %q; did you mean %q?", args[0], cmd.CommandPath()+" "+similar[0])
			}
			return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
		},
	}
	group.AddCommand(commands...)
	return group
}

// arguments accepts exactly one argument for each name.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, fmt.Errorf("missing %s", strings.Join(names[len(args):], " and ")))
		case len(args) > len(names):
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}
