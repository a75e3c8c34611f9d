package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
)

type pluginRun struct {
	input  requestFlags
	limits limitFlags
}

func newPluginRunCommand() *cobra.Command {
	var p pluginRun
	cmd := &cobra.Command{
		Use:   "run FILE --hook HOOK --input REQUEST",
		Short: "Ask a plugin for one decision, without a cluster",
		Long: `Run loads a WebAssembly module into the manager's sandbox, validates the
request's settings, asks for a decision and checks it. It prints the plugin's
response as JSON, not cut to the budget. The guest's log goes to standard error.
In place of FILE, rules names the built-in plugin.

REQUEST is a YAML or JSON file of up to 32 MiB with a request or a case. A case
names its own hook, and what it expects is ignored. A file with several
documents gets one response for each.`,
		Example: `  tack plugin run zone-by-zone.wasm --hook select --input request.yaml
  echo '{"replicas": 10, "subsets": [{"name": "spot"}, {"name": "base"}]}' |
    tack plugin run spot-ratio.wasm --hook allocate --input -`,
		Args: arguments("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0]) },
	}
	p.input.add(cmd)
	p.limits.add(cmd)
	cmd.Flags().VarP(&outputFormat{value: "json", choices: []string{"json"}}, "output", "o", "Output format: json")
	return cmd
}

func (p *pluginRun) run(cmd *cobra.Command, file string) error {
	limits, err := p.limits.parse()
	if err != nil {
		return err
	}
	cases, err := p.input.read(cmd.InOrStdin())
	if err != nil {
		return err
	}
	box := sandbox.New(sandbox.Options{Code: codecache.User()})
	defer box.Close()
	plugin, err := loadGuest(cmd.Context(), box, file, guest.Options{
		Limits: limits,
		Log:    func(line guest.LogLine) { fmt.Fprintf(cmd.ErrOrStderr(), "[%s] %s\n", line.Level, line.Text) },
	})
	if err != nil {
		return err
	}
	for _, c := range cases {
		if err := runDecision(cmd, plugin, c.Request); err != nil {
			if len(cases) > 1 {
				return fmt.Errorf("%s: %w", c.Position, err)
			}
			return err
		}
	}
	return nil
}

func runDecision(cmd *cobra.Command, plugin *guest.Plugin, req abi.Request) error {
	plugin = plugin.For(req.Header().Settings)
	if err := plugin.Validate(cmd.Context(), *req.Header()); err != nil {
		return err
	}
	resp, err := plugin.Decide(cmd.Context(), req)
	if err != nil {
		return err
	}
	if sel, ok := req.(*abi.SelectRequest); ok && !plugin.Serves(abi.HookSelect, sel.Purpose) {
		fmt.Fprintln(cmd.ErrOrStderr(),
			"Warning: the manager would not ask, as the plugin does not list the request's purpose.")
	}
	return printJSON(cmd.OutOrStdout(), resp)
}
