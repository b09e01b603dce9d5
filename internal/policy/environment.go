package policy

import (
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
)

// environment declares the language of conditions.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(mixedOverloads(),
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("caller", cel.StringType),
		cel.Variable("groups", cel.ListType(cel.StringType)),
		cel.Variable("server", cel.StringType),
		cel.Variable("tool", cel.StringType),
		cel.Variable("annotations", cel.MapType(cel.StringType, cel.BoolType)),
		cel.OptionalTypes(), ext.Strings(ext.StringsMaxPrecision(100)), cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		cel.EnableErrorOnBadPresenceTest(true), // some servers parse a string where they expect an object
		nullIsAbsent, cel.Macros(cel.ReceiverMacro("orValue", 1, orValue)),
	)...)
})

// Many clients send null for an argument that they leave out, so orValue takes
// it as absent.
func orValue(f cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	return f.NewMemberCall("orValue", f.NewCall("@nullIsAbsent", target), args...), nil
}

var (
	optional     = cel.OptionalType(cel.TypeParamType("T"))
	nullIsAbsent = cel.Function("@nullIsAbsent", cel.Overload("null_is_absent", []*cel.Type{optional}, optional,
		cel.UnaryBinding(func(v ref.Val) ref.Val {
			if o := v.(*types.Optional); o.HasValue() && o.GetValue() == types.NullValue {
				return types.OptionalNone
			}
			return v
		})))
)
