package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestTheManagerKeepsOnlyWhatItManages(t *testing.T) {
	const strangers, visits, stranger = 100, 10, "unrelated-to-tack"
	s := newSite(t)
	residents := s.deploy(workloads("", 2))
	goroutines := s.scrape(s.idleLeader()).sum("go_goroutines")

	for i := range strangers {
		s.create(object(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, labels: {app: other}},
			spec: {schedulerName: none, containers: [{name: app, image: i}]}}`, stranger, i)))
	}
	visit := func(wave string) (visitors []*workload) {
		for i := range visits {
			visitors = append(visitors, workloads(fmt.Sprintf("-visitor-%s%02d", wave, i), 0)...)
		}
		for _, w := range s.deploy(visitors) {
			s.Must(s.API.Delete(t.Context(), w.object))
		}
		return visitors
	}
	visitors := visit("a")
	visit("b") // These take the place of the first in client-go's buffers and queues.

	s.Eventually(func() error {
		leader := s.idleLeader()
		m, heap := s.scrape(leader), s.heapOf(leader)
		holds := func(w *workload) bool { return bytes.Contains(heap, []byte(cargo+w.name())) }
		if count(residents, holds) != len(residents) {
			return fmt.Errorf("%d bytes of heap lack even the workloads that exist", len(heap))
		}
		if bytes.Contains(heap, []byte(stranger)) {
			t.Fatal("an unrelated pod has reached the manager's memory")
		}
		// A buffer may still hold a few. A leak would keep all of a kind.
		kept := map[string]int{}
		for _, w := range visitors {
			if kind := w.object.GetKind(); holds(w) {
				if kept[kind]++; kept[kind] == visits {
					return fmt.Errorf("the template of every deleted %s is still in memory", kind)
				}
			}
		}
		if strings.Contains(string(m), "-visitor-") {
			return errors.New("deleted workloads still have metrics")
		}
		if now := m.sum("go_goroutines"); now >= goroutines+visits {
			return fmt.Errorf("there are %v goroutines, up from %v", now, goroutines)
		}
		t.Logf("the heap mentions the templates of %v", kept)
		return nil
	})
}

// heapOf returns all that a manager can still reach, or nothing if it has ended.
func (s *site) heapOf(p *process) (heap []byte) {
	s.Helper()
	s.Must(os.RemoveAll(p.heap))
	_ = p.Signal(syscall.SIGUSR1) // The wait notices if it has ended.
	s.Eventually(func() (err error) {
		if heap, err = os.ReadFile(p.heap); p.Err() != nil {
			return nil //nolint:nilerr // A manager that has ended ends the wait.
		}
		return err
	})
	return heap
}
