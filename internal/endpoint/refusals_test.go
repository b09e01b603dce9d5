package endpoint_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestBadMessageGetsItsErrorAndTheGatewayCarriesOn(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	config := only(Script{Run: func(*Call) JSON { return jsonf(`{"content":[],"calls":%d}`, calls.Add(1)) }}.Start(t, mcptest.ModernHTTP)) +
		"limits: {max_message_size: 16KB}\n"
	g := gatewaytest.Start(t, config)
	const bad = http.StatusBadRequest
	check := func(p *Peer, s *gatewaytest.Stream, status, code int, words string) {
		t.Helper()
		if s.Response().WantError(t, code, words); s.Status != 0 && s.Status != status {
			t.Errorf("%s: status = %d, want %d", words, s.Status, status)
		}
		want := jsonf("%d", calls.Load()+1)
		p.Call("tools/call", run).Want(t, "result calls", want)
	}
	for _, c := range eras {
		// A legacy error has a status only if the message could not be served at all.
		served, unknown := http.StatusOK, http.StatusOK
		if c.Version == wire.Modern {
			served, unknown = bad, http.StatusNotFound
		}
		for _, p := range []*Peer{g.Peer(c, ""), gatewaytest.StartPipe(t, config).Peer(c, "")} {
			check(p, p.Send(`{"jsonrpc":"2.0","id":1,`), bad, wire.CodeParse, "unexpected end")
			check(p, p.Send(`{"jsonrpc":"2.0","id":1,"method":"ping"} x`), bad, wire.CodeParse, "text after")
			check(p, p.Send("\"\xff\""), bad, wire.CodeParse, "UTF-8")
			check(p, p.Send(`7`), bad, wire.CodeInvalidRequest, "JSON object")
			check(p, p.Send(`{"id":1,"method":"ping"}`), bad, wire.CodeInvalidRequest, "jsonrpc")
			check(p, p.Send(`{"jsonrpc":"2.0","id":null,"method":"ping"}`), bad, wire.CodeInvalidRequest, `"id"`)
			check(p, p.Send(`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}`), bad, wire.CodeInvalidRequest, "only by case")
			check(p, p.Send(`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"_meta":1}}`), bad, wire.CodeInvalidParams, "_meta")
			check(p, p.Start("tools/call", run, `"ProgressToken":1`), bad, wire.CodeInvalidParams, "only by case")
			check(p, p.Start("tools/destroy", ""), unknown, wire.CodeMethodNotFound, "tools/destroy")
			check(p, p.Start("tools/list", `{"cursor":"2"}`), served, wire.CodeInvalidParams, "cursor")
			check(p, p.Start("resources/read", `{"uri":1}`), served, wire.CodeInvalidParams, "must be a string")
			check(p, p.Start("completion/complete", `{"ref":{"type":"ref/prompt","name":"a","NAME":"b"}}`), served, wire.CodeInvalidParams, "only by case")
			for _, tc := range []struct {
				params       JSON
				status, code int
				words        string
			}{
				{run.With("name", `"other"`), bad, wire.CodeInvalidRequest, "duplicate key"},
				{run.With("arguments", `{"a":[{"b":1,"\u0062":2}]}`), bad, wire.CodeInvalidRequest, "duplicate key"},
				{run.With("Name", `"other"`), bad, wire.CodeInvalidParams, "only by case"},
				{run.With("argumentſ", "{}"), bad, wire.CodeInvalidParams, "only by case"},
				{run.With("arguments", "[]"), served, wire.CodeInvalidParams, "must be an object"},
				{`{"name":"run"}`, served, wire.CodeInvalidParams, `unknown tool "run"`},
				{`{"name":"ext_s_walk"}`, served, wire.CodeInvalidParams, "unknown tool"},
				{`{}`, served, wire.CodeInvalidParams, "name of a tool"},
				{run.With("a", JSON(strings.Repeat("[", 1001)+strings.Repeat("]", 1001))), bad, wire.CodeInvalidRequest, "1000 deep"},
				{run.With("a", jsonf("%q", strings.Repeat("x", 16_000))), http.StatusRequestEntityTooLarge, wire.CodeInvalidRequest, "16000 bytes"},
			} {
				before := calls.Load()
				if check(p, p.Start("tools/call", tc.params), tc.status, tc.code, tc.words); calls.Load() != before+1 {
					t.Errorf("%.100s reached the server", tc.params)
				}
			}
		}
	}
}

func TestBadHeaderGetsItsStatus(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Servers{}.YAML()+"allowed_hosts: [gw.example]\nallowed_origins: ['https://app.example']\n")
	port := g.URL[strings.LastIndex(g.URL, ":"):]
	for _, tc := range []struct {
		name   string
		values []string
		status int
		words  string
	}{
		{"Content-Type", []string{"Application/JSON; charset=utf-8"}, http.StatusOK, ""},
		{"Content-Type", []string{"text/plain"}, http.StatusUnsupportedMediaType, "Content-Type"},
		{"Content-Type", nil, http.StatusUnsupportedMediaType, "Content-Type"},
		{"Host", []string{"localhost" + port}, http.StatusOK, ""},
		{"Host", []string{"GW.example."}, http.StatusOK, ""},
		{"Host", []string{"other.example" + port}, http.StatusForbidden, "allowed_hosts"},
		{"Origin", []string{"http://localhost" + port}, http.StatusOK, ""},
		{"Origin", []string{"https://app.example"}, http.StatusOK, ""},
		{"Origin", []string{"http://app.example"}, http.StatusForbidden, "allowed_origins"},
		{"Origin", []string{"http://localhost:1"}, http.StatusForbidden, "allowed_origins"},
		{"Origin", []string{"null"}, http.StatusForbidden, "allowed_origins"},
		{wire.HeaderName, []string{"=?base64?Z2F0ZXdheV9zdGF0dXM=?="}, http.StatusOK, ""},
		{wire.HeaderName, []string{"other"}, http.StatusBadRequest, "does not match"},
		{wire.HeaderName, []string{"gateway_status", "other"}, http.StatusBadRequest, "does not match"},
		{wire.HeaderName, nil, http.StatusBadRequest, "missing"},
		{wire.HeaderMethod, []string{"tools/list"}, http.StatusBadRequest, "does not match"},
		{wire.HeaderVersion, []string{wire.LatestLegacy}, http.StatusBadRequest, "does not match"},
		{wire.HeaderVersion, nil, http.StatusBadRequest, "missing"},
	} {
		p := g.Peer(modern, "")
		p.Header[tc.name] = tc.values
		s := p.Start("tools/call", `{"name":"gateway_status"}`)
		if response := s.Response(); s.Status != tc.status || !strings.Contains(response.Text("error message"), tc.words) {
			t.Errorf("%s: %q got %d %s", tc.name, tc.values, s.Status, response)
		}
	}
	refused := wantStatus(t, g.Peer(Client{Key: "mcpg_wrong"}, "").Start("tools/list", ""), http.StatusUnauthorized)
	if got := refused.Header.Get("WWW-Authenticate"); !strings.HasPrefix(got, "Bearer") {
		t.Errorf("WWW-Authenticate = %q", got)
	}
}

func TestAllowedPageMayAskFirst(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Servers{}.YAML()+"allowed_origins: ['https://app.example']\n")
	req, err := http.NewRequestWithContext(t.Context(), http.MethodOptions, g.URL+"/mcp", nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Origin": {"https://app.example"}, "Access-Control-Request-Headers": {"authorization"}}
	resp, err := g.HTTPClient("").Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if h := resp.Header; resp.StatusCode != http.StatusNoContent || h.Get("Access-Control-Allow-Origin") != "https://app.example" || h.Get("Access-Control-Allow-Headers") != "authorization" {
		t.Errorf("got %d %v", resp.StatusCode, h)
	}
}

func TestPipedRequestsAreAnsweredAfterTheInputEnds(t *testing.T) {
	t.Parallel()
	pipe := gatewaytest.StartPipe(t, only(mcptest.Start(t, mcptest.LegacyStdio)))
	p := pipe.Peer(modern, "")
	p.Send(" \r")
	p.Start("subscriptions/listen", `{"notifications":{}}`)
	s := p.Start("tools/call", sample("echo", "last"))
	pipe.In.Close()
	var texts string
	for _, m := range s.Rest() {
		texts = max(texts, text(m))
		m.Want(t, "error", "")
	}
	if texts != "last" {
		t.Errorf("echo = %q", texts)
	}
}
