package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
)

// A condition is a compiled CEL expression.
type condition struct {
	program                cel.Program
	readsArgs, readsCaller bool
	constants              map[string][]string // its strings, by fold
	fields                 []string            // the names that it selects
	loops                  []int64             // the nodes that run once per iteration
}

// conditions spares a new Policy from compiling what the last one had.
var (
	conditions sync.Map // by source
	stored     atomic.Int64
)

func cachedCondition(source string) (*condition, error) {
	if c, ok := conditions.Load(source); ok {
		return c.(*condition), nil
	}
	c, err := compileCondition(source)
	if err != nil {
		return nil, err
	}
	if stored.Add(1)%(4*MaxRules) == 0 {
		conditions.Clear()
	}
	conditions.Store(source, c)
	return c, nil
}

func compileCondition(source string) (*condition, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, compileError(issues.Errors()[0])
	}
	if t := checked.OutputType(); t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
		return nil, fmt.Errorf("must be true or false, but is of type %s", t)
	}
	c := &condition{constants: map[string][]string{}}
	ast.PostOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) { err = errors.Join(err, c.note(e)) }))
	if err != nil {
		return nil, err
	}
	c.program, err = env.Program(checked, cel.EvalOptions(cel.OptOptimize), cel.CustomDecoratorV2(c.decorate))
	return c, err
}

func compileError(e *cel.Error) error {
	var advice string
	if strings.HasPrefix(e.Message, "undeclared reference") {
		advice = "; the variables are args, caller, groups, server, tool and annotations"
	}
	message := strings.TrimSuffix(e.Message, " (in container '')")
	return fmt.Errorf("%s at %d:%d of the condition%s", message, max(e.Location.Line(), 1), max(e.Location.Column(), 0)+1, advice)
}

// note records what one node of the expression reads.
func (c *condition) note(e ast.Expr) error {
	switch e.Kind() {
	case ast.IdentKind:
		name := strings.TrimPrefix(e.AsIdent(), ".")
		c.readsArgs = c.readsArgs || name == "args"
		c.readsCaller = c.readsCaller || name == "caller" || name == "groups"
	case ast.LiteralKind:
		if s, ok := e.AsLiteral().(types.String); ok {
			folded := fold(string(s))
			c.constants[folded] = append(c.constants[folded], string(s))
		}
	case ast.SelectKind:
		field := e.AsSelect().FieldName()
		if e.AsSelect().Operand().AsIdent() == "annotations" && !slices.Contains(hintNames[:], field) {
			return fmt.Errorf("annotations has no %s, only %s", field, strings.Join(hintNames[:], ", "))
		}
		c.fields = append(c.fields, field)
	case ast.ComprehensionKind:
		c.loops = append(c.loops, e.AsComprehension().LoopCondition().ID())
	}
	return nil
}

// spells reports whether the text is the rule's own, and so safe to quote.
func (c *condition) spells(text string) bool {
	return slices.Contains(c.fields, text) || slices.Contains(c.constants[fold(text)], text)
}

// advice describes a failed evaluation. CEL's own errors can quote arguments.
func (c *condition) advice(err error) string {
	if r, ok := errors.AsType[refusal](err); ok {
		return string(r)
	}
	if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok && c.spells(key) {
		return fmt.Sprintf("it needs %q in the arguments", key)
	}
	return "an argument is missing, or is not of the type or form that it expects"
}
