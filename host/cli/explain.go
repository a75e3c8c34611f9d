package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/command/explain"
	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/manager"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain KIND/NAME",
		Short: "Say why a workload is waiting",
		Long: `Say why a workload is waiting: how much of its budget is left, each strategy's answer
and reason, which selected members Tack holds back and why, and the next timer.

It runs the manager's own plan here, on the live objects and with the modules that
serve. It writes nothing to the cluster, and sends no request to a pod.
KIND is ` + kinds.ShortNames(false) + " or a full name.",
		Example: `  tack explain asts/db
  tack explain asts/db --save cases/stuck.yaml
  tack explain asts/db --plugin waves=next.wasm`,
	}
	var options explain.Options
	flags := cmd.Flags()
	save := flags.String("save", "", "Write a plugin's decisions to this new case file")
	saveOf := flags.String("save-plugin", "",
		"Whose decisions to save (default the last plugin asked, or else the built-in's)")
	files := moduleFiles{}
	flags.Var(files, "plugin", "Ask this module in place of the one that serves; repeatable")
	flags.StringVar(&options.PluginDir, "plugin-dir", "",
		"Directory of the bundled plugins (default tack-plugins or plugins, beside this program)")
	flags.StringVar(&options.SystemNamespace, "system-namespace", manager.DefaultSystemNamespace,
		"The manager's --system-namespace")
	addPrometheusFlags(cmd, &options.Prometheus)
	format := addOutputFlag(cmd, "text")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if options.PluginDir == "" {
			options.PluginDir = pluginsBesideProgram()
		}
		options.Modules, err = readModules(files)
		return err
	}
	return runOnWorkload(cmd, (*workload.Workload).CheckManaged, func(cmd *cobra.Command, s connectedWorkload) error {
		view, err := s.View(cmd.Context(), "")
		if err != nil {
			return err
		}
		report, err := explain.Run(cmd.Context(), s.config, s.api, s.Workload, options)
		if err != nil {
			return fmt.Errorf("cannot explain %s: %w", s, err)
		}
		if view.PluginBusy {
			report.Caveats = append(report.Caveats,
				"The manager does none of this until the plugin's turn comes. Here the plugin was asked at once.")
		}
		if format.isJSON() {
			if view.Drains == nil {
				view.Pods = nil // The report already names the pods that matter.
			}
			err = printJSON(cmd.OutOrStdout(), struct {
				Status *workload.View `json:"status"`
				*explain.Report
			}{view, report})
		} else {
			printReport(screen.New(cmd.OutOrStdout()), view, report)
		}
		if err != nil || *save == "" {
			return err
		}
		return saveCases(cmd, report, *saveOf, *save)
	})
}

func pluginsBesideProgram() string {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return ""
	}
	// A source checkout has "plugins" beside the program, and a release archive has "tack-plugins".
	dir := filepath.Join(filepath.Dir(program), "plugins")
	if _, err := os.Stat(dir); err != nil {
		return filepath.Join(filepath.Dir(program), "tack-plugins")
	}
	return dir
}

func readModules(files moduleFiles) (modules map[string][]byte, err error) {
	modules = map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		modules[name], err = readModule(files[name], nil)
		if err != nil {
			return nil, err
		}
	}
	return modules, nil
}

func saveCases(cmd *cobra.Command, report *explain.Report, plugin, path string) error {
	cases, err := report.Cases(plugin)
	if err != nil {
		return err
	}
	documents := make([][]byte, len(cases))
	for i, c := range cases {
		documents[i], err = c.YAML()
		if err != nil {
			return err
		}
	}
	//nolint:gosec // The user names the file, and the umask narrows its mode.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists; give --save a new name", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(bytes.Join(documents, []byte("---\n")))
	err = errors.Join(err, file.Close())
	if err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Saved %s in %s.\n", countOf(len(cases), "case"), path)
	}
	return err
}
