package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

func (r *reader) selector() policy.Selector {
	return policy.Selector{Servers: r.list("servers"), Tools: r.list("tools"), Prompts: r.list("prompts"), Resources: r.list("resources")}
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
	if name := q.Form.Get("edit"); name != "" && q.r.Method == http.MethodGet {
		t := q.scope.Toolset(name)
		q.Form.fillSelector(t.Selector)
		q.Form.fill(map[string]string{"read_only": onIf(t.ReadOnly)})
	}
	return show(q, "toolsets", "Toolsets", p)
}

func saveToolset(q *request) error {
	in := q.read("")
	t := policy.Toolset{Selector: in.selector(), ReadOnly: in.checked("read_only")}
	name, err := q.saving("toolset", func(name string) bool { return slices.Contains(q.scope.ToolsetNames(), name) })
	if err = cmp.Or(err, in.err); err == nil {
		_, err = q.scope.SetToolset(q.ctx, name, t)
	}
	return q.done("saved", err)
}

func removeToolset(q *request) error {
	return q.done("removed", q.scope.RemoveToolset(q.ctx, q.Form.Get("target")))
}

type placedRule struct {
	policy.Rule
	Position int
	Declared bool
}

type rulesPage struct {
	listing[placedRule]
	Notes  []string
	Others []string // the stored rules, but for the one being edited
}

func showRules(q *request) error {
	rules := q.scope.Rules()
	p := rulesPage{Notes: rules.Notes}
	var all []placedRule
	for i, r := range slices.Concat(rules.Declared, rules.Rules) {
		if all = append(all, placedRule{r, i + 1, i < len(rules.Declared)}); all[i].Declared {
			continue
		} else if r.Name != q.Form.values.Get("edit") {
			p.Others = append(p.Others, r.Name)
		} else if q.r.Method == http.MethodGet {
			q.Form.fillRule(r)
		}
	}
	p.listing = paged(q, all, func(r placedRule) string { return r.Name })
	return show(q, "rules", "Rules", p)
}

func (f *form) fillRule(r policy.Rule) {
	f.fillSelector(r.Selector)
	f.fill(map[string]string{
		"name": r.Name, "action": string(r.Action), "callers": listed(r.Callers), "groups": listed(r.Groups), "when": r.When,
		"pattern": r.Pattern, "message": r.Message, "keep_arguments": onIf(r.KeepArguments),
	})
	if len(r.In) == 1 {
		f.values.Set("in", r.In[0])
	}
	for hint, value := range r.Annotations {
		f.values.Set("annotations."+hint, strconv.FormatBool(value))
	}
}

func saveRule(q *request) error {
	in, typed := q.read(""), q.Form.values
	r := policy.Rule{
		Name: in.Get("name"), Action: policy.Action(in.Get("action")), Callers: in.list("callers"), Groups: in.list("groups"), Selector: in.selector(),
		When: in.Get("when"), Pattern: typed.Get("pattern"), In: in.list("in"), Message: in.Get("message"), KeepArguments: in.checked("keep_arguments"),
	}
	for name := range typed {
		if hint, ok := strings.CutPrefix(name, "annotations."); ok && in.Get(name) != "" {
			if r.Annotations == nil {
				r.Annotations = map[string]bool{}
			}
			r.Annotations[hint] = in.Get(name) == "true"
		}
	}
	err := in.err
	if edited := typed.Get("edit"); err == nil && edited != "" {
		_, err = q.scope.ReplaceRule(q.ctx, edited, r, typed.Get("before"))
	} else if err == nil {
		_, err = q.scope.AddRule(q.ctx, r, typed.Get("before"))
	}
	return q.done("saved", err)
}

func removeRule(q *request) error {
	return q.done("removed", q.scope.RemoveRule(q.ctx, q.Form.values.Get("target")))
}

func showTester(q *request) error {
	q.Form.fill(map[string]string{"tool": q.query.Get("tool")})
	return q.showTested(nil)
}

func (q *request) showTested(e *gateway.Explanation) error {
	return show(q, "test", "Test the policy", e)
}

func testPolicy(q *request) error {
	in := q.read("")
	t := admin.Trial{
		Caller: in.Get("caller"), Groups: in.list("groups"), Server: in.Get("server"),
		Tool: in.Get("tool"), Prompt: in.Get("prompt"), Resource: in.Get("resource"), Arguments: in.arguments(),
	}
	if in.err != nil {
		return in.err
	}
	explanation, err := q.scope.TestPolicy(q.ctx, t)
	if err != nil {
		return err
	}
	return q.showTested(&explanation)
}
