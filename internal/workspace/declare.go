package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

// Declare puts a config file in force, and records in each workspace what is
// different. A workspace that the file stops naming stays, with what is stored of it.
func (r *Registry) Declare(ctx context.Context, cfg *config.Config) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range cfg.WorkspaceNames() {
		if r.Get(name) != nil || !r.serves(name) {
			continue
		}
		record := audit.Record{Action: "workspace.create", Caller: identity.FileCaller, Target: name}
		if err := r.change(ctx, record, func(e *Edit) error { return e.CreateWorkspace(name) }); err != nil && !errors.Is(err, ErrExists) {
			return fmt.Errorf("create the workspace %s: %w", name, err)
		}
	}
	occasion := "The file was edited: "
	if !r.declared {
		occasion = "At start, the file "
	}
	r.config, r.declared = cfg, true
	r.Memory.SetLimit(cfg.Memory)
	for _, w := range r.All() {
		before := w.Definition()
		r.redefine(w, before.Stored, everything)
		if changes := differences(before, w.Definition()); changes != nil && r.serves(w.Name) {
			// A failure is logged. It must not keep a stricter file from being applied.
			_ = r.Audit.Add(&audit.Record{
				Workspace: w.Name, Action: "config.apply", Caller: identity.FileCaller, Decision: allowed, Outcome: audit.OK,
				Detail: occasion + strings.Join(changes, ", ") + ".",
			})
		}
	}
	return nil
}

// differences names what was added, changed or removed. Contents may hold secrets.
func differences(before, after *Definition) []string {
	a, b := before.Declared, after.Declared
	rule, server := func(r policy.Rule) string { return r.Name }, func(s config.Server) string { return s.Name }
	all := slices.Concat(
		compare("server", byName(a.Servers, server), byName(b.Servers, server)),
		compare("member", a.Members, b.Members),
		compare("toolset", a.Toolsets, b.Toolsets))
	rules := compare("rule", byName(a.Rules, rule), byName(b.Rules, rule))
	for what, same := range map[string]bool{
		"the order of rules": rules != nil || reflect.DeepEqual(a.Rules, b.Rules), "settings": reflect.DeepEqual(a.Settings, b.Settings),
		"egress": before.Egress.Equal(after.Egress), "group mappings": slices.Equal(before.Mappings, after.Mappings),
	} {
		if !same {
			all = append(all, "changed "+what)
		}
	}
	slices.Sort(all)
	return append(rules, all...)
}

func byName[T any](items []T, name func(T) string) map[string]T {
	named := map[string]T{}
	for _, item := range items {
		named[name(item)] = item
	}
	return named
}

func compare[T any](kind string, before, after map[string]T) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(overlay(before, after))) {
		old, had := before[name]
		now, has := after[name]
		what := fmt.Sprintf("%s %q", kind, name)
		if r, isRule := any(now).(policy.Rule); isRule && has {
			what += " (" + string(r.Action) + ")"
		}
		switch {
		case !has:
			changes = append(changes, "removed "+what)
		case !had:
			changes = append(changes, "added "+what)
		case !reflect.DeepEqual(old, now):
			changes = append(changes, "changed "+what)
		}
	}
	return changes
}
