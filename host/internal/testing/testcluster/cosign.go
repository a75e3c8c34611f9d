package testcluster

import (
	"context"
	"fmt"
	"path/filepath"
)

// The versions of cosign that the tests sign with. They differ in their default format, and in the
// hash for the larger curves.
const (
	Cosign2 = "2.5.0"
	Cosign3 = "3.0.4"
)

// Cosign returns the path of a version of cosign, and installs it from conda-forge if need be.
func Cosign(ctx context.Context, version string) (string, error) {
	i, err := newInstaller(nil)
	if err != nil {
		return "", err
	}
	return i.cosign(ctx, version)
}

// cosign never takes a program from PATH, because the version matters.
func (i *installer) cosign(ctx context.Context, version string) (string, error) {
	prefix := filepath.Join(i.cache, "conda-cosign-"+version)
	if err := i.installWithConda(ctx, prefix, "cosign "+version, "cosign="+version); err != nil {
		return "", fmt.Errorf("cannot install cosign %s from conda-forge: %w", version, err)
	}
	return filepath.Join(prefix, "bin", "cosign"), nil
}
