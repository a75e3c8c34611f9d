package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	// user is a number, so that the kubelet can tell that it is not root.
	user = "65532:65532"
	// localRepository names an image that is not pushed.
	localRepository = "localhost/tack"
)

// image writes each program's image as a file that Docker, Podman, kind and ctr
// can load. Given a repository, it also pushes them there under one tag.
func (r *release) image(ctx context.Context, plugins []string, repository string) error {
	tag, err := r.tag(repository)
	if err != nil {
		return err
	}
	shared, err := sharedLayer(plugins)
	if err != nil {
		return err
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, p := range r.programs {
		image, err := r.assemble(p, shared)
		if err != nil {
			return err
		}
		var file bytes.Buffer
		if err := tarball.Write(tag, image, &file); err != nil {
			return err
		}
		if err := r.write(fmt.Sprintf("tack_%s_%s.tar", p.os, p.arch), file.Bytes()); err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: p.os, Architecture: p.arch}},
		})
	}
	if repository == "" {
		return nil
	}
	err = remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return fmt.Errorf("push %s, with the credentials of 'docker login': %w", tag, err)
	}
	digest, err := index.Digest()
	if err == nil {
		fmt.Printf("Pushed %s@%s\n", tag, digest)
	}
	return err
}

func (r *release) tag(repository string) (name.Tag, error) {
	repository = cmp.Or(repository, localRepository)
	// Strict validation keeps a name with no registry from going to a default registry.
	tag, err := name.NewTag(repository+":"+r.version, name.StrictValidation)
	if err != nil {
		return tag, fmt.Errorf("%s:%s cannot name an image; give PUSH as REGISTRY/NAME, with no tag: %w",
			repository, r.version, err)
	}
	return tag, nil
}

func (r *release) assemble(p program, shared v1.Layer) (v1.Image, error) {
	binary, err := os.ReadFile(p.path)
	if err != nil {
		return nil, err
	}
	own, err := layer(entry{name: "bin/"}, entry{name: "bin/tack", content: binary, executable: true})
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: p.os, Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User: user, Entrypoint: []string{"/bin/tack"}, Env: []string{"PATH=/bin"},
			Labels: map[string]string{
				"org.opencontainers.image.title":   "tack",
				"org.opencontainers.image.version": r.version,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, shared, own)
}

// sharedLayer is the same on every platform: the plugins, and the authorities
// that sign public registries' certificates.
func sharedLayer(plugins []string) (v1.Layer, error) {
	var authorities []byte
	for root := range bundle.Roots() {
		// A PEM file cannot say that trust in an authority has a limit.
		if root.Constraint == nil {
			authorities = append(authorities,
				pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	entries := []entry{
		{name: "etc/"},
		{name: "etc/ssl/"},
		{name: "etc/ssl/certs/"},
		{name: "etc/ssl/certs/ca-certificates.crt", content: authorities},
	}
	modules, err := folderOf("plugins/", plugins)
	if err != nil {
		return nil, err
	}
	return layer(append(entries, modules...)...)
}

func layer(entries ...entry) (v1.Layer, error) {
	var archive bytes.Buffer
	if err := pack(&archive, entries...); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompressedCaching)
}
