package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/command/workload"
)

// connectedWorkload is the workload that a command acts on, with the connection
// to its cluster.
type connectedWorkload struct {
	*workload.Workload
	config *rest.Config
	api    client.Client
}

// runOnWorkload gives a command kubectl's flags and one argument, KIND/NAME.
// The command calls run on that workload if check accepts it.
func runOnWorkload(
	cmd *cobra.Command, check func(*workload.Workload) error, run func(*cobra.Command, connectedWorkload) error,
) *cobra.Command {
	cluster := addNamespacedFlags(cmd, "workload")
	cmd.Args = arguments("KIND/NAME")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := cluster.find(cmd, args[0], "plugins")
		if err == nil {
			err = check(s.Workload)
		}
		if err != nil {
			return err
		}
		return run(cmd, s)
	}
	return cmd
}

// find reads KIND/NAME from a cluster that serves the given resources of Tack's.
func (c connection) find(cmd *cobra.Command, argument string, resources ...string) (connectedWorkload, error) {
	s, namespace, err := c.open(cmd, resources...)
	if err == nil {
		s.Workload, err = workload.Find(cmd.Context(), s.api, namespace, argument)
	}
	return s, err
}

// open is like find, but reads no workload. It also returns the namespace to look in.
func (c connection) open(cmd *cobra.Command, resources ...string) (s connectedWorkload, namespace string, err error) {
	s.config, err = c.connect(cmd.Context(), resources...)
	if err == nil {
		s.api, err = newClient(s.config, cmd.ErrOrStderr())
	}
	if err == nil {
		namespace, err = c.namespace()
	}
	return s, namespace, err
}
