package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}`
	whoami     = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ext_s_whoami"}}`
)

// An opened response is closed when its test ends.
type opened struct{ *http.Response }

// open sends a legacy request. Headers come in pairs.
func (g *gateway) open(t *testing.T, method, path, body string, headers ...string) opened {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	req, _ := http.NewRequestWithContext(ctx, method, g.url+path, strings.NewReader(body)) // of a URL that it printed
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := g.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { resp.Body.Close() })
	return opened{resp}
}

func whole(t *testing.T, resp opened) string {
	t.Helper()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

// count returns the number that a query of the cluster's database gives.
func (c *cluster) count(query string) (n int) {
	c.t.Helper()
	conn, err := pgx.Connect(c.t.Context(), c.database)
	if err == nil {
		defer conn.Close(c.t.Context())
		err = conn.QueryRow(c.t.Context(), query).Scan(&n)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return n
}

func TestWhatAServerKeepsIsFoundFromEveryReplica(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, mcptest.LegacyHTTP)
	c := startCluster(t, writeConfig(t, map[string]entry{"s": {URL: s.URL}}))
	g := c.as("agent")
	first, second := c.replicas[0].direct(g), c.replicas[1].direct(g)
	begin := func(t *testing.T) (session []string, served string) {
		session = []string{"Mcp-Session-Id", first.open(t, "POST", "", initialize).Header.Get("Mcp-Session-Id")}
		return session, whole(t, first.open(t, "POST", "", whoami, session...))
	}

	t.Run("a session, after a request on the wrong path", func(t *testing.T) {
		session, before := begin(t)
		if resp := second.open(t, "POST", "/s", whoami, session...); resp.StatusCode != http.StatusNotFound {
			t.Errorf("got %s", resp.Status)
		}
		if now := whole(t, c.replicas[2].direct(g).open(t, "POST", "", whoami, session...)); now != before {
			t.Errorf("got %s, and before %s", now, before)
		}
	})
	t.Run("a session, by a name that only one replica has", func(t *testing.T) {
		session, before := begin(t)
		if err := c.replicas[1].stop(); err != nil {
			t.Fatal(err)
		}
		c.flags = append(c.flags, "--public-url", "https://second.test/under/a/path")
		c.launch(c.replicas[1])
		c.awaitReady()
		if now := whole(t, second.open(t, "POST", "", whoami, append(session, "Origin", "https://second.test")...)); now != before {
			t.Errorf("got %s, and before %s", now, before)
		}
	})
	t.Run("a batch with no session", func(t *testing.T) {
		before := whole(t, first.open(t, "POST", "", whoami))
		if now := whole(t, second.open(t, "POST", "", "["+whoami+"]")); now != "["+before+"]" {
			t.Errorf("got %s, and before %s", now, before)
		}
	})
	t.Run("a relayed stream counts once", func(t *testing.T) {
		session, _ := begin(t)
		second.open(t, "GET", "", "", session...)
		metrics := whole(t, (&gateway{url: "http://" + c.replicas[0].address, key: adminKey}).open(t, "GET", "/metrics", ""))
		if !strings.Contains(metrics, "requests_in_flight 0\n") {
			t.Errorf("the session's home counts it too:\n%s", metrics)
		}
	})
	t.Run("an unknown session is given no home", func(t *testing.T) {
		// A row that was deleted keeps its place in the table.
		const place = `WITH probe AS (INSERT INTO homes VALUES (gen_random_uuid()::text::bytea, '') RETURNING ctid) SELECT (ctid::text::point)[1]::int FROM probe`
		before := c.count(place)
		for i := range 10 {
			if resp := second.open(t, "POST", "", whoami, "Mcp-Session-Id", fmt.Sprint(i)); resp.StatusCode != http.StatusNotFound {
				t.Errorf("got %s", resp.Status)
			}
		}
		if written := c.count(place) - before - 1; written > 0 {
			t.Errorf("%d homes were written", written)
		}
	})
}

func TestACallerWithNoSessionSeesItsOwnListsAtEveryReplica(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, mcptest.LegacyStdio)
	c := startCluster(t, writeConfig(t, map[string]entry{"s": {Command: s.Command, Env: s.Env, Changes: "accept"}}))
	g := c.as("agent")
	c.replicas[0].direct(g).connect(t, modern).call(t, "ext_s_whoami", "{}") // which makes that its home
	away := c.replicas[1].direct(g)
	news := away.open(t, "POST", "", `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},
		"_meta":{"io.modelcontextprotocol/protocolVersion":"`+modern+`","io.modelcontextprotocol/clientCapabilities":{}}}}`,
		"Mcp-Protocol-Version", modern, "Mcp-Method", "subscriptions/listen")
	var heard gatewaytest.Output
	go io.Copy(&heard, news.Body) //nolint:errcheck // what it has copied is checked
	away.connect(t, modern).call(t, "ext_s_grow", text("own"))
	mcptest.Eventually(t, "it hears of the change", func() bool { return strings.Contains(heard.String(), "tools/list_changed") })
	for _, r := range c.replicas {
		if names := r.direct(g).connect(t, modern).toolNames(t); !slices.Contains(names, "ext_s_own") {
			t.Errorf("the tools are %v", names)
		}
	}
	if err := c.replicas[1].stop(); err != nil {
		t.Fatal(err)
	}
	mcptest.Eventually(t, "the stream ends with its result", func() bool { return strings.Contains(heard.String(), `"result"`) })
}

func TestAReplicaThatWasCutOffDropsTheSessionsThatItLost(t *testing.T) {
	t.Parallel()
	c := startCluster(t, writeConfig(t, map[string]entry{"s": {URL: mcptest.Start(t, mcptest.LegacyHTTP).URL}}))
	g := c.as("agent")
	first, second := c.replicas[0].direct(g), c.replicas[1].direct(g)
	var moved, deleted []string
	for _, session := range []*[]string{&moved, &deleted} {
		*session = []string{"Mcp-Session-Id", first.open(t, "POST", "", initialize).Header.Get("Mcp-Session-Id")}
	}
	stream := first.open(t, "GET", "", "", moved...)

	// As if the third had taken them while the first was away, and had then stopped.
	c.count(`WITH lost AS (DELETE FROM homes RETURNING replica) SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
		WHERE application_name IN (SELECT 'mcp-gateway ' || replica || ' present' FROM lost)`)
	second.open(t, "POST", "", whoami, moved...)
	if resp := second.open(t, "DELETE", "", "", deleted...); resp.StatusCode != http.StatusNoContent {
		t.Fatalf("DELETE got %s", resp.Status)
	}
	c.replicas[0].await(t, "it is back", func() bool { return strings.Contains(c.replicas[0].output.String(), "PostgreSQL answers again") })
	mcptest.Eventually(t, "it is ready", func() bool {
		return (&gateway{url: "http://" + c.replicas[0].address}).open(t, "GET", "/readyz", "").StatusCode == http.StatusOK
	})

	if resp := first.open(t, "POST", "", whoami, deleted...); resp.StatusCode != http.StatusNotFound {
		t.Errorf("a deleted session got %s", resp.Status)
	}
	first.open(t, "POST", "", whoami, moved...)
	whole(t, stream) // which ends, so that the client opens one at the new home
}

func TestTheFirstLinkWorksOnceAtAnyReplica(t *testing.T) {
	t.Parallel()
	c := startCluster(t, writeConfig(t, nil))
	printer := c.replicas[0]
	if err := printer.stop(); err != nil {
		t.Fatal(err)
	}
	c.flags = append(c.flags, "--print-keys")
	c.launch(printer)
	var link string
	printer.await(t, "it prints the link", func() bool {
		link = regexp.MustCompile(`/sign-in\?link=\w+\n`).FindString(printer.output.String())
		return link != ""
	})
	for i, want := range []bool{true, false} {
		page, err := browsertest.New().Open("http://" + c.replicas[1+i].address + strings.TrimSpace(link))
		if err != nil || strings.Contains(page.HTML, "has been used") == want {
			t.Errorf("use %d of the link gave %v, %v", i+1, page, err)
		}
	}
}

// Clients give up on a session whose stream is refused.
func TestAStreamThatADrainEndedOpensAgainWhileTheDrainLasts(t *testing.T) {
	t.Parallel()
	w := startWitness(t)
	c := startCluster(t, writeConfig(t, map[string]entry{"s": {URL: w.url}}))
	g := c.as("agent")
	first, second := c.replicas[0].direct(g), c.replicas[1].direct(g)
	session := []string{"Mcp-Session-Id", first.open(t, "POST", "", initialize).Header.Get("Mcp-Session-Id")}
	stream := second.open(t, "GET", "", "", session...)

	go first.send(t.Context(), "hang")
	mcptest.Eventually(t, "a call will hold the drain up", func() bool { return w.runs("hang") == 1 })
	if err := c.replicas[0].cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	whole(t, stream)
	if resp := second.open(t, "GET", "", "", session...); resp.StatusCode != http.StatusOK {
		t.Errorf("got %s: %s", resp.Status, whole(t, resp))
	}
}
