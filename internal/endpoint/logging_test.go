package endpoint_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// logger logs at three levels, whichever it was asked for.
var logger = Script{
	Capabilities: `{"tools":{},"logging":{}}`,
	Run: func(c *Call) JSON {
		for _, level := range []string{"debug", "warning", "error"} {
			c.Notify("notifications/message", jsonf(`{"level":%q,"logger":"db","data":1}`, level))
		}
		return jsonf(`{"content":[],"meta":%s}`, c.Params.With("_meta", "{}").At("_meta"))
	},
}

// wantLogs checks the levels of a call's messages, and returns its response.
func wantLogs(t *testing.T, s *gatewaytest.Stream, want ...string) JSON {
	t.Helper()
	var levels []string
	m := s.Next()
	for ; m.At("method") != ""; m = s.Next() {
		m.Want(t, "params logger", `"s/db"`)
		levels = append(levels, m.Text("params level"))
	}
	if !slices.Equal(levels, want) {
		t.Errorf("the levels are %q, want %q", levels, want)
	}
	return m
}

func TestEachClientGetsItsOwnLogLevel(t *testing.T) {
	t.Parallel()
	for _, f := range httpFlavors {
		asked := make(chan JSON, 8)
		script := logger
		script.Methods = map[string]func(*Call) JSON{"logging/setLevel": func(c *Call) JSON {
			asked <- c.Params.At("level")
			return "{}"
		}}
		g := startScript(t, f, script)
		wantAsked := func(response, want JSON) {
			t.Helper()
			if f.Modern() {
				response.Want(t, "result meta "+wire.MetaLogLevel, want)
			} else {
				receive(t, asked).Want(t, "", want)
			}
		}

		p := g.Peer(modern, "")
		wantAsked(wantLogs(t, p.Start("tools/call", run, `"`+wire.MetaLogLevel+`":"warning"`), "warning", "error"), `"warning"`)
		wantLogs(t, p.Start("tools/call", run))
		p.Call("tools/call", run, `"`+wire.MetaLogLevel+`":"loud"`).WantError(t, wire.CodeInvalidParams, "not a log level")

		p = g.Peer(legacy, "")
		wantLogs(t, p.Start("tools/call", run), "debug", "warning", "error")
		p.Call("logging/setLevel", `{"level":"error"}`).Want(t, "result", "{}")
		wantAsked(wantLogs(t, p.Start("tools/call", run), "error"), `"error"`)
		p.Call("logging/setLevel", `{"level":"loud"}`).WantError(t, wire.CodeInvalidParams, "not a log level")
	}
}

func TestStatusIsOpenUntilTheFirstMessage(t *testing.T) {
	t.Parallel()
	p := startScript(t, mcptest.ModernHTTP, Script{Run: func(c *Call) JSON {
		c.Notify("notifications/message", `{"level":"info","data":1}`)
		return gatewaytest.Failure(wire.CodeInvalidParams, "no", "")
	}}).Peer(modern, "")
	wantStatus(t, p.Start("tools/call", run), http.StatusBadRequest).Response().WantError(t, wire.CodeInvalidParams, "no")

	streamed := wantStatus(t, p.Start("tools/call", run, `"`+wire.MetaLogLevel+`":"info"`), http.StatusOK)
	streamed.Response().WantError(t, wire.CodeInvalidParams, "no")
	if got := streamed.Header.Get("X-Accel-Buffering"); got != "no" {
		t.Errorf("X-Accel-Buffering = %q", got)
	}

	p.Header.Set("Accept", "application/json")
	wantStatus(t, p.Start("tools/call", run, `"`+wire.MetaLogLevel+`":"info"`), http.StatusBadRequest).Next().WantError(t, wire.CodeInvalidParams, "no")
}
