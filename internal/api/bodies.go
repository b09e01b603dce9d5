package api

import (
	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/approval"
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
