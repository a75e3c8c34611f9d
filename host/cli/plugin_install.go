package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/catalog"
	"tack.dev/tack/host/internal/manager"
)

var errInterrupted = errors.New("interrupted; run the same command again to finish")

type pluginInstall struct {
	cluster         connection
	format          *outputFormat
	systemNamespace string
	namespace       string
	timeout         time.Duration
	signature       signatureFlag
}

// installed is what -o json prints.
type installed struct {
	Name       string   `json:"name"`
	SHA256     string   `json:"sha256"`
	Namespace  string   `json:"namespace"`
	ConfigMaps []string `json:"configMaps"`
	// Changed is false if the Plugin already named this module and source.
	Changed bool `json:"changed"`
	// Serving is false only if the command was told not to wait.
	Serving bool `json:"serving"`
}

func newPluginInstallCommand() *cobra.Command {
	var p pluginInstall
	cmd := &cobra.Command{
		Use:   "install NAME FILE",
		Short: "Install a module in the cluster and wait until it serves",
		Long: `Check a WebAssembly module in the sandbox, store it in ConfigMaps, make or update
the Plugin NAME, and wait until a manager serves that module.

The Plugin keeps its other fields, and its last good version serves until the new
version has loaded. The command is safe to repeat or interrupt. FILE may be - for
standard input, and at most 32 MiB.

A manager that has --plugin-key needs --signature. Without that flag, the Plugin
keeps its signature only if the module is the same.`,
		Example: `  tack plugin install zone-by-zone zone-by-zone.wasm
  tack plugin install zones zones.wasm --signature zones.sigstore.json`,
		Args: arguments("NAME", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0], args[1]) },
	}
	p.signature.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&p.systemNamespace, "system-namespace",
		manager.DefaultSystemNamespace, "The manager's --system-namespace, where the ConfigMaps go")
	flags.DurationVar(&p.timeout, "timeout", time.Minute, "How long to wait for the module to serve, or 0 not to wait")
	p.format = addOutputFlag(cmd, "text")
	flags.StringVarP(&p.namespace, "namespace", "n", "",
		"A Plugin has no namespace: if given, this must equal --system-namespace")
	p.cluster = addConnectionFlags(cmd)
	return cmd
}

func (p *pluginInstall) validate(name string) error {
	switch {
	case strings.HasSuffix(name, ".wasm"):
		return fmt.Errorf("%q looks like a file; give the Plugin's NAME first and then the FILE", name)
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		return fmt.Errorf("%q cannot name a Plugin; "+
			"use up to 253 lower-case letters, digits, and inner hyphens or dots", name)
	case p.timeout < 0:
		return errors.New("--timeout cannot be negative; use 0 not to wait")
	case p.namespace != "" && p.namespace != p.systemNamespace:
		return errors.New("a Plugin serves every namespace; leave out --namespace, " +
			"or use --system-namespace to say where the manager reads modules")
	}
	return manager.CheckNamespace("--system-namespace", p.systemNamespace)
}

func (p *pluginInstall) run(cmd *cobra.Command, name, file string) error {
	ctx := cmd.Context()
	if err := p.validate(name); err != nil {
		return err
	}
	wasm, err := readRunnable(cmd, file, "installed")
	if err != nil {
		return err
	}
	signature, err := p.signature.read(cmd, file, wasm)
	if err != nil {
		return err
	}
	config, err := p.cluster.connect(ctx, "plugins")
	if err != nil {
		return err
	}
	c, err := newClient(config, cmd.ErrOrStderr())
	if err != nil {
		return err
	}

	installation := catalog.NewInstallation(c, p.systemNamespace, name, wasm)
	installation.Signature = signature
	result := installed{
		Name: name, SHA256: installation.Digest, Namespace: p.systemNamespace, ConfigMaps: installation.ConfigMaps,
	}
	result.Changed, err = installation.Apply(ctx)
	if err == nil {
		result.Serving, err = p.await(ctx, installation, name)
	}
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	return p.print(cmd, result)
}

// await waits for the module to serve, unless --timeout is 0. It then prunes
// unused ConfigMaps, even if the wait failed.
func (p *pluginInstall) await(
	ctx context.Context, installation *catalog.Installation, name string,
) (serving bool, err error) {
	if p.timeout > 0 {
		err = installation.Await(ctx, p.timeout)
		if err != nil {
			err = fmt.Errorf("module %s is stored as Plugin %s, but is not serving: %w",
				catalog.ShortDigest(installation.Digest), name, err)
		}
		serving = err == nil
	}
	return serving, cmp.Or(err, installation.Prune(ctx))
}

func (p *pluginInstall) print(cmd *cobra.Command, result installed) error {
	if p.format.isJSON() {
		return printJSON(cmd.OutOrStdout(), result)
	}
	verb, state := "unchanged", "is stored; not waiting for it to serve"
	if result.Changed {
		verb = "installed"
	}
	if result.Serving {
		state = "is serving"
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "plugin.%s/%s %s: module %s %s\n",
		v1alpha1.GroupVersion.Group, result.Name, verb, catalog.ShortDigest(result.SHA256), state)
	return err
}
