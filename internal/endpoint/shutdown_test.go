package endpoint_test

import (
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestShutdownDoesNotWaitForAnAnswerThatCannotArrive(t *testing.T) {
	t.Parallel()
	g := startSample(t, mcptest.LegacyHTTP)
	call := g.Peer(legacy, canAll).Start("tools/call", sample("interview", ""))
	call.Until("elicitation/create")
	g.Stop()
	if response := call.Response(); !strings.Contains(string(response), "shutting down") {
		t.Errorf("got %s", response)
	}
}

func TestRevokingAKeyEndsItsWaitingCalls(t *testing.T) {
	t.Parallel()
	heard := make(chan JSON, 1)
	g := startScript(t, mcptest.LegacyHTTP, Script{Run: func(c *gatewaytest.Call) JSON {
		answer := c.Pose("roots/list", `{}`)
		select {
		case m := <-answer:
			heard <- m
		case <-c.Done:
			heard <- ""
		}
		return ""
	}})
	key := JSON(g.Run("keys", "create", "leaver", "--json"))
	c := modern
	c.Key = key.Text("key")
	g.Peer(c, canAll).Call("tools/call", `{"name":"ext_s_run"}`).Want(t, "result resultType", `"input_required"`)
	g.Run("keys", "revoke", key.Text("id"))
	if m := receive(t, heard); m.At("result") != "" {
		t.Errorf("the server got %s", m)
	}
}
