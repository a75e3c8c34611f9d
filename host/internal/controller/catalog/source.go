package catalog

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

const reinstall = "run `tack plugin install` again"

// failure is why a version cannot be loaded. Any other type of error from loading says nothing
// about the version, only that the attempt did not finish.
type failure struct {
	// reason is one of the reasons of the Ready condition.
	reason  string
	message string
	// retry is true if the cause can go away without an event to say so.
	retry bool
}

func (f *failure) Error() string { return f.message }

// pending reports whether the result is not known yet, because a first pull is in progress.
func (f *failure) pending() bool { return f != nil && f.reason == v1alpha1.ReasonPulling }

func failf(reason, format string, args ...any) *failure {
	return &failure{reason: reason, message: fmt.Sprintf(format, args...)}
}

// sources reads modules from the places that Plugins name.
type sources struct {
	// live reads from the API server, not a cache. Chunks are too large to cache, a stale cache
	// would miss chunks created just before their Plugin, and Tack should not keep Secrets.
	live        client.Client
	pullTimeout time.Duration
	namespace   string
	dir         string
}

// localSource returns a source that needs no pull. For a registry, that is the copy in the
// ConfigMaps that backup names.
func localSource(source v1alpha1.PluginSource, backup []string) v1alpha1.PluginSource {
	if source.OCI != nil {
		return v1alpha1.PluginSource{ConfigMaps: backup}
	}
	return source
}

// fetch reads a module from ConfigMaps or from the bundled or built-in plugins, and returns it with its digest.
// The digest must equal want, unless want is empty.
func (s sources) fetch(
	ctx context.Context, source v1alpha1.PluginSource, want string,
) (wasm []byte, digest string, err error) {
	remedy := "correct spec.sha256, or " + reinstall
	switch {
	case len(source.ConfigMaps) > 0:
		wasm, err = s.readConfigMaps(ctx, source.ConfigMaps)
	case source.Bundled != "":
		wasm, err = s.readBundled(source.Bundled)
		remedy = "correct spec.sha256, or remove it to accept whatever is bundled"
	case source.Builtin == rules.Name:
		wasm, remedy = rules.Module(), "remove spec.sha256, as a built-in plugin has no module"
	default:
		err = failf(v1alpha1.ReasonSourceInvalid,
			"this manager knows no such source; use oci, configMaps, bundled or builtin, or upgrade Tack")
	}
	if err == nil {
		digest = digestOf(wasm)
		if want != "" && digest != want {
			err = failf(v1alpha1.ReasonDigestMismatch,
				"the source holds a module with sha256 %s, not %s; %s", digest, want, remedy)
		}
	}
	if f, ok := errors.AsType[*failure](err); ok && source.Bundled != "" {
		f.retry = true // Nothing watches the directory.
	}
	return wasm, digest, err
}

func (s sources) readConfigMaps(ctx context.Context, names []string) ([]byte, error) {
	chunks := make([]io.Reader, len(names))
	for i, name := range names {
		key := client.ObjectKey{Namespace: s.namespace, Name: name}
		var configMap corev1.ConfigMap
		switch err := s.live.Get(ctx, key, &configMap); {
		case apierrors.IsNotFound(err):
			return nil, failf(v1alpha1.ReasonSourceNotFound,
				"ConfigMap %s does not exist; %s, with --system-namespace=%s", key, reinstall, s.namespace)
		case apierrors.IsForbidden(err):
			f := failf(v1alpha1.ReasonSourceInvalid, "the manager may not get ConfigMap %s; grant it that right", key)
			f.retry = true
			return nil, f
		case err != nil:
			return nil, fmt.Errorf("getting ConfigMap %s: %w", key, err)
		}
		chunk, ok := configMap.BinaryData[v1alpha1.ChunkKey]
		if !ok {
			return nil, failf(v1alpha1.ReasonSourceInvalid,
				"ConfigMap %s has no binaryData under the key %q; %s", key, v1alpha1.ChunkKey, reinstall)
		}
		chunks[i] = bytes.NewReader(chunk)
	}

	var wasm []byte
	unzipped, err := gzip.NewReader(io.MultiReader(chunks...))
	if err == nil {
		wasm, err = readModule(unzipped)
	}
	switch {
	case errors.Is(err, errTooLarge):
		return nil, failf(v1alpha1.ReasonSourceInvalid, "%v", err)
	case err != nil:
		return nil, failf(v1alpha1.ReasonSourceInvalid,
			"the ConfigMaps do not join up into one gzip file (%v); %s", err, reinstall)
	}
	return wasm, nil
}

func (s sources) readBundled(name string) ([]byte, error) {
	if s.dir == "" {
		return nil, failf(v1alpha1.ReasonSourceNotFound,
			"the manager has no bundled plugins; start it with --plugin-dir, or use `tack plugin install`")
	}
	file := name + ".wasm"
	wasm, err := readInside(s.dir, file)
	switch path := filepath.Join(s.dir, file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, failf(v1alpha1.ReasonSourceNotFound,
			"the manager has no file %s; correct spec.source.bundled or --plugin-dir", path)
	case err != nil:
		return nil, failf(v1alpha1.ReasonSourceInvalid, "%s cannot be used: %v", path, err)
	}
	return wasm, nil
}

// readInside reads a module from dir. It does not follow a symbolic link out of dir.
func readInside(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a named pipe would block for ever.
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readModule(file)
}

var errTooLarge = fmt.Errorf("the module is larger than the limit of %d MiB; build a smaller one",
	sandbox.MaxModuleBytes>>20)

// readModule reads a module, and stops as soon as it is too large for the
// sandbox.
func readModule(r io.Reader) ([]byte, error) {
	wasm, err := io.ReadAll(io.LimitReader(r, sandbox.MaxModuleBytes+1))
	if len(wasm) > sandbox.MaxModuleBytes {
		return nil, errTooLarge
	}
	return wasm, err
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// ShortDigest returns the part of a digest that messages show.
func ShortDigest(digest string) string {
	return digest[:min(len(digest), 12)]
}
