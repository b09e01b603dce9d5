package endpoint_test

import (
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(map[string]func(){
		"inquirer modern-stdio": inquirer(mcptest.ModernStdio).Child(mcptest.ModernStdio),
		"inquirer legacy-stdio": inquirer(mcptest.LegacyStdio).Child(mcptest.LegacyStdio),
	})
	goleak.VerifyTestMain(m)
}

type (
	JSON   = gatewaytest.JSON
	Call   = gatewaytest.Call
	Script = gatewaytest.Script
	Client = gatewaytest.Client
	Peer   = gatewaytest.Peer
)

var (
	jsonf = gatewaytest.JSONf

	modern = Client{Version: wire.Modern}
	legacy = Client{Version: wire.LatestLegacy}
	eras   = []Client{modern, legacy}
)

const (
	run      JSON = `{"name":"ext_s_run"}` // calls a Script
	note          = "ext+s+" + mcptest.NoteURI
	progress      = `"progressToken":1`
	canAll   JSON = `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}`
)

// only returns the config of one server, named s.
func only(server mcptest.Entry) string { return gatewaytest.Servers{"s": server}.YAML() }

func startSample(t *testing.T, f mcptest.Flavor) *gatewaytest.Gateway {
	t.Helper()
	return gatewaytest.Start(t, only(mcptest.Start(t, f)))
}

func startScript(t *testing.T, f mcptest.Flavor, s Script) *gatewaytest.Gateway {
	t.Helper()
	return gatewaytest.Start(t, only(s.Start(t, f)))
}

// sample returns the parameters that call a tool of the Sample server.
func sample(tool, text string) JSON {
	return jsonf(`{"name":"ext_s_%s","arguments":{"text":%q}}`, tool, text)
}

// text returns the first text of a tool's response.
func text(response JSON) string { return response.Text("result content 0 text") }

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func wantStatus(t *testing.T, s *gatewaytest.Stream, status int) *gatewaytest.Stream {
	t.Helper()
	if s.Status != status {
		t.Fatalf("status = %d, want %d, with %.1000s", s.Status, status, s.Next())
	}
	return s
}

// touchUntilUpdated has the Sample server announce updates until one arrives,
// since a subscription is restored in the background. It returns that one.
func touchUntilUpdated(t *testing.T, toucher *Peer, on *gatewaytest.Stream) (update JSON) {
	t.Helper()
	mcptest.Eventually(t, "an update arrives", func() bool {
		toucher.Call("tools/call", sample("touch", ""))
		for update = on.Poll(); update != "" && update.Text("method") != wire.MethodUpdated; {
			update = on.Poll()
		}
		return update != ""
	})
	return update
}
