package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tack.dev/tack/abi"
)

// priorities is a set's priorityStrategy, which arrives as the settings.
type priorities struct {
	WeightPriority []struct {
		Weight        int           `json:"weight"`
		MatchSelector labelSelector `json:"matchSelector"`
	} `json:"weightPriority"`
	OrderPriority []struct {
		OrderedKey string `json:"orderedKey"`
	} `json:"orderPriority"`
}

// selectOrdinals orders a StatefulSet's pods:
//
//  1. the larger sum of matching weights first;
//  2. those with none of the ordered keys, then by the first key that they have;
//  3. the larger number at the end of that label's value first;
//  4. highest ordinal first.
func selectOrdinals(req *abi.SelectRequest) (abi.SelectResponse, error) {
	var p priorities
	if len(req.Settings) == 0 {
		return inOrder(req, func(a, b *abi.Item) int { return cmp.Compare(b.Ordinal, a.Ordinal) }), nil
	}
	if err := json.Unmarshal(req.Settings, &p); err != nil {
		return abi.SelectResponse{}, fmt.Errorf("priorityStrategy: %w", err)
	}
	ranks := make(map[string]podRank, len(req.Items))
	for i := range req.Items {
		ranks[req.Items[i].Name] = p.rank(req.Items[i].Labels)
	}
	return inOrder(req, func(a, b *abi.Item) int {
		return cmp.Or(ranks[a.Name].compare(ranks[b.Name]), cmp.Compare(b.Ordinal, a.Ordinal))
	}), nil
}

type podRank struct {
	weight int
	// key counts from 1, so that having none comes first.
	key int
	// number has no leading zeros. It stays text, as it may have 63 digits.
	number string
}

// compare orders the higher priority first.
func (x podRank) compare(y podRank) int {
	return cmp.Or(cmp.Compare(y.weight, x.weight), cmp.Compare(x.key, y.key),
		cmp.Compare(len(y.number), len(x.number)), cmp.Compare(y.number, x.number))
}

func (p priorities) rank(labels map[string]string) podRank {
	var r podRank
	for _, term := range p.WeightPriority {
		if term.MatchSelector.matches(labels) {
			r.weight += term.Weight
		}
	}
	for i, term := range p.OrderPriority {
		if value, ok := labels[term.OrderedKey]; ok {
			digits := value[len(strings.TrimRight(value, "0123456789")):]
			r.key, r.number = i+1, strings.TrimLeft(digits, "0")
			break
		}
	}
	return r
}

// labelSelector mirrors metav1.LabelSelector, which this package must not import.
type labelSelector struct {
	MatchLabels      map[string]string `json:"matchLabels"`
	MatchExpressions []struct {
		Key      string   `json:"key"`
		Operator string   `json:"operator"`
		Values   []string `json:"values"`
	} `json:"matchExpressions"`
}

func (s labelSelector) matches(labels map[string]string) bool {
	for key, want := range s.MatchLabels {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	for _, e := range s.MatchExpressions {
		value, found := labels[e.Key]
		if e.Operator == "In" || e.Operator == "NotIn" {
			found = found && slices.Contains(e.Values, value)
		}
		if found != (e.Operator == "In" || e.Operator == "Exists") {
			return false
		}
	}
	return true
}
