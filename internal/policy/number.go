package policy

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// JSON has one kind of number and CEL has three. Which one a caller's spelling
// suggests must not change what a rule decides.

// number decodes a whole number of 64 bits exactly, however it is written, and
// lets no other number pass for one, as 500.0000000000000001 would in a double.
func number(v wire.Value) ref.Val {
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return types.Int(n)
	}
	switch f, err := strconv.ParseFloat(string(v), 64); {
	case err != nil || len(v) > 400: // enough for any double in full
	case f != math.Trunc(f) || f > 1<<64 || f < -1<<63:
		return types.Double(f)
	case f == 0: // its exponent may be too large to work out
		if rest := bytes.TrimLeft(v, "-0."); !wire.IsNumber(rest) {
			return types.IntZero
		}
	default:
		exact, ok := new(big.Rat).SetString(string(v))
		whole := ok && exact.IsInt()
		if whole && exact.Num().IsInt64() {
			return types.Int(exact.Num().Int64())
		}
		if whole && exact.Num().IsUint64() {
			return types.Uint(exact.Num().Uint64())
		}
	}
	return types.NewErr("a number is too large or too precise to compare")
}

var arithmetic = map[string]func(a, b float64) float64{
	operators.Add:      func(a, b float64) float64 { return a + b },
	operators.Subtract: func(a, b float64) float64 { return a - b },
	operators.Multiply: func(a, b float64) float64 { return a * b },
	operators.Divide:   func(a, b float64) float64 { return a / b },
	operators.Modulo:   math.Mod,
}

// mixedOverloads tells CEL's checker what mixed can do.
func mixedOverloads() (options []cel.EnvOption) {
	for operator := range arithmetic {
		options = append(options, cel.Function(operator,
			cel.Overload(operator+"int_double", []*cel.Type{cel.IntType, cel.DoubleType}, cel.DynType),
			cel.Overload(operator+"double_int", []*cel.Type{cel.DoubleType, cel.IntType}, cel.DynType)))
	}
	return options
}

// mixed extends one of CEL's operators to any two numbers. It keeps CEL's answer
// where that is exact, and uses doubles for fractions and overflows.
func mixed(operator string, standard functions.FunctionOp) functions.FunctionOp {
	inDoubles := arithmetic[operator]
	return func(args ...ref.Val) ref.Val {
		if !isNumber(args[0]) || !isNumber(args[1]) {
			return standard(args...)
		}
		if t := args[0].Type(); t != types.DoubleType && t == args[1].Type() {
			if v := standard(args...); !types.IsError(v) && (operator != operators.Divide || divides(args[0], args[1])) {
				return v
			}
		}
		if f := inDoubles(asDouble(args[0]), asDouble(args[1])); !math.IsInf(f, 0) {
			return types.Double(f)
		}
		return types.NewErr("division by zero, or overflow")
	}
}

func divides(a, b ref.Val) bool {
	return a.(traits.Modder).Modulo(b).Equal(types.IntZero) == types.True
}

func isNumber(v ref.Val) bool {
	return v.Type() == types.IntType || v.Type() == types.DoubleType || v.Type() == types.UintType
}

func asDouble(v ref.Val) float64 { return float64(v.ConvertToType(types.DoubleType).(types.Double)) }
