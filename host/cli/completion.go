package cli

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/util/text"
)

// flagChoices are the values of flags that mean the same in every command.
var flagChoices = map[string][]string{
	"hook":       text.Strings(abi.Hooks()),
	"log-level":  {"trace", "debug", "info", "warn", "error"},
	"log-format": {"text", "json"},
}

// addCompletion adds "tack completion" to a finished tree of commands, and
// registers the values that their flags take.
func addCompletion(root *cobra.Command, program string, args []string) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" { // An unknown shell must be an error, not help.
			group := newGroup("", "")
			cmd.Args, cmd.RunE = group.Args, group.RunE
		}
	}
	completeFlags(root)
	// kubectl completes "kubectl tack" by running a program of this name.
	if strings.HasPrefix(filepath.Base(program), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args...))
	}
}

func completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := flagCompletion(flag); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // It fails only if the command has its own.
		}
	})
	for _, child := range cmd.Commands() {
		completeFlags(child)
	}
}

func flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	choices := flagChoices[flag.Name]
	switch format, isFormat := flag.Value.(*outputFormat); {
	case isFormat:
		choices = format.choices
	case flag.Name == "controllers":
		choices = manager.Controllers()
	case flag.Name == "context":
		return completeContext
	case choices == nil:
		return nil
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func completeContext(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, _ = cmd.Flags().GetString("kubeconfig")
	config, err := rules.Load()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
