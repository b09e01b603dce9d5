package identity

import (
	"fmt"
	"slices"
)

// builtinNames are those that [Builtin] is given.
var builtinNames = []string{"stdio", "no-auth", "local", "environment", "first run"}

// CheckHolder checks the name of a new member or key. Rules and records know callers
// by name, so it cannot be that of a built-in one.
func CheckHolder(name string) error {
	if slices.Contains(builtinNames, name) {
		return fmt.Errorf("%q is the name of one of the gateway's own callers; choose another", name)
	}
	return CheckName(name)
}
