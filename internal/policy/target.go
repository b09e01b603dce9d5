package policy

import (
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Target is what a request would use.
type Target struct {
	Kind    wire.Kind
	Server  string
	Name    string // the server's own name, URI or URI template
	Exposed string // a tool's or prompt's namespaced name, whichever door the request came by
	Hints   Hints
}

func (t *Target) isResource() bool { return t.Kind >= wire.Resources }

// Hints are what a tool's annotations claim.
type Hints struct{ ReadOnly, Destructive, Idempotent, OpenWorld bool }

var hintNames = [...]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}

func (h Hints) values() [len(hintNames)]bool {
	return [...]bool{h.ReadOnly, h.Destructive, h.Idempotent, h.OpenWorld}
}

// HintsOf reads a tool's annotations. A hint that is absent or malformed has the
// schema's default. Two of those defaults concern only tools that write, so a
// read-only tool is idempotent and not destructive unless it says otherwise.
func HintsOf(annotations wire.Value) Hints {
	o := wire.Members(annotations)
	hint := func(name string, otherwise bool) bool {
		v := string(o.Get(name))
		return v == "true" || v != "false" && otherwise
	}
	readOnly := hint("readOnlyHint", false)
	return Hints{readOnly, hint("destructiveHint", !readOnly), hint("idempotentHint", readOnly), hint("openWorldHint", true)}
}
