package toolname

import "fmt"

// A Table maps names back to servers and tools. The zero value is an empty
// table with the default scheme. Once filled, it is safe for concurrent lookups.
type Table struct {
	// Scheme makes the names. Set it before the first Add.
	Scheme Scheme

	owners map[string]pair
}

type pair struct{ server, tool string }

// Add enters a server's tool and returns its name. Adding a pair again changes
// nothing. If another pair has the name, that pair keeps it and Add returns a
// [*CollisionError].
func (t *Table) Add(server, tool string) (string, error) {
	name, added := t.Scheme.Name(server, tool), pair{server, tool}
	if owner, taken := t.owners[name]; taken && owner != added {
		return "", &CollisionError{Name: name, Server: server, Tool: tool, OtherServer: owner.server, OtherTool: owner.tool}
	}
	if t.owners == nil {
		t.owners = map[string]pair{}
	}
	t.owners[name] = added
	return name, nil
}

// Lookup returns the server and tool that were added under name.
func (t *Table) Lookup(name string) (server, tool string, ok bool) {
	owner, ok := t.owners[name]
	return owner.server, owner.tool, ok
}

// A CollisionError reports two pairs whose names agree in both the readable
// part and the hash.
type CollisionError struct {
	Name                   string
	Server, Tool           string // the pair that was refused
	OtherServer, OtherTool string // the pair that has the name
}

// Error names both pairs, with at most 128 characters of each part.
func (e *CollisionError) Error() string {
	return fmt.Sprintf("toolname: tool %.128q of server %.128q cannot be named %q: tool %.128q of server %.128q has that name",
		e.Tool, e.Server, e.Name, e.OtherTool, e.OtherServer)
}
