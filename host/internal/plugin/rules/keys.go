package rules

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"tack.dev/tack/abi"
)

// keys has, for each of an item's maps, the keys that the expressions read. A decision depends on no
// others, so a change to another key neither causes a call nor gets into a recording.
type keys map[string]*keyList

type keyList struct {
	names []string
	// all is true if an expression computes a key, or reads the map as a whole. Only some maps allow that.
	all, allowsAll bool
}

func newKeys() keys {
	return keys{
		"labels": {allowsAll: true}, "nodeLabels": {allowsAll: true},
		"annotations": {}, "nodeAnnotations": {}, "conditions": {},
	}
}

// add notes the key that is read, if the node selects one of the maps.
func (k keys) add(node ast.NavigableExpr) *mistake {
	if node.Kind() != ast.SelectKind || node.Children()[0].Type().Kind() == types.MapKind {
		return nil
	}
	field := node.AsSelect().FieldName()
	list := k[field]
	if list == nil {
		return nil
	}
	if key, ok := literalKey(node); ok {
		list.names = append(list.names, key)
	} else if list.allowsAll {
		list.all = true
	} else {
		return mistakeAt(node, "each key of %s must be written out, as in %[1]s['KEY'] or 'KEY' in item.%[1]s, "+
			"because Tack fetches only those keys", field)
	}
	return nil
}

// literalKey returns the key if a map is used as m.key, m['key'], 'key' in m, or an optional form of those.
func literalKey(m ast.NavigableExpr) (string, bool) {
	parent, ok := m.Parent()
	switch {
	case !ok || m.Type().Kind() != types.MapKind:
	case parent.Kind() == ast.SelectKind:
		return parent.AsSelect().FieldName(), true
	case parent.Kind() == ast.CallKind:
		switch call := parent.AsCall(); call.FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			return stringLiteral(call.Args()[1])
		case operators.In:
			return stringLiteral(call.Args()[0])
		}
	}
	return "", false
}

func stringLiteral(node ast.Expr) (string, bool) {
	if node.Kind() != ast.LiteralKind {
		return "", false
	}
	s, ok := node.AsLiteral().(types.String)
	return string(s), ok
}

// describe fills in a description's lists of keys.
func (k keys) describe(d *abi.Description) error {
	for _, target := range []struct {
		field string
		into  *[]string
	}{
		{"labels", &d.Labels}, {"nodeLabels", &d.NodeLabels},
		{"annotations", &d.Annotations}, {"nodeAnnotations", &d.NodeAnnotations}, {"conditions", &d.Conditions},
	} {
		list := k[target.field]
		if list.all {
			continue // Nil means all.
		}
		slices.Sort(list.names)
		*target.into = append([]string{}, slices.Compact(list.names)...)
		if n := len(*target.into); n > abi.MaxKeys {
			return fmt.Errorf("the rules read %d keys of %s, over the limit of %d", n, target.field, abi.MaxKeys)
		}
	}
	return nil
}
