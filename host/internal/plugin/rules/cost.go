package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"tack.dev/tack/host/internal/plugin/sandbox"
)

// This file counts what an evaluation costs. It does not use cel-go's tracker, which charges for a call
// only once the call has run, starts from zero for each member, and takes quadratic time in a long loop.
//
// As in Kubernetes, a unit is one node of an expression, one element of a list or ten bytes of a string.

const (
	// maxCost bounds one decision, and maxStepCost one call of a function, which cannot be interrupted.
	maxCost     = celconfig.RuntimeCELCostBudget
	maxStepCost = celconfig.PerCallLimit
	// maxJoinedBytes bounds each side of a + of strings.
	maxJoinedBytes = 4 << 10

	bytesPerUnit    = 10
	bytesPerElement = 32
	// matchStepsPerUnit converts the steps of a regular expression.
	matchStepsPerUnit = 4
	// zoneCost is for reading a time zone, which CEL does for each call.
	zoneCost = 300
	// checkEvery is the cost between two checkpoints.
	checkEvery = 2000
)

// limitError says which limit an expression has met. It completes a sentence about the expression.
type limitError string

func (e limitError) Error() string { return string(e) }

// meter adds up the cost of one decision.
type meter struct {
	check sandbox.Checkpoint
	// checked is the cost at the last checkpoint, and memory the bytes of the strings and lists built so far.
	cost, checked, memory int64
	// stopped is why the evaluation must end, or nil.
	stopped error
}

// charge pays for a step that is about to run. If it returns an error, the step must not run.
func (m *meter) charge(cost int64) error {
	m.cost += cost
	if m.cost-m.checked < checkEvery || m.stopped != nil {
		return m.stopped
	}
	m.checked = m.cost
	switch {
	case cost > maxStepCost:
		m.stopped = limitError(fmt.Sprintf("has a call that costs more than the limit of %d; "+
			"give it a shorter string or list", maxStepCost))
	case m.cost > maxCost:
		m.stopped = limitError(fmt.Sprintf("takes the decision over the cost limit of %d; "+
			"avoid looping over items once for each item", maxCost))
	default:
		m.stopped = m.check(m.memory)
	}
	return m.stopped
}

// pay is charge for use inside an evaluation. It ends that with the panic which CEL has for the purpose.
func (m *meter) pay(cost int64) {
	if m.charge(cost) != nil {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
	}
}

// costPlan says which nodes of an expression need more than the fixed cost of one unit. Nodes are known
// by their IDs.
type costPlan struct {
	// fixed has what a node costs each time that it runs. The condition of a loop pays for an iteration.
	fixed map[int64]int64
	// arguments has the strings and lists that a function goes through.
	arguments map[int64]argument
	// constants has the costly nodes that give the same result for every member and iteration.
	constants map[int64]bool
	readsNow  bool
}

// argument says what a function does with a string or a list.
type argument struct {
	// joined is true if the argument is copied into a new value.
	joined bool
	// patternSize is that of the regular expression which the argument is matched against, or 0.
	patternSize int64
}

func newCostPlan() *costPlan {
	return &costPlan{fixed: map[int64]int64{}, arguments: map[int64]argument{}, constants: map[int64]bool{}}
}

// walk plans a node and those below it, and returns their number. Scope lists the variables that change
// during a decision, outermost first. Outermost is the lowest index in scope that the node reads.
func (p *costPlan) walk(node ast.NavigableExpr, scope []string) (size int64, outermost int) {
	size, outermost = 1, math.MaxInt
	visit := func(child ast.Expr, scope []string) int64 {
		n, reads := p.walk(child.(ast.NavigableExpr), scope)
		size, outermost = size+n, min(outermost, reads)
		return n
	}
	switch node.Kind() {
	case ast.IdentKind:
		name, isGlobal := strings.CutPrefix(node.AsIdent(), ".")
		if isGlobal {
			scope = scope[:1]
		}
		for i, variable := range slices.Backward(scope) {
			if variable == name {
				return 1, i
			}
		}
		p.readsNow = p.readsNow || name == varNow
	case ast.ComprehensionKind:
		loop := node.AsComprehension()
		inner := append(slices.Clip(scope), loop.AccuVar(), loop.IterVar())
		visit(loop.IterRange(), scope)
		visit(loop.AccuInit(), scope)
		p.fixed[loop.LoopCondition().ID()] = visit(loop.LoopCondition(), inner) + visit(loop.LoopStep(), inner)
		visit(loop.Result(), inner)
		p.constants[node.ID()] = outermost >= len(scope)
	default:
		for _, child := range node.Children() {
			visit(child, scope)
		}
		if node.Kind() == ast.CallKind {
			p.planArguments(node)
			if takesZone(node) {
				p.fixed[node.ID()], p.constants[node.ID()] = zoneCost, outermost >= len(scope)
			}
		}
	}
	return size, outermost
}

func (p *costPlan) planArguments(call ast.NavigableExpr) {
	function, args := call.AsCall().FunctionName(), call.Children()
	switch function {
	case operators.Conditional, "or", "orValue", "value", "hasValue":
		return // These only pass a value on.
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return
	}
	for _, arg := range args {
		kind := arg.Type().Kind()
		use := argument{joined: function == operators.Add}
		switch {
		case function == overloads.Matches && arg.ID() == args[0].ID():
			use.patternSize, _ = patternSize(args[1]) // restrictCall has seen the pattern.
		case kind != types.StringKind && !isFlat(arg.Type()), arg.Kind() == ast.LiteralKind:
			continue
		case arg.Kind() == ast.ListKind && !use.joined: // Its elements are nodes, which are paid for.
			continue
		case arg.Kind() == ast.IdentKind && strings.HasPrefix(arg.AsIdent(), "@"): // A loop appends to it in place.
			continue
		case function == overloads.Size && kind != types.StringKind, function == operators.In && kind == types.MapKind:
			continue
		}
		p.arguments[arg.ID()] = use
	}
}

// decorate wraps the steps that the plan lists. A step that is selected from comes here a second time, as
// an attribute with the same ID, and CEL needs every attribute to remain one.
func (p *costPlan) decorate(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	use, isArgument := p.arguments[step.ID()]
	if attribute, ok := step.(interpreter.InterpretableAttribute); ok {
		if isArgument {
			return &attributeArgument{attribute, use}, nil
		}
		return step, nil
	}
	if cost, ok := p.fixed[step.ID()]; ok {
		step = &fixedCost{step, cost}
	}
	if p.constants[step.ID()] {
		step = &constant{step}
	}
	if isArgument {
		step = &computedArgument{step, use}
	}
	return step, nil
}

// pay charges for a value before a function goes through it, and returns the value.
func (a argument) pay(frame *interpreter.ExecutionFrame, value ref.Val) ref.Val {
	var cost, bytes int64
	switch v := value.(type) {
	case types.String:
		bytes = int64(len(v))
		cost = bytes/bytesPerUnit + (bytes+1)*a.patternSize/matchStepsPerUnit
		if a.joined && bytes > maxJoinedBytes {
			limit := fmt.Sprintf("joins a string of more than %d bytes", maxJoinedBytes)
			evaluationOf(frame).stopped = limitError(limit)
		}
	case *types.Optional:
		if v.HasValue() {
			a.pay(frame, v.GetValue())
		}
	case traits.Sizer:
		cost = int64(v.Size().(types.Int))
		bytes = cost * bytesPerElement
	}
	if a.joined {
		evaluationOf(frame).memory += bytes
	}
	if cost > 0 {
		evaluationOf(frame).pay(cost)
	}
	return value
}

type attributeArgument struct {
	interpreter.InterpretableAttribute
	use argument
}

func (a *attributeArgument) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return a.use.pay(frame, a.InterpretableAttribute.Exec(frame))
}

func (a *attributeArgument) Eval(vars interpreter.Activation) ref.Val {
	return a.Exec(interpreter.AsFrame(vars))
}

type computedArgument struct {
	interpreter.InterpretableV2
	use argument
}

func (a *computedArgument) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return a.use.pay(frame, a.InterpretableV2.Exec(frame))
}

func (a *computedArgument) Eval(vars interpreter.Activation) ref.Val {
	return a.Exec(interpreter.AsFrame(vars))
}

type fixedCost struct {
	interpreter.InterpretableV2
	cost int64
}

func (f *fixedCost) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	evaluationOf(frame).pay(f.cost)
	return f.InterpretableV2.Exec(frame)
}

func (f *fixedCost) Eval(vars interpreter.Activation) ref.Val {
	return f.Exec(interpreter.AsFrame(vars))
}

// constant runs its step at most once in a decision. So a rule for each item may ask a question about
// all items, and still take linear time.
type constant struct{ interpreter.InterpretableV2 }

func (c *constant) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	e := evaluationOf(frame)
	value, known := e.constants[c]
	if !known {
		value = c.InterpretableV2.Exec(frame)
		e.constants[c] = value
	}
	return value
}

func (c *constant) Eval(vars interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(vars))
}
