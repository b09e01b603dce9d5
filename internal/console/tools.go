package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func showTools(q *request) error {
	tools, more := q.scope.Tools(q.window())
	return show(q, "tools", "Tools", listing[admin.Tool]{tools, q.pager(more)})
}

type toolPage struct {
	admin.ToolDetails
	Parameters []parameter
	Callers    []callers
	Attempt    *admin.Attempt
	Texts      []string // of the attempt's result
	IsError    bool
}

// A parameter is a property of a tool's input schema.
type parameter struct {
	Name, Type, Description string
	Required                bool
}

// callers are the first of those who have one kind of access.
type callers struct {
	Label string
	Names []string
	More  int
}

func someCallers(label string, names []string) callers {
	shown := min(len(names), pageSize)
	return callers{label, names[:shown], len(names) - shown}
}

func (q *request) tool() (admin.ToolDetails, error) {
	var keyless []identity.Key
	if anyone := identity.Builtin("no-auth", identity.Client); q.SignIn.Open && q.Workspace == anyone.Workspace {
		keyless = append(keyless, anyone.Key)
	}
	return q.scope.Tool(q.r.PathValue("name"), keyless...)
}

func showTool(q *request) error {
	tool, err := q.tool()
	if err != nil {
		return err
	}
	return q.showTried(tool, nil)
}

func (q *request) showTried(tool admin.ToolDetails, attempt *admin.Attempt) error {
	p := toolPage{ToolDetails: tool, Parameters: parametersOf(tool.Definition), Attempt: attempt, Callers: []callers{
		someCallers("Allowed", tool.Allowed), someCallers("May be held", tool.Held), someCallers("Denied", tool.Denied),
	}}
	if attempt != nil {
		result := wire.Members(attempt.Result)
		p.IsError = wire.IsTrue(result.Get("isError"))
		for _, content := range wire.Elements(result.Get("content")) {
			if text := wire.Members(content).Text("text"); text != "" {
				p.Texts = append(p.Texts, text)
			}
		}
		if len(p.Texts) > pageSize || len(attempt.Result) > maxShown && p.Texts != nil {
			p.Texts = []string{strings.Join(p.Texts, "\n\n")} // to be cut as one
		}
	}
	q.Form.fill(map[string]string{"arguments": blankArguments(p.Parameters)})
	return show(q, "tool", tool.Exposed, p)
}

func parametersOf(definition wire.Value) (all []parameter) {
	schema := wire.Members(wire.Members(definition).Get("inputSchema"))
	required := map[string]bool{}
	for _, name := range wire.Elements(schema.Get("required")) {
		required[wire.Text(name)] = true
	}
	properties, room := wire.Members(schema.Get("properties")), maxShown
	for i, member := range properties {
		if room <= 0 {
			return append(all, parameter{Name: "…", Description: "and " + count(len(properties)-i) + " more, not shown."})
		}
		room -= len(member.Name) + len(member.Value) + 100 // for its markup
		property := wire.Members(member.Value)
		all = append(all, parameter{Name: member.Name, Type: property.Text("type"), Description: property.Text("description"), Required: required[member.Name]})
	}
	return all
}

// blankArguments has the required ones, for a person to fill in.
func blankArguments(parameters []parameter) string {
	blanks := map[string]string{"number": "0", "integer": "0", "boolean": "false", "array": "[]", "object": "{}"}
	var members []string
	for _, p := range parameters {
		if p.Required {
			members = append(members, fmt.Sprintf("\n  %s: %s", hidden.Reveal(string(wire.String(p.Name))), cmp.Or(blanks[p.Type], `""`)))
		}
	}
	if members == nil {
		return "{}"
	}
	return "{" + strings.Join(members, ",") + "\n}"
}

// tryTool looks the tool up first, so that a result is shown even if the call made it go away.
func tryTool(q *request) error {
	tool, err := q.tool()
	if err != nil {
		return err
	}
	confirmed := ""
	if q.Form.Get("do") == "confirm" {
		confirmed = q.Form.Get("asked")
	}
	attempt, err := q.scope.Try(q.ctx, tool.Exposed, q.read("").arguments(), confirmed)
	if err != nil {
		return err
	}
	return q.showTried(tool, &attempt)
}
