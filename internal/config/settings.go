package config

import (
	"cmp"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
)

// Settings are the parts of a workspace that only a gateway administrator sets.
// Each section comes whole from one place, and is nil where it is not given.
type Settings struct {
	Limits    *Limits    `json:"limits,omitempty"`
	Audit     *Audit     `json:"audit,omitempty"`
	Approvals *Approvals `json:"approvals,omitempty"`
}

// Limits bound a workspace's calls.
type Limits struct {
	Workspace limit.Limit `json:"workspace,omitzero" doc:"For all calls together."`
	Key       limit.Limit `json:"key,omitzero" doc:"For each key, unless it has its own."`
	Server    limit.Limit `json:"server,omitzero" doc:"For each server, unless it has its own."`
}

// Audit says what the audit log keeps.
type Audit struct {
	Arguments bool     `json:"arguments,omitempty" doc:"Keep the arguments of every call."`
	Retention Duration `json:"retention,omitzero" doc:"Delete records older than this, such as 90d. The default deletes nothing."`
}

// Approvals says how calls are held.
type Approvals struct {
	Wait    Duration `json:"wait,omitzero" doc:"How long a call waits for its decision. The default is 45s."`
	Expire  Duration `json:"expire,omitzero" doc:"How long a request lasts, and again its decision. The default is 1h."`
	Webhook *Webhook `json:"webhook,omitempty"`
}

// A Webhook announces held calls.
type Webhook struct {
	URL    string `json:"url" doc:"Only its origin is ever returned."`
	Secret string `json:"secret,omitempty" doc:"Signs each message. It is never returned."`
}

// Or fills in the sections that s does not give.
func (s Settings) Or(other Settings) Settings {
	return Settings{Limits: cmp.Or(s.Limits, other.Limits), Audit: cmp.Or(s.Audit, other.Audit), Approvals: cmp.Or(s.Approvals, other.Approvals)}
}

// WithDefaults returns the settings in force, which have every section.
func (s Settings) WithDefaults() Settings {
	s = s.Or(Settings{new(Limits), new(Audit), new(Approvals)})
	limits, approvals := *s.Limits, *s.Approvals
	limits.Key = limits.Key.Or(limit.Limit{Concurrency: 2000})
	limits.Workspace = limits.Workspace.Or(limit.Limit{Concurrency: 10_000})
	approvals.Wait = cmp.Or(approvals.Wait, Duration(45*time.Second)) // many clients give up after 60
	approvals.Expire = cmp.Or(approvals.Expire, Duration(time.Hour))
	return Settings{&limits, s.Audit, &approvals}
}

// Check returns an *invalid.Error if the settings cannot be used.
func (s Settings) Check() error {
	s = s.WithDefaults()
	err := cmp.Or(
		invalid.Within("limits.workspace", s.Limits.Workspace.Check()),
		invalid.Within("limits.key", s.Limits.Key.Check()),
		invalid.Within("limits.server", s.Limits.Server.Check()))
	if hook := s.Approvals.Webhook; hook != nil {
		err = cmp.Or(err,
			invalid.Within("approvals.webhook.url", checkURL(hook.URL)),
			invalid.Within("approvals.webhook.secret", approval.CheckSecret(hook.Secret)))
	}
	if s.Audit.Retention != 0 && s.Audit.Retention < Duration(time.Hour) {
		// "6m" is six minutes, and whoever wrote it meant months.
		err = cmp.Or(err, invalid.Field("audit.retention", "it must be at least 1h; m is minutes, so write six months as 183d"))
	}
	if s.Approvals.Wait > Duration(time.Hour) {
		err = cmp.Or(err, invalid.Field("approvals.wait", "it can be at most 1h"))
	}
	return err
}
