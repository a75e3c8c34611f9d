package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/plugin/oci"
)

type pluginPush struct {
	options   oci.Options
	format    *outputFormat
	signature signatureFlag
}

// pushed is what -o json prints.
type pushed struct {
	Reference string `json:"reference"`
	// SHA256 is the module's digest, which a Plugin's spec needs.
	SHA256 string `json:"sha256"`
	// Signature is that of --signature, as a Plugin's spec takes it.
	Signature string `json:"signature,omitempty"`
	// Manifest is the digest by which the registry knows the artifact.
	Manifest string `json:"manifest"`
}

func newPluginPushCommand() *cobra.Command {
	p := pluginPush{options: oci.Options{Keychain: authn.DefaultKeychain}}
	cmd := &cobra.Command{
		Use:   "push FILE REFERENCE",
		Short: "Publish a module in an OCI registry",
		Long: `Check a WebAssembly module in the sandbox, push it as a Wasm artifact, and print
what a Plugin needs to name it. With --signature, that includes the signature,
which belongs in the Plugin and is not pushed.

It uses the credentials of "docker login". FILE may be - for standard input, and
at most 32 MiB.`,
		Example: "  tack plugin push zones.wasm registry.example/team/zones:v2",
		Args:    arguments("FILE", "REFERENCE"),
		RunE:    func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0], args[1]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&p.options.PlainHTTP, "plain-http",
		false, "Allow a registry without TLS; one on loopback needs no flag")
	flags.DurationVar(&p.options.Timeout, "timeout", 5*oci.DefaultTimeout, "How long the push may take")
	p.signature.add(cmd)
	p.format = addOutputFlag(cmd, "text")
	return cmd
}

func (p *pluginPush) run(cmd *cobra.Command, file, reference string) error {
	ctx := cmd.Context()
	artifact, err := oci.Parse(reference, p.options)
	switch {
	case err != nil && strings.HasSuffix(reference, ".wasm"):
		return fmt.Errorf("%q looks like a file; give the FILE first and then the REFERENCE", reference)
	case err != nil:
		return err
	case p.options.Timeout <= 0:
		return errors.New("--timeout must be more than 0")
	}
	wasm, err := readRunnable(cmd, file, "pushed")
	if err != nil {
		return err
	}

	result := pushed{Reference: reference, SHA256: fmt.Sprintf("%x", sha256.Sum256(wasm))}
	result.Signature, err = p.signature.read(cmd, file, wasm)
	if err != nil {
		return err
	}
	result.Manifest, err = artifact.Push(ctx, wasm)
	failure, ok := errors.AsType[*oci.Error](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return errInterrupted
	case ok && failure.Kind == oci.Denied:
		return fmt.Errorf("%w; sign in with `docker login`, as someone who may push there", err)
	case err != nil:
		return err
	}
	return p.print(cmd, result)
}

func (p *pluginPush) print(cmd *cobra.Command, result pushed) error {
	if p.format.isJSON() {
		return printJSON(cmd.OutOrStdout(), result)
	}
	source := fmt.Sprintf("reference: %q", result.Reference)
	if p.options.PlainHTTP {
		source += ", plainHTTP: true"
	}
	signature := ""
	if result.Signature != "" {
		signature = fmt.Sprintf("  signature: %q\n", result.Signature)
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(),
		"Pushed %s. In a Plugin:\n\nspec:\n  sha256: %q\n%s  source:\n    oci: {%s}\n",
		result.Reference, result.SHA256, signature, source)
	return err
}
