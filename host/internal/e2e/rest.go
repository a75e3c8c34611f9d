package e2e

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// ExpectRest checks that the one settled workload of a controller, such as
// "daemonset", writes nothing, and that a node's heartbeats cause no pass at all.
// It counts the passes of the whole process, so the test must not be parallel.
func (n *Namespace) ExpectRest(controller, node string) {
	n.Helper()
	// The echo of the last status writes can spoil the first rounds. Heartbeats
	// that caused passes would spoil every one.
	const rounds, heartbeats = 5, 25
	writes, beat := len(n.Writes()), time.Now()
	for round := 1; ; round++ {
		before := n.passes(controller)
		for range heartbeats {
			beat = beat.Add(time.Minute)
			_, err := n.Client.CoreV1().Nodes().PatchStatus(n.Context(), node,
				fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`,
					beat.Format(time.RFC3339)))
			n.Must(err)
		}
		// Nodes come on one watch, so the pass for a label follows any for the heartbeats.
		unlabelled := n.passes(controller)
		n.Patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}},
			fmt.Sprintf("metadata: {labels: {round: '%d'}}", round))
		n.Eventually(func() error {
			if n.passes(controller) == unlabelled {
				return fmt.Errorf("a new label caused no pass after %d", unlabelled)
			}
			return nil
		})
		caused := n.passes(controller) - before
		if caused == 1 {
			break
		}
		if round == rounds {
			n.Fatalf("%d heartbeats and a label caused %d passes, want the label's alone", heartbeats, caused)
		}
	}
	if more := n.Writes()[writes:]; len(more) > 0 {
		n.Errorf("a settled workload wrote %+v", more)
	}
}

func (n *Namespace) passes(controller string) (total int) {
	n.Helper()
	families, err := metrics.Registry.Gather()
	n.Must(err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "controller_runtime_reconcile_total" && metric.GetLabel()[0].GetValue() == controller {
				total += int(metric.GetCounter().GetValue())
			}
		}
	}
	return total
}
