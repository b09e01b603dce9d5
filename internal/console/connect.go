package console

import (
	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

type connectPage struct {
	Clients  []snippet.Client
	Client   snippet.Client
	ByKey    bool
	Snippet  string
	Accounts listing[signin.OwnAccount]
}

// Endpoint is the URL that clients are given.
func (q *request) Endpoint() string { return q.SignIn.Base + "/mcp" }

func showConnect(q *request) error {
	p := connectPage{Clients: snippet.Clients, Client: snippet.Clients[0]}
	if client, found := snippet.Find(q.query.Get("client")); found {
		p.Client = client
	}
	// With a provider, people have no key unless they ask for one.
	by, key := q.query.Get("by"), ""
	p.ByKey = !q.SignIn.Open && (by == "key" || by == "" && !q.SignIn.HasProvider())
	if p.ByKey {
		key = snippet.Placeholder
	}
	p.Snippet = p.Client.Snippet(q.Endpoint(), key)
	accounts, more := admin.Cut(q.browser.Accounts(q.Workspace), q.window())
	p.Accounts = listing[signin.OwnAccount]{accounts, q.pager(more)}
	return show(q, "connect", "Connect", p)
}

func disconnect(q *request) error {
	return q.done("disconnected", q.browser.Disconnect(q.Workspace, q.Form.Get("target")))
}
