package admin_test

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// Over HTTP, an export would have to outgrow the sockets' buffers to be caught running.
func TestAPersonsExportEndsWithTheirAccess(t *testing.T) {
	ctx := t.Context()
	for name, end := range map[string]func(*admin.Root, *admin.Scope) error{
		"removal":  func(_ *admin.Root, s *admin.Scope) error { return s.RemoveMember(ctx, "ann") },
		"deletion": func(r *admin.Root, _ *admin.Scope) error { return r.DeleteWorkspace(ctx, "team") },
		"demotion": func(_ *admin.Root, s *admin.Scope) error {
			_, err := s.SetMember(ctx, "ann", identity.Member{})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			gw, cfg, err := app.Open(ctx, app.Options{ConfigOptional: true, Data: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
			must(err)
			defer gw.Close()
			must(gw.Start(ctx, cfg))
			root, err := gw.Admin.Root(identity.Builtin("local", identity.Admin), "")
			must(err)
			_, err = root.CreateWorkspace(ctx, "team")
			must(err)
			team, err := root.In("team")
			must(err)
			for _, member := range []string{"ann", "bob", "kim"} {
				_, err = team.SetMember(ctx, member, identity.Member{Role: "admin"})
				must(err)
			}
			records, err := gw.Admin.Records(ctx, gw.Registry.Keys.Person("team", "ann"), "team", "audit.export")
			must(err)

			read := 0
			for _, err = range records.Export(ctx, audit.Filter{}) {
				if err != nil {
					break
				}
				read++
				must(end(root, team))
			}
			if refusal, ok := errors.AsType[*admin.Error](err); !ok || refusal.Status != 403 || read != 1 {
				t.Errorf("the export gave %d records and ended with %v, want 1 and a refusal", read, err)
			}
		})
	}
}
