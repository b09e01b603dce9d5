package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A ticket is the task ID that a client gets: the server's own, sealed with the
// tool that began the task. A server sees all callers as one, so the ticket is
// what keeps a task to its caller, and to those who may still use that tool.
type ticket struct {
	ID      string       `json:"i"`
	Kind    wire.Kind    `json:"k,omitzero"`
	Name    string       `json:"n"`
	Exposed string       `json:"e"`
	Hints   policy.Hints `json:"h,omitzero"`
}

func (c *Client) ticketBinding(s *fleet.Server) []byte {
	return fmt.Appendf(nil, "task %q %q %q %q", c.Key.Workspace, c.Caller, s.Name, s.Address())
}

// ticketFor returns what the client calls a task of the source's.
func (from *source) ticketFor(id string) string {
	if from.ticket != "" {
		return from.ticket
	}
	t := from.target
	encoded, _ := json.Marshal(ticket{id, t.Kind, t.Name, t.Exposed, t.Hints}, wire.AsSent) // of strings and booleans
	return from.client.Gateway.Vault.Seal(encoded, from.client.ticketBinding(from.server))
}

func (c *Client) routeTask(ctx context.Context, params wire.Object) (t target, err error) {
	if err := c.NeedsTasks(); err != nil {
		return t, err
	}
	if t.server, t.ticket, err = c.unmark("taskId", params.Get("taskId")); err != nil {
		return t, err
	}
	var opened ticket
	if encoded, ok := c.Gateway.Vault.Unseal(t.ticket, c.ticketBinding(t.server)); !ok || json.Unmarshal(encoded, &opened, wire.AsSent) != nil {
		return t, wire.Errorf(wire.CodeInvalidParams, "the task was not found: its ID was changed, or was given to another caller")
	}
	t.Target = policy.Target{Kind: opened.Kind, Server: t.server.Name, Name: opened.Name, Exposed: opened.Exposed, Hints: opened.Hints}
	t.params = params.With("taskId", wire.String(opened.ID))
	return t, t.server.Ready(ctx)
}

// NeedsTasks returns an error unless the client has declared the Tasks extension.
func (c *Client) NeedsTasks() *wire.Error {
	if c.Capabilities.At("extensions", wire.ExtensionTasks) != nil {
		return nil
	}
	return missingCapability("this request", "extensions", wire.ExtensionTasks)
}

// WatchTask reports a task's changes of status until ctx ends or its server's
// stream does, when it calls lost. It fails if the server will not report them.
func (c *Client) WatchTask(ctx context.Context, id string, notify upstream.NotifyFunc, lost func()) error {
	const action = "tasks/subscribe"
	if err := c.reserve(ctx, action); err != nil {
		return err
	}
	t, err := c.routeTask(ctx, wire.Object{}.With("taskId", wire.String(id)))
	return c.follow(action, &t, err, func() error { return c.watchTask(ctx, &t, notify, lost) })
}

func (c *Client) watchTask(ctx context.Context, t *target, notify upstream.NotifyFunc, lost func()) error {
	lease, err := t.server.Acquire(&c.Client)
	if err != nil {
		return err
	}
	own, release := t.params.Get("taskId"), lease.Hold()
	outcome := make(chan error, 1)
	settle := func(err error) {
		select {
		case outcome <- err:
		default:
		}
	}
	go func() {
		defer release()
		granted := false
		declared := wire.Object{}.With(wire.MetaCapabilities, c.Capabilities.Without("roots").JSON())
		_ = lease.Conn.Listen(ctx, wire.Object{}.With("taskIds", wire.Array(own)), declared, func(accepted wire.Object) {
			granted = len(wire.Texts(accepted.Get("taskIds"))) > 0
			if granted {
				settle(nil)
			} else {
				settle(errNoTaskUpdates)
			}
		}, func(method string, params wire.Object) {
			if method != "notifications/tasks" || params.Text("taskId") != wire.Text(own) || !c.standing().May(t.Target) {
				return
			}
			if params, err := c.sourceOf(t).result(params); err == nil {
				notify(method, params)
			}
		})
		settle(errNoTaskUpdates)
		if granted {
			lost()
		}
	}()
	return <-outcome
}

var errNoTaskUpdates = errors.New("the server does not report on this task")
