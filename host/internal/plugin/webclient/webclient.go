// Package webclient holds what Tack's clients of registries and of Prometheus
// share: a limit on what they read, and errors that are fit for a status.
package webclient

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// ErrBroken is wrapped by the error of a response that ends too soon.
var ErrBroken = errors.New("the answer broke off")

// TooLargeError is the error of reading a response beyond its limit.
type TooLargeError struct{ Limit int64 }

// Error implements error.
func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the answer is larger than the limit of %d MiB", e.Limit>>20)
}

// NewTransport returns a transport with its own connections, that heeds the
// usual proxy variables. Deadlines are left to each request's context.
func NewTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second}
}

// Func makes a function a transport.
type Func func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f Func) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// Limit bounds each response's body, after decompression, to a whole number of
// mebibytes.
func Limit(inner http.RoundTripper, maxBytes int64) http.RoundTripper {
	return Func(func(request *http.Request) (*http.Response, error) {
		response, err := inner.RoundTrip(request)
		if err == nil {
			response.Body = body{http.MaxBytesReader(nil, response.Body, maxBytes)}
		}
		return response, err
	})
}

type body struct{ io.ReadCloser }

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return n, &TooLargeError{over.Limit}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, fmt.Errorf("%w: %w", ErrBroken, err)
	}
	return n, err
}

// Cause says why a request failed. The text is the same each time the failure repeats,
// so that a repeat causes no status write. The text therefore leaves out local ports,
// and URLs, which may also carry credentials.
func Cause(err error) string {
	if errors.Is(err, ErrBroken) {
		return ErrBroken.Error()
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot look up " + lookup.Name
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err.Error()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}
