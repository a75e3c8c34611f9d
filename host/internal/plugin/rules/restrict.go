package rules

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// This file refuses the parts of CEL that no cost limit can contain. A chain of map macros can double
// a nested list or its type with each link. Checking or comparing that is one step, which takes for ever.

// The limits on one expression. They bound the time that compiling takes: see BenchmarkCompile.
const (
	maxExpressionBytes = 2048
	maxDepth           = 32
	maxLoops           = 8
	// maxOperations counts operators, calls and list literals. Checking their types takes quadratic time.
	maxOperations = 128
	maxPatterns   = 4
	// maxPatternBytes bounds a regular expression's text, and maxPatternSize its compiled instructions.
	maxPatternBytes = 256
	maxPatternSize  = 1000
)

// restrictSyntax looks at an expression before its types are checked.
func restrictSyntax(tree *ast.AST) *mistake {
	var loops, operations, patterns int
	for _, node := range ast.MatchDescendants(ast.NavigateAST(tree), ast.AllMatcher()) {
		switch node.Kind() {
		case ast.ComprehensionKind:
			loops++
		case ast.StructKind:
			return mistakeAt(node, "rules cannot create objects")
		case ast.MapKind:
			operations++
			for _, entry := range node.AsMap().Entries() {
				if key := entry.AsMapEntry().Key(); key.Kind() != ast.LiteralKind {
					return mistakeAt(key, "the keys of a map must be written out")
				}
			}
		case ast.ListKind:
			operations++
		case ast.CallKind:
			operations++
			if node.AsCall().FunctionName() == overloads.Matches {
				patterns++
			}
		}
		switch {
		case loops > maxLoops:
			return mistakeAt(node, "an expression may have at most %d loops", maxLoops)
		case operations > maxOperations:
			return mistakeAt(node, "an expression may have at most %d operators, calls and lists", maxOperations)
		case patterns > maxPatterns:
			return mistakeAt(node, "an expression may call matches at most %d times", maxPatterns)
		case wraps(node) && wrappers(node) > maxWrappers:
			return mistakeAt(node, "lists, maps and optional values cannot be nested")
		}
	}
	return nil
}

// maxWrappers keeps types shallow until restrictTypes has seen them. It is more than 1 for the sake of
// expressions such as items.map(i, i.node in ['a', 'b']), as a macro has a list of its own.
const maxWrappers = 3

// wraps reports whether a node's type is one level deeper than those of its children.
func wraps(node ast.Expr) bool {
	if node.Kind() == ast.CallKind {
		name := node.AsCall().FunctionName()
		return name == "of" || name == "ofNonZeroValue" || name == overloads.TypeConvertType
	}
	return node.Kind() == ast.ListKind || node.Kind() == ast.MapKind
}

// wrappers counts the nodes that wrap, among a node and its ancestors.
func wrappers(node ast.NavigableExpr) (n int) {
	for ok := true; ok; node, ok = node.Parent() {
		if wraps(node) {
			n++
		}
	}
	return n
}

// restrictTypes looks at one node of a checked expression.
func restrictTypes(node ast.NavigableExpr) *mistake {
	switch t := node.Type(); {
	case node.Kind() == ast.LiteralKind && t.Kind() == types.NullTypeKind:
		return mistakeAt(node, "no field is ever null; use has(), as in has(item.created)")
	case node.Kind() == ast.LiteralKind:
	case !isSimple(t) && !isFlat(t):
		return mistakeAt(node, "rules have no values of type %s; "+
			"a list, map or optional must hold numbers, strings, bools, times or items, all of one type", typeNames(t))
	case node.Kind() == ast.ComprehensionKind:
		if t.Kind() == types.ListKind && node.Children()[0].Type().Kind() == types.MapKind {
			return mistakeAt(node, "a map has no order, so it cannot give a list; use exists, exists_one or all")
		}
	case node.Kind() == ast.CallKind:
		return restrictCall(node)
	}
	return nil
}

func isSimple(t *types.Type) bool {
	switch t.Kind() {
	case types.BoolKind, types.IntKind, types.UintKind, types.DoubleKind, types.StringKind,
		types.TimestampKind, types.DurationKind, types.StructKind:
		return true
	}
	return false
}

// isFlat reports whether t is a list, map or optional of simple values.
func isFlat(t *types.Type) bool {
	isContainer := t.Kind() == types.ListKind || t.Kind() == types.MapKind || t.Kind() == types.OpaqueKind
	return isContainer && !slices.ContainsFunc(t.Parameters(), func(p *types.Type) bool { return !isSimple(p) })
}

func restrictCall(node ast.NavigableExpr) *mistake {
	args := node.Children()
	if node.AsCall().FunctionName() == overloads.Matches {
		if _, err := patternSize(args[1]); err != nil {
			return mistakeAt(args[1], "%v", err)
		}
	} else if takesZone(node) {
		if zone, ok := stringLiteral(args[1]); ok && !isZone(zone) {
			return mistakeAt(args[1], "unknown time zone %.64q; use a name such as Europe/Berlin, or +02:00", zone)
		}
	}
	return nil
}

var zoneOffset = regexp.MustCompile(`^[+-]?([01]?\d|2[0-3]):[0-5]\d$`)

func isZone(zone string) bool {
	_, err := time.LoadLocation(zone)
	return err == nil && zone != "Local" || zoneOffset.MatchString(zone)
}

// takesZone reports whether a call is like now.getHours('Europe/Berlin').
func takesZone(call ast.NavigableExpr) bool {
	args := call.Children()
	return len(args) == 2 && args[0].Type().Kind() == types.TimestampKind && args[1].Type().Kind() == types.StringKind
}

// patternSize returns the size of a regular expression. Matching takes up to that many steps for each byte.
func patternSize(node ast.Expr) (int64, error) {
	pattern, ok := stringLiteral(node)
	if !ok {
		return 0, fmt.Errorf("the pattern of %s must be written out", overloads.Matches)
	}
	// Folding the case of a wide range of characters takes milliseconds.
	isWide := strings.Contains(pattern, `\x{`) || strings.ContainsFunc(pattern, func(r rune) bool { return r > 127 })
	if len(pattern) > maxPatternBytes || isWide {
		return 0, fmt.Errorf(`a pattern may have at most %d characters, all ASCII, and no \x{...}`, maxPatternBytes)
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return 0, err
	}
	if len(program.Inst) > maxPatternSize {
		return 0, fmt.Errorf("the pattern has %d steps, over the limit of %d; use smaller counts in it",
			len(program.Inst), maxPatternSize)
	}
	return int64(len(program.Inst)), nil
}
