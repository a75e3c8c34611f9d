package signals

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// ask returns a query's value or error as text.
func ask(t *testing.T, options Options, query string, w abi.Workload) string {
	t.Helper()
	fetcher, err := New(options)
	must(t, err)
	defer fetcher.Close()
	return askOf(t, fetcher, query, w)
}

func askOf(t *testing.T, fetcher *Fetcher, query string, w abi.Workload) string {
	t.Helper()
	woken := make(chan struct{}, 1)
	feed := fetcher.Feed(func() []Signal { return []Signal{{Name: "s", Query: query}} }, func() { woken <- struct{}{} })
	defer feed.Close()
	values, ready := feed.Read(w)
	if !ready {
		<-woken
		values, _ = feed.Read(w)
	}
	signal := values["s"]
	if (signal.Value == nil) == (signal.Error == "") {
		t.Fatalf("%s gives %+v, want a value or an error", query, signal)
	}
	if signal.Value != nil {
		return fmt.Sprintf("value %v.", *signal.Value)
	}
	return signal.Error
}

func wantPart(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("got %q, want %q", got, part)
	}
}

func TestWithARealPrometheus(t *testing.T) {
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, seriesOfItems+
			`errors{app="web.1"} 0.25`+"\n"+`errors{app="webx1"} 7`+"\n"+`errors{app="a\"} or '\\"} 3`+"\n")
	}))
	defer exporter.Close()
	prometheus, err := testcluster.StartPrometheus(t.Context(), exporter.Listener.Addr().String())
	must(t, err)
	defer func() { must(t, prometheus.Stop()) }()
	direct := Options{URL: prometheus.URL}
	for deadline := time.Now().Add(2 * time.Minute); ask(t, direct,
		"count(errors)", web) != "value 3."; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("nothing was scraped")
		}
	}

	t.Run("only one finite number is a value", func(t *testing.T) {
		for query, want := range map[string]string{
			`errors{app="$name"}`:  "value 0.25.",
			`errors{app=~"$name"}`: "value 0.25.",
			`1 - 1`:                "value 0.",
			`absent_metric`:        "no series",
			`errors`:               "more than one series",
			`0 / 0`:                "the value is NaN",
			`vector(1) / 0`:        "the value is +Inf",
			`errors[1m]`:           "must give a number",
			`sum(`:                 "parse error",
		} {
			wantPart(t, ask(t, direct, query, web), want)
		}
	})

	t.Run("series are assigned to items", func(t *testing.T) { testSeriesOfItems(t, direct) })

	t.Run("a variable matches only itself", func(t *testing.T) {
		for _, matcher := range []string{
			`="$name"`, `='$name'`, "=`$name`", `=$name`, `=~"$name"`, `=~'$name'`, "=~`$name`", `=~$name`,
		} {
			wantPart(t, ask(t, direct, "errors{app"+matcher+"}", abi.Workload{Name: `a"} or '\`}), "value 3.")
		}
	})

	t.Run("behind a front that needs a tenant", func(t *testing.T) {
		target, err := url.Parse(prometheus.URL)
		must(t, err)
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.Header.Get("X-Scope-OrgID") {
			case "":
				http.Error(w, "no org id", http.StatusUnauthorized)
			case "shop", "shop-prod|platform":
				httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			default:
				w.WriteHeader(http.StatusForbidden)
			}
		}))
		defer front.Close()
		wantPart(t, ask(t, Options{URL: front.URL}, "1", web), "set --prometheus-tenant")
		for _, tenant := range []string{"shop", "$namespace", "${namespace}-prod|platform"} {
			wantPart(t, ask(t, Options{URL: front.URL, Tenant: tenant}, "1", web), "value 1.")
		}
		wantPart(t, ask(t, Options{URL: front.URL, Tenant: "$namespace"}, "1", abi.Workload{Namespace: "bank"}), "403")
	})

	t.Run("behind TLS and a token", func(t *testing.T) {
		target, err := url.Parse(prometheus.URL)
		must(t, err)
		proxy := http.StripPrefix("/prom", httputil.NewSingleHostReverseProxy(target))
		front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer new" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			proxy.ServeHTTP(w, r)
		}))
		front.Config.ErrorLog = log.New(io.Discard, "", 0)
		front.StartTLS()
		defer front.Close()

		options := Options{URL: front.URL + "/prom", BearerTokenFile: writeFile(t, "old")}
		wantPart(t, ask(t, options, "1", web), "certificate")
		options.CAFile = writeFile(t,
			string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
		fetcher, err := New(options)
		must(t, err)
		defer fetcher.Close()
		wantPart(t, askOf(t, fetcher, "1", web), "401")
		must(t, os.WriteFile(options.BearerTokenFile, []byte("\ufeffnew\r\n"), 0o600))
		wantPart(t, askOf(t, fetcher, "1", web), "value 1.")
	})
}

func TestABadServerGivesErrors(t *testing.T) {
	const one = `"data": {"resultType": "scalar", "result": [1, "1"]}`
	for want, serve := range map[string]func(http.ResponseWriter){
		"503":            func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		"query failed":   func(w http.ResponseWriter) { fmt.Fprint(w, "<html>") },
		"limit of 1 MiB": func(w http.ResponseWriter) { fmt.Fprint(w, strings.Repeat(" ", 2<<20)) },
		"90 s old":       func(w http.ResponseWriter) { fmt.Fprint(w, `{"status": "success", `+one+`}`) },
		"partial": func(w http.ResponseWriter) {
			fmt.Fprint(w, `{"status": "success", "warnings": ["partial"], `+one+`}`)
		},
		"307": func(w http.ResponseWriter) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
		},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { serve(w) }))
		wantPart(t, ask(t, Options{URL: server.URL}, "1", web), want)
		server.Close()
	}
	wantPart(t, ask(t, Options{}, "1", web), "no --prometheus-url")
}

func TestBadOptionsAreNamed(t *testing.T) {
	const server = "https://localhost"
	for want, options := range map[string]Options{
		"http or https URL":        {URL: "localhost:9090"},
		"without --prometheus-url": {CAFile: "ca.pem"},
		"no certificate":           {URL: server, CAFile: writeFile(t, "text")},
		"tenant does nothing":      {Tenant: "team"},
		`"a b" cannot`:             {URL: server, Tenant: "a b"},
		`"a\r\nHost: b" cannot`:    {URL: server, Tenant: "a\r\nHost: b"},
		`"a|" cannot`:              {URL: server, Tenant: "a|"},
		`".." cannot`:              {URL: server, Tenant: ".."},
		`"$name" cannot`:           {URL: server, Tenant: "$name"},
		"up to 150":                {URL: server, Tenant: strings.Repeat("x", 100) + "$namespace"},
		"one token":                {URL: server, BearerTokenFile: writeFile(t, "Bearer abc")},
		"absent":                   {URL: server, BearerTokenFile: filepath.Join(t.TempDir(), "absent")},
	} {
		wantPart(t, fmt.Sprint(options.Validate()), want)
	}
}
