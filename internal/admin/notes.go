package admin

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

// maxNoted bounds the globs that are tried against every tool.
const maxNoted = 200

// notesOn points out what matches nothing at present. It may be meant for later,
// so it is saved; but a mistyped deny would otherwise let calls through unnoticed.
func (s *Scope) notesOn(rules []policy.Rule) (notes []string) {
	var servers, groups []string
	for _, server := range s.Gateway.Fleet.Servers() {
		servers = append(servers, server.Name)
	}
	for _, m := range s.Definition().Members() {
		groups = append(groups, m.Groups...)
	}
	for _, k := range s.Keys() {
		groups = append(groups, k.Groups...)
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	tried, catchAll := 0, ""
	for _, rule := range rules {
		note := func(field string, globs []string, matches func(string) bool) {
			for _, glob := range globs {
				tried++
				if tried <= maxNoted && !matches(glob) {
					notes = append(notes, fmt.Sprintf("Rule %q: %q in its %s matches nothing at present.", rule.Name, glob, field))
				}
			}
		}
		among := func(names []string) func(string) bool {
			return func(glob string) bool {
				return slices.ContainsFunc(names, func(name string) bool { return policy.Match(glob, name) })
			}
		}
		note("servers", rule.Servers, among(servers))
		note("groups", rule.Groups, among(groups))
		note("tools", rule.Tools, func(glob string) bool {
			return s.anyTool(policy.Toolset{Selector: policy.Selector{Servers: rule.Servers, Tools: []string{glob}}})
		})
		if catchAll != "" && rule.Pattern == "" {
			notes = append(notes, fmt.Sprintf("Rule %q is never reached, since %q before it matches everything.", rule.Name, catchAll))
		} else if matchesEverything(rule) {
			catchAll = rule.Name
		}
	}
	return notes
}

func matchesEverything(r policy.Rule) bool {
	return reflect.DeepEqual(r, policy.Rule{Name: r.Name, Action: r.Action, Message: r.Message, KeepArguments: r.KeepArguments})
}
