package policy

import (
	"fmt"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An identity is a Subject with its CEL values.
type identity struct {
	Subject
	caller, groups ref.Val
}

func newIdentity(s Subject) *identity {
	return &identity{s, types.String(s.Name), types.NewStringList(types.DefaultTypeAdapter, s.Groups)}
}

// An evaluation tests conditions on one request. They share what is decoded.
type evaluation struct {
	who    *identity
	target *Target
	args   object
	frame  *interpreter.ExecutionFrame
	stack  []ref.Val // the operands of the calls in progress

	condition *condition
	steps     int // left to it
	refused   error
}

var evaluations = sync.Pool{New: func() any {
	e := new(evaluation)
	e.frame, _ = interpreter.NewExecutionFrame(e) // fails only for what is no Activation
	return e
}}

func newEvaluation(who *identity, t *Target, arguments wire.Value) *evaluation {
	if wire.IsNull(arguments) {
		arguments = wire.EmptyObject
	}
	e := evaluations.Get().(*evaluation)
	e.who, e.target, e.args.e, e.args.raw = who, t, e, arguments
	return e
}

// release returns e for reuse, unless it is nil, has grown, or was cut short.
func (e *evaluation) release() {
	if e != nil && e.refused == nil && len(e.stack) == 0 && len(e.args.members) <= 64 {
		clear(e.args.members)
		*e = evaluation{frame: e.frame, stack: e.stack, args: object{members: e.args.members[:0]}}
		evaluations.Put(e)
	}
}

// test evaluates a condition. After an error, e must not be used again.
func (e *evaluation) test(c *condition) (bool, error) {
	e.condition, e.steps = c, baseSteps+stepsPerByte*len(e.args.raw)
	out, _, err := c.program.Eval(e.frame)
	met, ok := out.(types.Bool)
	switch {
	case e.refused != nil:
		return false, e.refused
	case err == nil && !ok:
		return false, refusal("its condition is neither true nor false")
	}
	return bool(met), err
}

// A refusal is an error that quotes no argument.
type refusal string

func (r refusal) Error() string { return string(r) }

// refuse ends the evaluation in the way that CEL provides, with a panic that
// Eval recovers. An error value would not do, since || and && can absorb one.
func (e *evaluation) refuse(format string, args ...any) {
	e.refused = refusal(fmt.Sprintf(format, args...))
	panic(interpreter.EvalCancelledError{})
}

// self is the variable by which a node finds its evaluation. CEL cannot spell it.
const self = "@evaluation"

func evaluationOf(frame *interpreter.ExecutionFrame) *evaluation {
	e, _ := frame.ResolveName(self)
	return e.(*evaluation)
}

// ResolveName implements interpreter.Activation.
func (e *evaluation) ResolveName(name string) (any, bool) {
	switch name {
	case self:
		return e, true
	case "args":
		return &e.args, true
	case "caller":
		return e.who.caller, true
	case "groups":
		return e.who.groups, true
	case "server":
		return types.String(e.target.Server), true
	case "tool":
		return types.String(e.target.Name), true
	case "annotations":
		hints := make(map[string]bool, len(hintNames))
		for i, value := range e.target.Hints.values() {
			hints[hintNames[i]] = value
		}
		return types.NewMap(types.DefaultTypeAdapter, hints), true
	}
	return nil, false
}

// Parent implements interpreter.Activation.
func (e *evaluation) Parent() interpreter.Activation { return nil }
