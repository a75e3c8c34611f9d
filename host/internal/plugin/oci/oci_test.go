package oci_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/plugin/oci"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

var (
	module = []byte("\x00asm\x01\x00\x00\x00")
	digest = fmt.Sprintf("%x", sha256.Sum256(module))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, kind oci.Kind, part string) {
	t.Helper()
	if got, ok := errors.AsType[*oci.Error](err); !ok || got.Kind != kind || !strings.Contains(got.Error(), part) {
		t.Errorf("got %#v, want kind %d with %q", err, kind, part)
	}
}

func TestAnArtifactHasTheWasmLayout(t *testing.T) {
	reference := ocitest.New(t).Host + "/team/zones:v1"
	artifact := must(oci.Parse(reference, oci.Options{}))
	pushed := must(artifact.Push(t.Context(), module))
	if again := must(artifact.Push(t.Context(), module)); again != pushed {
		t.Errorf("the same module made manifests %s and %s", pushed, again)
	}

	image := must(remote.Image(must(name.ParseReference(reference))))
	manifest := must(image.Manifest())
	if layers := manifest.Layers; manifest.MediaType != "application/vnd.oci.image.manifest.v1+json" ||
		manifest.Config.MediaType != "application/vnd.wasm.config.v0+json" ||
		len(layers) != 1 || layers[0].MediaType != "application/wasm" || layers[0].Digest.Hex != digest {
		t.Errorf("the manifest is %+v", manifest)
	}
	var config struct {
		Architecture, OS string
		LayerDigests     []string
	}
	if err := json.Unmarshal(must(image.RawConfigFile()), &config); err != nil ||
		fmt.Sprint(config) != "{wasm wasip1 [sha256:"+digest+"]}" {
		t.Errorf("the config is %+v (%v)", config, err)
	}

	for _, r := range []string{
		reference, strings.TrimSuffix(reference, ":v1") + "@" + pushed, reference + "@" + pushed,
	} {
		if got, err := must(oci.Parse(r, oci.Options{})).Pull(t.Context(), digest); !bytes.Equal(got, module) {
			t.Errorf("%s gives %q, %v", r, got, err)
		}
	}
}

func TestAMovedTagIsRefusedButTheModuleCanStillBeHad(t *testing.T) {
	registry := ocitest.New(t)
	artifact := must(oci.Parse(registry.Push("zones:v1", module), oci.Options{}))
	registry.Push("zones:v1", []byte("other"))
	_, err := artifact.Pull(t.Context(), digest)
	wantError(t, err, oci.Mismatch, "not "+digest)
	if got, err := artifact.PullBlob(t.Context(), digest); !bytes.Equal(got, module) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEachFaultOfARegistryIsNamed(t *testing.T) {
	blob := func(serve http.HandlerFunc) ocitest.Fault {
		return func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.Contains(r.URL.Path, "/blobs/") {
				return false
			}
			serve(w, r)
			return true
		}
	}
	for title, c := range map[string]struct {
		fault   ocitest.Fault
		timeout time.Duration
		kind    oci.Kind
		want    string
	}{
		"down":        {fault: ocitest.Down, kind: oci.Unavailable, want: "HTTP 503"},
		"stuck":       {ocitest.Stuck, 50 * time.Millisecond, oci.Unavailable, "did not finish within 50ms"},
		"private":     {fault: ocitest.Private("a", "b"), kind: oci.Denied, want: "denies access to zones"},
		"a lost blob": {fault: blob(http.NotFound), kind: oci.NotFound, want: "HTTP 404"},
		"other bytes": {
			fault: ocitest.Serving("/blobs/", []byte("12345678")), kind: oci.Mismatch, want: "serves other bytes",
		},
		"a web page": {
			fault: ocitest.Serving("/manifests/", []byte("<html>")), kind: oci.Invalid, want: "not a Wasm artifact",
		},
		"a swollen index": {
			fault: ocitest.Serving("/manifests/", make([]byte, 2<<20)), kind: oci.Invalid, want: "limit of 1 MiB",
		},
		"a swollen module": {
			fault: ocitest.Serving("/blobs/", make([]byte, sandbox.MaxModuleBytes+1)),
			kind:  oci.Invalid, want: "limit of 32 MiB",
		},
		"a broken transfer": {kind: oci.Unavailable, want: "broke off",
			fault: blob(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", "8")
				_, _ = io.WriteString(w, "\x00asm")
			})},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			registry := ocitest.New(t)
			artifact := must(oci.Parse(registry.Push("zones:v1", module), oci.Options{Timeout: c.timeout}))
			registry.Set(c.fault)
			_, err := artifact.Pull(t.Context(), digest)
			wantError(t, err, c.kind, c.want)
		})
	}
}

func TestAReferenceMustBeWhole(t *testing.T) {
	for _, reference := range []string{
		"", "zones", "zones:v1", "team/zones:v1", "localhost:5000/zones", "http://localhost/zones:v1",
		"localhost:5000/Zones:v1",
	} {
		_, err := oci.Parse(reference, oci.Options{})
		wantError(t, err, oci.Invalid, "not a full reference")
	}
}

func TestAPullSecretGivesOnlyItsRegistrysCredentials(t *testing.T) {
	const entry = `{"username": "ann", "password": "pw"}`
	for title, c := range map[string]struct{ key, data, want string }{
		"a host": {corev1.DockerConfigJsonKey, `{"auths": {"registry.example": ` + entry + `}}`, "ann"},
		"a URL": {
			corev1.DockerConfigJsonKey, `{"auths": {"https://registry.example/v2/": ` + entry + `}}`, "ann",
		},
		"base64, and a BOM": {
			corev1.DockerConfigJsonKey, "\ufeff" + `{"auths": {"registry.example": {"auth": "YW5uOnB3"}}}`, "ann",
		},
		"the old form": {corev1.DockerConfigKey, `{"registry.example": ` + entry + `}`, "ann"},
		"the longest path": {
			corev1.DockerConfigJsonKey, `{"auths": {"registry.example": {}, "registry.example/team": ` + entry + `}}`,
			"ann",
		},
		"a wildcard":        {corev1.DockerConfigKey, `{"*.example": ` + entry + `}`, "ann"},
		"one with a path":   {corev1.DockerConfigKey, `{"reg*.example/team": ` + entry + `}`, "ann"},
		"a host before one": {corev1.DockerConfigKey, `{"reg*.example": {}, "registry.example": ` + entry + `}`, "ann"},
		"one for 2 labels":  {corev1.DockerConfigKey, `{"*": ` + entry + `}`, "no entry"},
		"one for no label":  {corev1.DockerConfigKey, `{"*.registry.example": ` + entry + `}`, "no entry"},
		"one with a port":   {corev1.DockerConfigKey, `{"*.example:5000": ` + entry + `}`, "no entry"},
		"part of a path": {
			corev1.DockerConfigJsonKey, `{"auths": {"registry.example/te": ` + entry + `}}`,
			"no entry for registry.example",
		},
		"part of a host": {
			corev1.DockerConfigJsonKey, `{"auths": {"registry.ex": ` + entry + `}}`, "no entry for registry.example",
		},
		"only a helper":  {corev1.DockerConfigJsonKey, `{"credsStore": "absent"}`, "no entry for registry.example"},
		"another secret": {"password", "pw", "has no valid .dockerconfigjson"},
	} {
		t.Run(title, func(t *testing.T) {
			var auth authn.Authenticator
			keychain, err := oci.PullSecret(&corev1.Secret{Data: map[string][]byte{c.key: []byte(c.data)}})
			if err == nil {
				auth, err = keychain.Resolve(must(name.NewRepository("registry.example/team/zones")))
			}
			got := fmt.Sprint(err)
			if err == nil {
				got = must(auth.Authorization()).Username
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
