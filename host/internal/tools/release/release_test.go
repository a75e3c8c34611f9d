package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRelease has a program for each platform, whose content is that name.
func newRelease(t *testing.T, platforms ...string) *release {
	args := []string{"command"}
	for _, platform := range platforms {
		path := filepath.Join(t.TempDir(), platform, "tack")
		must(t, errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(platform), 0o600)))
		args = append(args, path)
	}
	r := &release{version: "v1.2.3", out: t.TempDir()}
	must(t, r.prepare(args))
	return r
}

func read(t *testing.T, r *release, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(r.out, name))
	must(t, err)
	return content
}

// unpack returns each file's mode, and its content or the target of its link.
func unpack(t *testing.T, archive io.Reader) map[string]string {
	t.Helper()
	files := map[string]string{}
	for reader := tar.NewReader(archive); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		content, err := io.ReadAll(reader)
		must(t, err)
		if header.Typeflag != tar.TypeDir {
			files[header.Name] = fmt.Sprintf("%o %s%s", header.Mode, content, header.Linkname)
		}
	}
}

func TestArchivesHaveTheProgramUnderEachNameAndAChecksum(t *testing.T) {
	platforms := []string{"darwin_arm64", "linux_amd64"}
	r := newRelease(t, platforms...)
	plugins := []string{filepath.Join(t.TempDir(), "waves.wasm")}
	must(t, errors.Join(os.WriteFile(plugins[0], []byte("module"), 0o600), r.archives(plugins), r.archives(plugins)))
	var sums []byte
	for _, platform := range platforms {
		file := "tack_v1.2.3_" + platform + ".tar.gz"
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(read(t, r, file)), file)
		unzipped, err := gzip.NewReader(bytes.NewReader(read(t, r, file)))
		must(t, err)
		want := map[string]string{
			"tack": "755 " + platform, "kubectl-tack": "755 tack", "kubectl_complete-tack": "755 tack",
			"tack-plugins/waves.wasm": "644 module",
		}
		if diff := cmp.Diff(want, unpack(t, unzipped)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
	if diff := cmp.Diff(string(sums), string(read(t, r, checksumsFile))); diff != "" {
		t.Errorf("checksums (-want +got):\n%s", diff)
	}
}

func TestOneTagServesEachPlatformItsOwnImage(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/tack"
	plugin := filepath.Join(t.TempDir(), "waves.wasm")
	must(t, os.WriteFile(plugin, []byte("module"), 0o600))
	must(t, newRelease(t, "linux_amd64", "linux_arm64").image(t.Context(), []string{plugin}, repository))

	tag, err := name.NewTag(repository + ":v1.2.3")
	must(t, err)
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		must(t, err)
		config, err := image.ConfigFile()
		must(t, err)
		files := unpack(t, mutate.Extract(image))
		if files["bin/tack"] != "755 linux_"+arch || files["plugins/waves.wasm"] != "644 module" ||
			config.Config.User != user {
			t.Errorf("for %s, the program is %q, the plugin %q and the user %q",
				arch, files["bin/tack"], files["plugins/waves.wasm"], config.Config.User)
		}
		authorities := strings.TrimPrefix(files["etc/ssl/certs/ca-certificates.crt"], "644 ")
		if !x509.NewCertPool().AppendCertsFromPEM([]byte(authorities)) {
			t.Error("the image trusts no authority")
		}
	}
}

func TestTheSameFilesGiveTheSameBytes(t *testing.T) {
	sums := func() string {
		r := newRelease(t, "linux_amd64")
		must(t, errors.Join(r.image(t.Context(), nil, ""), r.archives(nil)))
		return string(read(t, r, checksumsFile))
	}
	if first, second := sums(), sums(); first != second || strings.Count(first, "\n") != 2 {
		t.Errorf("got\n%sand then\n%s", first, second)
	}
}

func TestARepositoryNeedsARegistryAndNoTag(t *testing.T) {
	for _, repository := range []string{"tack", "registry.example/tack:v1"} {
		_, err := newRelease(t, "linux_amd64").tag(repository)
		if err == nil || !strings.Contains(err.Error(), "REGISTRY/NAME") {
			t.Errorf("%s: got %v", repository, err)
		}
	}
}
