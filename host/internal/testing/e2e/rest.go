package e2e

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// ExpectRest checks that a controller, such as "daemonset", writes nothing for its one
// settled workload, and that a node's heartbeats cause no reconcile. It counts the
// reconciles of the whole process, so the test must not be parallel.
func (n *Namespace) ExpectRest(controller, node string) {
	n.Helper()
	// Watch events from the last status writes can cause extra reconciles in the first
	// rounds. If heartbeats caused reconciles, every round would have extra reconciles.
	const rounds, heartbeats = 5, 25
	writes, beat := len(n.Writes()), time.Now()
	for round := 1; ; round++ {
		before := n.reconciles(controller)
		for range heartbeats {
			beat = beat.Add(time.Minute)
			_, err := n.Client.CoreV1().Nodes().PatchStatus(n.Context(), node,
				fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`,
					beat.Format(time.RFC3339)))
			n.Must(err)
		}
		// Node events arrive in order, so the label's reconcile follows any that the heartbeats caused.
		unlabelled := n.reconciles(controller)
		n.Patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}},
			fmt.Sprintf("metadata: {labels: {round: '%d'}}", round))
		n.Eventually(func() error {
			if n.reconciles(controller) == unlabelled {
				return fmt.Errorf("a new label caused no reconcile after %d", unlabelled)
			}
			return nil
		})
		caused := n.reconciles(controller) - before
		if caused == 1 {
			break
		}
		if round == rounds {
			n.Fatalf("%d heartbeats and a label caused %d reconciles, want the label's alone", heartbeats, caused)
		}
	}
	if more := n.Writes()[writes:]; len(more) > 0 {
		n.Errorf("a settled workload wrote %+v", more)
	}
}

func (n *Namespace) reconciles(controller string) (total int) {
	n.Helper()
	families, err := metrics.Registry.Gather()
	n.Must(err)
	for _, family := range families {
		if family.GetName() != "controller_runtime_reconcile_total" {
			continue
		}
		for _, metric := range family.GetMetric() {
			if metric.GetLabel()[0].GetValue() == controller {
				total += int(metric.GetCounter().GetValue())
			}
		}
	}
	return total
}
