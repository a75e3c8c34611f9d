package rules

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"tack.dev/tack/abi"
	"tack.dev/tack/plugins/zone-by-zone/zones"
)

// grouper evaluates groupBy for the members of one request.
type grouper struct {
	*evaluation
	groupBy *expression
	// found is true once a member has a group.
	found bool
	// failed is the first error, and missing the first key that a running member lacks.
	failed, missing error
}

// value returns a member's group, or nil if it has none. A member that lacks a key has none. So does one
// without a pod or a node for which groupBy fails in any way, because it may yet get what groupBy reads.
func (g *grouper) value(item *abi.Item) ref.Val {
	if g.failed != nil {
		return nil
	}
	value, err := g.groupBy.eval(g.evaluation, item)
	if err == nil {
		g.found = true
		name, isString := value.(types.String)
		if len(name) > maxKeyBytes {
			g.failed = g.blame(g.groupBy, fmt.Errorf("the result is longer than %d bytes", maxKeyBytes))
		} else if !isString || name != "" {
			return value
		}
		return nil
	}
	_, isMissing := missingKey(err)
	switch running := item.Ready || item.Node != "" && !item.Created.IsZero(); {
	case g.stopped != nil, running && !isMissing:
		g.failed = g.blame(g.groupBy, err)
	case running && g.missing == nil:
		g.missing = g.blame(g.groupBy, err)
	}
	return nil
}

// err returns why the groups cannot be used. A key that no member has is most likely misspelled, and
// going on would put all members in one group.
func (g *grouper) err() error {
	if g.found {
		return g.failed
	}
	return cmp.Or(g.failed, g.missing)
}

func (g *grouper) name(item *abi.Item) string {
	switch v := g.value(item).(type) {
	case types.String:
		return string(v)
	case types.Int:
		return strconv.FormatInt(int64(v), 10)
	case types.Bool:
		return strconv.FormatBool(bool(v))
	}
	return ""
}

func (g *grouper) compare(a, b string) int {
	if g.groupBy.result.Kind() != types.IntKind {
		return strings.Compare(a, b)
	}
	x, _ := strconv.ParseInt(a, 10, 64) // Both names were made from numbers.
	y, _ := strconv.ParseInt(b, 10, 64)
	return cmp.Compare(x, y)
}

// oneGroup selects the candidates of the group whose turn it is, apart from those that are left out. It
// decides as zone-by-zone does, and keeps the candidates' order.
func (r *Rules) oneGroup(e *evaluation, req *abi.SelectRequest, leftOut []*abi.Item) (abi.SelectResponse, error) {
	g := &grouper{evaluation: e, groupBy: r.groupBy}
	grouping := &zones.Grouping{Name: g.name, Compare: g.compare, HeldBack: make(map[*abi.Item]bool, len(leftOut))}
	for _, item := range leftOut {
		grouping.HeldBack[item] = true
	}
	decide := zones.Select
	if req.Purpose == abi.PurposeEvict {
		decide = zones.Evict
	}
	resp := decide(req, zones.Options{Custom: grouping})
	return resp, g.err()
}

// orderByGroup puts the items of each group together. Those without a group go last.
func (r *Rules) orderByGroup(e *evaluation, items []*abi.Item) error {
	g := &grouper{evaluation: e, groupBy: r.groupBy}
	return sortBy(items, func(item *abi.Item) (sortKey, error) {
		if value := g.value(item); value != nil {
			return keyOf(value), nil
		}
		return sortKey{whole: math.MaxInt64, fraction: 1}, g.failed
	})
}
