package workspace

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/config"
)

// fileCaller stands in the records for whoever edited the config file.
const fileCaller = "config file"

// Declare puts a config file in force, and records in each workspace what is
// different. A workspace that the file stops naming stays, with what is stored of it.
func (r *Registry) Declare(ctx context.Context, cfg *config.Config) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range cfg.WorkspaceNames() {
		if r.Get(name) != nil || !r.serves(name) {
			continue
		}
		record := audit.Record{Action: "workspace.create", Caller: fileCaller, Target: name}
		if err := r.change(ctx, record, func(e *Edit) error { return e.CreateWorkspace(name) }); err != nil && !errors.Is(err, ErrExists) {
			return fmt.Errorf("create the workspace %s: %w", name, err)
		}
	}
	r.config = cfg
	for _, w := range r.All() {
		before := w.Definition()
		r.redefine(w, before.Stored, everything)
		if sections := differences(before, w.Definition()); sections != nil && r.serves(w.Name) {
			// A failure is logged. It must not keep a stricter file from being applied.
			_ = r.Audit.Add(&audit.Record{
				Workspace: w.Name, Action: "config.apply", Caller: fileCaller, Decision: allowed, Outcome: audit.OK,
				Detail: "From the file: " + strings.Join(sections, ", ") + ".",
			})
		}
	}
	return nil
}

func differences(before, after *Definition) (sections []string) {
	a, b := before.Declared, after.Declared
	for _, section := range []struct {
		name string
		same bool
	}{
		{"servers", reflect.DeepEqual(a.Servers, b.Servers)},
		{"members", reflect.DeepEqual(a.Members, b.Members)},
		{"toolsets", reflect.DeepEqual(a.Toolsets, b.Toolsets)},
		{"rules", reflect.DeepEqual(a.Rules, b.Rules)},
		{"settings", reflect.DeepEqual(a.Settings, b.Settings)},
		{"egress", before.Egress.Equal(after.Egress)},
	} {
		if !section.same {
			sections = append(sections, section.name)
		}
	}
	return sections
}
