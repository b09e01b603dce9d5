package admin

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Records is access to the audit records of one workspace.
type Records struct {
	actor
	workspace string
	since     time.Time
}

// Records admits a reader of a workspace's records, or with "" of the gateway's
// own. Those of a deleted workspace are for gateway administrators only, even if
// another has taken its name.
func (s *Service) Records(ctx context.Context, c *identity.Caller, name, action string) (Records, error) {
	all := Records{actor: actor{s, c}, workspace: name}
	if name == "" {
		_, err := s.Root(c, action)
		return all, err
	}
	scope, err := s.In(c, name, action)
	switch {
	case err == nil && !isRoot(c):
		all.since = scope.Created
	case err != nil && isRoot(c): // there is no such workspace, but one may have left records
		if left, searchErr := all.Search(ctx, audit.Filter{}, 0, 1); searchErr != nil || len(left.Records) > 0 {
			err = searchErr
		}
	}
	return all, err
}

func (r Records) narrow(f audit.Filter) audit.Filter {
	if f.Since.Before(r.since) {
		f.Since = r.since
	}
	if w := r.Registry.Get(r.workspace); w != nil {
		f.Server, f.Tool = resolveTool(w.Gateway.Fleet, f.Server, f.Tool)
	}
	return f
}

// A Page is records, newest first.
type Page struct {
	Records []audit.Record `json:"records"`
	Next    int64          `json:"next,omitempty" doc:"Give it as before, for the next page. Absent on the last."`
}

// Search returns a page of the records before an ID, or with 0 of the newest.
func (r Records) Search(ctx context.Context, f audit.Filter, before int64, limit int) (Page, error) {
	records, next, err := r.Registry.Audit.Search(ctx, r.workspace, r.narrow(f), before, limit)
	return Page{append([]audit.Record{}, records...), next}, err
}

// Export yields the records, oldest first.
func (r Records) Export(ctx context.Context, f audit.Filter) iter.Seq2[*audit.Record, error] {
	return r.whileValid(r.Registry.Audit.Each(ctx, r.workspace, r.narrow(f)))
}

// Tail yields the last records and then each new one, as audit.Log.Follow does.
func (r Records) Tail(ctx context.Context, f audit.Filter, backlog int) iter.Seq2[*audit.Record, error] {
	return r.whileValid(r.Registry.Audit.Follow(ctx, r.workspace, r.narrow(f), backlog))
}

// whileValid ends a stream when its reader's access does.
func (r Records) whileValid(records iter.Seq2[*audit.Record, error]) iter.Seq2[*audit.Record, error] {
	return func(yield func(*audit.Record, error) bool) {
		for record, err := range records {
			if lost := r.checkAccess(); lost != nil {
				record, err = nil, lost
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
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
