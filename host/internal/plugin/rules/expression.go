package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/util/text"
)

// expression is one setting, compiled.
type expression struct {
	setting, source string
	positions       *ast.SourceInfo
	result          *types.Type
	program         cel.Program
	// cost is that of one evaluation, without its loops and long arguments.
	cost     int64
	readsNow bool
	// ages has the nodes that subtract one time from another.
	ages []int64
}

// mistake is something wrong with one node of an expression.
type mistake struct {
	node  int64
	cause string
}

func mistakeAt(node ast.Expr, format string, args ...any) *mistake {
	return &mistake{node.ID(), fmt.Sprintf(format, args...)}
}

// compile checks an expression, and adds the keys that it reads to wanted.
func compile(s setting, source string, wanted keys) (*expression, error) {
	x := &expression{setting: s.name, source: strings.ReplaceAll(source, "\r\n", "\n")}
	if strings.TrimSpace(source) == "" {
		return nil, fmt.Errorf("%s is empty; give an expression or remove it", s.name)
	} else if len(x.source) > maxExpressionBytes {
		return nil, fmt.Errorf("%s has %d bytes, over the limit of %d; shorten it, or write a plugin",
			s.name, len(x.source), maxExpressionBytes)
	}
	envs, err := environments()
	if err != nil {
		return nil, err
	}
	env := envs[s.hook]

	tree, issues := env.Parse(x.source)
	if issues.Err() != nil {
		return nil, x.firstIssue(issues, s.hook)
	}
	x.positions = tree.NativeRep().SourceInfo()
	if m := restrictSyntax(tree.NativeRep()); m != nil {
		return nil, x.explain(m)
	}
	tree, issues = env.Check(tree)
	if issues.Err() != nil {
		return nil, x.firstIssue(issues, s.hook)
	}
	root := ast.NavigateAST(tree.NativeRep())
	x.result = root.Type()
	for _, node := range ast.MatchDescendants(root, ast.AllMatcher()) {
		if m := wanted.add(node); m != nil {
			return nil, x.explain(m)
		} else if m := restrictTypes(node); m != nil {
			return nil, x.explain(m)
		}
		if slices.Contains(tree.NativeRep().GetOverloadIDs(node.ID()), overloads.SubtractTimestampTimestamp) {
			x.ages = append(x.ages, node.ID())
		}
	}
	if !slices.ContainsFunc(s.results, x.result.IsExactType) {
		return nil, x.explain(mistakeAt(root, "the result is of type %s, and must be %s",
			typeNames(x.result), typeNames(s.results...)))
	}

	costs := newCostPlan()
	x.cost, _ = costs.walk(root, []string{varItem})
	x.readsNow = costs.readsNow
	x.program, err = env.Program(tree, cel.CustomDecoratorV2(costs.decorate), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, x.explain(&mistake{nodeOf(err), err.Error()})
	}
	return x, nil
}

func typeNames(list ...*types.Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = cel.FormatCELType(t)
	}
	if len(names) == 1 {
		return names[0]
	}
	return text.Alternatives(names)
}

// firstIssue reports the first complaint of the parser or the checker. The rest tend to follow from it.
func (x *expression) firstIssue(issues *cel.Issues, hook abi.Hook) error {
	issue := issues.Errors()[0]
	cause := strings.TrimSuffix(issue.Message, " (in container '')")
	switch {
	case hook == abi.HookJudge && cause == "undeclared reference to '"+varItem+"'":
		cause += "; this rule is about all members, so write items.exists(i, ...)"
	case strings.HasPrefix(cause, "undefined field"):
		cause += "; the fields of item are " + strings.Join(itemClass().names, ", ") +
			", and those of workload are " + strings.Join(workloadClass().names, ", ")
	}
	return x.errorAt(issue.Location, cause)
}

func (x *expression) explain(m *mistake) error {
	return x.errorAt(x.positions.GetStartLocation(m.node), m.cause)
}

// maxQuoted is how many characters of an expression a message shows.
const maxQuoted = 200

// errorAt returns an error with the setting, the column, the text around that column and the cause.
func (x *expression) errorAt(at common.Location, cause string) error {
	lines := strings.Split(strings.TrimRight(x.source, "\n"), "\n")
	row := min(max(at.Line(), 1), len(lines))
	line := []rune(lines[row-1])
	column := min(max(at.Column(), 0), len(line))
	if at.Line() > len(lines) {
		column = len(line)
	}
	place := fmt.Sprint("column ", column+1)
	if len(lines) > 1 {
		place = fmt.Sprintf("line %d, %s", row, place)
	}
	return fmt.Errorf("%s: %s of `%s`: %s", x.setting, place, excerpt(line, column), cause)
}

// excerpt returns at most maxQuoted characters around a column.
func excerpt(line []rune, column int) string {
	from := max(min(column-maxQuoted/2, len(line)-maxQuoted), 0)
	to := min(from+maxQuoted, len(line))
	shown := string(line[from:to])
	if from > 0 {
		shown = "…" + shown
	}
	if to < len(line) {
		shown += "…"
	}
	return shown
}

// String returns the start of the expression, on one line.
func (x *expression) String() string {
	return excerpt([]rune(strings.Join(strings.Fields(x.source), " ")), 0)
}

// eval evaluates the expression for an item, which is nil for a judge. Pass an error to e.blame.
func (x *expression) eval(e *evaluation, item *abi.Item) (ref.Val, error) {
	e.item = item
	if err := e.charge(x.cost); err != nil {
		return nil, err
	}
	value, _, err := x.program.Eval(e)
	return value, err
}

// blame turns the error of the latest eval into the plugin's.
func (e *evaluation) blame(x *expression, err error) error {
	if limit, ok := errors.AsType[limitError](e.stopped); ok {
		return failure(sandbox.KindLimit, "%s: `%s` %s", x.setting, x, limit)
	} else if e.stopped != nil {
		return e.stopped
	}
	cause := e.causeOf(x, err)
	if e.item != nil {
		cause = "for " + e.item.Name + ", " + cause
	}
	return refusal("%v", x.explain(&mistake{nodeOf(err), cause}))
}

// causeOf adds what CEL cannot know to one of its errors.
func (e *evaluation) causeOf(x *expression, err error) string {
	if key, ok := missingKey(err); ok {
		// Advising a default for a signal that has failed would have users switch off their own check.
		return cmp.Or(e.signalFailure(key),
			fmt.Sprintf("%v; if it may be missing, write [?'%s'].orValue(...)", err, key))
	}
	if slices.Contains(x.ages, nodeOf(err)) && strings.HasSuffix(err.Error(), "overflow") {
		return "the times are too far apart, as one that is not known is the year 1; " +
			"test it with has() first, or compare as in TIME > now - duration('10m')"
	}
	return err.Error()
}

// signalFailure says why the signal of that name has no value, or returns "" if no such signal has failed.
func (e *evaluation) signalFailure(name string) string {
	if why := e.signals[name].Error; why != "" {
		return fmt.Sprintf("signal %s has no value: %s", name, why)
	}
	members := e.members
	if e.item != nil && e.item.Signals[name].Error != "" {
		members = []abi.Item{*e.item}
	}
	for i := range members {
		if why := members[i].Signals[name].Error; why != "" {
			return fmt.Sprintf("signal %s of %s has no value: %s", name, members[i].Name, why)
		}
	}
	return ""
}

// missingKey reports whether an error is that of reading a key which a map lacks. CEL has no type for it.
func missingKey(err error) (key string, ok bool) {
	return strings.CutPrefix(err.Error(), "no such key: ")
}

// nodeOf returns the node at which an evaluation failed, or 0.
func nodeOf(err error) int64 {
	if failed, ok := errors.AsType[*types.Err](err); ok {
		return failed.NodeID()
	}
	return 0
}
