package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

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
		placed := placedRule{Rule: r, Position: i + 1, Declared: i < len(rules.Declared)}
		all = append(all, placed)
		if !placed.Declared && r.Name != q.Form.Edited() {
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
	if in.err != nil {
		return in.err
	}
	var err error
	if edited := q.Form.Edited(); edited != "" {
		_, err = q.scope.ReplaceRule(q.ctx, edited, r, typed.Get("before"))
	} else {
		_, err = q.scope.AddRule(q.ctx, r, typed.Get("before"))
	}
	return q.done("saved", err)
}

func removeRule(q *request) error {
	return q.done("removed", q.scope.RemoveRule(q.ctx, q.Form.values.Get("target")))
}
