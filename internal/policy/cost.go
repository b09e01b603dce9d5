package policy

import (
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// A condition's work is counted rather than timed, so that a busy gateway
// decides as an idle one does.
const (
	baseSteps    = 1_000_000 // that any condition may take
	stepsPerByte = 8         // more, for each byte of arguments
	bytesPerStep = 16        // of text that is read; text that is made costs four times as much
)

func (e *evaluation) spend(steps int) {
	e.steps -= steps
	if e.steps < 0 {
		e.refuse("its condition takes too many steps on these arguments")
	}
}

// charge pays for the work that a call is about to do.
func (e *evaluation) charge(function string, args []ref.Val) {
	switch function {
	case operators.Add, overloads.Size: // lists are joined and counted unread
		e.spend(len(textOf(args[0])) / bytesPerStep)
		if list, ok := args[len(args)-1].(traits.Lister); ok && function == operators.Add {
			e.spend(int(list.Size().(types.Int)))
		}
		return
	case "@nullIsAbsent":
		return
	case overloads.Matches:
		e.spend(len(textOf(args[0])) / 4)
	case "indexOf", "lastIndexOf":
		e.spend(len(textOf(args[0])) / bytesPerStep * (len(textOf(args[1])) / 4))
	case "replace":
		e.spend(strings.Count(textOf(args[0]), textOf(args[1])) * len(textOf(args[2])) / 4)
	case "join":
		if list, ok := args[0].(traits.Lister); ok && len(args) == 2 {
			e.spend(int(list.Size().(types.Int)) * len(textOf(args[1])) / 4)
		}
	}
	for _, arg := range args {
		e.weigh(arg)
	}
}

// weigh pays for reading all of a value.
func (e *evaluation) weigh(v ref.Val) {
	switch v := v.(type) {
	case types.String:
		e.spend(len(v) / bytesPerStep)
	case types.Bytes:
		e.spend(len(v) / 4)
	case *object:
		e.spend(len(v.raw) / 4)
	case *types.Optional:
		if v.HasValue() {
			e.weigh(v.GetValue())
		}
	case traits.Iterable:
		m, isMap := v.(traits.Mapper)
		for it := v.Iterator(); it.HasNext() == types.True; {
			next := it.Next()
			e.weigh(next)
			if isMap {
				e.weigh(m.Get(next))
			}
			e.spend(1)
		}
	}
}

func textOf(v ref.Val) string {
	s, _ := v.(types.String)
	return string(s)
}
