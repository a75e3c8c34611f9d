package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/casefile"
)

type replay struct {
	module, settings string
	limits           limitFlags
	format           *outputFormat
}

// replayed is what -o json prints.
type replayed struct {
	Cases       int                `json:"cases"`
	Differences []replayDifference `json:"differences"`
}

type replayDifference struct {
	Name     string `json:"name"`
	Position string `json:"position"`
	Detail   string `json:"detail"`
	// Response or Error is what the module gave.
	Response abi.Response `json:"response,omitempty"`
	Error    string       `json:"error,omitempty"`
}

func newReplayCommand() *cobra.Command {
	var r replay
	cmd := &cobra.Command{
		Use:   "replay CASE... --plugin FILE",
		Short: "Show where another build of a plugin would decide differently",
		Long: `Replay sends the requests of recorded or written cases to a module, shows each
answer that differs from the case's, and exits 1 if any differs. A different
reason does not count, but a different state or requeueAfterSeconds does.

Each CASE is a file of up to 32 MiB, a folder of them, or - for standard input.`,
		Example: `  tack replay recordings/ --plugin zone-by-zone-v2.wasm
  tack replay recordings/ --plugin rules --settings new-rules.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			return arguments("CASE")(cmd, args[:min(len(args), 1)])
		},
		RunE: r.run,
	}
	cmd.Flags().StringVar(&r.module, "plugin", "", "The module to ask, or rules")
	cmd.Flags().StringVar(&r.settings, "settings", "", "File with settings to use in place of the cases'")
	r.limits.add(cmd)
	r.format = addOutputFlag(cmd, "text")
	return cmd
}

func (r *replay) run(cmd *cobra.Command, args []string) error {
	if r.module == "" {
		return errors.New("--plugin is required: the .wasm file to ask, or rules")
	}
	limits, err := r.limits.parse()
	if err != nil {
		return err
	}
	settings, err := readSettingsFile(r.settings)
	if err != nil {
		return err
	}
	paths, err := replayPaths(args)
	if err != nil {
		return err
	}
	plugin, err := loadRunnerFile(cmd.Context(), r.module, limits)
	if err != nil {
		return err
	}
	defer plugin.Close()

	result := replayed{Differences: []replayDifference{}}
	for _, path := range paths { // One at a time, because a recording can be large.
		cases, err := casefile.Read(path, cmd.InOrStdin(), "")
		if err != nil {
			return err
		}
		overrideSettings(cases, settings)
		for _, c := range cases {
			if err := result.add(cmd.Context(), plugin, c); err != nil {
				return err
			}
		}
	}
	return r.report(cmd, result)
}

// replayPaths replaces each folder with the case files in it.
func replayPaths(args []string) ([]string, error) {
	var paths []string
	for _, arg := range args {
		files := []string{arg}
		if info, err := os.Stat(arg); err == nil && info.IsDir() {
			files, err = casefile.Files(arg)
			if err != nil {
				return nil, err
			}
		}
		paths = append(paths, files...)
	}
	return paths, nil
}

func (r *replayed) add(ctx context.Context, plugin *runner.Plugin, c casefile.Case) error {
	if c.Response == nil && c.Error == "" {
		return fmt.Errorf("%s: the case has no response or error to compare with; 'tack plugin run' prints an answer",
			c.Position)
	}
	r.Cases++
	found := replayDifference{Name: c.Name, Position: c.Position}
	configured := plugin.Guest().For(c.Request.Header().Settings)
	if req, ok := c.Request.(*abi.SelectRequest); ok && !configured.Serves(abi.HookSelect, req.Purpose) {
		found.Detail = "the manager would not ask this module, which does not serve select for the request's purpose"
		r.Differences = append(r.Differences, found)
		return nil
	}
	got := plugin.Ask(ctx, c.Request)
	if got.Err != nil && runner.Reason(got.Err) == "" {
		return fmt.Errorf("%s: %w", c.Position, got.Err)
	}
	c.Response = casefile.WithoutReason(c.Response)
	if difference := c.Verify(got.Response, got.Err); difference != nil {
		found.Detail, found.Response = runner.WithLog(difference, got.Log).Error(), got.Response
		if got.Err != nil {
			found.Error = got.Err.Error()
		}
		r.Differences = append(r.Differences, found)
	}
	return nil
}

func (r *replay) report(cmd *cobra.Command, result replayed) error {
	var verdict error
	if n := len(result.Differences); n > 0 {
		verdict = fmt.Errorf("%s decides otherwise in %d of %s", r.module, n, countOf(result.Cases, "case"))
	}
	if r.format.isJSON() {
		return errors.Join(printJSON(cmd.OutOrStdout(), result), verdict)
	}
	for _, d := range result.Differences {
		printFinding(cmd.OutOrStdout(), fmt.Sprintf("DIFFERS %s: %s", d.Position, d.Name), d.Detail)
	}
	if verdict == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "No difference in %s.\n", countOf(result.Cases, "case"))
	}
	return verdict
}
