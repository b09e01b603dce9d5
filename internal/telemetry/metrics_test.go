package telemetry_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func scrape(t *testing.T, g *gatewaytest.Gateway) string {
	t.Helper()
	status, body := get(t, g.URL+"/metrics", "Authorization", "Bearer "+g.Admin)
	if status != http.StatusOK {
		t.Fatalf("the scrape got %d: %s", status, body)
	}
	return body
}

// await waits for samples, which are given without their common prefix.
func await(t *testing.T, g *gatewaytest.Gateway, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		mcptest.Eventually(t, sample, func() bool { return strings.Contains(scrape(t, g), "\nmcp_gateway_"+sample+"\n") })
	}
}

func TestCallsAreCountedByServerMethodAndOutcome(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, Servers{"s": script.Start(t, mcptest.ModernHTTP), "dead": {URL: mcptest.DeadURL(t)}}.YAML()+denying)
	p := g.Peer(Client{}, "")
	for _, end := range []string{"ok", "ok", "tool_error", "error", "denied"} {
		p.Call("tools/call", run(end))
	}
	p.Call("tools/call", `{"name":"ext_dead_run"}`)
	p.Call("tools/list", "")
	get(t, g.URL+"/mcp")
	get(t, g.URL+"/mcp", "Host", "evil.example")
	const of, call = `server="s",workspace="default"`, `method="tools/call"`
	await(t, g,
		`calls_total{`+call+`,outcome="ok",`+of+`} 2`,
		`calls_total{`+call+`,outcome="tool_error",`+of+`} 1`,
		`calls_total{`+call+`,outcome="error",`+of+`} 1`,
		`calls_total{`+call+`,outcome="refused",`+of+`} 1`,
		`calls_total{`+call+`,outcome="failed",server="dead",workspace="default"} 1`,
		`call_duration_seconds_bucket{`+call+`,`+of+`,le="300"} 4`,
		`call_duration_seconds_count{`+call+`,`+of+`} 4`,
		`calls_in_flight{`+of+`} 0`,
		`lists_total{method="tools/list",workspace="default"} 1`,
		`refusals_total{cause="deny",workspace="default"} 1`,
		`refusals_total{cause="unavailable",workspace="default"} 1`,
		`refusals_total{cause="unauthenticated",workspace=""} 1`,
		`refusals_total{cause="host_or_origin",workspace=""} 1`,
		`server_state{reason="",server="s",state="healthy",workspace="default"} 1`,
		`server_state{reason="unreachable",server="dead",state="failing",workspace="default"} 1`,
		`ready 1`, `audit_failing 0`, `config_error 0`)

	text := scrape(t, g)
	for _, name := range []string{"mcp_gateway_build_info{", "go_goroutines ", "process_cpu_seconds_total "} {
		if !strings.Contains(text, "\n"+name) {
			t.Errorf("%s is missing", name)
		}
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("Prometheus finds fault: %v %v", problems, err)
	}
}

func TestCallsInFlightAndLimitsShow(t *testing.T) {
	t.Parallel()
	arrived, finish := make(chan bool), make(chan struct{})
	g := gatewaytest.Start(t, Servers{"s": gatewaytest.Script{Run: func(c *gatewaytest.Call) JSON {
		c.Notify("notifications/progress", `{"progressToken":`+c.Params.At("_meta progressToken")+`,"progress":1}`)
		close(arrived)
		<-finish
		return `{"content":[]}`
	}}.Start(t, mcptest.ModernHTTP)}.YAML()+"limits: {key: {concurrency: 1}}")
	p := g.Peer(Client{}, "")
	first := p.Start("tools/call", run(""), `"progressToken":1`)
	<-arrived
	p.Call("tools/call", run(""))
	await(t, g, `calls_in_flight{server="s",workspace="default"} 1`, `http_requests_in_flight 1`, `refusals_total{cause="limit",workspace="default"} 1`)
	close(finish)
	first.Response()
	await(t, g, `calls_in_flight{server="s",workspace="default"} 0`, `http_requests_in_flight 0`)
}

func TestNoCallerOrServerChoosesALabel(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, Servers{"s": script.Start(t, mcptest.ModernHTTP)}.YAML())
	invent := func(n int) (series int) {
		for _, path := range []string{"/mcp", "/mcp/s"} {
			p := g.Peer(Client{Path: path}, "")
			p.Call(fmt.Sprint("made/up", n), "")
			p.Call("tools/call", gatewaytest.JSONf(`{"name":"ext_madeup%d_run"}`, n))
			p.Call("resources/read", gatewaytest.JSONf(`{"uri":"ext+madeup%d+doc:a"}`, n))
			p.Call("resources/read", gatewaytest.JSONf(`{"uri":"ext+s+doc:madeup%d"}`, n))
			p.Call("tools/call", run("error"))
		}
		get(t, fmt.Sprint(g.URL, "/mcp/madeup", n), "Authorization", "Bearer "+g.Key)
		text := scrape(t, g)
		lacks(t, text, "made", "private", `"run"`, g.Key)
		return strings.Count(text, "\nmcp_gateway_")
	}
	if first, second := invent(1), invent(2); first != second {
		t.Errorf("%d series became %d", first, second)
	}
}

func TestSeriesOutlastAnEditAndGoWithTheirSubject(t *testing.T) {
	t.Parallel()
	servers := Servers{"s": script.Start(t, mcptest.ModernHTTP)}
	g := gatewaytest.Start(t, servers.YAML())
	g.Run("workspaces", "create", "team")
	g.Peer(Client{Key: g.NewKey("--workspace", "team")}, "").Call("tools/list", "")
	g.Peer(Client{}, "").Call("tools/call", run("ok"))
	await(t, g, `lists_total{method="tools/list",workspace="team"} 1`)

	g.WriteConfig("mcpServers: [")
	await(t, g, "config_error 1")
	g.WriteConfig(Servers{"s": {URL: mcptest.DeadURL(t)}}.YAML())
	g.AwaitState("s", fleet.Failing)
	await(t, g, "config_error 0", `calls_total{method="tools/call",outcome="ok",server="s",workspace="default"} 1`)

	g.WriteConfig("mcpServers: {}")
	g.AwaitState("s", "")
	if status, body := g.API(g.Admin, http.MethodDelete, "/workspaces/team", ""); status != http.StatusNoContent {
		t.Fatal(status, body)
	}
	lacks(t, scrape(t, g), `server="s"`, `workspace="team"`)
}

func TestAFailingAuditLogShows(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, Servers{"s": script.Start(t, mcptest.ModernHTTP)}.YAML())
	db, err := sql.Open("sqlite", filepath.Join(g.Data, "gateway.db")+"?_pragma=busy_timeout(10000)")
	must(t, err)
	defer db.Close()
	for _, step := range [][2]string{
		{`CREATE TRIGGER broken BEFORE INSERT ON audit_journal BEGIN SELECT RAISE(FAIL, 'disk full'); END`, "audit_failing 1"},
		{`DROP TRIGGER broken`, "audit_failing 0"},
	} {
		_, err = db.ExecContext(t.Context(), step[0])
		must(t, err)
		g.Peer(Client{}, "").Call("tools/call", run("ok"))
		await(t, g, step[1], `refusals_total{cause="audit",workspace="default"} 1`)
	}
}

func wantStatus(t *testing.T, want int, url string, headers ...string) {
	t.Helper()
	if got, body := get(t, url, headers...); got != want || got != http.StatusOK && strings.Contains(body, "# TYPE") {
		t.Errorf("%s with %q got %d, want %d: %.200s", url, headers, got, want, body)
	}
}

func metricsURL(g *gatewaytest.Gateway) string {
	return "http://" + regexp.MustCompile(`metrics are served" address=(\S+)`).FindStringSubmatch(g.Log.String())[1]
}

func TestMetricsNeedAGatewayAdministrator(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	for key, status := range map[string]int{"": 401, "guess": 401, g.Key: 401, g.NewKey("--admin"): 403, g.Admin: 200} {
		wantStatus(t, status, g.URL+"/metrics", "Authorization", "Bearer "+key, "Host", "replica-1:8080")
	}
	wantStatus(t, 401, gatewaytest.Start(t, "mcpServers: {}", "--no-auth").URL+"/metrics")
}

func TestTheMetricsAddressServesNothingElse(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}", "--metrics-listen", "0")
	own := metricsURL(g)
	wantStatus(t, 200, own+"/metrics")
	wantStatus(t, 200, own+"/readyz")
	wantStatus(t, 403, own+"/metrics", "Host", "rebound.example")
	wantStatus(t, 401, own+"/metrics", "X-Forwarded-For", "203.0.113.1")
	wantStatus(t, 401, g.URL+"/metrics")
	for _, path := range []string{"/", "/mcp", "/api/v1/workspaces"} {
		wantStatus(t, 404, own+path, "Authorization", "Bearer "+g.Admin)
	}
}

func TestTheMetricsTokenOpensOnlyMetrics(t *testing.T) {
	const token = "for-prometheus-alone"
	t.Setenv("MCP_GATEWAY_METRICS_TOKEN", token+"\n")
	g := gatewaytest.Start(t, "mcpServers: {}", "--metrics-listen", "0")
	for _, base := range []string{g.URL, metricsURL(g)} {
		wantStatus(t, 200, base+"/metrics", "Authorization", "Bearer "+token, "Host", "replica-1")
		wantStatus(t, 401, base+"/metrics", "Authorization", "Bearer "+token+"x")
		wantStatus(t, 401, base+"/metrics")
	}
	for _, path := range []string{"/mcp", "/api/v1/workspaces"} {
		wantStatus(t, 401, g.URL+path, "Authorization", "Bearer "+token)
	}
}
