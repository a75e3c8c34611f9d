package scenario

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// drainRun is one of the scenario's drains.
type drainRun struct {
	DrainReport
	// drain is nil until the drain begins.
	drain *kube.Drain
	// refusals holds why each pod's last eviction was refused.
	refusals map[string]string
}

// scheduleDrains finds the node of each drain, and schedules the drain.
func (p *play) scheduleDrains() error {
	store := p.cluster.Store
	for _, drain := range p.Drains {
		node := drain.Node
		key := client.ObjectKey{Namespace: p.workload.GetNamespace(), Name: node}
		if pod := apiserver.Get[*corev1.Pod](store, key); pod != nil && store.Node(node) == nil {
			node = pod.Spec.NodeName
		}
		if store.Node(node) == nil {
			return fmt.Errorf("--drain: no node or pod is called %q; %s", drain.Node, p.exampleNames())
		}
		if slices.ContainsFunc(p.drains, func(other *drainRun) bool { return other.Node == node }) {
			return fmt.Errorf("--drain names node %s twice; a node stays cordoned, so drain it once", node)
		}
		run := &drainRun{DrainReport{Node: node, StartSeconds: drain.After.Seconds()}, nil, map[string]string{}}
		p.drains = append(p.drains, run)
		p.schedule(drain.After, func() { p.beginDrain(run) })
	}
	return nil
}

func (p *play) beginDrain(run *drainRun) {
	subject := "the drain of " + run.Node
	p.note(subject + " begins")
	run.drain = p.cluster.Drain(run.Node)
	run.drain.Refused = func(pod client.ObjectKey, err error) {
		why := p.whyRefused(pod, err)
		if gist(why) != gist(run.refusals[pod.Name]) {
			p.note(subject + " cannot evict " + pod.Name + ": " + why)
		}
		run.refusals[pod.Name] = why
	}
	run.drain.Evicted = func(pod *corev1.Pod) {
		run.Evicted = append(run.Evicted, pod.Name)
		if pod.Spec.NodeName != run.Node {
			p.note(subject + " evicts the new " + pod.Name + ", as kubectl goes by name")
		}
	}
}

// whyRefused explains a refused eviction. The numbers in one of Tack's own budgets would mean nothing to a user.
func (p *play) whyRefused(key client.ObjectKey, err error) string {
	if pod := apiserver.Get[*corev1.Pod](p.cluster.Store, key); pod != nil && apierrors.IsTooManyRequests(err) {
		for _, pdb := range p.cluster.Store.BudgetsOf(pod) {
			if pdb.Labels[v1alpha1.LabelDrainsOf] != "" {
				return "Tack guards it"
			}
		}
	}
	return err.Error()
}

// followDrains notes the drains that have just ended, and reports whether any has yet to end.
func (p *play) followDrains() (pending bool) {
	for _, run := range p.drains {
		switch {
		case run.Drained:
		case run.drain != nil && run.drain.Done():
			run.Drained, run.EndSeconds = true, p.cluster.Now().Sub(p.Start).Seconds()
			p.note(run.Node + " is drained")
		default:
			pending = true
		}
	}
	return pending
}

// reportDrains adds the drains to a finished report.
func (p *play) reportDrains(report *Report, status *v1alpha1.WorkloadStatus) {
	governed := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDrainsGoverned)
	if governed != nil && governed.Status == metav1.ConditionFalse {
		report.NotGoverned = governed.Message
	}
	for _, run := range p.drains {
		if !run.Drained && run.drain != nil {
			run.Reason = run.whyStuck()
			if governed != nil && governed.Status == metav1.ConditionTrue {
				run.Reason += ". " + governed.Message
			}
		}
		report.Drains = append(report.Drains, run.DrainReport)
	}
}

// whyStuck says what keeps a drain from ending.
func (run *drainRun) whyStuck() string {
	if err := run.drain.Err(); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return "it failed to " + first
	}
	left := run.drain.Left()
	if len(left) == 0 {
		return "it goes by name, and keeps asking to evict a pod that has moved to another node"
	}
	if why, refused := run.refusals[left[0]]; refused {
		return "it cannot evict " + left[0] + ": " + why
	}
	return left[0] + " does not stop"
}
