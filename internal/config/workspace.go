package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

// A Workspace is what the file declares for one workspace.
type Workspace struct {
	// Servers is sorted by name.
	Servers  []Server
	Members  map[string]identity.Member
	Toolsets map[string]policy.Toolset
	Rules    []policy.Rule
	Settings Settings
}

var workspaceKeys = []string{"mcpServers", "members", "toolsets", "rules", "limits", "audit", "approvals"}

// Declared returns what the file says of a workspace. The top level is the
// default workspace, and its settings hold wherever the file gives no others.
func (c *Config) Declared(workspace string) Workspace {
	if workspace == identity.DefaultWorkspace {
		return c.Workspace
	}
	w := c.Others[workspace]
	w.Settings = w.Settings.Or(c.Settings)
	return w
}

// Names reports whether the file declares a workspace.
func (c *Config) Names(workspace string) bool {
	_, found := c.Others[workspace]
	return found || workspace == identity.DefaultWorkspace
}

// WorkspaceNames returns the workspaces that the file declares.
func (c *Config) WorkspaceNames() []string {
	return append(slices.Sorted(maps.Keys(c.Others)), identity.DefaultWorkspace)
}

// workspaces reads the top level and each member of "workspaces".
func (s Source) workspaces(f *file, cfg *Config) error {
	top, err := f.serverMembers()
	if err != nil {
		return err
	}
	r := &reader{file: f}
	cfg.Workspace = s.workspace(r, f.root, top, cfg)
	if !f.ours {
		return r.err
	}
	for _, n := range r.members(f.root.get("workspaces")) {
		if err := CheckName(n.key); err != nil {
			r.fail(n, "the name of a workspace: %v", err)
		} else if n.key == identity.DefaultWorkspace {
			r.fail(n, "the default workspace is the top level of the file; move this there")
		}
		r.known(n, workspaceKeys...)
		if cfg.Others == nil {
			cfg.Others = map[string]Workspace{}
		}
		cfg.Others[n.key] = s.workspace(r, n, r.members(n.get("mcpServers")), cfg)
	}
	return r.err
}

func (s Source) workspace(r *reader, n *node, entries []*node, cfg *Config) (w Workspace) {
	servers, skipped, err := s.resolveAll(r.file, entries)
	r.err = cmp.Or(r.err, err)
	cfg.Skipped = append(cfg.Skipped, skipped...)
	for _, server := range servers {
		w.Servers = append(w.Servers, server.Server)
	}
	slices.SortFunc(w.Servers, func(a, b Server) int { return strings.Compare(a.Name, b.Name) })
	if !r.ours {
		r.refuseGovernance(n)
		return w
	}

	decode(r, n.get("toolsets"), &w.Toolsets)
	for _, toolset := range r.members(n.get("toolsets")) {
		if !toolset.is(mapping) {
			r.fail(toolset, "a toolset needs servers, tools or read_only; write {} for one that has everything")
		}
		r.check(toolset, cmp.Or(CheckName(toolset.key), w.Toolsets[toolset.key].Check()))
	}
	decode(r, n.get("members"), &w.Members)
	for _, member := range r.members(n.get("members")) {
		m := w.Members[member.key]
		r.check(member, cmp.Or(identity.CheckMemberName(member.key), m.Check()))
		if _, declared := w.Toolsets[m.Toolset]; m.Toolset != "" && !declared {
			r.fail(member.get("toolset"), "this workspace's \"toolsets\" has none of that name")
		}
	}
	decode(r, n.get("rules"), &w.Rules)
	r.check(n.get("rules"), policy.CheckRules(w.Rules))
	w.Settings = r.workspaceSettings(n)
	return w
}

// governanceFields tell our sections from a client's own of the same name. They
// are found in the section or in one of its items.
var governanceFields = map[string][]string{
	"workspaces": workspaceKeys,
	"members":    {"role", "groups", "toolset"},
	"toolsets":   {"servers", "tools", "prompts", "resources", "read_only"},
	"rules":      {"action", "when"},
	"limits":     {"workspace", "key", "server"},
	"sign_in":    {"provider", "clients", "workloads"},
	"audit":      {"arguments", "retention"},
	"approvals":  {"wait", "expire", "webhook"},
}

// refuseGovernance fails a client's file that tries to govern. Such a file is
// read leniently, so a mistyped rule would silently let calls through.
func (r *reader) refuseGovernance(root *node) {
	for _, section := range root.items {
		isOurs := func(n *node) bool { return n.hasAny(governanceFields[section.key]...) }
		if isOurs(section) || slices.ContainsFunc(section.items, isOurs) {
			r.fail(section, "%q is read only from the gateway's own YAML file; `mcp-gateway import` copies the servers there, and a JSON file can be renamed to end in .yaml", section.key)
		}
	}
}

func (r *reader) workspaceSettings(n *node) (s Settings) {
	limits := n.get("limits")
	if n == r.root {
		limits = limits.without("max_message_size").without("memory")
	}
	decode(r, given(limits), &s.Limits)
	decode(r, given(n.get("audit")), &s.Audit)
	decode(r, given(n.get("approvals")), &s.Approvals)
	if hook := n.get("approvals").get("webhook"); r.err == nil && s.Approvals != nil && s.Approvals.Webhook != nil {
		s.Approvals.Webhook = &Webhook{URL: r.setting(hook.get("url")), Secret: r.setting(hook.get("secret"))}
	}
	r.check(n, s.Check())
	return s
}
