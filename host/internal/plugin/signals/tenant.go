package signals

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"tack.dev/tack/host/internal/plugin/webclient"
)

// tenantHeader is how Mimir is told whose series to query.
const tenantHeader = "X-Scope-OrgID"

// tenantID is what Mimir accepts as one tenant, apart from "." and "..".
var tenantID = regexp.MustCompile(`^[0-9A-Za-z!_.*'()-]{1,150}$`)

// tenantOf returns the header's value for a workload's namespace. The namespace is the only
// variable. Users choose their workloads' names, so a $name would let them read another tenant's
// series.
func tenantOf(pattern, namespace string) (string, error) {
	tenants := variable.ReplaceAllStringFunc(pattern, func(name string) string {
		if strings.Trim(name, "${}") == "namespace" {
			return namespace
		}
		return name
	})
	for id := range strings.SplitSeq(tenants, "|") {
		if !tenantID.MatchString(id) || id == "." || id == ".." {
			return "", fmt.Errorf("--prometheus-tenant: %q cannot name a tenant; "+
				"use up to 150 letters, digits and !-_.*'(), or $namespace, with | between tenants", pattern)
		}
	}
	return tenants, nil
}

type namespaceKey struct{}

// forNamespace returns the context of the queries for a namespace's workloads.
func forNamespace(ctx context.Context, namespace string) context.Context {
	return context.WithValue(ctx, namespaceKey{}, namespace)
}

func withTenant(inner http.RoundTripper, pattern string) http.RoundTripper {
	return webclient.Func(func(request *http.Request) (*http.Response, error) {
		namespace, _ := request.Context().Value(namespaceKey{}).(string)
		tenant, err := tenantOf(pattern, namespace)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.Header.Set(tenantHeader, tenant)
		return inner.RoundTrip(request)
	})
}
