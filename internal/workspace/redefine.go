package workspace

import (
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/policy"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// A part is what must be put in force again after a change.
type part int

const (
	governance part = 1 << iota
	servers
	everything = governance | servers
)

// redefine needs r.mu. The rules go first, so that no new server is ever without them.
func (r *Registry) redefine(w *Workspace, stored Stored, changed part) {
	cfg := r.config
	d := &Definition{Declared: cfg.Declared(w.Name), Stored: stored, Egress: cfg.Egress.In(w.Name), InFile: cfg.Names(w.Name)}
	d.Mappings = cfg.SignIn.MappingsOf(w.Name)
	if before := w.definition.Swap(d); before.retention() != d.retention() {
		select {
		case r.pruneNow <- struct{}{}:
		default:
		}
	}
	if changed&governance != 0 {
		w.govern(&r.Keys)
	}
	if changed&servers != 0 && r.serves(w.Name) {
		w.Gateway.Fleet.Apply(&config.Config{Workspace: config.Workspace{Servers: d.servers(r.only)}, Egress: d.Egress, MaxMessageSize: cfg.MaxMessageSize}, stored.Logins)
	}
}

// govern puts the definition's rules in force.
func (w *Workspace) govern(keys *identity.Keyring) {
	d := w.Definition()
	members, settings := d.Members(), d.Settings()
	options := approval.Options{Wait: time.Duration(settings.Approvals.Wait), Lifetime: time.Duration(settings.Approvals.Expire)}
	if hook := settings.Approvals.Webhook; hook != nil {
		options.Webhook = &approval.Webhook{URL: hook.URL, Secret: hook.Secret, Guard: d.WebhookGuard(hook.URL)}
	}
	w.Gateway.Desk.Configure(options)
	w.Gateway.SetRules(gateway.Rules{
		Policy:  policy.New(slices.Concat(d.Declared.Rules, d.Stored.Rules), d.Toolsets()),
		Members: members, Limits: *settings.Limits, KeepArguments: settings.Audit.Arguments,
	})
	keys.SetMembers(w.Name, members)
}
