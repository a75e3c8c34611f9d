package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/text"
)

func purposeOf(req *abi.SelectRequest) abi.Purpose { return cmp.Or(req.Purpose, abi.PurposeUpdate) }

// choose narrows the candidates with where, then to one group, and sorts the rest.
func (r *Rules) choose(e *evaluation, req *abi.SelectRequest, resp *abi.SelectResponse) error {
	chosen, leftOut, err := r.filter(e, req)
	if err != nil {
		return err
	}
	// Only updates and evictions have members whose return can be waited for.
	takesTurns := r.groupBy != nil && (purposeOf(req) == abi.PurposeUpdate || purposeOf(req) == abi.PurposeEvict)
	if takesTurns {
		*resp, err = r.oneGroup(e, req, leftOut)
		if err != nil {
			return err
		}
		chosen = named(chosen, resp.Names)
	}
	if err := r.order(e, chosen); err != nil {
		return err
	}
	if r.groupBy != nil && !takesTurns {
		if err := r.orderByGroup(e, chosen); err != nil {
			return err
		}
	}

	resp.Names = namesOf(chosen)
	if len(leftOut) > 0 {
		why := fmt.Sprintf("where is false for %s: %s", text.JoinFirst(namesOf(leftOut), 3), r.where)
		resp.Reason = strings.TrimPrefix(resp.Reason+"; "+why, "; ")
	}
	resp.RequeueAfterSeconds = requeueAfter(req.Now, r.where, r.groupBy, r.orderBy)
	return nil
}

// filter returns the candidates for which where is true, and the others.
//
// A rollback may always replace what is not ready. Otherwise a rule that waits for healthy members would
// keep the revision that broke them.
func (r *Rules) filter(e *evaluation, req *abi.SelectRequest) (chosen, leftOut []*abi.Item, err error) {
	rollback := req.Workload.Rollback && purposeOf(req) == abi.PurposeUpdate
	chosen = make([]*abi.Item, 0, len(req.Items))
	for i := range req.Items {
		item := &req.Items[i]
		if !item.Candidate {
			continue
		}
		if r.where != nil && (item.Ready || !rollback) {
			value, err := r.where.eval(e, item)
			if err != nil {
				return nil, nil, e.blame(r.where, err)
			}
			if value != types.True {
				leftOut = append(leftOut, item)
				continue
			}
		}
		chosen = append(chosen, item)
	}
	return chosen, leftOut, nil
}

func namesOf(items []*abi.Item) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Name
	}
	return names
}

// named returns the items that have the names, which must be in the items' order. It reuses their slice.
func named(items []*abi.Item, names []string) []*abi.Item {
	kept := items[:0]
	for _, item := range items {
		if len(kept) < len(names) && item.Name == names[len(kept)] {
			kept = append(kept, item)
		}
	}
	return kept
}

// order sorts items by orderBy.
func (r *Rules) order(e *evaluation, items []*abi.Item) error {
	if r.orderBy == nil {
		return nil
	}
	return sortBy(items, func(item *abi.Item) (sortKey, error) {
		value, err := r.orderBy.eval(e, item)
		if err != nil {
			return sortKey{}, e.blame(r.orderBy, err)
		}
		return keyOf(value), nil
	})
}

// sortKey is a value of orderBy or groupBy, in a form that is quick to compare.
type sortKey struct {
	whole    int64
	fraction float64
	text     string
}

// maxKeyBytes is how much of a string counts for the order, as sorting is not metered.
const maxKeyBytes = 253

func keyOf(value ref.Val) sortKey {
	switch v := value.(type) {
	case types.Bool:
		if v {
			return sortKey{whole: 1}
		}
	case types.Int:
		return sortKey{whole: int64(v)}
	case types.Duration:
		return sortKey{whole: int64(v.Duration)}
	case types.Timestamp:
		return sortKey{whole: v.Unix(), fraction: float64(v.Nanosecond())}
	case types.Double:
		return sortKey{fraction: float64(v)}
	case types.String:
		return sortKey{text: string(v[:min(len(v), maxKeyBytes)])}
	}
	return sortKey{}
}

// sortBy sorts items by a key, lowest first. Ties keep the order of the previous strategy.
func sortBy(items []*abi.Item, key func(*abi.Item) (sortKey, error)) (err error) {
	keys, order := make([]sortKey, len(items)), make([]int, len(items))
	for i, item := range items {
		order[i] = i
		if keys[i], err = key(item); err != nil {
			return err
		}
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := &keys[i], &keys[j]
		if a.whole != b.whole {
			return cmp.Compare(a.whole, b.whole)
		}
		return cmp.Or(cmp.Compare(a.fraction, b.fraction), strings.Compare(a.text, b.text), i-j)
	})
	before := slices.Clone(items)
	for to, from := range order {
		items[to] = before[from]
	}
	return nil
}
