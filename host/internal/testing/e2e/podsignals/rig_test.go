package podsignals

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var rig, stopRig = e2e.Shared(e2e.Options{
	Nodes: []testcluster.Node{{Name: "n1"}}, Manager: manager.Options{Controllers: []string{"asts"}},
})

func TestMain(m *testing.M) {
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// database is a StatefulSet of three pods in a namespace of its own, whose pods answer HTTP.
type database struct {
	*e2e.Namespace
	set      client.Object
	requests atomic.Int32
}

// deploy returns once the pods are ready. Their port "api" is served by the handler, which gets the
// name of the pod that has the address.
func deploy(t *testing.T, plugin string, handler func(pod string, w http.ResponseWriter, r *http.Request)) *database {
	d := &database{Namespace: rig(t).Namespace(t)}
	reserved, err := d.ReserveAddress(t.Context())
	d.Must(err)
	port := netip.MustParseAddrPort(reserved).Port()

	var podAt sync.Map
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.requests.Add(1)
		pod, _ := podAt.Load(r.Context().Value(http.LocalAddrContextKey).(net.Addr).String())
		handler(pod.(string), w, r)
	})}
	t.Cleanup(func() { d.Must(server.Close()) })
	d.WatchPods(func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			if pod.Status.PodIP == "" || pod.DeletionTimestamp != nil {
				continue
			}
			address := netip.AddrPortFrom(netip.MustParseAddr(pod.Status.PodIP), port)
			if !d.PodNetwork.Contains(address.Addr()) {
				return fmt.Errorf("%s has the address %s, outside %s", pod.Name, address, d.PodNetwork)
			}
			if _, listening := podAt.Swap(address.String(), pod.Name); !listening {
				listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
				if err != nil {
					return err
				}
				go func() { _ = server.Serve(listener) }() // It fails only once the server is closed.
			}
		}
		return nil
	})

	d.set = d.Create(fmt.Sprintf(`
apiVersion: apps.tack.dev/v1alpha1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  plugins: [{name: %s, settings: {failover: 1h}}]
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: v1, ports: [{name: api, containerPort: %d}]}]}`, plugin, port))
	d.await("v1 v1 v1", "")
	return d
}

func (d *database) setImage(image string) {
	d.Helper()
	d.Patch(d.set, `[{op: add, path: /spec/template/spec/containers/0/image, value: `+image+`}]`)
}

// await waits for ready pods with those images, and for a rollout whose reason has that part. With
// no part, the rollout must be complete.
func (d *database) await(images, part string) {
	d.Helper()
	d.Eventually(func() error {
		set := &v1alpha1.StatefulSet{}
		d.Must(d.API.Get(d.Context(), d.Key("db"), set))
		var got []string
		for _, pod := range d.Pods() {
			got = append(got, pod.Spec.Containers[0].Image)
		}
		status, r := set.Status, set.Status.Rollout
		if status.ObservedGeneration != set.Generation || status.ReadyReplicas != 3 || r == nil ||
			strings.Join(got, " ") != images || !strings.Contains(r.Reason, part) ||
			(r.Phase == v1alpha1.RolloutComplete) != (part == "") {
			return fmt.Errorf("the pods run %v, %d are ready, and the rollout is %+v", got, status.ReadyReplicas, r)
		}
		return nil
	})
}

// awaitRequests waits until the pods have got that many more requests.
func (d *database) awaitRequests(more int32) {
	d.Helper()
	goal := d.requests.Load() + more
	d.Eventually(func() error {
		if got := d.requests.Load(); got < goal {
			return fmt.Errorf("the pods have got %d requests of %d", got, goal)
		}
		return nil
	})
}
