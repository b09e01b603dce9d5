package console

import (
	"cmp"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

func (r *reader) selector(stored policy.Selector) policy.Selector {
	return policy.Selector{
		Servers: r.list("servers", stored.Servers...), Tools: r.list("tools", stored.Tools...),
		Prompts: r.list("prompts", stored.Prompts...), Resources: r.list("resources", stored.Resources...),
	}
}

func (f *form) fillSelector(s policy.Selector) {
	f.fill(map[string]string{"servers": listed(s.Servers), "tools": listed(s.Tools), "prompts": listed(s.Prompts), "resources": listed(s.Resources)})
}

func showToolsets(q *request) error {
	names := paged(q, q.scope.ToolsetNames(), func(name string) string { return name })
	p := listing[admin.NamedToolset]{Pager: names.Pager}
	for _, name := range names.Items {
		p.Items = append(p.Items, q.scope.Toolset(name))
	}
	if q.beginsEdit() {
		t, found := q.scope.Definition().Toolsets()[q.Form.Edited()]
		if !found {
			return gone("toolset")
		}
		q.Form.fillSelector(t.Selector)
		q.Form.fill(map[string]string{"read_only": onIf(t.ReadOnly)})
	}
	return show(q, "toolsets", "Toolsets", p)
}

func saveToolset(q *request) error {
	in := q.read("")
	was, exists := q.scope.Definition().Toolsets()[q.saved()]
	t := policy.Toolset{Selector: in.selector(was.Selector), ReadOnly: in.checked("read_only")}
	err := cmp.Or(q.checkSaved("toolset", exists), in.err)
	if err == nil {
		_, err = q.scope.SetToolset(q.ctx, q.saved(), t)
	}
	return q.done("saved", err)
}

func removeToolset(q *request) error {
	return q.done("removed", q.scope.RemoveToolset(q.ctx, q.Form.Get("target")))
}
