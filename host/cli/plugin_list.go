package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/catalog"
)

// listedPlugin is an element of what -o json prints.
type listedPlugin struct {
	Name string `json:"name"`
	// Ready, Reason, Message and Source describe the spec's version.
	Ready   bool   `json:"ready"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
	Source  string `json:"source"`
	// The remaining fields describe the version that is serving.
	SHA256  string   `json:"sha256,omitempty"`
	Version string   `json:"version,omitempty"`
	Hooks   []string `json:"hooks,omitempty"`
}

func newPluginListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the cluster's plugins and the module that each serves",
		Args:  arguments(),
	}
	format := addOutputFlag(cmd, "text")
	cluster := addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		plugins, err := listPlugins(cmd.Context(), cluster)
		switch {
		case err != nil:
			return err
		case format.isJSON():
			return printJSON(cmd.OutOrStdout(), map[string]any{"plugins": plugins})
		case len(plugins) == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "There are no plugins; 'tack plugin install' adds one.")
			return nil
		}
		return printPlugins(cmd.OutOrStdout(), plugins)
	}
	return cmd
}

func listPlugins(ctx context.Context, cluster connection) ([]listedPlugin, error) {
	config, err := cluster.connect(ctx, "plugins")
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	// The client is untyped, so that one spec that cannot be decoded does not
	// hide the other plugins.
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := client.Resource(v1alpha1.GroupVersion.WithResource("plugins")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	plugins := make([]listedPlugin, len(list.Items))
	for i := range list.Items {
		plugins[i] = summarisePlugin(&list.Items[i])
	}
	return plugins, nil
}

func summarisePlugin(object *unstructured.Unstructured) listedPlugin {
	source, _, _ := unstructured.NestedMap(object.Object, "spec", "source")
	listed := listedPlugin{
		Name: object.GetName(), Source: listOf(slices.Sorted(maps.Keys(source))),
		Reason: "Pending", Message: "No manager has reported on this version yet.",
	}
	var status v1alpha1.PluginStatus
	fields, _, _ := unstructured.NestedMap(object.Object, "status")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status); err != nil {
		listed.Message = "The status cannot be read: " + err.Error()
		return listed
	}
	listed.SHA256, listed.Version, listed.Hooks = status.SHA256, status.Version, status.Hooks
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && status.ObservedGeneration == object.GetGeneration() {
		listed.Ready, listed.Reason, listed.Message = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message
	}
	return listed
}

func printPlugins(out io.Writer, plugins []listedPlugin) error {
	rows := [][]string{{"NAME", "SERVING", "VERSION", "HOOKS", "SOURCE", "STATUS"}}
	for _, p := range plugins {
		state := "Ready"
		if !p.Ready {
			state = p.Reason + ": " + p.Message
		}
		rows = append(rows, []string{p.Name, catalog.ShortDigest(p.SHA256), p.Version, listOf(p.Hooks), p.Source,
			state})
	}
	return printTable(out, rows)
}
