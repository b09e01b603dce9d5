//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// An errand is one thing that a client does, and how often in a hundred.
type errand struct {
	name    string
	percent int
	run     func(ctx context.Context, c *client, server string) error
}

var errands = []errand{
	{"a small call", 45, func(ctx context.Context, c *client, server string) error {
		return c.call(ctx, server, "echo", "hello", "hello")
	}},
	{"a large call", 2, func(ctx context.Context, c *client, server string) error {
		text := strings.Repeat("a \"quoted\" line\n", 16<<10)
		return c.call(ctx, server, "echo", text, text)
	}},
	{"a call with progress", 10, func(ctx context.Context, c *client, server string) error {
		return c.call(ctx, server, "progress", "step", "step")
	}},
	{"a cancelled call", 4, func(ctx context.Context, c *client, server string) error {
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		if err := c.call(ctx, server, "hang", "", "nothing"); ctx.Err() == nil {
			return fmt.Errorf("it ended early: %w", err)
		}
		return nil
	}},
	{"a list", 10, func(ctx context.Context, c *client, _ string) error {
		list, err := c.ListTools(ctx, nil)
		if err == nil && len(list.Tools) < len(servers) {
			err = fmt.Errorf("it has %d tools", len(list.Tools))
		}
		return err
	}},
	{"an elicitation", 6, func(ctx context.Context, c *client, _ string) error {
		// On the other transports a question is refused while other clients' calls run.
		return errors.Join(c.call(ctx, "modern", "interview", "", "yes+yes"), c.call(ctx, "legacy", "interview", "", "yes+yes"))
	}},
	{"a session with a subscription", 5, func(ctx context.Context, c *client, server string) error {
		own, err := c.user.connect(ctx, c.version)
		if err != nil {
			return err
		}
		defer own.Close()
		return errors.Join(own.Subscribe(ctx, &mcp.SubscribeParams{URI: "ext+" + server + "+" + mcptest.NoteURI}), own.call(ctx, server, "touch", "", ""))
	}},
	{"a denied call", 4, func(ctx context.Context, c *client, server string) error {
		if c.call(ctx, server, "grow", "more", "more") == nil {
			return errors.New("it ran")
		}
		return nil
	}},
	{"refused requests", 4, func(ctx context.Context, c *client, _ string) error {
		return errors.Join(c.refused(ctx, c.user, http.StatusBadRequest), c.refused(ctx, c.user.transport, http.StatusUnauthorized))
	}},
	{"a call to a flapping server", 10, func(ctx context.Context, c *client, _ string) error {
		_ = c.call(ctx, "flapping", "echo", "hello", "hello") // either way is right, if it is in time
		return ctx.Err()
	}},
}

func pick(random *rand.Rand) errand {
	n := random.IntN(100)
	for _, e := range errands {
		n -= e.percent
		if n < 0 {
			return e
		}
	}
	return errands[0]
}

func (c *client) call(ctx context.Context, server, tool, text, want string) error {
	params := &mcp.CallToolParams{Name: "ext_" + server + "_" + tool, Arguments: mcptest.Input{Text: text}, Meta: mcp.Meta{}}
	if tool == "progress" {
		params.SetProgressToken("p")
	}
	result, err := c.CallTool(ctx, params)
	if err == nil && (result.IsError || mcptest.Text(result) != want) {
		err = fmt.Errorf("%s gave %.300q", tool, mcptest.Text(result))
	}
	return err
}

// refused sends what is not JSON.
func (c *client) refused(ctx context.Context, via http.RoundTripper, want int) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.user.url+"/mcp", strings.NewReader("{"))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := via.RoundTrip(req)
	if err != nil {
		return err
	}
	resp.Body.Close()
	if resp.StatusCode != want {
		return fmt.Errorf("the status is %s", resp.Status)
	}
	return nil
}
