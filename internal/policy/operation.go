package policy

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"sync"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// CEL's cost tracker is slow, and charges for a call after making it, which is
// too late for one that fills the memory. So calls are replaced by nodes that
// pay first. These also choose an overload by the values that they get, since
// mixed arithmetic may yield a double where the checker inferred an int.

type operation func(e *evaluation, args []ref.Val) ref.Val

// bindings holds the environment's strict functions by name.
var bindings = sync.OnceValue(func() map[string]*functions.Overload {
	all := map[string]*functions.Overload{}
	env, _ := environment() // it has compiled an expression by now
	for name, function := range env.Functions() {
		bound, _ := function.Bindings() // or else env.Program fails
		for _, b := range bound {
			if b.Operator == name && !b.NonStrict {
				all[name] = b
			}
		}
	}
	return all
})

func (c *condition) decorate(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if slices.Contains(c.loops, node.ID()) { // so that even an empty loop pays
		same := func(_ *evaluation, args []ref.Val) ref.Val { return args[0] }
		return &call{node.ID(), []interpreter.InterpretableV2{node}, same}, nil
	}
	original, ok := node.(interpreter.InterpretableCall)
	if !ok {
		return node, nil
	}
	run, err := operationOf(original.Function(), original.Args())
	if run == nil {
		return node, err
	}
	return &call{node.ID(), original.Args(), run}, err
}

// operationOf returns nil for what is best left to CEL.
func operationOf(function string, operands []interpreter.InterpretableV2) (operation, error) {
	switch function {
	case operators.Equals, operators.NotEquals:
		if constant(operands[0]) == types.NullValue || constant(operands[1]) == types.NullValue {
			return nil, nil // anything may be compared with null
		}
		return func(e *evaluation, args []ref.Val) ref.Val {
			out := e.equal(args[0], args[1])
			if same, ok := out.(types.Bool); ok && function == operators.NotEquals {
				return !same
			}
			return out
		}, nil
	case operators.In:
		_, written := operands[1].(interpreter.InterpretableConstructor)
		written = written || constant(operands[1]) != nil
		return func(e *evaluation, args []ref.Val) ref.Val { return e.in(args[0], args[1], written) }, nil
	}
	b := bindings()[function]
	if b == nil {
		return nil, nil
	}
	run, err := dispatch(b), error(nil)
	if function == overloads.Matches {
		run, err = matcher(constant(operands[1]))
	} else if arithmetic[function] != nil {
		run = mixed(function, run)
	}
	return func(e *evaluation, args []ref.Val) ref.Val {
		e.charge(function, args)
		return run(args...)
	}, err
}

// constant returns a node's value if it is always the same, and otherwise nil.
func constant(node interpreter.InterpretableV2) ref.Val {
	if c, ok := node.(interpreter.InterpretableConst); ok {
		return c.Value()
	}
	return nil
}

func dispatch(b *functions.Overload) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		switch {
		case b.OperandTrait != 0 && !args[0].Type().HasTrait(b.OperandTrait):
		case len(args) == 1 && b.Unary != nil:
			return b.Unary(args[0])
		case len(args) == 2 && b.Binary != nil:
			return b.Binary(args[0], args[1])
		case b.Function != nil:
			return b.Function(args...)
		}
		return types.NoSuchOverloadErr()
	}
}

func matcher(pattern ref.Val) (functions.FunctionOp, error) {
	if pattern == nil {
		return nil, errors.New("matches needs its pattern in quotes; join several with |")
	}
	re, err := regexp.Compile(textOf(pattern))
	return func(args ...ref.Val) ref.Val {
		if text, ok := args[0].(types.String); ok {
			return types.Bool(re.MatchString(string(text)))
		}
		return types.NoSuchOverloadErr()
	}, err
}

// A call evaluates its operands, runs, and costs at least a step.
type call struct {
	id   int64
	args []interpreter.InterpretableV2
	run  operation
}

func (n *call) ID() int64                             { return n.id }
func (n *call) Eval(a interpreter.Activation) ref.Val { return interpreter.EvalActivation(a, n.Exec) }

func (n *call) Exec(frame *interpreter.ExecutionFrame) (out ref.Val) {
	e := evaluationOf(frame)
	base := len(e.stack)
	for _, arg := range n.args {
		out = arg.Exec(frame)
		if types.IsError(out) {
			break
		}
		e.stack = append(e.stack, out)
	}
	args := e.stack[base:]
	if len(args) == len(n.args) {
		out = n.run(e, args)
		if f, ok := out.(types.Double); ok && math.IsNaN(float64(f)) { // it would be above and below no limit
			out = types.NewErr("not a number")
		}
		e.spend(1 + len(textOf(out))/4) // bounds the memory that a loop can fill
	}
	clear(args)
	e.stack = e.stack[:base]
	return out
}
