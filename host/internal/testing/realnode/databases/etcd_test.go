//go:build linux && realnode

package databases_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestEtcd(t *testing.T) {
	startEtcd(t).testRolloutAndDrain(t)
}

// etcd is reached through the JSON gateway of its client port.
type etcd struct {
	endpoint

	metrics endpoint
	// writesTo is the ordinal of the member that the writer uses until it fails.
	writesTo int
}

func startEtcd(tb testing.TB) *scenario {
	tb.Helper()
	f := newFixture(tb, "etcd")
	certificate, key := filepath.Join(f.dir, "tls.crt"), filepath.Join(f.dir, "tls.key")
	f.mustSucceed(f.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "365", "-subj", "/CN=etcd",
		"-addext", "subjectAltName=DNS:*.etcd", "-keyout", key, "-out", certificate))
	f.mustSucceed(f.kubectl("create", "secret", "tls", "etcd", "--cert="+certificate, "--key="+key))
	// A busy machine must not cause an election.
	f.apply("etcd", corev1.EnvVar{Name: "ETCD_ELECTION_TIMEOUT", Value: "5000"})
	f.startPrometheus()

	pair, err := tls.LoadX509KeyPair(certificate, key)
	f.Must(err)
	secure := newTransport()
	secure.DisableKeepAlives = false // A handshake for each write would cost more than the write.
	secure.TLSClientConfig = &tls.Config{
		Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool(), ServerName: "any.etcd",
	}
	secure.TLSClientConfig.RootCAs.AddCert(pair.Leaf)
	tb.Cleanup(secure.CloseIdleConnections)
	s := &scenario{fixture: f, db: &etcd{
		endpoint: endpoint{f, "https", "2379", secure}, metrics: endpoint{f, "http", "2381", newTransport()},
	}}
	s.awaitSettled()
	return s
}

// startPrometheus scrapes the members by their DNS names, as Debian's build cannot discover pods.
func (f *fixture) startPrometheus() {
	var targets strings.Builder
	for i := range replicas {
		fmt.Fprintf(&targets, `{targets: ["%s.%s:2381"], labels: {pod: %[1]s, namespace: %[3]s}},`,
			f.member(i), f.name, f.NS)
	}
	config := fmt.Sprintf("{scrape_configs: [{job_name: members, scrape_interval: %s, static_configs: [%s",
		scrapeInterval, &targets)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: f.NS, Name: "prometheus", Labels: map[string]string{"app": "prometheus"},
		},
		Spec: corev1.PodSpec{
			HostNetwork: true, DNSPolicy: corev1.DNSClusterFirstWithHostNet,
			Containers: []corev1.Container{{Name: "prometheus", Command: []string{"sh", "-ec", `echo "$CONFIG" >config
exec /opt/prometheus --config.file=config --storage.tsdb.path=data --web.listen-address=` + prometheusAddress}}},
		},
	}
	f.localize(&pod.Spec, []corev1.EnvVar{{Name: "CONFIG", Value: config + "]}]}"}})
	f.Must(f.API.Create(f.Context(), pod))
}

type etcdStatus struct {
	Header struct {
		Member string `json:"member_id"`
	} `json:"header"`
	Leader string `json:"leader"`
	Term   int    `json:"raftTerm,string"`
}

func (e *etcd) status(ctx context.Context, member string) (status etcdStatus, _ error) {
	answer, err := e.call(ctx, member, http.MethodPost, "/v3/maintenance/status", "{}")
	if err == nil {
		err = json.Unmarshal(answer, &status)
	}
	return status, err
}

func (e *etcd) leads(ctx context.Context, member string) (bool, error) {
	status, err := e.status(ctx, member)
	return err == nil && status.Leader == status.Header.Member, err
}

func (e *etcd) follows(ctx context.Context, member string) error {
	_, err := e.metrics.call(ctx, member, http.MethodGet, "/health", "")
	return err
}

// term returns Raft's term. A leader that loses its quorum steps down, so that starts a term too.
func (e *etcd) term(ctx context.Context, leader string) (int, error) {
	status, err := e.status(ctx, leader)
	return status.Term, err
}

func (e *etcd) moveLeader(ctx context.Context, from, to string) error {
	status, err := e.status(ctx, to)
	if err == nil {
		_, err = e.call(ctx, from, http.MethodPost, "/v3/maintenance/transfer-leadership",
			fmt.Sprintf(`{"targetID": %q}`, status.Header.Member))
	}
	return err
}

// holdBack cuts a member off from the other two. The kubelet and the manager still reach it.
func (e *etcd) holdBack(member, _ string) (release func()) {
	namespace := e.networkNamespace(member)
	route := func(verb string) {
		for i := range replicas {
			if other := e.member(i); other != member {
				address := e.mustSucceed(e.address(e.Context(), other))
				e.mustSucceed(e.run("ip", "-netns", namespace, "route", verb, "blackhole", address))
			}
		}
	}
	route("add")
	return func() { route("delete") }
}

// networkNamespace returns containerd's name for the network namespace of a pod.
func (f *fixture) networkNamespace(pod string) string {
	f.Helper()
	address := f.mustSucceed(f.address(f.Context(), pod))
	namespaces, err := os.ReadDir("/run/netns")
	f.Must(err)
	for _, namespace := range namespaces {
		// The namespace of a pod that has ended may vanish meanwhile.
		addresses, err := f.run("ip", "-netns", namespace.Name(), "-brief", "address")
		if err == nil && strings.Contains(addresses, " "+address+"/") {
			return namespace.Name()
		}
	}
	f.Fatalf("no network namespace has %s, the address of %s", address, pod)
	return ""
}

func (e *etcd) write(ctx context.Context, number int) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	key := base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(number)))
	_, err := e.call(ctx, e.member(e.writesTo), http.MethodPost, "/v3/kv/put", fmt.Sprintf(`{"key": %q}`, key))
	if err != nil {
		e.writesTo = (e.writesTo + 1) % replicas
	}
	return err
}

func (e *etcd) read(ctx context.Context, leader string) (numbers []int, _ error) {
	// The range from the zero byte to the zero byte is every key.
	answer, err := e.call(ctx, leader, http.MethodPost, "/v3/kv/range", `{"key": "AA==", "range_end": "AA=="}`)
	if err != nil {
		return nil, err
	}
	var all struct{ KVs []struct{ Key []byte } }
	if err := json.Unmarshal(answer, &all); err != nil {
		return nil, err
	}
	for _, pair := range all.KVs {
		number, err := strconv.Atoi(string(pair.Key))
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}
