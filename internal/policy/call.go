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

type operation func(args []ref.Val) ref.Val

// operations holds the environment's strict functions by name.
var operations = sync.OnceValue(func() map[string]operation {
	all := map[string]operation{}
	env, _ := environment() // it has compiled an expression by now
	for name, function := range env.Functions() {
		bindings, _ := function.Bindings() // or else env.Program fails
		for _, b := range bindings {
			if b.Operator == name && !b.NonStrict {
				all[name] = dispatch(b)
			}
		}
	}
	for name := range arithmetic {
		all[name] = mixed(name, all[name])
	}
	all[operators.Equals] = func(args []ref.Val) ref.Val { return types.Equal(args[0], args[1]) }
	all[operators.NotEquals] = func(args []ref.Val) ref.Val { return types.Bool(types.Equal(args[0], args[1]) != types.True) }
	return all
})

func dispatch(b *functions.Overload) operation {
	return func(args []ref.Val) ref.Val {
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

func (c *condition) decorate(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if slices.Contains(c.loops, node.ID()) {
		return iteration{node}, nil
	}
	original, ok := node.(interpreter.InterpretableCall)
	if !ok || operations()[original.Function()] == nil {
		return node, nil
	}
	n := &call{node.ID(), original.Function(), original.Args(), operations()[original.Function()]}
	if n.function != overloads.Matches {
		return n, nil
	}
	literal, ok := n.args[1].(interpreter.InterpretableConst)
	if !ok {
		return nil, errors.New("matches needs its pattern in quotes; join several with |")
	}
	source, _ := literal.Value().(types.String)
	re, err := regexp.Compile(string(source))
	n.run = func(args []ref.Val) ref.Val {
		if text, ok := args[0].(types.String); ok {
			return types.Bool(re.MatchString(string(text)))
		}
		return types.NoSuchOverloadErr()
	}
	return n, err
}

// An iteration is a loop's test, which costs a step.
type iteration struct{ interpreter.InterpretableV2 }

func (n iteration) Eval(a interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(a, n.Exec)
}

func (n iteration) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	evaluationOf(frame).spend(1)
	return n.InterpretableV2.Exec(frame)
}

type call struct {
	id       int64
	function string
	args     []interpreter.InterpretableV2
	run      operation
}

func (n *call) ID() int64                             { return n.id }
func (n *call) Eval(a interpreter.Activation) ref.Val { return interpreter.EvalActivation(a, n.Exec) }

func (n *call) Exec(frame *interpreter.ExecutionFrame) (out ref.Val) {
	e := evaluationOf(frame)
	base := len(e.stack)
	for _, arg := range n.args {
		if out = arg.Exec(frame); types.IsError(out) {
			break
		}
		e.stack = append(e.stack, out)
	}
	args := e.stack[base:]
	if len(args) == len(n.args) {
		e.charge(n.function, args)
		out = n.run(args)
		if f, ok := out.(types.Double); ok && math.IsNaN(float64(f)) { // it would be above and below no limit
			out = types.NewErr("not a number")
		}
		e.spend(1 + len(textOf(out))/4) // bounds the memory that a loop can fill
	}
	clear(args)
	e.stack = e.stack[:base]
	return out
}
