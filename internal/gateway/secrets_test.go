package gateway_test

import (
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestReportsOfTroubleDoNotQuoteTheCredential(t *testing.T) {
	t.Parallel()
	entry := Script{Run: func(c *Call) JSON {
		echo := "refused " + c.Header.Get("Authorization")
		c.Notify("notifications/message", jsonf(`{"level":"error","data":{"why":%q}}`, echo))
		return jsonf(`{"isError":true,"content":[{"type":"text","text":%q}]}`, echo)
	}}.Start(t, mcptest.LegacyHTTP)
	entry.Headers = map[string]string{"Authorization": "Bearer sk-test-0123456789"}
	messages := gatewaytest.Start(t, Servers{"s": entry}.YAML()).Peer(legacy, `{}`).Start("tools/call", run).Rest()
	if len(messages) != 2 {
		t.Fatalf("got %s, want a log message and a result", messages)
	}
	for _, m := range messages {
		if strings.Contains(string(m), "0123456789") || !strings.Contains(string(m), "refused") {
			t.Errorf("got %s", m)
		}
	}
}

func TestALinkToVisitIsNotMasked(t *testing.T) {
	t.Parallel()
	const link = "https://example.com/connect?org=acme-corp"
	entry := Script{Run: always(gatewaytest.Failure(wire.CodeURLRequired, "sign in",
		jsonf(`{"elicitations":[{"mode":"url","elicitationId":"1","message":"Sign in.","url":%q}]}`, link)))}.Start(t, mcptest.LegacyHTTP)
	entry.URL += "?org=acme-corp"
	response := gatewaytest.Start(t, Servers{"s": entry}.YAML()).Peer(legacy, `{"elicitation":{"url":{}}}`).Call("tools/call", run)
	response.Want(t, "error data elicitations 0 url", jsonf("%q", link))
}

func TestMirroredArgumentsWithTooManyKeysAreRefused(t *testing.T) {
	t.Parallel()
	canned := mcptest.NewCanned(`{"name":"run","inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}`)
	var keys strings.Builder
	for i := range wire.MaxMembers {
		keys.WriteString(string(jsonf(`"k%d":0,`, i)))
	}
	g := gatewaytest.Start(t, Servers{"s": {URL: mcptest.Listen(t, canned)}}.YAML())
	g.Peer(legacy, `{}`).Call("tools/call", run.With("arguments", jsonf(`{%s"region":"eu"}`, &keys))).WantError(t, wire.CodeInvalidParams, "at most")
}

func TestALogMessageWithNullDataIsNotTakenForASecret(t *testing.T) {
	t.Parallel()
	g := start(t, mcptest.LegacyHTTP, Script{Run: func(c *Call) JSON {
		c.Notify("notifications/message", `{"level":"error","data":null}`)
		return `{"content":[]}`
	}})
	g.Peer(legacy, `{}`).Start("tools/call", run).Until("notifications/message").Want(t, "params data", "null")
}
