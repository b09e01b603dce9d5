package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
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

func showTool(q *request) error { return q.showTried(nil) }

func (q *request) showTried(attempt *admin.Attempt) error {
	tool, err := q.scope.Tool(q.r.PathValue("name"))
	if err != nil {
		return err
	}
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
	for _, member := range wire.Members(schema.Get("properties")) {
		property := wire.Members(member.Value)
		all = append(all, parameter{member.Name, property.Text("type"), property.Text("description"), required[member.Name]})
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

func tryTool(confirmed bool) handler {
	return func(q *request) error {
		attempt, err := q.scope.Try(q.ctx, q.r.PathValue("name"), q.read("").arguments(), confirmed)
		if err != nil {
			return err
		}
		return q.showTried(&attempt)
	}
}
