package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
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

// editedRule returns one with no name if there is none.
func (q *request) editedRule() policy.Rule {
	for _, r := range q.scope.Definition().Stored.Rules {
		if r.Name == q.Form.Edited() {
			return r
		}
	}
	return policy.Rule{}
}

func showRules(q *request) error {
	if q.beginsEdit() {
		r := q.editedRule()
		if r.Name == "" {
			return gone("rule")
		}
		q.Form.fillRule(r)
	}
	rules := q.scope.Rules()
	p := rulesPage{Notes: rules.Notes}
	var all []placedRule
	for i, r := range slices.Concat(rules.Declared, rules.Rules) {
		if all = append(all, placedRule{r, i + 1, i < len(rules.Declared)}); !all[i].Declared && r.Name != q.Form.Edited() {
			p.Others = append(p.Others, r.Name)
		}
	}
	p.listing = paged(q, all, func(r placedRule) string { return r.Name })
	return show(q, "rules", "Rules", p)
}

// soleIn returns the one place in which a rule looks for its pattern, or "".
func soleIn(r policy.Rule) string {
	if in := slices.Compact(slices.Clone(r.In)); len(in) == 1 {
		return in[0]
	}
	return ""
}

func (f *form) fillRule(r policy.Rule) {
	f.fillSelector(r.Selector)
	f.fill(map[string]string{
		"name": r.Name, "action": string(r.Action), "callers": listed(r.Callers), "groups": listed(r.Groups), "when": r.When,
		"pattern": r.Pattern, "in": soleIn(r), "message": r.Message, "keep_arguments": onIf(r.KeepArguments),
	})
	for hint, value := range r.Annotations {
		f.values.Set("annotations."+hint, strconv.FormatBool(value))
	}
}

func saveRule(q *request) error {
	in, typed, was := q.read(""), q.Form.values, q.editedRule()
	r := policy.Rule{
		Name: in.text("name", inLine, was.Name), Action: policy.Action(in.Get("action")), Selector: in.selector(was.Selector),
		Callers: in.list("callers", was.Callers...), Groups: in.list("groups", was.Groups...), When: in.text("when", inBox, was.When),
		Pattern: typed.Get("pattern"), In: in.list("in"), Message: in.text("message", inLine, was.Message), KeepArguments: in.checked("keep_arguments"),
	}
	if r.Pattern == inLine.Replace(was.Pattern) { // not by text, since a space at its end counts
		r.Pattern = was.Pattern
	}
	if r.Pattern != "" && in.Get("in") == soleIn(was) {
		r.In = was.In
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
	if edited := q.Form.Edited(); err == nil && edited != "" {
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
