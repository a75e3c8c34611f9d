package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"tack.dev/tack/abi"
)

// cloneSettings are the settings for a CloneSet's pods.
type cloneSettings struct {
	priorities
	Scatter []scatterTerm `json:"scatterStrategy"`
	// Begun names the pods whose update or deletion has begun, and that must be selected again.
	Begun []string `json:"begun"`
	// TopologyKeys are those of the template's topologySpreadConstraints.
	TopologyKeys []string `json:"topologyKeys"`
}

type scatterTerm struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// selectClones orders a CloneSet's pods. For an update, the order is:
//
//  1. those whose update has begun;
//  2. by priority, as for a StatefulSet, and then scattered;
//  3. the least healthy first;
//  4. the least proven first.
func selectClones(req *abi.SelectRequest) (abi.SelectResponse, error) {
	var s cloneSettings
	if len(req.Settings) > 0 {
		if err := json.Unmarshal(req.Settings, &s); err != nil {
			return abi.SelectResponse{}, fmt.Errorf("the CloneSet's settings: %w", err)
		}
	}
	if req.Purpose == abi.PurposeRemove {
		return s.begunFirst(selectVictims(req, s.TopologyKeys)), nil
	}
	var ranks map[*abi.Item]podRank
	if len(s.WeightPriority)+len(s.OrderPriority) > 0 {
		ranks = make(map[*abi.Item]podRank, len(req.Items))
		for i := range req.Items {
			ranks[&req.Items[i]] = s.rank(req.Items[i].Labels)
		}
	}
	response := inOrder(req, func(a, b *abi.Item) int {
		if order := ranks[a].compare(ranks[b]); order != 0 {
			return order
		}
		return cmp.Or(leastHealthy(a, b), leastProven(a, b))
	})
	response.Names = scatterAll(response.Names, req.Items, s.Scatter)
	return s.begunFirst(response), nil
}

func (s *cloneSettings) begunFirst(response abi.SelectResponse) abi.SelectResponse {
	if len(s.Begun) > 0 {
		slices.SortStableFunc(response.Names, func(a, b string) int {
			return trueFirst(slices.Contains(s.Begun, a), slices.Contains(s.Begun, b))
		})
	}
	return response
}

// leastHealthy orders pods that have no node first, then those that have yet to start, and then unready ones.
func leastHealthy(a, b *abi.Item) int {
	starting := func(item *abi.Item) bool { return !item.Ready && item.WaitingReason != "" && item.Restarts == 0 }
	return cmp.Or(trueFirst(a.Node == "", b.Node == ""), trueFirst(starting(a), starting(b)),
		trueFirst(!a.Ready, !b.Ready))
}

// leastProven orders the pod that became available last first, then the one with more restarts, and then the
// newer one.
func leastProven(a, b *abi.Item) int {
	return cmp.Or(b.AvailableSince.Compare(a.AvailableSince), cmp.Compare(b.Restarts, a.Restarts),
		b.Created.Compare(a.Created))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// scatterAll applies each term in turn, beginning with the one that the most pods match.
func scatterAll(names []string, items []abi.Item, terms []scatterTerm) []string {
	matching := make([]map[string]bool, len(terms))
	for i, term := range terms {
		matching[i] = map[string]bool{}
		for j := range items {
			if value, ok := items[j].Labels[term.Key]; ok && value == term.Value {
				matching[i][items[j].Name] = true
			}
		}
	}
	slices.SortStableFunc(matching, func(a, b map[string]bool) int { return len(b) - len(a) })
	for _, matches := range matching {
		names = scatter(names, matches, len(items))
	}
	return names
}

// scatter spreads the matching names evenly among the others, with one of them last.
//
// The order is worked out anew for each step, and a matching pod would come first every time. So once matching
// pods are rarer among the candidates than among all total pods, the runs keep the lengths that they have for
// all pods, and the names that are left over go first.
func scatter(names []string, matches map[string]bool, total int) []string {
	var matching, others []string
	for _, name := range names {
		if matches[name] {
			matching = append(matching, name)
		} else {
			others = append(others, name)
		}
	}
	if len(matching) == 1 && len(matches) > 1 {
		return append(others, matching[0]) // It keeps the place that it had while others matched.
	}
	if len(matching) < 2 || len(others) < 2 {
		return names
	}
	last := matching[len(matching)-1]
	matching = matching[:len(matching)-1]
	scattered := make([]string, 0, len(names))
	move := func(from *[]string, count int) {
		count = max(min(count, len(*from)), 0)
		scattered, *from = append(scattered, (*from)[:count]...), (*from)[count:]
	}

	runs := min(len(matching), len(others))
	matchRun, otherRun := runLengths(len(matching), len(others))
	if allMatching, allOthers := len(matches)-1, total-len(matches); allOthers*len(matching) < len(others)*allMatching {
		matchRun, otherRun = runLengths(allMatching, allOthers)
		runs = (len(matching) + matchRun - 1) / matchRun
		move(&others, len(others)-runs*otherRun)
	}
	for range runs {
		move(&matching, matchRun)
		move(&others, otherRun)
	}
	return slices.Concat(scattered, matching, others, []string{last})
}

func runLengths(matching, others int) (matchRun, otherRun int) {
	runs := float64(min(matching, others))
	return int(math.Round(float64(matching) / runs)), int(math.Round(float64(others) / runs))
}
