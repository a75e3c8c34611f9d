package oci

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/webclient"
)

// layerTypes are the accepted media types, including two that tools used before the CNCF's layout.
var layerTypes = []types.MediaType{
	layerType,
	"application/vnd.wasm.content.layer.v1+wasm",
	"application/vnd.module.wasm.content.layer.v1+wasm",
}

// Pull returns the artifact's module, which must have that SHA-256 in hex.
func (a *Artifact) Pull(ctx context.Context, sha256 string) (wasm []byte, err error) {
	err = a.withSession(ctx, func(s session) (err error) {
		if err := a.checkManifest(s, sha256); err != nil {
			return err
		}
		wasm, err = a.download(s, sha256)
		return err
	})
	return wasm, err
}

// PullBlob returns the module with that SHA-256 from the artifact's repository,
// whatever its tag names by now.
func (a *Artifact) PullBlob(ctx context.Context, sha256 string) (wasm []byte, err error) {
	err = a.withSession(ctx, func(s session) (err error) {
		wasm, err = a.download(s, sha256)
		return err
	})
	return wasm, err
}

func (a *Artifact) checkManifest(s session, sha256 string) error {
	found, err := remote.Get(a.ref, s(maxDocumentBytes)...)
	if err != nil {
		return err
	}
	var modules []v1.Descriptor
	if manifest, err := v1.ParseManifest(bytes.NewReader(found.Manifest)); err == nil {
		modules = slices.DeleteFunc(manifest.Layers, func(layer v1.Descriptor) bool {
			return !slices.Contains(layerTypes, layer.MediaType)
		})
	}
	switch {
	case len(modules) != 1:
		return errorf(Invalid, "%s is not a Wasm artifact with one layer of type %s; "+
			"publish the module with `tack plugin push`", a.ref, layerType)
	case modules[0].Digest != v1.Hash{Algorithm: "sha256", Hex: sha256}:
		return errorf(Mismatch, "%s holds a module with sha256 %s, not %s", a.ref, modules[0].Digest.Hex, sha256)
	case modules[0].Size > sandbox.MaxModuleBytes:
		return errorf(Invalid, "%s holds a module larger than the limit of %d MiB; build a smaller one",
			a.ref, sandbox.MaxModuleBytes>>20)
	}
	return nil
}

func (a *Artifact) download(s session, sha256 string) ([]byte, error) {
	layer, err := remote.Layer(a.ref.Context().Digest("sha256:"+sha256), s(sandbox.MaxModuleBytes)...)
	if err != nil {
		return nil, err
	}
	blob, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	// The library checks the digest at the end, with an error that has no type.
	wasm, err := io.ReadAll(blob)
	if _, large := errors.AsType[*webclient.TooLargeError](err); large || errors.Is(err, webclient.ErrBroken) {
		return nil, err
	} else if err != nil {
		return nil, errorf(Mismatch, "registry %s serves other bytes than those with sha256 %s",
			a.ref.Context().RegistryStr(), sha256)
	}
	return wasm, nil
}
