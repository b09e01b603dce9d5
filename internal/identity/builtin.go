package identity

import (
	"fmt"
	"slices"
)

// FileCaller stands in the records for whoever edited the config file.
const FileCaller = "config file"

// builtinNames are those that [Builtin] is given, and FileCaller.
var builtinNames = []string{"stdio", "no-auth", "local", "environment", "first run", FileCaller}

// CheckHolder checks the name of a new member or key. Rules and records know callers
// by name, so it cannot be that of a built-in one.
func CheckHolder(name string) error {
	if slices.Contains(builtinNames, name) {
		return fmt.Errorf("%q is the name of one of the gateway's own callers; choose another", name)
	}
	return CheckName(name)
}
