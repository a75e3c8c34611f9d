package podclient

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/api/v1alpha1"
)

var (
	loopback = New(Network{netip.MustParsePrefix("127.0.0.1/32")})
	apiPort  = intstr.FromString("api")
)

// servePod returns a pod whose port "api" is a server on loopback.
func servePod(t *testing.T, handler http.HandlerFunc) *corev1.Pod {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	ports := []corev1.ContainerPort{{Name: "api", ContainerPort: int32(server.Listener.Addr().(*net.TCPAddr).Port)}}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-0"},
		Spec:       corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Ports: ports}}},
		Status:     corev1.PodStatus{PodIP: "127.0.0.1"},
	}
}

func TestWhatAnAnswerMeans(t *testing.T) {
	const ok, document = "HTTP/1.0 200 secret\r\n\r\n", `{"n": 7, "f": 0.5, "yes": true, "no": false, "s": "secret", ` +
		`"null": null, "list": [{"id": 1, "lag": 3}, {"id": 2, "lag": 4}]}`
	cases := map[string]struct{ answer, jsonPath, want string }{
		"2xx":                {"HTTP/1.1 204 secret\r\n\r\n", "", "<1>"},
		"4xx":                {"HTTP/1.0 404 secret\r\n\r\n", "", "<0>"},
		"5xx":                {"HTTP/1.0 503 secret\r\n\r\n", "", "<0>"},
		"an interim answer":  {"HTTP/1.1 103 secret\r\n\r\n" + ok, "", "<1>"},
		"a redirect":         {"HTTP/1.0 307 secret\r\nLocation: /secret\r\n\r\n", "", "follows no redirect"},
		"an unknown status":  {"HTTP/1.0 999 secret\r\n\r\n", "", "not plain HTTP"},
		"no answer":          {"", "", "broke off"},
		"another protocol":   {"secret\r\n\r\n", "", "not plain HTTP"},
		"a bad header":       {"HTTP/1.0 200 OK\r\nsecret\r\n\r\n", "", "not plain HTTP"},
		"half a body":        {"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\nsecret", "", "broke off"},
		"large headers":      {"HTTP/1.0 200 OK\r\nA: " + strings.Repeat("secret", 3000), "", "16 KiB of headers"},
		"only interim ones":  {strings.Repeat("HTTP/1.1 102 secret\r\n\r\n", 1000), "", "16 KiB of headers"},
		"the largest body":   {ok + strings.Repeat(" ", maxBodyBytes), "", "<1>"},
		"a larger body":      {ok + strings.Repeat(" ", maxBodyBytes+1), "", "limit of 256 KiB"},
		"an integer":         {ok + document, "{.n}", "<7>"},
		"a fraction":         {ok + document, "{.f}", "<0.5>"},
		"true":               {ok + document, "{.yes}", "<1>"},
		"false":              {ok + document, "{.no}", "<0>"},
		"a filter":           {ok + document, "{.list[?(@.id==2)].lag}", "<4>"},
		"a string":           {ok + document, "{.s}", "neither a number nor a boolean"},
		"null":               {ok + document, "{.null}", "neither a number nor a boolean"},
		"a missing key":      {ok + document, "{.absent}", "finds 0 values"},
		"two values":         {ok + document, "{.list[*].lag}", "finds 2 values"},
		"another shape":      {ok + document, "{.s[?(@.id==2)]}", "finds 0 values"},
		"null for a list":    {ok + "null", "{[?(@.id==2)]}", "finds 0 values"},
		"text for JSON":      {ok + "secret", "{.n}", "not JSON"},
		"5xx with JSON":      {"HTTP/1.0 503 secret\r\n\r\n" + document, "{.n}", "status 503"},
		"an infinite number": {ok + `{"n": 1e999}`, "{.n}", "not JSON"},
	}
	for name, c := range cases {
		var requests atomic.Int32
		pod := servePod(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
				defer connection.Close()
				_, _ = io.WriteString(connection, c.answer)
			}
		})
		signal := &v1alpha1.HTTPSignal{Port: apiPort, JSONPath: c.jsonPath}
		got := outcome(loopback.Sample(t.Context(), signal, pod, "db"))
		wantPart(t, name, got, c.want)
		if strings.Contains(got, "secret") || requests.Load() != 1 || CheckSignal(signal) != nil {
			t.Errorf("%s gives %q after %d requests", name, got, requests.Load())
		}
	}
}

func TestAnEndlessAnswerIsAnError(t *testing.T) {
	pod := servePod(t, func(w http.ResponseWriter, _ *http.Request) {
		for out := bufio.NewWriter(w); ; {
			if _, err := out.WriteString("more"); err != nil {
				return
			}
		}
	})
	wantPart(t, "it", outcome(loopback.Sample(t.Context(), &v1alpha1.HTTPSignal{Port: apiPort}, pod, "db")), "256 KiB")
}

func TestARefusedAddressIsNotDialled(t *testing.T) {
	pod := servePod(t, func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") })
	got := outcome(New(nil).Sample(t.Context(), &v1alpha1.HTTPSignal{Port: apiPort}, pod, "db"))
	wantPart(t, "loopback", got, "--pod-network")
}

func start(runner Runner, action Action) <-chan error {
	done := make(chan error, 2)
	runner.Start(action, func(err error) { done <- err })
	return done
}

func TestAnActionSendsExactlyItsRequest(t *testing.T) {
	requests := make(chan string, 2)
	pod := servePod(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		host, _, _ := net.SplitHostPort(r.Host)
		requests <- fmt.Sprintf("%s %s %s %s %v", r.Method, host, r.RequestURI, body, r.Header)
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "secret"})
		if r.Method == http.MethodDelete {
			http.Error(w, "secret", http.StatusPreconditionFailed)
		}
	})
	action := Action{Pod: pod, Workload: "db", Peer: "db-1", Key: "k1", Timeout: time.Minute}
	for _, c := range []struct {
		call          v1alpha1.HTTPAction
		request, want string
	}{
		{
			v1alpha1.HTTPAction{Port: apiPort, Path: "/$namespace/$name?on=$node", Body: `["$pod", "$peer"]`},
			`POST 127.0.0.1 /shop/db?on=n ["db-0", "db-1"] map[Accept:[application/json, */*] Connection:[close] ` +
				`Content-Length:[16] Content-Type:[application/json] Idempotency-Key:[k1] User-Agent:[tack]]`,
			"<nil>",
		},
		{
			v1alpha1.HTTPAction{Port: apiPort, Method: http.MethodDelete, Path: "//user@other.invalid/"},
			`DELETE 127.0.0.1 //user@other.invalid/  map[Accept:[application/json, */*] Connection:[close] ` +
				`Idempotency-Key:[k1] User-Agent:[tack]]`,
			"the pod answered with status 412",
		},
	} {
		action.HTTP = &c.call
		if got := fmt.Sprint(<-start(NewRunner(loopback), action)); got != c.want {
			t.Fatalf("got %s, want %s", got, c.want)
		}
		if got := <-requests; got != c.request {
			t.Errorf("the pod got\n%s\nwant\n%s", got, c.request)
		}
	}
	action.HTTP = &v1alpha1.HTTPAction{Port: apiPort, Method: "GET /other"}
	wantPart(t, "another method", fmt.Sprint(<-start(NewRunner(loopback), action)), "it must be GET")
}

func TestActionsThatHangHoldUpNoOtherWorkload(t *testing.T) {
	const bound = ownSlots + pooledSlots
	arrived := make(chan struct{}, 2*bound)
	hanging := servePod(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
	})
	runner := NewRunner(loopback)
	defer runner.Close()
	call := &v1alpha1.HTTPAction{Port: apiPort}
	stuck := Action{HTTP: call, Pod: hanging, Workload: "stuck", Timeout: time.Hour}
	var running []<-chan error
	for range bound {
		running = append(running, start(runner, stuck))
		<-arrived
	}

	stuck.Timeout = 50 * time.Millisecond
	wantPart(t, "one more", fmt.Sprint(<-start(runner, stuck)), "too many other actions")
	stuck.Workload = "slow"
	wantPart(t, "a slow pod", fmt.Sprint(<-start(runner, stuck)), "did not answer in full within 50ms")
	healthy := servePod(t, func(http.ResponseWriter, *http.Request) {})
	if err := <-start(runner, Action{HTTP: call, Pod: healthy, Workload: "other", Timeout: time.Minute}); err != nil {
		t.Error(err)
	}

	runner.Close()
	for _, done := range running {
		if <-done == nil {
			t.Fatal("an action that got no answer succeeded")
		}
	}
	if len(runner.busy) > 0 {
		t.Errorf("the runner still keeps %v", runner.busy)
	}
}

func TestOnlyOnePlainJSONPathIsAccepted(t *testing.T) {
	for _, path := range []string{".a", "{.a", "{.a}{.b}", "x{.a}", "{..a}", "{.a[?(@..b==1)]}", "{range .a[*]}"} {
		wantPart(t, path, fmt.Sprint(CheckSignal(&v1alpha1.HTTPSignal{Port: apiPort, JSONPath: path})), "jsonPath: ")
	}
}
