package workspace

import (
	"context"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/traffic"
)

// shareCharts lets other replicas' charts include this one's calls.
func (r *Registry) shareCharts(ctx context.Context) {
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		var changed []store.Minute
		for _, w := range r.All() {
			for _, s := range w.Gateway.Fleet.Servers() {
				for _, m := range s.Traffic.Changed() {
					m.Workspace, m.Server = w.Name, s.Name
					changed = append(changed, m)
				}
			}
		}
		if changed != nil {
			_ = r.Store.ShareMinutes(ctx, changed, time.Now().Unix()/60-2*traffic.Minutes) // a chart may lack a few calls
		}
	}
}

// Charts returns the recent calls of each of some servers, at all replicas.
func (r *Registry) Charts(ctx context.Context, w *Workspace, servers ...*fleet.Server) (charts [][]traffic.Minute) {
	others := map[string][]store.Minute{}
	if r.Store.Shared() {
		var names []string
		for _, s := range servers {
			names = append(names, s.Name)
		}
		minutes, _ := r.Store.OthersMinutes(ctx, w.Name, names) // a server's state matters more than its chart
		for _, m := range minutes {
			others[m.Server] = append(others[m.Server], m)
		}
	}
	for _, s := range servers {
		charts = append(charts, s.Traffic.Recent(others[s.Name]...))
	}
	return charts
}
