package oci

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// configFormat gives no real time, so that a module always makes the same
// artifact and pushing it twice changes nothing.
const configFormat = `{"created":"1970-01-01T00:00:00Z","architecture":"wasm","os":"wasip1","layerDigests":[%q]}`

// Push stores a module under the artifact's tag, and returns the digest of the
// manifest. The tag moves last, so an interrupted push leaves it as it was.
func (a *Artifact) Push(ctx context.Context, wasm []byte) (manifestDigest string, err error) {
	if _, ok := a.ref.(name.Tag); !ok {
		return "", errorf(Invalid, "%s names a digest; push to a tag, such as %s", a.ref, a.ref.Context().Tag("v1"))
	}
	module := describe(wasm, layerType)
	// Tools such as oras save a layer only if it has a title.
	module.Annotations = map[string]string{"org.opencontainers.image.title": "plugin.wasm"}
	config := fmt.Appendf(nil, configFormat, module.Digest)
	manifest, err := json.Marshal(v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        describe(config, configType),
		Layers:        []v1.Descriptor{module},
	})
	if err != nil {
		return "", err
	}
	return digestOf(manifest).String(), a.withSession(ctx, func(s session) error {
		options := s(maxDocumentBytes)
		for _, blob := range []v1.Layer{static.NewLayer(wasm, layerType), static.NewLayer(config, configType)} {
			if err := remote.WriteLayer(a.ref.Context(), blob, options...); err != nil {
				return err
			}
		}
		return remote.Put(a.ref, rawManifest(manifest), options...)
	})
}

func describe(blob []byte, mediaType types.MediaType) v1.Descriptor {
	return v1.Descriptor{MediaType: mediaType, Size: int64(len(blob)), Digest: digestOf(blob)}
}

func digestOf(blob []byte) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256(blob))}
}

// rawManifest is a manifest as remote.Put takes one.
type rawManifest []byte

func (m rawManifest) RawManifest() ([]byte, error) { return m, nil }

func (rawManifest) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }
