package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/plugin/signature"
	"tack.dev/tack/host/internal/util/userfile"
)

// signatureFlag is the flag --signature.
type signatureFlag struct{ file string }

func (s *signatureFlag) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.file, "signature", "",
		"The `file` that cosign sign-blob --key wrote for the module, as a bundle or in base64")
}

// read returns the module's signature in base64, or nothing if the flag was not given.
func (s *signatureFlag) read(cmd *cobra.Command, moduleFile string, wasm []byte) (string, error) {
	switch {
	case !cmd.Flags().Changed("signature"):
		return "", nil
	case s.file == "":
		return "", errors.New("--signature is empty; name a file, or leave the flag out")
	case s.file == userfile.Stdin && moduleFile == userfile.Stdin:
		return "", errors.New("FILE and --signature cannot both be standard input")
	}
	signed, err := signature.Read(s.file, cmd.InOrStdin(), wasm)
	if err != nil {
		return "", fmt.Errorf("--signature: %w", err)
	}
	return signed, nil
}
