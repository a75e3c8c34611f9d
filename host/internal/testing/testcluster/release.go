package testcluster

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	maxProgramSize   = 512 << 20
	maxChecksumsSize = 1 << 20
	downloadTimeout  = 10 * time.Minute
)

// releases is where Kubernetes and etcd publish their programs, and for what
// platform they are wanted.
type releases struct {
	kubernetesURL, etcdURL string
	os, arch               string
}

var officialReleases = releases{
	kubernetesURL: "https://dl.k8s.io/release",
	etcdURL:       "https://github.com/etcd-io/etcd/releases/download",
	os:            runtime.GOOS,
	arch:          runtime.GOARCH,
}

// fetch downloads a program to target, and checks it against the checksum that
// is published beside it. It may leave files in target's folder if it fails.
// kubernetes is the version to download, and is ignored for etcd.
func (r releases) fetch(ctx context.Context, kubernetes, name, target string) error {
	if r.os != "linux" && name != kubectl {
		return fmt.Errorf("the servers are released only for Linux, not for %s", r.os)
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	if err := os.MkdirAll(filepath.Dir(target), 0o750); err != nil {
		return err
	}
	if name != etcd {
		url := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", r.kubernetesURL, kubernetes, r.os, r.arch, name)
		return fetchChecked(ctx, url, url+".sha256", target)
	}
	base := r.etcdURL + "/v" + etcdVersion + "/"
	folder := fmt.Sprintf("etcd-v%s-%s-%s", etcdVersion, r.os, r.arch)
	archive := target + ".tar.gz"
	if err := fetchChecked(ctx, base+folder+".tar.gz", base+"SHA256SUMS", archive); err != nil {
		return err
	}
	return errors.Join(extract(archive, folder+"/etcd", target), os.Remove(archive))
}

func fetchChecked(ctx context.Context, url, checksumsURL, target string) error {
	var checksums strings.Builder
	if err := get(ctx, checksumsURL, func(body io.Reader) error {
		return copyAtMost(&checksums, body, maxChecksumsSize)
	}); err != nil {
		return err
	}
	want, ok := checksumOf(path.Base(url), checksums.String())
	if !ok {
		return fmt.Errorf("%s has no checksum for %s", checksumsURL, path.Base(url))
	}
	digest := sha256.New()
	if err := get(ctx, url, func(body io.Reader) error {
		return saveProgram(target, io.TeeReader(body, digest))
	}); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != want {
		return fmt.Errorf("%s has SHA-256 %s, but %s is published", url, got, want)
	}
	return nil
}

// checksumOf reads the output of sha256sum, or a digest on its own.
func checksumOf(file, checksums string) (string, bool) {
	for line := range strings.Lines(checksums) {
		digest, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		name = strings.TrimLeft(name, " *")
		if sum, err := hex.DecodeString(digest); err == nil && len(sum) == sha256.Size && (name == "" || name == file) {
			return hex.EncodeToString(sum), true
		}
	}
	return "", false
}

// ReadURL returns the body of the response to a GET request, which must have status 200.
func ReadURL(ctx context.Context, url string) (content []byte, err error) {
	err = get(ctx, url, func(body io.Reader) error {
		content, err = io.ReadAll(body)
		return err
	})
	return content, err
}

func get(ctx context.Context, url string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("get %s: HTTP status %d", url, response.StatusCode)
	}
	if err := read(response.Body); err != nil {
		return fmt.Errorf("get %s: %w", url, err)
	}
	return nil
}

func extract(archive, member, target string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("unpack %s: %w", archive, err)
	}
	for members := tar.NewReader(unzipped); ; {
		header, err := members.Next()
		if err != nil {
			return fmt.Errorf("find %s in %s: %w", member, archive, err)
		}
		if path.Clean(header.Name) == member {
			return saveProgram(target, members)
		}
	}
}

func saveProgram(target string, content io.Reader) error {
	//nolint:gosec // The program has to be executable.
	file, err := os.OpenFile(target, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	return errors.Join(copyAtMost(file, content, maxProgramSize), file.Close())
}

func copyAtMost(w io.Writer, r io.Reader, limit int64) error {
	n, err := io.Copy(w, io.LimitReader(r, limit+1))
	if n > limit {
		return fmt.Errorf("larger than the limit of %d MiB", limit>>20)
	}
	return err
}
