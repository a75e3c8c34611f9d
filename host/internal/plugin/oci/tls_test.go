package oci

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"tack.dev/tack/host/internal/plugin/webclient"
)

// No request leaves the process: the transport behind the guard is a function.
func TestPlainHTTPIsOnlyForLoopbackOrOnRequest(t *testing.T) {
	errPassed := errors.New("passed")
	for _, c := range []struct {
		registry, url string
		asked         bool
		want          error
	}{
		{"registry.example", "https://registry.example/v2/", false, errPassed},
		{"registry.example", "http://registry.example/v2/", false, errPlainHTTP},
		{"registry.example", "http://registry.example/v2/", true, errPassed},
		{"registry.example", "http://localhost/token", false, errPlainHTTP},
		{"localhost.example", "http://localhost.example/v2/", false, errPlainHTTP},
		{"192.0.2.1:5000", "http://192.0.2.1:5000/v2/", false, errPlainHTTP},
		{"localhost:5000", "http://localhost:5000/v2/", false, errPassed},
		{"[::1]:5000", "http://[::1]:5000/v2/", false, errPassed},
		{"127.0.0.1:5000", "http://storage.example/blob", false, errPlainHTTP},
	} {
		artifact, err := Parse(c.registry+"/zones:v1", Options{PlainHTTP: c.asked})
		if err != nil {
			t.Fatal(err)
		}
		guarded := artifact.requireTLS(webclient.Func(func(*http.Request) (*http.Response, error) {
			return nil, errPassed
		}))
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, c.url, nil)
		_, err = guarded.RoundTrip(request) //nolint:bodyclose // There is never a response.
		if !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
