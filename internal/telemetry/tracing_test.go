package telemetry_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	server, client = "SPAN_KIND_SERVER", "SPAN_KIND_CLIENT"

	traceID, spanID   = "0af7651916cd43dd8448eb211c80319c", "00f067aa0ba902b7"
	outerID, outerTop = "4bf92f3577b34da6a3ce929d0e0e4736", "b7ad6b7169203331"
	parent            = `"traceparent":"00-` + traceID + "-" + spanID + `-01"`
	outer             = "00-" + outerID + "-" + outerTop + "-01"
)

func start(t *testing.T) *gatewaytest.Gateway {
	return gatewaytest.Start(t, Servers{"s": script.Start(t, mcptest.ModernHTTP)}.YAML()+denying)
}

// passed makes a call, and returns the _meta that the server got.
func passed(p *gatewaytest.Peer, meta ...string) JSON {
	return p.Call("tools/call", run("ok"), meta...).At("result seen _meta")
}

func TestACallContinuesItsClientsTraceAndPassesItOn(t *testing.T) {
	for flavor, theirs := range map[mcptest.Flavor]string{mcptest.ModernHTTP: wire.Modern, mcptest.LegacyHTTP: wire.LatestLegacy} {
		for _, revision := range []string{wire.Modern, wire.LatestLegacy} {
			t.Run(string(flavor)+" "+revision, func(t *testing.T) {
				c, entry := collect(t), script.Start(t, flavor)
				g := gatewaytest.Start(t, Servers{"s": entry}.YAML())
				p := g.Peer(Client{Version: revision}, "")
				p.Header.Set("Traceparent", outer)
				meta := passed(p, parent, `"tracestate":"a=b"`, `"baggage":"c=d"`)
				g.Stop() // which sends the spans

				in := c.one(t, span{
					"kind": server, "name": "tools/call ext_s_run", "trace": traceID, "parent": spanID, "link": outerTop, "status": "STATUS_CODE_UNSET",
					"mcp.method.name": "tools/call", "gen_ai.tool.name": "ext_s_run", "gen_ai.operation.name": "execute_tool",
					"jsonrpc.request.id": "1", "mcp.protocol.version": revision, "network.transport": "tcp", "network.protocol.version": "1.1",
					"client.address": "127.0.0.1", "mcp_gateway.workspace": "default", "mcp_gateway.server": "s", "mcp_gateway.decision": "allow",
					"service.name": "mcp-gateway",
				})
				to, _ := url.Parse(entry.URL)
				out := c.one(t, span{
					"kind": client, "name": "tools/call run", "trace": traceID, "parent": in["id"], "gen_ai.tool.name": "run",
					"mcp.protocol.version": theirs, "server.address": "127.0.0.1", "server.port": to.Port(), "error.type": "",
				})
				meta.Want(t, "traceparent", gatewaytest.JSONf(`"00-%s-%s-01"`, traceID, out["id"]))
				meta.Want(t, "tracestate", `"a=b"`)
				meta.Want(t, "baggage", `"c=d"`)
				if c.path != "/v1/traces" {
					t.Errorf("the spans went to %s", c.path)
				}
			})
		}
	}
}

func TestTheHeaderIsTheParentForWantOfABetter(t *testing.T) {
	c, g := collect(t), start(t)
	p := g.Peer(Client{}, "")
	passed(p, `"traceparent":7`, `"tracestate":"stray=1"`).Want(t, "tracestate", "")
	p.Header.Set("Traceparent", outer)
	p.Header.Set("Tracestate", "e=f")
	passed(p, `"traceparent":"00-bad"`).Want(t, "tracestate", `"e=f"`)
	g.Stop()
	c.one(t, span{"kind": server, "parent": "", "state": ""})
	c.one(t, span{"kind": server, "trace": outerID, "parent": outerTop, "link": ""})
}

func TestATraceThatIsNotSampledIsPassedOnAndNotRecorded(t *testing.T) {
	c, g := collect(t), start(t)
	got := passed(g.Peer(Client{}, ""), strings.Replace(parent, `-01"`, `-00"`, 1)).Text("traceparent")
	if g.Stop(); !strings.HasPrefix(got, "00-"+traceID) || !strings.HasSuffix(got, "-00") || len(c.matching(nil)) > 0 {
		t.Errorf("the server got %s, and the collector %v", got, c.matching(nil))
	}
}

func TestSpansSayHowACallEndedAndHoldNothingPrivate(t *testing.T) {
	c, entry := collect(t), script.Start(t, mcptest.ModernHTTP)
	entry.URL += "/private-path?token=private-token"
	g := gatewaytest.Start(t, "mcpServers: {s: {url: '"+entry.URL+"', timeout: 1s}}\n"+denying)
	p := g.Peer(Client{Version: wire.LatestLegacy}, "")
	for _, end := range []string{"ok", "tool_error", "error", "denied", "never"} {
		p.Call("tools/call", run(end), `"baggage":"private=baggage"`)
	}
	p.Call("tools/call", `{"name":"private-name"}`)
	p.Call("private/method", "")
	p.Call("resources/read", `{"uri":"ext+s+file:///private-file"}`)
	p.Send(gatewaytest.JSONf(`{"jsonrpc":"2.0","id":"x%s","method":"tools/list"}`, strings.Repeat("é", 1000))).Response()
	g.Stop()

	for kind, outerKind := range map[string]string{"tool_error": "tool_error", "-32001": "-32001", "timeout": "tool_error"} {
		out := c.one(t, span{"kind": client, "error.type": kind, "status": "STATUS_CODE_ERROR"})
		c.one(t, span{"kind": server, "id": out["parent"], "error.type": outerKind, "status": "STATUS_CODE_ERROR"})
	}
	denied := c.one(t, span{"mcp_gateway.decision": "deny", "mcp_gateway.rule": "nope", "error.type": "tool_error"})
	c.one(t, span{"trace": denied["trace"]})
	c.one(t, span{"name": "tools/call", "rpc.response.status_code": "-32602"})
	c.one(t, span{"name": "_OTHER", "error.type": "-32601"})
	c.one(t, span{"name": "resources/read", "kind": client})
	c.one(t, span{"name": "tools/list", "jsonrpc.request.id": "x" + strings.Repeat("é", 63) + "?"})
	lacks(t, c.raw, "private", g.Key, p.Header.Get(wire.HeaderSession))
}

func TestStdioIsTracedAtBothEnds(t *testing.T) {
	c := collect(t)
	t.Run("until it exits", func(t *testing.T) {
		pipe := gatewaytest.StartPipe(t, Servers{"s": mcptest.Start(t, mcptest.LegacyStdio)}.YAML())
		pipe.Peer(Client{}, "").Call("tools/call", `{"name":"ext_s_echo","arguments":{"text":"hi"}}`, parent)
	})
	for _, kind := range []string{server, client} {
		c.one(t, span{"kind": kind, "trace": traceID, "network.transport": "pipe", "server.address": ""})
	}
}

func TestTheStandardVariablesSayWhereSpansGo(t *testing.T) {
	c, ca := new(collector), filepath.Join(t.TempDir(), "ca.pem")
	var requests atomic.Int64
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		c.ServeHTTP(w, r)
	}))
	defer secure.Close()
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	for name, value := range map[string]string{
		"EXPORTER_OTLP_ENDPOINT": mcptest.DeadURL(t), "EXPORTER_OTLP_TRACES_ENDPOINT": secure.URL + "/own", "EXPORTER_OTLP_CERTIFICATE": ca,
		"EXPORTER_OTLP_HEADERS": "Authorization=Basic%20YQ==, x-team = a+b,", "EXPORTER_OTLP_COMPRESSION": "gzip",
		"SERVICE_NAME": "edge", "RESOURCE_ATTRIBUTES": "region=north", "BSP_SCHEDULE_DELAY": "10",
	} {
		t.Setenv("OTEL_"+name, value)
	}
	g := start(t)
	g.Peer(Client{}, "").Call("tools/list", "")
	mcptest.Eventually(t, "the span arrives", func() bool { return len(c.matching(nil)) > 0 })
	g.Stop()
	c.one(t, span{"service.name": "edge", "region": "north"})
	if h := c.header; c.path != "/own" || h.Get("Authorization") != "Basic YQ==" || h.Get("X-Team") != "a+b" || h.Get("Content-Encoding") != "gzip" {
		t.Errorf("the spans went to %s with %v", c.path, h)
	}
}

func TestWithTracingOffMetaPassesUnchanged(t *testing.T) {
	for setting, logged := range map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=":              "",
		"OTEL_SDK_DISABLED=TRUE":                    "",
		"OTEL_TRACES_EXPORTER=none":                 "",
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc":          "speaks only http/protobuf",
		"OTEL_EXPORTER_OTLP_ENDPOINT=localhost:1":   "ENDPOINT must be like",
		"OTEL_EXPORTER_OTLP_HEADERS=Bearer private": "HEADERS must be like",
		"OTEL_EXPORTER_OTLP_TIMEOUT=10s":            "number of milliseconds",
		"OTEL_EXPORTER_OTLP_CERTIFICATE=gone.pem":   "gone.pem",
	} {
		t.Run(setting, func(t *testing.T) {
			c := collect(t)
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
			g := start(t)
			p := g.Peer(Client{}, "")
			p.Header.Set("Traceparent", outer)
			passed(p).Want(t, "traceparent", "")
			passed(p, `"traceparent":"as it came"`).Want(t, "traceparent", `"as it came"`)
			if g.Stop(); len(c.matching(nil)) > 0 || !strings.Contains(g.Log.String(), logged) {
				t.Errorf("the collector has %v, and the log lacks %q", c.matching(nil), logged)
			}
			lacks(t, g.Log.String(), "private", "tracing is on")
		})
	}
}

func TestADeadCollectorHoldsUpNoCallAndNoShutdown(t *testing.T) {
	for name, collector := range map[string]string{
		"hanging": mcptest.Listen(t, mcptest.Hanging()), "gone": mcptest.DeadURL(t), "refusing": mcptest.Listen(t, mcptest.Refusing(http.StatusForbidden)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector+"/private-path?key=private-key")
			t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0") // so that whatever waited for it would hang
			t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "2")
			g := start(t)
			p := g.Peer(Client{}, "")
			for range 20 {
				if passed(p) == "" {
					t.Fatal("a call failed")
				}
			}
			if g.Stop(); strings.Count(g.Log.String(), "spans are being lost") != 1 {
				t.Error("the loss must be logged once")
			}
			lacks(t, g.Log.String(), "private")
		})
	}
}
