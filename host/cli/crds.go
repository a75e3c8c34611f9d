package cli

import (
	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/kube/crds"
)

func newCRDsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "crds",
		Short:   "Print Tack's CustomResourceDefinitions",
		Example: "  tack crds | kubectl apply --server-side -f -",
		Args:    arguments(),
	}
	format := addOutputFlag(cmd, "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if format.isJSON() {
			return printAsList(cmd.OutOrStdout(), "the CRDs", crds.YAML())
		}
		_, err := cmd.OutOrStdout().Write(crds.YAML())
		return err
	}
	return cmd
}
