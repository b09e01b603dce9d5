package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

// The bodies that only wrap something of package admin's.
type (
	// Workspaces answers GET /workspaces.
	Workspaces struct {
		Workspaces []admin.Workspace `json:"workspaces"`
	}
	// WorkspaceRequest is the body of POST /workspaces.
	WorkspaceRequest struct {
		Name string `json:"name" doc:"1 to 24 of a-z, 0-9 and -."`
	}
	// Tools answers GET /tools.
	Tools struct {
		Tools []admin.Tool `json:"tools"`
		More  bool         `json:"more" doc:"Others follow these."`
	}
	// Keys answers GET /keys.
	Keys struct {
		Keys []identity.Key `json:"keys"`
	}
	// Members answers GET /members.
	Members struct {
		Members []admin.NamedMember `json:"members"`
	}
	// Accounts answers GET /accounts.
	Accounts struct {
		Accounts []admin.Account `json:"accounts"`
	}
	// Toolsets answers GET /toolsets.
	Toolsets struct {
		Toolsets []admin.NamedToolset `json:"toolsets"`
	}
	// RuleList is the body of PUT /rules.
	RuleList struct {
		Rules []policy.Rule `json:"rules"`
	}
	// HeldCalls answers GET /approvals.
	HeldCalls struct {
		Approvals []*approval.Request `json:"approvals"`
	}
	// Verdict is the body of a decision on a held call.
	Verdict struct {
		Reason string `json:"reason,omitempty" doc:"For the record. The caller is told it if the call is denied."`
	}
	// Reviews answers GET /reviews.
	Reviews struct {
		Reviews []*review.Review `json:"reviews"`
	}
	// Reviewed is the body of an approval of a server's changes.
	Reviewed struct {
		Digest string `json:"digest,omitempty" doc:"Approve only if the changes are still those of this digest."`
	}
)

func get(path, id, summary string) route {
	return route{pattern: "GET " + path, id: id, summary: summary}
}

func create(path, id, summary string) route {
	return route{pattern: "POST " + path, id: id, summary: summary, status: http.StatusCreated}
}

func do(pattern, id, summary string) route { return route{pattern: pattern, id: id, summary: summary} }

func (s *server) gatewayRoutes() {
	register(s, anyAdmin, get("/me", "key.self", "Describe the key that makes this request"),
		func(_ context.Context, c *identity.Caller, _ *none) (*body[identity.Key], error) {
			return answer(c.Key, nil)
		})

	register(s, root, get("/workspaces", "workspace.list", "List the workspaces"),
		func(_ context.Context, r *admin.Root, _ *none) (*body[Workspaces], error) {
			return answer(Workspaces{r.Workspaces()}, nil)
		})
	register(s, root, create("/workspaces", "workspace.create", "Create a workspace"),
		func(ctx context.Context, r *admin.Root, in *body[WorkspaceRequest]) (*body[admin.Workspace], error) {
			return answer(r.CreateWorkspace(ctx, in.Body.Name))
		})
	register(s, scope, get("", "workspace.get", "Describe a workspace"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[admin.Workspace], error) {
			return answer(w.Describe(), nil)
		})
	register(s, root, do("DELETE /workspaces/{ws}", "workspace.delete", "Delete a workspace and all it owns, but for its audit records"),
		func(ctx context.Context, r *admin.Root, in *struct {
			Name string `path:"ws"`
		}) (*none, error) {
			return nil, r.DeleteWorkspace(ctx, in.Name)
		})

	register(s, scope, get("/settings", "settings.get", "Show the limits, and the settings of audit and approvals"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[admin.SettingsInForce], error) {
			return answer(w.Settings(), nil)
		})
	register(s, root, do("PATCH /workspaces/{ws}/settings", "settings.set", "Replace the given sections of the settings"),
		func(ctx context.Context, r *admin.Root, in *struct {
			Name string `path:"ws"`
			Body config.Settings
		}) (*body[admin.SettingsInForce], error) {
			return answer(r.SetSettings(ctx, in.Name, in.Body))
		})

	register(s, root, get("/keys", "key.list-gateway", "List the gateway administrators' keys"),
		func(_ context.Context, r *admin.Root, _ *none) (*body[Keys], error) {
			return answer(Keys{r.Keys()}, nil)
		})
	register(s, root, create("/keys", "key.create-gateway", "Create a gateway administrator's key"),
		func(ctx context.Context, r *admin.Root, in *body[admin.RootKeyRequest]) (*body[admin.NewKey], error) {
			return answer(r.CreateKey(ctx, in.Body))
		})
	register(s, root, do("DELETE /keys/{id}", "key.revoke-gateway", "Revoke a gateway administrator's key"),
		func(ctx context.Context, r *admin.Root, in *byID) (*none, error) { return nil, r.RevokeKey(ctx, in.ID) })
}

func (s *server) serverRoutes() {
	register(s, scope, get("/servers", "server.list", "List the servers, with the state of each"),
		func(ctx context.Context, w *admin.Scope, _ *none) (*body[admin.Servers], error) {
			return answer(w.Servers(ctx), nil)
		})
	register(s, scope, create("/servers", "server.add", "Probe a server and add it"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.ServerRequest]) (*body[admin.ServerDetails], error) {
			return answer(w.AddServer(ctx, in.Body))
		})
	register(s, scope, do("POST /probes", "server.probe", "Say what adding a server would give, and save nothing"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.ServerRequest]) (*body[admin.Probe], error) {
			return answer(w.ProbeServer(ctx, in.Body))
		})
	register(s, scope, do("POST /servers/{name}/retry", "server.retry", "Check a server now"),
		func(ctx context.Context, w *admin.Scope, in *named) (*body[admin.ServerDetails], error) {
			return answer(w.RetryServer(ctx, in.Name))
		})
	register(s, scope, get("/servers/{name}", "server.get", "Describe a server and its tools"),
		func(ctx context.Context, w *admin.Scope, in *named) (*body[admin.ServerDetails], error) {
			return answer(w.Server(ctx, in.Name))
		})
	register(s, scope, do("PATCH /servers/{name}", "server.update", "Change an added server"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[admin.ServerUpdate]) (*body[admin.ServerDetails], error) {
			return answer(w.UpdateServer(ctx, in.Name, in.Body))
		})
	register(s, scope, do("DELETE /servers/{name}", "server.remove", "Remove an added server"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveServer(ctx, in.Name)
		})

	register(s, scope, get("/tools", "tool.list", "Search the tools of all servers"),
		func(_ context.Context, w *admin.Scope, in *struct {
			Query  string `query:"q" maxLength:"200" doc:"Words that must all be in a tool's names or the start of its description."`
			Offset int    `query:"offset" minimum:"0"`
			Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
		}) (*body[Tools], error) {
			tools, more := w.Tools(admin.Window(*in))
			return answer(Tools{tools, more}, nil)
		})
	register(s, scope, get("/tools/{name}", "tool.get", "Describe a tool, by its name on /mcp, and say who may use it"),
		func(_ context.Context, w *admin.Scope, in *named) (*body[admin.ToolDetails], error) {
			return answer(w.Tool(in.Name))
		})
}

func (s *server) accessRoutes() {
	register(s, scope, get("/keys", "key.list", "List the keys"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[Keys], error) {
			return answer(Keys{w.Keys()}, nil)
		})
	register(s, scope, create("/keys", "key.create", "Create a key, and show it once"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.KeyRequest]) (*body[admin.NewKey], error) {
			return answer(w.CreateKey(ctx, in.Body))
		})
	register(s, scope, do("DELETE /keys/{id}", "key.revoke", "Revoke a key at once, by its ID or the SHA-256 of its text"),
		func(ctx context.Context, w *admin.Scope, in *byID) (*none, error) {
			return nil, w.RevokeKey(ctx, in.ID)
		})

	register(s, scope, get("/members", "member.list", "List the members"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[Members], error) {
			return answer(Members{w.Members()}, nil)
		})
	register(s, scope, do("PUT /members/{name}", "member.set", "Add or replace a member"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[identity.Member]) (*body[admin.NamedMember], error) {
			return answer(w.SetMember(ctx, in.Name, in.Body))
		})
	register(s, scope, do("DELETE /members/{name}", "member.remove", "Remove a member, and revoke their keys"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveMember(ctx, in.Name)
		})

	register(s, scope, get("/accounts", "account.list", "List the accounts that are connected on servers"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[Accounts], error) {
			return answer(Accounts{w.Accounts()}, nil)
		})
	register(s, scope, do("DELETE /accounts/{id}", "account.disconnect", "Disconnect an account"),
		func(ctx context.Context, w *admin.Scope, in *byID) (*none, error) {
			return nil, w.RemoveAccount(ctx, in.ID)
		})

	register(s, scope, get("/toolsets", "toolset.list", "List the toolsets"),
		func(ctx context.Context, w *admin.Scope, _ *none) (*body[Toolsets], error) {
			return answer(Toolsets{w.Toolsets(ctx)}, nil)
		})
	register(s, scope, do("PUT /toolsets/{name}", "toolset.set", "Add or replace a toolset"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[policy.Toolset]) (*body[admin.NamedToolset], error) {
			return answer(w.SetToolset(ctx, in.Name, in.Body))
		})
	register(s, scope, do("DELETE /toolsets/{name}", "toolset.remove", "Remove a toolset that nobody is bound to"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveToolset(ctx, in.Name)
		})
}

func (s *server) policyRoutes() {
	register(s, scope, get("/rules", "rule.list", "List the rules in order"),
		func(_ context.Context, w *admin.Scope, _ *none) (*body[admin.Rules], error) {
			return answer(w.Rules(), nil)
		})
	register(s, scope, do("PUT /rules", "rule.set", "Replace all the stored rules"),
		func(ctx context.Context, w *admin.Scope, in *body[RuleList]) (*body[admin.Rules], error) {
			return answer(w.SetRules(ctx, in.Body.Rules))
		})
	register(s, scope, create("/rules", "rule.add", "Add a rule"),
		func(ctx context.Context, w *admin.Scope, in *struct {
			Before string `query:"before" doc:"The rule to put it before. The default is last."`
			Body   policy.Rule
		}) (*body[admin.Rules], error) {
			return answer(w.AddRule(ctx, in.Body, in.Before))
		})
	register(s, scope, do("PUT /rules/{name}", "rule.replace", "Replace a stored rule"),
		func(ctx context.Context, w *admin.Scope, in *struct {
			Name   string `path:"name"`
			Before string `query:"before" doc:"The rule to put it before. The default is where it stood."`
			Body   policy.Rule
		}) (*body[admin.Rules], error) {
			return answer(w.ReplaceRule(ctx, in.Name, in.Body, in.Before))
		})
	register(s, scope, do("DELETE /rules/{name}", "rule.remove", "Remove a rule"),
		func(ctx context.Context, w *admin.Scope, in *named) (*none, error) {
			return nil, w.RemoveRule(ctx, in.Name)
		})
	register(s, scope, do("POST /policy/test", "rule.test", "Explain a decision without making the call"),
		func(ctx context.Context, w *admin.Scope, in *body[admin.Trial]) (*body[gateway.Explanation], error) {
			return answer(w.TestPolicy(ctx, in.Body))
		})
}

func (s *server) decisionRoutes() {
	register(s, scope, get("/approvals", "approval.list", "List the held calls"),
		func(ctx context.Context, w *admin.Scope, _ *none) (*body[HeldCalls], error) {
			all, err := w.Approvals(ctx)
			return answer(HeldCalls{all}, err)
		})
	register(s, scope, get("/approvals/{id}", "approval.get", "Show a held call with its arguments"),
		func(ctx context.Context, w *admin.Scope, in *byID) (*body[*approval.Request], error) {
			return answer(w.Approval(ctx, in.ID))
		})
	for verb, state := range map[string]approval.State{"approve": approval.Approved, "deny": approval.Denied} {
		register(s, scope, do("POST /approvals/{id}/"+verb, "approval."+verb, "Mark a held call as "+string(state)),
			func(ctx context.Context, w *admin.Scope, in *struct {
				ID   string `path:"id"`
				Body *Verdict
			}) (*body[*approval.Request], error) {
				return answer(w.Decide(ctx, in.ID, state, cmp.Or(in.Body, new(Verdict)).Reason))
			})
	}

	register(s, scope, get("/reviews", "review.list", "Show the changed definitions that wait, as diffs"),
		func(ctx context.Context, w *admin.Scope, in *struct {
			Server string `query:"server"`
		}) (*body[Reviews], error) {
			all, err := w.Reviews(ctx, in.Server)
			return answer(Reviews{all}, err)
		})
	register(s, scope, do("POST /reviews/{name}/approve", "review.approve", "Approve a server's changes"),
		func(ctx context.Context, w *admin.Scope, in *namedBody[*Reviewed]) (*body[*review.Review], error) {
			return answer(w.ApproveChanges(ctx, in.Name, cmp.Or(in.Body, new(Reviewed)).Digest))
		})
}
