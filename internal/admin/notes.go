package admin

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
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
	for m := range maps.Values(s.Definition().Members()) {
		groups = append(groups, m.Groups...)
	}
	for _, k := range s.Keys() {
		groups = append(groups, k.Groups...)
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	tried, last := 0, ""
	for _, rule := range rules {
		note := func(field string, globs []string, matches func(string) bool) {
			for _, glob := range globs {
				if tried++; tried <= maxNoted && !matches(glob) {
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
		if last != "" && rule.Pattern == "" {
			notes = append(notes, fmt.Sprintf("Rule %q is never reached, since %q before it matches everything.", rule.Name, last))
		} else if reflect.DeepEqual(policy.Rule{Name: rule.Name, Action: rule.Action, Message: rule.Message, KeepArguments: rule.KeepArguments}, rule) {
			last = rule.Name
		}
	}
	return notes
}

// resolveTool takes a tool as rules and clients spell it, as server/name or
// ext_server_name, and returns its server and own name. It leaves others as they are.
func resolveTool(servers *fleet.Fleet, server, tool string) (string, string) {
	if server != "" {
		return server, tool
	}
	if name, own, ok := strings.Cut(tool, "/"); ok && servers.Server(name) != nil {
		return name, own
	}
	s := servers.Server(catalog.Suspect(tool))
	if s == nil {
		return server, tool
	}
	if l := s.Listing(&fleet.Client{}); l != nil {
		if item := l.Find(wire.Tools, tool, true); item != nil {
			return s.Name, item.Name
		}
	}
	return s.Name, catalog.Unlisted(s.Name, tool, true).Name
}
