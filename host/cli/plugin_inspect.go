package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"tack.dev/tack/abi"
)

// inspected is what -o json prints.
type inspected struct {
	abi.Description
	SHA256   string `json:"sha256"`
	Bytes    int    `json:"bytes"`
	WireForm string `json:"wireForm"`
}

func newPluginInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what a module serves and what it asks to see",
		Long: `Inspect loads a module in the sandbox and prints its digest, its hooks, and the
labels, annotations and pod conditions that its requests will carry. FILE may be
- for standard input, and at most 32 MiB.`,
		Example: "  tack plugin inspect zone-by-zone.wasm -o json",
		Args:    arguments("FILE"),
	}
	format := addOutputFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		wasm, err := readModule(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		plugin, err := loadRunner(cmd.Context(), args[0], wasm, lenientLimits)
		if err != nil {
			return err
		}
		defer plugin.Close()
		module := plugin.Guest()
		result := inspected{
			Description: module.Description(), SHA256: module.Digest(), Bytes: len(wasm), WireForm: wireForm(module),
		}
		if !slices.Contains(result.Hooks, abi.HookSelect) {
			result.Purposes = nil
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), result)
		}
		return result.print(cmd.OutOrStdout())
	}
	return cmd
}

func (i inspected) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name, value string) {
		fmt.Fprintf(w, "%s:\t%s\n", name, clean(cmp.Or(value, "none")))
	}
	keysOrAll := func(keys []string) string {
		if keys == nil {
			return "all"
		}
		return listOf(keys)
	}
	row("Name", i.Name)
	row("Version", i.Version)
	row("SDK", cmp.Or(i.SDKVersion, "not recorded"))
	row("SHA-256", i.SHA256)
	row("Size", fileSize(i.Bytes))
	row("ABI", fmt.Sprintf("%d, %s", i.ABI, i.WireForm))
	row("Hooks", listOf(i.Hooks))
	if i.Purposes != nil {
		row("Purposes", listOf(i.Purposes))
	}
	if !slices.Equal(i.Hooks, []abi.Hook{abi.HookAllocate}) { // Allocate requests have no items.
		row("Labels", keysOrAll(i.Labels))
		row("Annotations", listOf(i.Annotations))
		if len(i.AnnotationSettings) > 0 {
			row("Annotation settings", listOf(i.AnnotationSettings))
		}
		row("Node labels", keysOrAll(i.NodeLabels))
		if len(i.NodeLabelSettings) > 0 {
			row("Node label settings", listOf(i.NodeLabelSettings))
		}
		row("Node annotations", listOf(i.NodeAnnotations))
		row("Pod conditions", listOf(i.Conditions))
	}
	return w.Flush()
}
