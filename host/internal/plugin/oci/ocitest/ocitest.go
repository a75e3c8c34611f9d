// Package ocitest runs a registry on loopback, which tests can make misbehave.
package ocitest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"tack.dev/tack/host/internal/plugin/oci"
)

// Fault answers a request in the registry's place, and reports whether it did.
type Fault func(http.ResponseWriter, *http.Request) bool

// Registry keeps its blobs on disk, so that they do not count as a test's memory.
type Registry struct {
	// Host is its HOST:PORT.
	Host string

	tb       testing.TB
	fault    atomic.Pointer[Fault]
	requests atomic.Int64
}

// New starts a registry that ends with the test.
func New(tb testing.TB) *Registry {
	r := &Registry{tb: tb}
	r.Set(nil)
	blobs := registry.NewDiskBlobHandler(tb.TempDir())
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithBlobHandler(blobs))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if fault := *r.fault.Load(); fault == nil || !fault(w, request) {
			handler.ServeHTTP(w, request)
		}
	}))
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.Host = server.Listener.Addr().String()
	return r
}

// Set gives the registry a fault. Nil removes the fault.
func (r *Registry) Set(fault Fault) { r.fault.Store(&fault) }

// Requests counts the requests so far.
func (r *Registry) Requests() int64 { return r.requests.Load() }

// Push stores a module as REPOSITORY:TAG, and returns its full reference.
func (r *Registry) Push(name string, wasm []byte) string {
	r.tb.Helper()
	reference := r.Host + "/" + name
	artifact, err := oci.Parse(reference, oci.Options{})
	if err == nil {
		_, err = artifact.Push(r.tb.Context(), wasm)
	}
	if err != nil {
		r.tb.Fatal(err)
	}
	return reference
}

// Down answers nothing but 503.
func Down(w http.ResponseWriter, _ *http.Request) bool {
	w.WriteHeader(http.StatusServiceUnavailable)
	return true
}

// Stuck never answers.
func Stuck(_ http.ResponseWriter, request *http.Request) bool {
	<-request.Context().Done()
	return true
}

// Serving answers with data wherever the path has that part.
func Serving(part string, data []byte) Fault {
	return func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.Contains(request.URL.Path, part) {
			return false
		}
		_, _ = w.Write(data) // A client may stop reading.
		return true
	}
}

// Private lets in only that user.
func Private(user, password string) Fault {
	return func(w http.ResponseWriter, request *http.Request) bool {
		if u, p, _ := request.BasicAuth(); u == user && p == password {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
}
