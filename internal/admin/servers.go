package admin

import (
	"context"
	"maps"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/traffic"
)

// A Server describes one. Of its URL it has the origin only, and of its headers the names.
type Server struct {
	fleet.Status
	Declared bool        `json:"declared" doc:"It comes from the config file, and is read-only here."`
	Headers  []string    `json:"header_names,omitempty"`
	Changes  string      `json:"changes" enum:"review,accept"`
	Limit    limit.Limit `json:"limit,omitzero"`
	Accounts int         `json:"accounts,omitempty" doc:"How many are connected on it."`
	Shared   bool        `json:"shared_account,omitempty" doc:"One login serves the whole workspace."`
}

// ServerDetails add a server's tools.
type ServerDetails struct {
	Server
	ToolList []Tool           `json:"tool_list"`
	Traffic  []traffic.Minute `json:"traffic,omitempty" doc:"The last 30 minutes, oldest first. Absent if they had no call."`
}

// Servers are a workspace's, in order of name.
type Servers struct {
	Servers     []Server `json:"servers"`
	ConfigError string   `json:"config_error,omitempty" doc:"Why the config file's latest edit was not applied. For gateway administrators only."`
}

// Servers returns the workspace's.
func (s *Scope) Servers(ctx context.Context) Servers {
	s.Gateway.Fleet.Settle(ctx, "")
	all, accounts := Servers{Servers: []Server{}, ConfigError: s.FileError()}, s.Gateway.Fleet.Accounts()
	for _, server := range s.Gateway.Fleet.Servers() {
		all.Servers = append(all.Servers, describeServer(server, accounts[server.Name]))
	}
	return all
}

// FileError is the ConfigError of Servers.
func (s *Scope) FileError() string {
	if !isRoot(s.caller) { // the file is about other workspaces too
		return ""
	}
	return s.ConfigError()
}

func describeServer(server *fleet.Server, accounts int) Server {
	entry := server.Config()
	d := Server{
		Status: server.AdminStatus(), Declared: entry.AddedAs == "", Headers: slices.Sorted(maps.Keys(entry.Header)),
		Changes: "review", Limit: entry.Limit, Accounts: accounts, Shared: entry.OAuth.Shared,
	}
	if entry.AcceptChanges {
		d.Changes = "accept"
	}
	return d
}

// Server returns one server, with its tools.
func (s *Scope) Server(ctx context.Context, name string) (ServerDetails, error) {
	if server := s.Gateway.Fleet.Server(name); server != nil {
		server.Settle(ctx)
	}
	return s.ServerNow(ctx, name)
}

// ServerNow is Server, without the wait for one that is starting.
func (s *Scope) ServerNow(ctx context.Context, name string) (ServerDetails, error) {
	server := s.Gateway.Fleet.Server(name)
	if server == nil {
		return ServerDetails{}, notFound("server", name)
	}
	return ServerDetails{
		Server:   describeServer(server, s.Gateway.Fleet.Accounts()[name]),
		ToolList: toolsOf(server.Listing(&fleet.Client{})),
		Traffic:  s.Registry.Charts(ctx, s.Workspace, server)[0],
	}, nil
}

// RetryServer checks a server now, and returns how it is then.
func (s *Scope) RetryServer(ctx context.Context, name string) (ServerDetails, error) {
	if server := s.Gateway.Fleet.Server(name); server != nil {
		server.Recheck(ctx)
	}
	return s.Server(ctx, name)
}
