//go:build linux

package realnode

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// Registry is an image registry in memory. containerd speaks plain HTTP to it
// because it is on loopback.
type Registry struct {
	// Address is the host and port that references start with.
	Address string

	busybox v1.Layer
}

func startRegistry(ctx context.Context) (*Registry, error) {
	program, err := readBusybox()
	if err != nil {
		return nil, err
	}
	busybox, err := layer("bin/sh", program, "bin/cat", "bin/httpd", "bin/sleep")
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:5000")
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler:           registry.New(registry.Logger(log.New(io.Discard, "", 0))),
		ReadHeaderTimeout: time.Minute,
	}
	go func() { _ = server.Serve(listener) }() // It serves as long as the process runs.
	return &Registry{Address: listener.Addr().String(), busybox: busybox}, nil
}

// Reference returns the full name of an image such as "app:v1".
func (r *Registry) Reference(image string) string {
	return r.Address + "/" + image
}

// Push stores an image such as "app:v1" and returns its full name. It has sh,
// cat, httpd and sleep, and by default waits for SIGTERM. The version is in file
// /version, and images of equal versions are identical.
func (r *Registry) Push(ctx context.Context, image, version string) (string, error) {
	top, err := layer("version", []byte(version))
	if err != nil {
		return "", err
	}
	content, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Env: []string{"PATH=/bin"},
			Cmd: []string{"sh", "-c", "trap 'exit 0' TERM; sleep 2147483647 & wait"},
		},
	})
	if err != nil {
		return "", err
	}
	content, err = mutate.AppendLayers(content, r.busybox, top)
	if err != nil {
		return "", err
	}
	tag, err := name.NewTag(r.Reference(image))
	if err != nil {
		return "", err
	}
	if err := remote.Write(tag, content, remote.WithContext(ctx)); err != nil {
		return "", fmt.Errorf("push %s: %w", image, err)
	}
	return tag.String(), nil
}

// Delete removes the tag with that full name, so that it cannot be pulled.
func (r *Registry) Delete(ctx context.Context, reference string) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	return remote.Delete(tag, remote.WithContext(ctx))
}

// layer packs an executable file, and links to it.
func layer(path string, content []byte, links ...string) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(content))}); err != nil {
		return nil, err
	}
	_, err := w.Write(content)
	for _, link := range links {
		err = errors.Join(err, w.WriteHeader(&tar.Header{Name: link, Typeflag: tar.TypeSymlink, Linkname: "/" + path}))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	})
}

// readBusybox returns the machine's busybox, which must run with no library.
func readBusybox() ([]byte, error) {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s needs shared libraries; "+
			"on Debian or Ubuntu, run: apt-get install busybox-static", path)
	}
	return program, nil
}
