package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// loginWait is how long a request waits for the login that a person has agreed
// to make. Many clients give up after a minute.
const loginWait = 50 * time.Second

// loginTool is listed while a server waits for the caller to log in. Such a
// server may list nothing, and then no other call could lead to its login.
const loginToolName = "gateway_login"

var loginTool = wire.Object{}.
	With("name", wire.String(loginToolName)).
	With("title", wire.String("Connect an account")).
	With("description", wire.String("Has the user connect their account on a server that needs one. "+
		"That server's tools appear afterwards. "+statusToolName+" says which servers need it.")).
	With("inputSchema", wire.Value(`{"type":"object","properties":{"server":{"type":"string"}},"required":["server"]}`)).
	With("annotations", wire.Value(`{"destructiveHint":false,"idempotentHint":true}`)).
	JSON()

var bothTools = slices.Concat(statusTool, []byte(","), loginTool)

// MayUse reports whether the policy leaves a key anything of a server.
func (g *Gateway) MayUse(key *identity.Caller, server string) bool {
	rules := g.Rules()
	return rules.Policy.For(rules.Subject(&key.Key)).MayUseServer(server)
}

// loginAdvice says how the client gets an account on a server. The link is ""
// if there is none that it could use.
func (c *Client) loginAdvice(server string) (advice, link string) {
	s := c.Gateway.Fleet.Server(server)
	switch {
	case c.Gateway.Link == nil:
		return fmt.Sprintf("Ask the user to run `mcp-gateway login %s --stdio` in a terminal, with the --config and --data of this gateway if it has any.", server), ""
	case s != nil && s.Config().OAuth.Shared && c.Caller != identity.LocalUser:
		return fmt.Sprintf("Its account is the whole workspace's. An administrator connects it at %s", c.Gateway.Link(c.Key, server)), ""
	}
	link = c.Gateway.Link(c.Key, server)
	return "Ask the user to open this link, which works only for them: " + link, link
}

// withLogin adds the advice to an error that a login would cure.
func (c *Client) withLogin(err error) error {
	u, ok := errors.AsType[*fleet.Unavailable](err)
	if !ok || !u.NeedsLogin || u.Link != "" {
		return err
	}
	told := *u
	advice, link := c.loginAdvice(u.Server)
	told.Sentence, told.Link = u.Sentence+" "+advice, link
	return &told
}

// forwardOrLogIn forwards a request. If that needs a login, and the client can
// send its user to one, it waits for that and forwards the request again.
func (req *Request) forwardOrLogIn(ctx context.Context) (Reply, error) {
	reply, err := req.forward(ctx)
	if err == nil {
		return reply, nil
	}
	if err = req.Client.withLogin(err); wire.HasRounds(req.Method) && req.invite(ctx, err) {
		reply, err = req.forward(ctx)
		err = req.Client.withLogin(err)
	}
	return reply, err
}

func (c *Client) opensLinks() bool { return wire.IsObject(c.Capabilities.At("elicitation", "url")) }

// invite reports whether the user has logged in, as an error asked.
func (req *Request) invite(ctx context.Context, err error) bool {
	c, servers := req.Client, req.Client.Gateway.Fleet
	u, ok := errors.AsType[*fleet.Unavailable](err)
	if !ok || u.Link == "" || u.Failure.MayHaveRun || !c.opensLinks() {
		return false
	}
	before := servers.ServerFor(c.Caller, u.Server)
	answer, err := req.Ask(ctx, "elicitation/create", wire.Object{}.
		With("mode", wire.String("url")).
		With("url", wire.String(u.Link)).
		With("message", wire.String(fmt.Sprintf("Connect your account on server %q.", u.Server))))
	if err != nil || answer.Text("action") != "accept" {
		return false
	}
	for timeout := time.After(loginWait); ; {
		changed := servers.LoginsChanged()
		if servers.ServerFor(c.Caller, u.Server) != before { // as a login replaces it
			return true
		}
		select {
		case <-changed:
		case <-timeout:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// login serves the tool gateway_login.
func (req *Request) login(ctx context.Context) (wire.Object, error) {
	c, name := req.Client, req.Params.Object("arguments").Text("server")
	ready := func() error {
		if s := c.server(name); s != nil {
			return c.withLogin(s.Ready(ctx))
		}
		return noServer(name)
	}
	err := ready()
	if req.invite(ctx, err) {
		err = ready()
	}
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("Server %q is ready, and its tools are listed.", name)
	if s := c.server(name); s != nil && s.HasAccount() && s.TakesLogins() {
		advice, _ := c.loginAdvice(name)
		text += " To change or disconnect the account: " + advice
	}
	return textResult(text), nil
}
