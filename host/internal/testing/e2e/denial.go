package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync/atomic"
)

// lacksRight matches the refusals of RBAC and of the check of owner references,
// but not those of a quota or a policy. They read the same in JSON and protobuf.
var lacksRight = regexp.MustCompile(`cannot (\w+ resource|set blockOwnerDeletion|set an ownerRef)`)

// denials records the first request that the manager had no right to make. Otherwise
// the manager would retry, and a test would only time out.
type denials struct {
	next  http.RoundTripper
	first *atomic.Pointer[error]
}

func (d denials) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if cause := lacksRight.Find(body); cause != nil {
		d.first.CompareAndSwap(nil, new(fmt.Errorf(
			"the chart gives the manager no right to %s %s (%s); "+
				"add it in deploy/chart/templates/_controllers.tpl and run 'go generate ./deploy'",
			request.Method, request.URL.Path, cause)))
	}
	return response, nil
}

// Err reports a part of the cluster having exited, or the manager lacking a right.
func (r *Rig) Err() error {
	if denied := r.denied.Load(); denied != nil {
		return *denied
	}
	return r.Cluster.Err()
}
