package builtin

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"tack.dev/tack/abi"
)

const (
	annotationDeletionCost = "controller.kubernetes.io/pod-deletion-cost"
	labelZone              = "topology.kubernetes.io/zone"
	labelHostname          = "kubernetes.io/hostname"
)

// selectVictims orders the pods of a scale-down:
//
//  1. the least healthy first, and then those that are not available;
//  2. the lower pod-deletion-cost first;
//  3. those on draining nodes;
//  4. those in the fullest domains of the template's topologySpreadConstraints;
//  5. those in the fullest zone, and then on the fullest node;
//  6. the least proven first.
func selectVictims(req *abi.SelectRequest, topologyKeys []string) abi.SelectResponse {
	pods := make([]*victim, 0, len(req.Items))
	byItem := make(map[*abi.Item]*victim, len(req.Items))
	for i := range req.Items {
		if item := &req.Items[i]; item.Candidate || !item.Terminating {
			cost, err := strconv.ParseInt(item.Annotations[annotationDeletionCost], 10, 32)
			if err != nil {
				cost = 0
			}
			byItem[item] = &victim{Item: item, cost: cost}
			pods = append(pods, byItem[item])
		}
	}
	for pod, rank := range rankWithin(pods, func(v *victim) string { return v.Node }) {
		pod.onNode = rank
	}
	for _, key := range topologyKeys {
		domainOf := func(v *victim) string { return v.NodeLabels[key] }
		if key == labelHostname {
			domainOf = func(v *victim) string { return v.Node }
		}
		domains := map[string]bool{}
		for _, pod := range pods {
			domains[domainOf(pod)] = true
		}
		// As in the scheduler's score, a constraint with more domains weighs more.
		for pod, rank := range rankWithin(pods, domainOf) {
			pod.nextCrowding += float64(rank) * math.Log(float64(len(domains)+2))
		}
	}
	for _, pod := range pods {
		pod.crowding = pod.nextCrowding
	}
	for pod, rank := range rankWithin(pods, func(v *victim) string { return v.NodeLabels[labelZone] }) {
		pod.inZone = rank
	}
	return inOrder(req, func(a, b *abi.Item) int { return byItem[a].compare(byItem[b]) })
}

// victim is a pod, with how crowded its surroundings will be when its turn comes.
type victim struct {
	*abi.Item
	cost           int64
	onNode, inZone int
	// nextCrowding becomes crowding once it covers all constraints, so that their order does not matter.
	crowding, nextCrowding float64
}

func (a *victim) compare(b *victim) int {
	return cmp.Or(
		trueFirst(a.Candidate, b.Candidate), leastHealthy(a.Item, b.Item), trueFirst(!a.Available, !b.Available),
		cmp.Compare(a.cost, b.cost), trueFirst(a.Draining, b.Draining),
		cmp.Compare(b.crowding, a.crowding), cmp.Compare(b.inZone, a.inZone), cmp.Compare(b.onNode, a.onNode),
		leastProven(a.Item, b.Item), cmp.Compare(a.Name, b.Name))
}

// rankWithin returns, for each pod, how many pods its domain has when it is next to go.
func rankWithin(pods []*victim, domainOf func(*victim) string) map[*victim]int {
	slices.SortFunc(pods, (*victim).compare)
	ranks, sizes := make(map[*victim]int, len(pods)), map[string]int{}
	for _, pod := range slices.Backward(pods) {
		sizes[domainOf(pod)]++
		ranks[pod] = sizes[domainOf(pod)]
	}
	return ranks
}
