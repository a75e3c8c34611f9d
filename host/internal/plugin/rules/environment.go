package rules

import (
	"sync"
	_ "time/tzdata" // The manager's image has no zone files.

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// The variables of expressions. The last three are only those of select.
const (
	varItems    = "items"
	varNow      = "now"
	varWorkload = "workload"
	varSignals  = "signals"
	varItem     = "item"
	varPurpose  = "purpose"
	varBudget   = "budget"
)

// environments returns what the expressions of each hook may use. It is built on first use, which
// most processes never come to.
var environments = sync.OnceValues(func() (map[abi.Hook]*cel.Env, error) {
	judge, err := cel.NewEnv(
		cel.OptionalTypes(cel.OptionalTypesVersion(0)),
		// This leaves out optMap, of which a chain doubles the syntax tree with each link.
		cel.ClearMacros(), cel.Macros(cel.StandardMacros...),
		cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		cel.ParserRecursionLimit(maxDepth), cel.ParserErrorRecoveryLimit(1),
		withObjects,
		cel.Variable(varItems, cel.ListType(itemClass().celType)),
		cel.Variable(varNow, cel.TimestampType),
		cel.Variable(varWorkload, workloadClass().celType),
		cel.Variable(varSignals, signalsType),
	)
	if err != nil {
		return nil, err
	}
	choose, err := judge.Extend(
		cel.Variable(varItem, itemClass().celType),
		cel.Variable(varPurpose, cel.StringType),
		cel.Variable(varBudget, cel.IntType),
	)
	return map[abi.Hook]*cel.Env{abi.HookSelect: choose, abi.HookJudge: judge}, err
})

// evaluation is the state of one decision: the variables, and what has been spent on them.
type evaluation struct {
	meter
	// item is the member that an expression of select is being evaluated for, or nil.
	item *abi.Item
	// variables has the others. The list of all members is built only if an expression reads it.
	variables map[string]ref.Val
	members   []abi.Item
	signals   map[string]abi.Signal
	// constants has the results of the parts of expressions that are the same for every member.
	constants map[*constant]ref.Val
}

func newEvaluation(req abi.Request, check sandbox.Checkpoint) *evaluation {
	h := req.Header()
	e := &evaluation{meter: meter{check: check}, constants: map[*constant]ref.Val{}, variables: map[string]ref.Val{
		varNow:      types.Timestamp{Time: h.Now.UTC()},
		varWorkload: object[abi.Workload]{&h.Workload},
		varSignals:  signalValues(h.Signals),
	}}
	e.signals = h.Signals
	switch req := req.(type) {
	case *abi.SelectRequest:
		e.members = req.Items
		e.variables[varPurpose], e.variables[varBudget] = types.String(purposeOf(req)), types.Int(req.Budget)
	case *abi.JudgeRequest:
		e.members = req.Items
	}
	return e
}

// varEvaluation resolves to the evaluation itself. No expression can spell it.
const varEvaluation = "#evaluation"

// evaluationOf returns the evaluation that a step belongs to.
func evaluationOf(frame *interpreter.ExecutionFrame) *evaluation {
	e, _ := frame.ResolveName(varEvaluation)
	return e.(*evaluation)
}

// ResolveName implements interpreter.Activation.
func (e *evaluation) ResolveName(name string) (any, bool) {
	switch {
	case name == varItem:
		return object[abi.Item]{e.item}, true
	case name == varEvaluation:
		return e, true
	case name == varItems && e.variables[varItems] == nil:
		items := make([]ref.Val, len(e.members))
		for i := range items {
			items[i] = object[abi.Item]{&e.members[i]}
		}
		e.variables[varItems] = types.NewRefValList(types.DefaultTypeAdapter, items)
	}
	value, found := e.variables[name]
	return value, found
}

// Parent implements interpreter.Activation.
func (*evaluation) Parent() interpreter.Activation { return nil }
