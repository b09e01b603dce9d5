// Package workspace keeps each workspace running as it is defined: by the config
// file, and by what administrators have stored. Requests read only memory. A
// change goes to the store, and every process that shares it follows from there.
package workspace

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

// A Workspace owns servers, keys, rules and records, and shares none with another.
type Workspace struct {
	Name    string
	Created time.Time // zero for the default one
	Gateway *gateway.Gateway
	Pins    *review.Pins

	definition atomic.Pointer[Definition]
}

// Definition returns the one in force.
func (w *Workspace) Definition() *Definition { return w.definition.Load() }

func (r *Registry) newWorkspace(name string, created time.Time) *Workspace {
	log := r.log
	if name != identity.DefaultWorkspace {
		log = log.With("workspace", name)
	}
	w := &Workspace{Name: name, Created: created, Pins: &review.Pins{Workspace: name, Store: r.Store, Audit: r.Audit}}
	w.Gateway = &gateway.Gateway{
		Fleet: fleet.New(name, r.Store, w.Pins, log), Desk: approval.NewDesk(name, r.Store, log),
		Audit: r.Audit, Vault: r.Store.Vault, Logins: r.logins, Tracer: r.tracer,
	}
	w.Gateway.Fleet.Memory = r.Memory.NewShare()
	if r.Store.Shared() {
		w.Gateway.ShareRates(func(bucket string, rate limit.Rate, want int) (int, time.Duration, error) {
			ctx, cancel := context.WithTimeout(context.Background(), syncPatience)
			defer cancel()
			return r.Store.Draw(ctx, name+" "+bucket, rate.Calls, rate.Per, want)
		})
	}
	w.definition.Store(&Definition{})
	return w
}

func (w *Workspace) close() {
	w.Gateway.Desk.Close()
	w.Gateway.Fleet.Close()
}
