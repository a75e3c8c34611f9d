package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/internal/agent"
	"tack.dev/tack/host/internal/manager"
)

func newAgentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Stop containers on this node for ContainerRecreateRequests",
		Long: `Stop the containers on one node that ContainerRecreateRequests name, until
SIGINT or SIGTERM. Run one on every node, with access to the runtime's socket.

Without --cri-socket it uses the first of these that serves the CRI, under
--host-root:
  ` + strings.Join(agent.UsualSockets(), "\n  "),
		Example: "  tack agent --node-name worker-1",
		Args:    arguments(),
	}
	var options agent.Options
	flags := cmd.Flags()
	flags.StringVar(&options.NodeName, "node-name", "", "Name of this node (default $NODE_NAME)")
	socket := flags.String("cri-socket", "", "Path of the container runtime's socket")
	hostRoot := flags.String("host-root", "/",
		"Where the node's root is mounted, to find the socket if --cri-socket is not set")
	flags.StringVar(&options.MetricsBindAddress, "metrics-bind-address", "0", "Address of /metrics, or 0 for none")
	flags.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8082",
		"Address of /healthz and /readyz, or 0 for none")
	var log logFlags
	log.add(cmd)
	cluster := addConnectionFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.NodeName == "" {
			options.NodeName = os.Getenv("NODE_NAME")
		}
		if options.NodeName == "" {
			return usageError(cmd, errors.New("name this node with --node-name or $NODE_NAME"))
		} else if len(validation.IsDNS1123Subdomain(options.NodeName)) > 0 {
			return fmt.Errorf("%q cannot be the name of a node; give --node-name as 'kubectl get nodes' shows it",
				options.NodeName)
		}
		for _, usual := range agent.UsualSockets() {
			options.Sockets = append(options.Sockets, path.Join(*hostRoot, usual))
		}
		if *socket != "" {
			options.Sockets = []string{*socket}
		}
		options.Logger, err = log.start(cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		config, err := cluster.config()
		if err != nil {
			return err
		}
		err = manager.CheckCluster(cmd.Context(), config, "containerrecreaterequests")
		if err != nil && cmd.Context().Err() == nil {
			return err
		}
		// Go keeps memory for each core that it uses, and the agent mostly waits.
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), 2))
		return agent.Run(cmd.Context(), config, options)
	}
	return cmd
}
