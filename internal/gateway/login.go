package gateway

import (
	"context"
	"crypto/rand"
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

const loginToolName = "gateway_login"

// loginTool is listed while a server waits for the caller to log in. Such a
// server may list nothing, and then no other call could lead to its login.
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
		return "Ask the user to run this in a terminal: " + c.Gateway.Command(server), ""
	case s != nil && s.Config().OAuth.Shared && c.Caller != identity.LocalUser:
		return "An administrator connects the account at " + c.Gateway.Link(c.Key, server), ""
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
	err = req.Client.withLogin(err)
	if wire.HasRounds(req.Method) && req.invite(ctx, err) {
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
	place, err := c.placeToWait()
	if err != nil {
		return false
	}
	defer place.Release()
	before, id := servers.ServerFor(c.Caller, u.Server), wire.Object{}.With("elicitationId", wire.String(rand.Text()))
	req.Invited = true
	answer, err := req.Ask(ctx, "elicitation/create", slices.Clone(id).
		With("mode", wire.String("url")).
		With("url", wire.String(u.Link)).
		With("message", wire.String(fmt.Sprintf("Connect your account on server %q.", u.Server))))
	if err != nil || answer.Text("action") != "accept" || !c.awaitLogin(ctx, before) {
		return false
	}
	if c.Session != nil { // only the revisions with sessions have this
		req.Notify("notifications/elicitation/complete", id)
	}
	return true
}

// awaitLogin reports whether the client's server was replaced in time, as it is by a login.
func (c *Client) awaitLogin(ctx context.Context, before *fleet.Server) bool {
	if before == nil {
		return false
	}
	servers, timeout := c.Gateway.Fleet, time.After(loginWait)
	for {
		changed := servers.LoginsChanged()
		if servers.ServerFor(c.Caller, before.Name) != before {
			return true
		}
		select {
		case <-changed:
		case <-timeout:
			return false
		case <-c.Gateway.Open.Done():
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
	if name == "" {
		return nil, wire.Errorf(wire.CodeInvalidParams, `the argument "server" must be the name of a server`)
	}
	err := ready()
	if req.invite(ctx, err) {
		err = ready()
	}
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("Server %q is ready, and its tools are listed.", name)
	if s := c.server(name); s != nil && s.MayAskForLogin() {
		advice, _ := c.loginAdvice(name)
		text += " An account on it can be connected, changed or disconnected. " + advice
	}
	return textResult(text), nil
}
