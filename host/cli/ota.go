package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"

	"tack.dev/tack/host/internal/command/ota"
)

// otaManagerTimeout is how long the commands wait for a manager to notice an
// edit of the template.
var otaManagerTimeout = 10 * time.Second

func newOTAGroup() *cobra.Command {
	return newGroup("ota", "Upgrade a DaemonSet's pod when its node is ready for it",
		newOTAListCommand(),
		newOTARequestCommand(&cobra.Command{
			Use:   "pull POD|ds/NAME",
			Short: "Pull the new images to an old pod's node",
			Long: `Pull the images of the DaemonSet's template to the node of an old pod, which
keeps running. After that, 'tack ota upgrade' refuses until the node has them.`,
			Example: `  tack ota pull ds/agent --node edge-7 --wait`,
		}, "the node has the images", (*ota.Request).Pull, (*ota.Request).AwaitPull),
		newOTARequestCommand(&cobra.Command{
			Use:   "upgrade POD|ds/NAME",
			Short: "Replace an old pod",
			Long: `Delete an old pod, so that Kubernetes replaces it from the DaemonSet's template.
If 'tack ota pull' was ever run for the pod, the template's images must have been pulled.`,
			Example: `  tack ota upgrade agent-x7k2p
  tack ota upgrade ds/agent --node edge-7 --wait`,
		}, "the new pod is ready", (*ota.Request).Upgrade, (*ota.Request).AwaitUpgrade),
	)
}

func newOTAListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [ds/NAME]",
		Short:   "List the pods under OTA, and which of them are old",
		Example: `  tack ota list --all-namespaces --node edge-7`,
		Args: func(cmd *cobra.Command, args []string) error {
			return arguments()(cmd, args[min(len(args), 1):])
		},
	}
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "List the pods of every namespace")
	o := addOTAFlags(cmd, "List only the pods on this node")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			if o.narrow(args[0]) != nil || o.query.DaemonSet == "" {
				return usageError(cmd, fmt.Errorf("%q is not ds/NAME", args[0]))
			}
			if *everywhere {
				return usageError(cmd, errors.New("a DaemonSet is in one namespace; leave out --all-namespaces"))
			}
		}
		api, err := o.connect(cmd.Context())
		if err != nil {
			return err
		}
		where := "in namespace " + o.query.Namespace
		if *everywhere {
			o.query.Namespace, where = "", "in any namespace"
		}
		if o.query.Node != "" {
			where += fmt.Sprintf(" on node %q", o.query.Node)
		}
		pods, err := ota.List(cmd.Context(), api, o.query)
		switch {
		case err != nil:
			return err
		case o.format.isJSON():
			return printJSON(cmd.OutOrStdout(), map[string]any{"pods": pods})
		case len(pods) == 0:
			fmt.Fprintf(cmd.ErrOrStderr(), "No pod is under OTA %s.\n", where)
			return nil
		default:
			return printOTAPods(cmd.OutOrStdout(), pods)
		}
	}
	return cmd
}

type otaStep func(*ota.Request, context.Context) error

// newOTARequestCommand completes a command that makes a request and, with
// --wait, waits until the goal is reached.
func newOTARequestCommand(cmd *cobra.Command, goal string, ask, await otaStep) *cobra.Command {
	cmd.Args = arguments("POD or ds/NAME")
	wait := cmd.Flags().Bool("wait", false, "Wait until "+goal)
	timeout := cmd.Flags().Duration("timeout", 15*time.Minute, "Time limit of --wait")
	o := addOTAFlags(cmd, "Node of the pod: required with ds/NAME, and checked with POD")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := o.narrow(args[0])
		switch {
		case err != nil:
			return usageError(cmd, err)
		case o.query.DaemonSet != "" && o.query.Node == "":
			return usageError(cmd, errors.New("say which of the DaemonSet's pods with --node"))
		case *timeout <= 0:
			return usageError(cmd, fmt.Errorf("--timeout is %s; it must be positive", *timeout))
		}
		api, err := o.connect(cmd.Context())
		if err != nil {
			return err
		}
		request, err := ota.Open(cmd.Context(), api, o.query, otaManagerTimeout)
		if err != nil {
			return err
		}
		if err := ask(request, cmd.Context()); err != nil {
			return err
		}
		progress := o.format.progress(cmd)
		printOTAProgress(progress, request.Pod)
		if *wait {
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), *timeout, fmt.Errorf("timed out after %s", *timeout))
			defer cancel()
			err = await(request, ctx)
			if err == nil {
				printOTAProgress(progress, request.Pod)
			}
		}
		if o.format.isJSON() {
			err = errors.Join(err, printJSON(cmd.OutOrStdout(), request.Pod))
		}
		return err
	}
	return cmd
}

type otaOptions struct {
	query   ota.Query
	format  *outputFormat
	cluster connection
}

func addOTAFlags(cmd *cobra.Command, nodeUsage string) *otaOptions {
	o, flags := &otaOptions{}, cmd.Flags()
	flags.StringVar(&o.query.Node, "node", "", nodeUsage)
	o.format, o.cluster = addOutputFlag(cmd, "text"), addNamespacedFlags(cmd, "DaemonSet")
	return o
}

// narrow limits the query to what an argument names.
func (o *otaOptions) narrow(argument string) error {
	kind, name, qualified := strings.Cut(argument, "/")
	if !qualified {
		kind, name = "pod", argument
	}
	switch strings.ToLower(kind) {
	case "po", "pod", "pods":
		o.query.Pod = name
	case "ds", "daemonset", "daemonsets", "daemonset.apps", "daemonsets.apps":
		o.query.DaemonSet = name
	}
	if o.query.Pod == "" && o.query.DaemonSet == "" {
		return fmt.Errorf("%q is neither POD nor ds/NAME", argument)
	}
	return nil
}

// connect also fills in the query's namespace. OTA needs none of Tack's CRDs.
func (o *otaOptions) connect(ctx context.Context) (kubernetes.Interface, error) {
	config, err := o.cluster.connect(ctx)
	if err != nil {
		return nil, err
	}
	o.query.Namespace, err = o.cluster.namespace()
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	return kubernetes.NewForConfig(config)
}

func printOTAPods(out io.Writer, pods []ota.Pod) error {
	rows := [][]string{{"NAMESPACE", "POD", "NODE", "READY", "REVISION", "TARGET", "STATE", "IMAGES"}}
	for _, p := range pods {
		images := string(p.Images)
		if p.Message != "" {
			images += ": " + p.Message
		}
		rows = append(rows, []string{p.Namespace, p.Name, p.Node, fmt.Sprint(p.Ready), p.Revision, p.Target,
			string(p.State), images})
	}
	return printTable(out, rows)
}

func printOTAProgress(out io.Writer, p ota.Pod) {
	var news string
	switch {
	case p.State == ota.Terminating:
		news = "deleted, to make way for revision " + p.Target
	case p.Images == ota.Pulling:
		news = "pulling the images of revision " + p.Target
	case p.Images == ota.Pulled:
		news = "pulled the images of revision " + p.Target
	default:
		news = "ready with revision " + p.Revision
	}
	fmt.Fprintln(out, clean(fmt.Sprintf("pod/%s on %s: %s", p.Name, p.Node, news)))
}
