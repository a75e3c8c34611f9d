// Package oci moves modules to and from OCI registries, as artifacts in the
// CNCF's Wasm layout: a small config and one uncompressed layer. That layer's
// digest is therefore the module's SHA-256.
package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"tack.dev/tack/host/internal/plugin/webclient"
)

const (
	configType types.MediaType = "application/vnd.wasm.config.v0+json"
	layerType  types.MediaType = "application/wasm"

	// DefaultTimeout is how long a whole push or pull may take.
	DefaultTimeout = time.Minute
	// maxDocumentBytes bounds every response from a registry except the module itself.
	maxDocumentBytes = 1 << 20
)

// Kind classifies an Error.
type Kind int

// The kinds.
const (
	// Unavailable means that the registry is down or too slow.
	Unavailable Kind = iota
	// Denied means that the registry rejects the credentials, or requires some.
	Denied
	// NotFound means that the registry has no such artifact.
	NotFound
	// Invalid means that the reference or what it names cannot be used.
	Invalid
	// Mismatch means that the registry has another module than the one wanted.
	Mismatch
)

// Error is why a push or pull failed. Its text is the same for each repeat.
type Error struct {
	Kind    Kind
	message string
}

// Error implements error.
func (e *Error) Error() string { return e.message }

func errorf(kind Kind, format string, args ...any) *Error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// Options say how to talk to a registry.
type Options struct {
	// PlainHTTP allows a registry that is not on loopback to do without TLS.
	PlainHTTP bool
	// Keychain has the credentials. Nil means none.
	Keychain authn.Keychain
	// Timeout bounds a whole push or pull. Zero means DefaultTimeout.
	Timeout time.Duration
}

// Artifact is a place in a registry. Its methods fail with an *Error.
type Artifact struct {
	ref     name.Reference
	options Options
}

// Parse checks a reference. It assumes no default registry or tag, so that a typo cannot send a
// module or a request to a registry that the user did not name.
func Parse(reference string, options Options) (*Artifact, error) {
	ref, err := name.ParseReference(reference, name.StrictValidation)
	if err == nil && (options.PlainHTTP || isLoopback(ref.Context().RegistryStr())) {
		ref, err = name.ParseReference(reference, name.StrictValidation, name.Insecure)
	}
	if err != nil {
		return nil, errorf(Invalid,
			"%.200q is not a full reference; give a registry, a lower-case repository and a tag, "+
				"with no scheme, such as registry.example/zones:v1", reference)
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	return &Artifact{ref, options}, nil
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

var errPlainHTTP = errors.New("plain HTTP is allowed only on loopback, or when asked for")

// requireTLS refuses plain HTTP where it is not allowed. The library would otherwise use plain HTTP
// for any private address, and would follow a redirect or a token realm to an HTTP URL.
func (a *Artifact) requireTLS(inner http.RoundTripper) http.RoundTripper {
	local := isLoopback(a.ref.Context().RegistryStr())
	return webclient.Func(func(request *http.Request) (*http.Response, error) {
		if request.URL.Scheme == "https" || a.options.PlainHTTP || (local && isLoopback(request.URL.Host)) {
			return inner.RoundTrip(request)
		}
		if request.Body != nil {
			_ = request.Body.Close() // The refusal is what matters.
		}
		return nil, errPlainHTTP
	})
}

// session returns the library's options for requests whose responses may have up to maxBytes.
type session func(maxBytes int64) []remote.Option

// withSession runs one push or pull under its deadline, and leaves no connection open.
func (a *Artifact) withSession(ctx context.Context, do func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, a.options.Timeout)
	defer cancel()
	auth := authn.Anonymous
	if a.options.Keychain != nil {
		var err error
		auth, err = authn.Resolve(ctx, a.options.Keychain, a.ref.Context())
		if err != nil {
			return errorf(Denied, "the credentials cannot be used: %v", err)
		}
	}
	connections := webclient.NewTransport()
	defer connections.CloseIdleConnections()
	err := do(func(maxBytes int64) []remote.Option {
		return []remote.Option{
			remote.WithContext(ctx), remote.WithAuth(auth), remote.WithUserAgent("tack"),
			remote.WithTransport(a.requireTLS(webclient.Limit(connections, maxBytes))),
		}
	})
	if err == nil {
		return nil
	}
	return a.explain(ctx, err)
}

// explain turns the library's error into an *Error. It leaves out the registry's own message, which
// may differ for each request and would then cause a status write each time.
func (a *Artifact) explain(ctx context.Context, err error) *Error {
	registry := a.ref.Context().RegistryStr()
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errorf(Unavailable, "registry %s did not finish within %s", registry, a.options.Timeout)
	}
	if large, ok := errors.AsType[*webclient.TooLargeError](err); ok {
		return errorf(Invalid, "registry %s: %v", registry, large)
	}
	answer, ok := errors.AsType[*transport.Error](err)
	if !ok {
		cause := webclient.Cause(err)
		if cause == http.ErrSchemeMismatch.Error() {
			cause = "it has no TLS, and " + errPlainHTTP.Error()
		}
		return errorf(Unavailable, "registry %s cannot be used: %s", registry, cause)
	}
	status := fmt.Sprintf("HTTP %d", answer.StatusCode)
	if len(answer.Errors) > 0 {
		status += fmt.Sprintf(" %.64s", answer.Errors[0].Code)
	}
	switch answer.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return errorf(Denied, "registry %s denies access to %s (%s)", registry, a.ref.Context().RepositoryStr(), status)
	case http.StatusNotFound:
		return errorf(NotFound, "%s was not found (%s)", a.ref, status)
	}
	return errorf(Unavailable, "registry %s answers %s", registry, status)
}
