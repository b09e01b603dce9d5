package telemetry_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(nil)
	goleak.VerifyTestMain(m)
}

type (
	JSON    = gatewaytest.JSON
	Client  = gatewaytest.Client
	Servers = gatewaytest.Servers
)

// script's tool ends as its argument says, and otherwise returns its parameters.
var script = gatewaytest.Script{Run: func(c *gatewaytest.Call) JSON {
	switch c.Params.Text("arguments end") {
	case "tool_error":
		return `{"content":[],"isError":true}`
	case "error":
		return gatewaytest.Failure(-32001, "private words", "")
	case "never":
		<-c.Done
		return ""
	}
	return JSON(`{"content":[{"type":"text","text":"private result"}]}`).With("seen", c.Params)
}}

const denying = "rules: [{name: nope, tools: [s/run], when: 'args.end == \"denied\"', action: deny}]\n"

// run returns the parameters of a call that ends in the given way.
func run(end string) JSON {
	return gatewaytest.JSONf(`{"name":"ext_s_run","arguments":{"end":%q,"text":"private argument"}}`, end)
}

// get makes a request. Headers are names and values in turn.
func get(t *testing.T, url string, headers ...string) (status int, body string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}
