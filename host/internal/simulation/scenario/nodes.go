package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// defaultNodes is enough nodes to show the order in which a strategy updates
// them.
const defaultNodes = 9

// pool is the requirements of one group of nodes, such as a subset's or a
// canary's.
type pool = corev1.NodeSelectorTerm

// pools returns the node pools that a manifest needs.
func (m *Manifest) pools() (pools []pool) {
	if templateOf(m.workload.Object) != nil {
		return poolsOf(m.workload.Object)
	}
	for _, set := range m.sets {
		pools = mergePools(pools, poolsOf(set.Object))
	}
	return pools
}

// poolsOf returns the node pools that an object with a pod template needs.
func poolsOf(workload client.Object) (pools []pool) {
	base := needsOf(&templateOf(workload).Spec)
	switch w := workload.(type) {
	case *v1alpha1.UnitedDeployment:
		for _, subset := range w.Spec.Topology.Subsets {
			var patch struct{ Patch corev1.PodTemplateSpec }
			if data, err := json.Marshal(subset); err == nil {
				_ = json.Unmarshal(data, &patch) // The controller reports a patch that does not fit.
			}
			pools = append(pools, join(base, subset.NodeSelectorTerm, needsOf(&patch.Patch.Spec)))
		}
	case *v1alpha1.ExtendedDaemonSet:
		base = join(base, termOf(w.Spec.Selector))
		if canary := w.Spec.Strategy.Canary; canary != nil && canary.NodeSelector != nil {
			pools = append(pools, join(base, termOf(canary.NodeSelector)), base)
		}
	}
	if len(pools) == 0 {
		return []pool{base}
	}
	return pools
}

// needsOf returns a pod's node selector, joined with the first term of its
// required node affinity.
func needsOf(spec *corev1.PodSpec) pool {
	needs := termOf(&metav1.LabelSelector{MatchLabels: spec.NodeSelector})
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		if required != nil && len(required.NodeSelectorTerms) > 0 {
			return join(needs, required.NodeSelectorTerms[0])
		}
	}
	return needs
}

func termOf(selector *metav1.LabelSelector) (term pool) {
	if selector == nil {
		return term
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{selector.MatchLabels[key]},
		})
	}
	for _, e := range selector.MatchExpressions {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{
			Key: e.Key, Operator: corev1.NodeSelectorOperator(e.Operator), Values: e.Values,
		})
	}
	return term
}

func join(terms ...pool) (all pool) {
	for _, term := range terms {
		all.MatchExpressions = append(all.MatchExpressions, term.MatchExpressions...)
		all.MatchFields = append(all.MatchFields, term.MatchFields...)
	}
	return all
}

// Node is a simulated node.
type Node struct {
	Name   string
	Labels map[string]string
}

// Layout returns the scenario's nodes. They are assigned round robin to the
// pools that the manifests need, and within a pool to the zones.
func (s *Scenario) Layout() ([]Node, error) {
	pools := s.From.pools()
	if s.To != nil {
		pools = mergePools(pools, s.To.pools())
	}
	if len(pools) == 0 {
		pools = []pool{{}}
	}
	count := s.Nodes
	if count == 0 {
		count = max(defaultNodes, len(pools))
	}
	if count < len(pools) {
		return nil, fmt.Errorf("the workload needs %d sorts of node; raise --nodes to that or more", len(pools))
	}
	nodes := make([]Node, count)
	taken := map[string]bool{}
	for i := range nodes {
		needs, turn := pools[i%len(pools)], i/len(pools)
		node := Node{Name: fmt.Sprintf("node-%0*d", len(strconv.Itoa(count)), i+1)}
		for _, r := range needs.MatchFields {
			if r.Operator == corev1.NodeSelectorOpIn && turn < len(r.Values) && !taken[r.Values[turn]] {
				node.Name = r.Values[turn]
			}
		}
		node.Labels = map[string]string{
			corev1.LabelHostname: node.Name, corev1.LabelTopologyZone: zoneName(turn % s.Zones),
			corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		}
		for key, values := range s.NodeLabels {
			node.Labels[key] = values[turn%len(values)]
		}
		satisfy(node.Labels, needs.MatchExpressions, turn)
		nodes[i], taken[node.Name] = node, true
	}
	return nodes, nil
}

// mergePools adds the pools that only the second list has.
func mergePools(pools, more []pool) []pool {
	for _, p := range more {
		if !slices.ContainsFunc(pools, func(known pool) bool { return reflect.DeepEqual(known, p) }) {
			pools = append(pools, p)
		}
	}
	return pools
}

func zoneName(i int) string {
	if i < 26 {
		return "zone-" + string(rune('a'+i))
	}
	return "zone-" + strconv.Itoa(i+1)
}

// satisfy changes labels to meet the requirements, as far as they are
// compatible. If several values are allowed, turn selects among them round
// robin.
func satisfy(labels map[string]string, requirements []corev1.NodeSelectorRequirement, turn int) {
	for _, r := range requirements {
		value, present := labels[r.Key]
		switch r.Operator {
		case corev1.NodeSelectorOpIn:
			allowed := allowedValues(r, requirements)
			if len(allowed) > 0 && (!present || !slices.Contains(allowed, value)) {
				labels[r.Key] = allowed[turn%len(allowed)]
			}
		case corev1.NodeSelectorOpNotIn:
			if present && slices.Contains(r.Values, value) {
				labels[r.Key] = "other"
			}
		case corev1.NodeSelectorOpExists:
			if !present {
				labels[r.Key] = "true"
			}
		case corev1.NodeSelectorOpDoesNotExist:
			delete(labels, r.Key)
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			for _, text := range r.Values {
				bound, _ := strconv.Atoi(text) // No node matches a bound that is no number.
				labels[r.Key] = strconv.Itoa(bound + 1)
				if r.Operator == corev1.NodeSelectorOpLt {
					labels[r.Key] = strconv.Itoa(bound - 1)
				}
			}
		}
	}
}

// allowedValues returns the values of a requirement that no other requirement
// rules out.
func allowedValues(r corev1.NodeSelectorRequirement, all []corev1.NodeSelectorRequirement) []string {
	return slices.DeleteFunc(slices.Clone(r.Values), func(value string) bool {
		return slices.ContainsFunc(all, func(other corev1.NodeSelectorRequirement) bool {
			listed := slices.Contains(other.Values, value)
			return other.Key == r.Key && (other.Operator == corev1.NodeSelectorOpIn && !listed ||
				other.Operator == corev1.NodeSelectorOpNotIn && listed)
		})
	})
}
