package testcluster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	apiServerPath   = "/kubernetes/v" + kubernetesVersion + "/bin/linux/arm64/kube-apiserver"
	etcdFolder      = "etcd-v" + etcdVersion + "-linux-arm64"
	etcdArchivePath = "/etcd/v" + etcdVersion + "/" + etcdFolder + ".tar.gz"
	etcdSumsPath    = "/etcd/v" + etcdVersion + "/SHA256SUMS"
)

// bareMachine has an empty PATH and cache, and a release server on loopback.
type bareMachine struct {
	*installer

	path      string
	published map[string]string
	requests  atomic.Int32
}

func newBareMachine(t *testing.T) *bareMachine {
	archive := tarball(t, etcdFolder+"/etcdctl", etcdFolder+"/etcd")
	m := &bareMachine{path: t.TempDir(), published: map[string]string{
		apiServerPath:             "released kube-apiserver",
		apiServerPath + ".sha256": sum("released kube-apiserver"),
		etcdArchivePath:           archive,
		etcdSumsPath: fmt.Sprintf("%s  other.zip\n%s  %s.tar.gz\n",
			sum("other"), sum(archive), etcdFolder),
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		if content, ok := m.published[r.URL.Path]; ok {
			fmt.Fprint(w, content)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	m.installer = &installer{
		cache:    t.TempDir(),
		progress: io.Discard,
		releases: releases{
			kubernetesURL: server.URL + "/kubernetes", etcdURL: server.URL + "/etcd",
			os: "linux", arch: "arm64",
		},
	}
	t.Setenv("PATH", m.path)
	t.Setenv("KUBEBUILDER_ASSETS", "")
	return m
}

// wantProgram checks what find returns for the first of names, by its content.
func (m *bareMachine) wantProgram(t *testing.T, want string, names ...string) {
	t.Helper()
	paths, err := m.find(t.Context(), names...)
	if err != nil {
		t.Error(err)
		return
	}
	if got, err := os.ReadFile(paths[names[0]]); strings.TrimSpace(string(got)) != want {
		t.Errorf("%s holds %q (%v), want %q", paths[names[0]], got, err, want)
	}
}

func sum(content string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
}

func tarball(t *testing.T, names ...string) string {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	for _, name := range names {
		content := "released " + filepath.Base(name)
		must(t, members.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		fmt.Fprint(members, content)
	}
	must(t, errors.Join(members.Close(), zipped.Close()))
	return archive.String()
}

func writeProgram(t *testing.T, dir, name, content string) {
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
}

// workingConda stands in for an installer, whose prefix is its fifth argument.
const workingConda = `#!/bin/sh
/bin/mkdir -p "$5/bin" && echo from conda > "$5/bin/kube-apiserver"`

func TestProgramsComeFromTheFirstSourceThatHasThem(t *testing.T) {
	m := newBareMachine(t)
	writeProgram(t, m.path, "conda", workingConda)
	m.wantProgram(t, "from conda", apiServer)

	writeProgram(t, m.path, apiServer, "on PATH")
	m.wantProgram(t, "on PATH", apiServer)

	assets := t.TempDir()
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	m.wantProgram(t, "on PATH", apiServer)
	writeProgram(t, assets, apiServer, "an asset")
	m.wantProgram(t, "an asset", apiServer)

	// Versions are not mixed: one missing server brings in the others too.
	m.wantProgram(t, "from conda", apiServer, scheduler)
	if n := m.requests.Load(); n != 0 {
		t.Errorf("made %d needless requests", n)
	}
}

func TestReleasesAreDownloadedOnceWhenCondaFails(t *testing.T) {
	m := newBareMachine(t)
	writeProgram(t, m.path, "micromamba", workingConda+"; exit 1")
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			m.wantProgram(t, "released kube-apiserver", apiServer)
			m.wantProgram(t, "released etcd", etcd)
		})
	}
	callers.Wait()
	if n := m.requests.Load(); n != 4 {
		t.Errorf("made %d requests for two programs and two checksums", n)
	}

	writeProgram(t, m.path, "micromamba", workingConda)
	m.wantProgram(t, "released kube-apiserver", apiServer)
}

func TestAChosenVersionIsInstalledWhateverTheMachineHas(t *testing.T) {
	m := newBareMachine(t)
	m.wantProgram(t, "released kube-apiserver", apiServer)
	writeProgram(t, m.path, apiServer, "the machine's own")

	m.chosen = "1.32.3"
	older := strings.Replace(apiServerPath, kubernetesVersion, m.chosen, 1)
	m.published[older], m.published[older+".sha256"] = "older kube-apiserver", sum("older kube-apiserver")
	m.wantProgram(t, "older kube-apiserver", apiServer)

	t.Setenv(VersionVariable, "../1.32")
	_, err := newInstaller(nil)
	wantError(t, err, "must be a whole version")
}

func TestBadReleaseIsRefusedAndNotKept(t *testing.T) {
	cases := map[string]struct {
		program string
		spoil   func(*bareMachine)
		want    string
	}{
		"a changed program": {
			apiServer, func(m *bareMachine) { m.published[apiServerPath] += "!" }, "is published",
		},
		"a changed archive": {etcd, func(m *bareMachine) { m.published[etcdArchivePath] += "!" }, "is published"},
		"no checksum file": {
			apiServer, func(m *bareMachine) { delete(m.published, apiServerPath+".sha256") }, "404",
		},
		"a page for a checksum": {
			apiServer, func(m *bareMachine) { m.published[apiServerPath+".sha256"] = "<html>" }, "no checksum",
		},
		"another file's checksum": {
			etcd, func(m *bareMachine) { m.published[etcdSumsPath] = sum("x") + "  x" }, "no checksum",
		},
		"endless checksums": {
			etcd, func(m *bareMachine) { m.published[etcdSumsPath] = strings.Repeat("0", 2<<20) }, "limit of 1 MiB",
		},
		"macOS": {apiServer, func(m *bareMachine) { m.releases.os = "darwin" }, "only for Linux"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			m := newBareMachine(t)
			tc.spoil(m)
			_, err := m.find(t.Context(), tc.program)
			wantError(t, err, tc.want, "Install micromamba or conda", "KUBEBUILDER_ASSETS")
			if _, err := os.Stat(m.releaseDir(tc.program)); err == nil {
				t.Error("the download is still in the cache")
			}
		})
	}
}

func TestInterruptedInstallIsDoneAgain(t *testing.T) {
	m := newBareMachine(t)
	must(t, os.MkdirAll(m.releaseDir(apiServer), 0o700))
	writeProgram(t, m.releaseDir(apiServer), apiServer, "rele")
	m.wantProgram(t, "released kube-apiserver", apiServer)
}

func TestWaitForAnotherInstallCanBeCancelled(t *testing.T) {
	m := newBareMachine(t)
	lock, err := lockFile(t.Context(), m.releaseDir(etcd)+".lock")
	must(t, err)
	defer lock.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.find(ctx, etcd); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}
