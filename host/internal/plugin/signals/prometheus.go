package signals

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/plugin/webclient"
	"tack.dev/tack/host/internal/util/userfile"
)

const (
	// maxAnswerBytes is far more than one series needs.
	maxAnswerBytes = 1 << 20
	// maxSeriesBytes bounds an answer that has a series for each pod or node.
	maxSeriesBytes = 8 << 20
	// maxFileBytes bounds the files of the token and of the authorities.
	maxFileBytes = 1 << 20
)

// Options say where signals come from. The zero value has no Prometheus, and reaches no pod.
type Options struct {
	// URL is the address of Prometheus, with any path prefix.
	URL string
	// BearerTokenFile is read for each query, so a token can be rotated.
	BearerTokenFile string
	// CAFile holds the authorities to trust in place of the system's, as PEM.
	CAFile string
	// Tenant is sent as X-Scope-OrgID, with a workload's namespace in place of
	// $namespace. Empty means that the header is not sent.
	Tenant string
	// Interval is how often a workload's signals are fetched. Zero means DefaultInterval.
	Interval time.Duration
	// ScrapeMargin is how much older than a query the data behind its answer may be. Zero means
	// DefaultScrapeMargin.
	ScrapeMargin time.Duration
	// Pods sends the requests of HTTP signals. If it is nil, those signals are errors.
	Pods *podclient.Client
}

// Validate checks the options without contacting the server. Its errors name the flags of "tack
// manager".
func (o Options) Validate() error {
	_, err := newClient(o)
	return err
}

// client asks one Prometheus.
type client struct {
	// The two APIs differ only in how large an answer may be.
	api, seriesAPI promv1.API
	connections    *http.Transport
}

// newClient returns nil if the options name no server.
func newClient(o Options) (*client, error) {
	if o.ScrapeMargin < 0 {
		return nil, errors.New("--prometheus-scrape-margin cannot be negative")
	}
	if o.URL == "" {
		if o.BearerTokenFile != "" || o.CAFile != "" {
			return nil, errors.New(
				"--prometheus-bearer-token-file and --prometheus-ca-file do nothing without --prometheus-url")
		}
		if o.Tenant != "" {
			return nil, errors.New("--prometheus-tenant does nothing without --prometheus-url")
		}
		return nil, nil
	}
	// The message leaves the URL out, as it may hold a password.
	if u, err := url.Parse(o.URL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New(
			"--prometheus-url must be an http or https URL, such as http://prometheus.monitoring:9090")
	}
	c := &client{connections: webclient.NewTransport()}
	c.connections.MaxIdleConnsPerHost = maxQueries
	if o.CAFile != "" {
		pem, err := readText(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--prometheus-ca-file: %w", err)
		}
		c.connections.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
		if !c.connections.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			return nil, fmt.Errorf("--prometheus-ca-file: %s holds no certificate in PEM form", o.CAFile)
		}
	}
	var transport http.RoundTripper = c.connections
	if o.BearerTokenFile != "" {
		if _, err := readToken(o.BearerTokenFile); err != nil {
			return nil, err
		}
		transport = withToken(transport, o.BearerTokenFile)
	}
	if o.Tenant != "" {
		// Check the tenant with the longest name that a namespace can have.
		if _, err := tenantOf(o.Tenant, strings.Repeat("n", validation.DNS1123LabelMaxLength)); err != nil {
			return nil, err
		}
		transport = withTenant(transport, o.Tenant)
	}
	var err, seriesErr error
	c.api, err = newAPI(o.URL, webclient.Limit(transport, maxAnswerBytes))
	c.seriesAPI, seriesErr = newAPI(o.URL, webclient.Limit(transport, maxSeriesBytes))
	return c, cmp.Or(err, seriesErr)
}

func newAPI(address string, transport http.RoundTripper) (promv1.API, error) {
	raw, err := api.NewClient(api.Config{Address: address, Client: &http.Client{
		Transport: transport,
		// Do not follow redirects, which would send the token to another server.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	return promv1.NewAPI(raw), err
}

func readText(path string) (string, error) {
	data, err := userfile.Bytes(path, strings.NewReader(""), maxFileBytes)
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")), err
}

func readToken(path string) (string, error) {
	token, err := readText(path)
	if err != nil {
		return "", fmt.Errorf("--prometheus-bearer-token-file: %w", err)
	}
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("--prometheus-bearer-token-file: %s must hold one token and nothing else", path)
	}
	return token, nil
}

func withToken(inner http.RoundTripper, path string) http.RoundTripper {
	return webclient.Func(func(request *http.Request) (*http.Response, error) {
		token, err := readToken(path)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
		return inner.RoundTrip(request)
	})
}

// query returns the one finite number that a query gives now.
func (c *client) query(ctx context.Context, query string) (float64, error) {
	now := time.Now()
	result, err := evaluate(ctx, c.api, query, now)
	if err != nil {
		return 0, err
	}
	return number(result, now)
}

// querySeries returns the series that a query gives for a time.
func (c *client) querySeries(ctx context.Context, query string, at time.Time) (model.Vector, error) {
	result, err := evaluate(ctx, c.seriesAPI, query, at)
	series, ok := result.(model.Vector)
	if err == nil && !ok {
		err = errors.New("a query with by must give series, not a scalar, a range or text")
	}
	return series, err
}

func evaluate(ctx context.Context, server promv1.API, query string, now time.Time) (model.Value, error) {
	result, warnings, _, err := server.Query(ctx, query, now, promv1.WithTimeout(queryTimeout))
	if refusal, ok := errors.AsType[*promv1.Error](err); ok {
		if strings.Contains(refusal.Detail+refusal.Msg, "no org id") {
			return nil, errors.New("the server needs a tenant; set --prometheus-tenant")
		}
		return nil, fmt.Errorf("the query failed: %s", cmp.Or(refusal.Msg, string(refusal.Type)))
	} else if err != nil {
		return nil, fmt.Errorf("cannot ask Prometheus: %s", webclient.Cause(err))
	}
	for _, warning := range warnings {
		// Some versions of Prometheus report advice on style as a warning. Any other warning may
		// mean that part of the data is missing.
		if !strings.HasPrefix(warning, "PromQL info") {
			return nil, fmt.Errorf("the result comes with a warning: %s", warning)
		}
	}
	return result, nil
}

// number returns the value of a result that is one fresh, finite number.
func number(result model.Value, now time.Time) (float64, error) {
	sample, err := onlySample(result)
	switch value := float64(sample.Value); {
	case err != nil:
		return 0, err
	case math.IsNaN(value) || math.IsInf(value, 0):
		return 0, fmt.Errorf("the value is %v", value)
	case now.Sub(sample.Timestamp.Time()) > maxAge:
		return 0, errStale
	default:
		return value, nil
	}
}

func onlySample(result model.Value) (model.SamplePair, error) {
	switch result := result.(type) {
	case *model.Scalar:
		return model.SamplePair{Timestamp: result.Timestamp, Value: result.Value}, nil
	case model.Vector:
		switch {
		case len(result) == 0 || result[0] == nil:
			return model.SamplePair{}, errors.New("the query gives no series")
		case len(result) > 1:
			return model.SamplePair{}, errors.New(
				"the query gives more than one series; aggregate them, as with sum or max")
		case result[0].Histogram == nil:
			return model.SamplePair{Timestamp: result[0].Timestamp, Value: result[0].Value}, nil
		}
	}
	return model.SamplePair{}, errors.New("the query must give a number, not a range, a histogram or text")
}
