package admin

import (
	"cmp"
	"context"
	"errors"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// SettingsInForce are a workspace's settings, with defaults filled in.
type SettingsInForce struct {
	config.Settings
	Declared config.Settings `json:"declared" doc:"What the config file gives. Those sections are read-only here."`
	Stored   config.Settings `json:"stored" doc:"What was set here, without defaults."`
}

// Settings returns the workspace's.
func (s *Scope) Settings() SettingsInForce {
	d := s.Definition()
	return SettingsInForce{Settings: withoutSecrets(d.Settings()), Declared: withoutSecrets(d.Declared.Settings), Stored: withoutSecrets(d.Stored.Settings)}
}

func withoutSecrets(s config.Settings) config.Settings {
	if s.Approvals != nil && s.Approvals.Webhook != nil {
		s.Approvals = new(*s.Approvals)
		s.Approvals.Webhook = &config.Webhook{URL: upstream.Server{URL: s.Approvals.Webhook.URL}.Origin()}
	}
	return s
}

// keepUnshown lets a webhook be sent back as it is shown, without losing the rest.
func keepUnshown(given *config.Webhook, stored config.Settings) {
	if stored.Approvals == nil || stored.Approvals.Webhook == nil {
		return
	}
	if given.URL == withoutSecrets(stored).Approvals.Webhook.URL {
		given.URL = stored.Approvals.Webhook.URL
	}
	given.Secret = cmp.Or(given.Secret, stored.Approvals.Webhook.Secret)
}

// SetSettings replaces the sections that are given, and keeps the others. It is
// not for a workspace's administrators, whom the limits bind and the log watches.
func (r *Root) SetSettings(ctx context.Context, name string, given config.Settings) (SettingsInForce, error) {
	s, err := r.in(name)
	if err != nil {
		return SettingsInForce{}, err
	}
	if a := given.Approvals; a != nil && a.Webhook != nil {
		keepUnshown(a.Webhook, s.Definition().Stored.Settings)
	}
	if err := given.Check(); err != nil {
		return SettingsInForce{}, err
	}
	if a := given.Approvals; a != nil && a.Webhook != nil {
		err := s.Definition().WebhookGuard(a.Webhook.URL).CheckURL(egress.Confidential(ctx), a.Webhook.URL)
		if blocked, ok := errors.AsType[*egress.BlockedError](err); ok {
			return SettingsInForce{}, invalid.Within("approvals.webhook.url", blocked)
		}
	}
	err = s.edit(ctx, "settings.set", "", func(e *workspace.Edit, d *workspace.Definition) error {
		switch file := d.Declared.Settings; {
		case given.Limits != nil && file.Limits != nil:
			return declared("section", "limits")
		case given.Audit != nil && file.Audit != nil:
			return declared("section", "audit")
		case given.Approvals != nil && file.Approvals != nil:
			return declared("section", "approvals")
		}
		e.Record.Detail = describe(withoutSecrets(given))
		return e.SetSettings(s.Workspace, given.Or(d.Stored.Settings))
	})
	return s.Settings(), err
}
