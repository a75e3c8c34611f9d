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
	// Users are the objects that list the plugin.
	Users []pluginUser `json:"users"`
	// The remaining fields describe the version that is serving.
	SHA256     string   `json:"sha256,omitempty"`
	Version    string   `json:"version,omitempty"`
	SDKVersion string   `json:"sdkVersion,omitempty"`
	Hooks      []string `json:"hooks,omitempty"`
}

func newPluginListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the cluster's plugins, the module that each serves, and its users",
		Long: `List each Plugin with the module that is serving, and the objects in every
namespace that list it. The table names the first three, and -o json names all.

If you may not list a kind in the whole cluster, its users are left out, and a
question mark says that there may be more.`,
		Args: arguments(),
	}
	format := addOutputFlag(cmd, "text")
	cluster := addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		plugins, users, err := listPlugins(cmd.Context(), cluster)
		if err != nil {
			return err
		}
		defer warnOfUsers(cmd.ErrOrStderr(), plugins, users)
		switch {
		case format.isJSON():
			return printJSON(cmd.OutOrStdout(), map[string]any{"plugins": plugins, "forbidden": users.hidden})
		case len(plugins) == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "There are no plugins; 'tack plugin install' adds one.")
			return nil
		}
		return printPlugins(cmd.OutOrStdout(), plugins, users)
	}
	return cmd
}

func listPlugins(ctx context.Context, cluster connection) (_ []listedPlugin, users pluginUsers, _ error) {
	config, err := cluster.connect(ctx, "plugins")
	if err != nil {
		return nil, users, err
	}
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	// The client is untyped, so that one spec that cannot be decoded does not
	// hide the other plugins.
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, users, err
	}
	list, err := client.Resource(v1alpha1.GroupVersion.WithResource("plugins")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, users, err
	}
	users, err = findPluginUsers(ctx, client)
	plugins := make([]listedPlugin, len(list.Items))
	for i := range list.Items {
		plugins[i] = summarisePlugin(&list.Items[i])
		plugins[i].Users = append([]pluginUser{}, users.byPlugin[plugins[i].Name]...)
	}
	return plugins, users, err
}

// warnOfUsers tells of the users that the list cannot show.
func warnOfUsers(out io.Writer, plugins []listedPlugin, users pluginUsers) {
	for _, name := range slices.Sorted(maps.Keys(users.byPlugin)) {
		if !slices.ContainsFunc(plugins, func(p listedPlugin) bool { return p.Name == name }) {
			printFinding(out,
				fmt.Sprintf("There is no Plugin %q, but it is listed by %s", name, users.summary(name)), "")
		}
	}
	if len(users.hidden) > 0 {
		fmt.Fprintf(out, "You may not list %s in the whole cluster, so users of those kinds are left out.\n",
			listOf(users.hidden))
	}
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
	listed.SDKVersion = status.SDKVersion
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && status.ObservedGeneration == object.GetGeneration() {
		listed.Ready, listed.Reason, listed.Message = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message
	}
	return listed
}

func printPlugins(out io.Writer, plugins []listedPlugin, users pluginUsers) error {
	rows := [][]string{{"NAME", "SERVING", "VERSION", "HOOKS", "SOURCE", "SDK", "USERS", "STATUS"}}
	for _, p := range plugins {
		state := "Ready"
		if !p.Ready {
			state = p.Reason + ": " + p.Message
		}
		serving := catalog.ShortDigest(p.SHA256)
		if len(p.Hooks) == 0 { // The digest is that of the last good version.
			serving = ""
		}
		rows = append(rows, []string{
			p.Name, serving, p.Version, listOf(p.Hooks), p.Source, p.SDKVersion, users.summary(p.Name), state,
		})
	}
	return printTable(out, rows)
}
