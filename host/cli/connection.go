package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/manager"
)

var errNoCluster = errors.New(
	"no cluster is configured; pass --kubeconfig, set KUBECONFIG, or choose a context with --context")

// requestTimeout bounds each request of ota and plugin list, unless
// --request-timeout is given.
const requestTimeout = time.Minute

// connection holds kubectl's flags for reaching a cluster. It does without
// k8s.io/cli-runtime, which would link all of kustomize into the binary.
type connection struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides *clientcmd.ConfigOverrides
}

// addConnectionFlags gives a command kubectl's flags, except --namespace. Help
// lists them after the command's own flags, which would otherwise be hard to
// find.
func addConnectionFlags(cmd *cobra.Command) connection {
	cmd.Flags().SortFlags = false
	c := connection{clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	cmd.Flags().StringVar(&c.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "",
		"Path of the kubeconfig file to use")
	clientcmd.BindOverrideFlags(c.overrides, cmd.Flags(), names)
	// Scripts that also call kubectl pass this flag. Tack keeps no cache of a
	// cluster, so it is ignored.
	cmd.Flags().String("cache-dir", "", "")
	cmd.Flags().Lookup("cache-dir").Hidden = true
	return c
}

// addNamespacedFlags is like addConnectionFlags, and adds --namespace. The
// argument of names the object in that flag's help.
func addNamespacedFlags(cmd *cobra.Command, of string) connection {
	c := addConnectionFlags(cmd)
	cmd.Flags().StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "",
		"Namespace of the "+of+" (default the context's)")
	return c
}

func (c connection) loader() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, c.overrides)
}

// config finds the cluster as kubectl does, or else uses the in-cluster
// configuration. Unlike kubectl, it never falls back on localhost:8080.
func (c connection) config() (*rest.Config, error) {
	config, err := c.loader().ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errNoCluster
	case err != nil:
		return nil, fmt.Errorf("the kubeconfig cannot be used: %w", err)
	}
	config.UserAgent, config.QPS = "tack", -1
	return config, nil
}

// namespace returns the value of --namespace, or else the context's namespace.
func (c connection) namespace() (string, error) {
	namespace, _, err := c.loader().Namespace()
	return namespace, err
}

// connect is like config, and also checks that the cluster is reachable and
// serves the given resources of Tack's API.
func (c connection) connect(ctx context.Context, resources ...string) (*rest.Config, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	return config, manager.CheckCluster(ctx, config, resources...)
}

// newClient returns a client for Kubernetes' kinds and Tack's.
func newClient(config *rest.Config, stderr io.Writer) (client.Client, error) {
	// This shows the API server's warnings.
	if _, err := (logFlags{level: "warn", format: "text"}).start(stderr); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: stored.NewScheme()})
}
