package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// Rules are a workspace's, in the order in which they are tried.
type Rules struct {
	Declared []policy.Rule `json:"declared" doc:"From the config file. They are read-only here, and come first."`
	Rules    []policy.Rule `json:"rules"`
	Notes    []string      `json:"notes,omitempty" doc:"What matches nothing at present, or is never reached."`
}

// Rules returns the workspace's.
func (s *Scope) Rules() Rules {
	d := s.Definition()
	return Rules{
		Declared: append([]policy.Rule{}, d.Declared.Rules...),
		Rules:    append([]policy.Rule{}, d.Stored.Rules...),
		Notes:    s.notesOn(slices.Concat(d.Declared.Rules, d.Stored.Rules)),
	}
}

func ruleNamed(name string) func(policy.Rule) bool {
	return func(r policy.Rule) bool { return r.Name == name }
}

// SetRules replaces all the stored rules.
func (s *Scope) SetRules(ctx context.Context, rules []policy.Rule) (Rules, error) {
	if err := invalid.Within("rules", policy.CheckRules(rules)); err != nil {
		return Rules{}, err
	}
	err := s.edit(ctx, "rule.set", "", func(e *workspace.Edit, d *workspace.Definition) error {
		for i, r := range rules {
			if slices.ContainsFunc(d.Declared.Rules, ruleNamed(r.Name)) {
				return conflict("rules[%d].name: %v", i, declared("rule", r.Name))
			}
		}
		e.Record.Detail = describeRules(rules...)
		return e.SetRules(s.Workspace, rules)
	})
	return s.Rules(), err
}

// AddRule adds a rule before the named one, or last if before is "".
func (s *Scope) AddRule(ctx context.Context, rule policy.Rule, before string) (Rules, error) {
	return s.placeRule(ctx, "rule.add", rule, before, func(d *workspace.Definition) ([]policy.Rule, int, error) {
		rules := slices.Clone(d.Stored.Rules)
		return rules, len(rules), full("rules", len(rules), policy.MaxRules)
	})
}

// ReplaceRule puts a rule in the place of a stored one, or else before the named one.
func (s *Scope) ReplaceRule(ctx context.Context, name string, rule policy.Rule, before string) (Rules, error) {
	return s.placeRule(ctx, "rule.replace", rule, before, func(d *workspace.Definition) ([]policy.Rule, int, error) {
		return withoutRule(d, name)
	})
}

// placeRule stores a rule among those that others returns: before the named one,
// or else at the position that others returns.
func (s *Scope) placeRule(ctx context.Context, action string, rule policy.Rule, before string, others func(*workspace.Definition) ([]policy.Rule, int, error)) (Rules, error) {
	if fault, ok := errors.AsType[*invalid.Error](policy.CheckRules([]policy.Rule{rule})); ok {
		return Rules{}, invalid.Field(strings.TrimPrefix(fault.Field, "[0]."), "%s", fault.Problem)
	}
	err := s.edit(ctx, action, rule.Name, func(e *workspace.Edit, d *workspace.Definition) error {
		rules, at, err := others(d)
		if before != "" {
			at = slices.IndexFunc(rules, ruleNamed(before))
		}
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(slices.Concat(d.Declared.Rules, rules), ruleNamed(rule.Name)):
			return conflict("name: there is a rule %q already", rule.Name)
		case at < 0:
			return invalid.Field("before", "there is no stored rule %.64q, and the config file's rules always come first", before)
		}
		e.Record.Detail = fmt.Sprintf("At position %d: %s", at+1, describeRules(rule))
		return e.SetRules(s.Workspace, slices.Insert(rules, at, rule))
	})
	return s.Rules(), err
}

// withoutRule returns the other stored rules, and where the named one stood.
func withoutRule(d *workspace.Definition, name string) ([]policy.Rule, int, error) {
	if at := slices.IndexFunc(d.Stored.Rules, ruleNamed(name)); at >= 0 {
		return slices.Delete(slices.Clone(d.Stored.Rules), at, at+1), at, nil
	} else if slices.ContainsFunc(d.Declared.Rules, ruleNamed(name)) {
		return nil, 0, declared("rule", name)
	}
	return nil, 0, notFound("rule", name)
}

// RemoveRule removes a stored rule.
func (s *Scope) RemoveRule(ctx context.Context, name string) error {
	return s.edit(ctx, "rule.remove", name, func(e *workspace.Edit, d *workspace.Definition) error {
		rules, _, err := withoutRule(d, name)
		if err != nil {
			return err
		}
		return e.SetRules(s.Workspace, rules)
	})
}

// describeRules leaves out patterns, which may spell the very secret that they guard.
func describeRules(rules ...policy.Rule) string {
	rules = slices.Clone(rules)
	for i := range rules {
		if rules[i].Pattern != "" {
			rules[i].Pattern = "[redacted]"
		}
	}
	return describe(rules)
}
