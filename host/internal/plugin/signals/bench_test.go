//go:build unix

package signals

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/podclient"
)

// asPods, as an environment variable, makes the test binary the server that answers for all pods.
const asPods = "TACK_TEST_AS_PODS"

func TestMain(m *testing.M) {
	if os.Getenv(asPods) == "" {
		m.Run()
	} else if err := servePods(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// servePods prints its port, and serves until its standard input ends.
func servePods() error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"state": "running", "role": "replica", "server_version": 150004, "timeline": 3, `+
				`"xlog": {"received_location": 67108864, "replayed_location": 67108864, "paused": false}}`)
		}))
	}()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func startPods(b *testing.B) (port intstr.IntOrString) {
	server := exec.CommandContext(b.Context(), os.Args[0])
	server.Env = append(os.Environ(), asPods+"=1")
	_, err := server.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Wait() }) // The context has killed it.
	if _, err := fmt.Fscan(output, &port.IntVal); err != nil {
		b.Fatal(err)
	}
	return port
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSampling5000Pods reports the share of a core that two HTTP signals of 5,000 pods cost at
// worst: ten reconciles a second, each of which voids every sample. An operation is one sweep. The
// pods are one server in another process, whose time is not counted. Nor is the rest of a reconcile.
func BenchmarkSampling5000Pods(b *testing.B) {
	port, pods := startPods(b), newPods("shop", 5000)
	for _, pod := range pods {
		pod.Status.PodIP = "127.0.0.1"
	}
	fetcher, err := New(Options{Pods: podclient.New(podclient.Network{netip.MustParsePrefix("127.0.0.1/32")})})
	if err != nil {
		b.Fatal(err)
	}
	defer fetcher.Close()
	var answers, failures atomic.Int64
	sample := fetcher.sample
	fetcher.sample = func(ctx context.Context, s *v1alpha1.HTTPSignal, pod *corev1.Pod, name string) (float64, error) {
		value, err := sample(ctx, s, pod, name)
		if answers.Add(1); err != nil {
			failures.Add(1)
		}
		return value, err
	}
	signals := []Signal{
		{Name: "leader", HTTP: &v1alpha1.HTTPSignal{Port: port, Path: "/primary"}},
		{Name: "timeline", HTTP: &v1alpha1.HTTPSignal{Port: port, Path: "/patroni", JSONPath: "{.timeline}"}},
	}
	feed := fetcher.Feed(func() []Signal { return signals }, func() {})
	defer feed.Close()

	reconciles := time.Tick(100 * time.Millisecond)
	before := cpuTime(b)
	for b.Loop() {
		for goal := answers.Load() + int64(len(pods)*len(signals)); answers.Load() < goal; {
			feed.ReadItems(web, pods, <-reconciles)
		}
	}
	b.ReportMetric(float64(cpuTime(b)-before)/float64(b.Elapsed()), "cores")
	b.ReportMetric(float64(answers.Load())/b.Elapsed().Seconds(), "requests/s")
	if failures.Load() > 0 {
		b.Errorf("%d of %d requests failed", failures.Load(), answers.Load())
	}
}
