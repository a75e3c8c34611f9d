package chaos

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// site is a namespace and two managers. The cluster has one Lease, so no two
// sites are in use at once.
type site struct {
	*e2e.Namespace
	managers []*process
}

// process is one life of a manager.
type process struct {
	*testcluster.Process
	address, heap string
}

func newSite(t *testing.T) *site {
	s := &site{Namespace: rig(t).Namespace(t)}
	s.startManagers()
	t.Cleanup(s.stopManagers)
	return s
}

func (s *site) startManagers() { s.managers = []*process{s.startManager(), s.startManager()} }

func (s *site) startManager() *process {
	s.Helper()
	// If someone else takes the port meanwhile, the manager exits and is replaced.
	listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
	s.Must(err)
	s.Must(listener.Close())
	self, err := os.Executable()
	s.Must(err)
	p := &process{address: listener.Addr().String(), heap: filepath.Join(s.Dir(), "heap")}
	p.Process, err = s.Run("tack", self, asTack, p.heap, "manager",
		"--kubeconfig", s.ManagerUser().Kubeconfig, "--namespaces", s.NS, "--pod-network", s.PodNetwork.String(),
		"--metrics-bind-address", p.address, "--health-probe-bind-address=0",
		"--leader-elect", "--leader-elect-retry-period=200ms",
		"--leader-elect-lease-duration", (3 * s.tick()).String(),
		"--leader-elect-renew-deadline", (2 * s.tick()).String())
	s.Must(err)
	return p
}

// tick is a third of the Lease's duration. It grows while leaders keep losing the
// Lease, so that a busy machine still gets through. One loss is the API server's
// restart.
func (s *site) tick() time.Duration {
	log, _ := os.ReadFile(filepath.Join(s.Dir(), "tack.log")) // Without it, none was lost.
	lost := strings.Count(string(log), "error: leader election lost")
	return time.Duration(min(max(lost, 1), 4)) * time.Second
}

// stop lets a manager hand the Lease back.
func (p *process) stop() {
	_ = p.Signal(syscall.SIGTERM) // It may have ended by itself.
	<-p.Done()
}

func (s *site) stopManagers() {
	for _, p := range s.managers {
		p.stop()
	}
	s.managers = nil
}

// Eventually also replaces the managers that end, as a kubelet would. They do when
// they are killed, lose the Lease on a busy machine, or find no API server.
func (s *site) Eventually(check func() error) {
	s.Helper()
	s.Namespace.Eventually(func() error {
		for i, p := range s.managers {
			if err := p.Err(); err != nil {
				if strings.Contains(err.Error(), "(exit status 2)") {
					s.Fatalf("a manager panicked: %v", err)
				}
				s.managers[i] = s.startManager()
			}
		}
		return check()
	})
}

// metrics is a page of /metrics. It is empty if the process did not answer.
type metrics string

func (s *site) scrape(p *process) metrics {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+p.address+"/metrics", nil)
	s.Must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return ""
	}
	return metrics(page)
}

// sum adds up the series that begin with the prefix.
func (m metrics) sum(prefix string) (total float64) {
	for line := range strings.Lines(string(m)) {
		if strings.HasPrefix(line, prefix) {
			fields := strings.Fields(line)
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			total += value
		}
	}
	return total
}

func (m metrics) leads() bool { return m.sum("leader_election_master_status") == 1 }

func (s *site) leader() (leader *process) {
	s.Helper()
	s.Eventually(func() error {
		for _, leader = range s.managers {
			if s.scrape(leader).leads() {
				return nil
			}
		}
		return errors.New("no manager leads")
	})
	return leader
}

// idleLeader returns a leader that has been through every workload, and has then
// had nothing to do while it renewed the Lease for a second.
func (s *site) idleLeader() (leader *process) {
	s.Helper()
	var since time.Time
	var reconciles float64
	s.Eventually(func() error {
		last := leader
		leader = s.leader()
		m, lease := s.scrape(leader), &coordinationv1.Lease{}
		key := client.ObjectKey{Namespace: manager.DefaultSystemNamespace, Name: manager.LeaseName}
		s.Must(s.API.Get(s.Context(), key, lease))
		busy := slices.ContainsFunc(workloads("", 0), func(w *workload) bool {
			return m.sum(fmt.Sprintf("controller_runtime_reconcile_total{controller=%q",
				strings.ToLower(w.object.GetKind()))) == 0
		}) || m.sum("workqueue_depth")+m.sum("controller_runtime_active_workers") > 0
		if now := m.sum("controller_runtime_reconcile_total"); busy || leader != last || now != reconciles {
			since, reconciles = lease.Spec.RenewTime.Time, now
		}
		if lease.Spec.RenewTime.Sub(since) < time.Second {
			return fmt.Errorf("the leader is at work, after %v reconciles", reconciles)
		}
		return nil
	})
	return leader
}

// changes returns what the managers have written, but for dry runs and the Lease.
func (s *site) changes() []testcluster.Write {
	s.Helper()
	writes, err := s.Cluster.Writes(s.Context(), s.ManagerUser().Name)
	s.Must(err)
	return slices.DeleteFunc(writes, func(w testcluster.Write) bool {
		return w.DryRun || w.Resource == "leases"
	})
}

// wantSilence has a new leader look at everything, and fails if it writes.
func (s *site) wantSilence() {
	s.Helper()
	s.idleLeader().stop()
	before := len(s.changes())
	s.idleLeader()
	if writes := s.changes()[before:]; len(writes) > 0 {
		s.Errorf("settled workloads cost writes: %+v", writes)
	}
}
