package policy

import (
	"math"
	"math/big"
	"strconv"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// JSON has one kind of number and CEL has three. Which one a caller's spelling
// suggests must not change what a rule decides.

// number decodes a whole number of 64 bits exactly, however it is written.
func number(v wire.Value) ref.Val {
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return types.Int(n)
	}
	f, err := strconv.ParseFloat(string(v), 64)
	switch size := math.Abs(f); {
	case err != nil || len(v) > 400: // enough for any double in full
	case f != math.Trunc(f) || f > 1<<64 || f < -1<<63:
		return types.Double(f)
	case size < 1<<53:
		return types.Int(f)
	default: // a double would pass for its neighbours
		if exact, ok := new(big.Rat).SetString(string(v)); ok && exact.IsInt() && exact.Num().IsInt64() {
			return types.Int(exact.Num().Int64())
		} else if ok && exact.IsInt() && exact.Num().IsUint64() {
			return types.Uint(exact.Num().Uint64())
		}
	}
	return types.NewErr("a number is too large or too long to compare")
}

var arithmetic = map[string]func(a, b float64) float64{
	operators.Add:      func(a, b float64) float64 { return a + b },
	operators.Subtract: func(a, b float64) float64 { return a - b },
	operators.Multiply: func(a, b float64) float64 { return a * b },
	operators.Divide:   func(a, b float64) float64 { return a / b },
	operators.Modulo:   math.Mod,
}

// mixed extends one of CEL's operators to any two numbers. It keeps CEL's answer
// where that is exact, and uses doubles for fractions and overflows.
func mixed(operator string, standard operation) operation {
	inDoubles := arithmetic[operator]
	return func(args []ref.Val) ref.Val {
		a, isNumber := asDouble(args[0])
		b, bothAre := asDouble(args[1])
		if !isNumber || !bothAre {
			return standard(args)
		}
		if t := args[0].Type(); t != types.DoubleType && t == args[1].Type() {
			if v := standard(args); !types.IsError(v) && (operator != operators.Divide || divides(args[0], args[1])) {
				return v
			}
		}
		if f := inDoubles(a, b); !math.IsInf(f, 0) {
			return types.Double(f)
		}
		return types.NewErr("division by zero, or overflow")
	}
}

func divides(a, b ref.Val) bool {
	return a.(traits.Modder).Modulo(b).Equal(types.IntZero) == types.True
}

func asDouble(v ref.Val) (float64, bool) {
	switch n := v.(type) {
	case types.Int:
		return float64(n), true
	case types.Uint:
		return float64(n), true
	case types.Double:
		return float64(n), true
	}
	return 0, false
}
