package traffic_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/traffic"
)

func TestACallCountsInTheMinuteOfItsEndForThirtyMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s traffic.Series
		call := func(took time.Duration, outcome audit.Outcome) {
			began := time.Now()
			time.Sleep(took)
			s.Add("tools/call", outcome, began)
		}
		expect := func(at int, m traffic.Minute) {
			t.Helper()
			want := make([]traffic.Minute, traffic.Minutes)
			if want[at] = m; !slices.Equal(s.Recent(), want) {
				t.Errorf("got %v, want %v", s.Recent(), want)
			}
		}
		call(61*time.Second, audit.OK)
		call(time.Second, audit.Error)
		s.AddUnsent("tools/call", audit.Failed)
		three := traffic.Minute{Calls: 3, Sent: 2, Errors: 2, LatencyMS: 31_000}
		expect(29, three)
		time.Sleep(29 * time.Minute)
		expect(0, three)
		if time.Sleep(time.Minute); s.Recent() != nil {
			t.Errorf("after 30 minutes: %v", s.Recent())
		}
		s.AddUnsent("tools/call", audit.Failed) // into the same bucket
		expect(29, traffic.Minute{Calls: 1, Errors: 1})
	})
}

func TestCallsAndErrorsReachAServersDetailsAndChart(t *testing.T) {
	const path = "/workspaces/default/servers/a"
	server := mcptest.NewCanned(mcptest.PlainTool("t"))
	g := gatewaytest.Start(t, "mcpServers: {a: {url: '"+mcptest.Listen(t, server)+"'}}")
	user := g.User(gatewaytest.Client{})
	expect := func(calls, sent, errors int) {
		t.Helper()
		_, body := g.API(g.Admin, http.MethodGet, path, "")
		var details struct{ Traffic []traffic.Minute }
		if err := json.Unmarshal([]byte(body), &details); err != nil {
			t.Fatal(err)
		}
		for _, m := range details.Traffic {
			if calls, sent, errors = calls-m.Calls, sent-m.Sent, errors-m.Errors; (m.Sent > 0) != (m.LatencyMS > 0) {
				t.Errorf("a wrong latency in %+v", m)
			}
		}
		if calls != 0 || sent != 0 || errors != 0 {
			t.Errorf("%d calls, %d sent and %d errors are missing from %s", calls, sent, errors, body)
		}
	}
	expect(0, 0, 0)
	user.Call("ext_a_t", "")
	expect(1, 1, 0)
	server.Set("tools/call", `{"content":[],"isError":true}`)
	user.Call("ext_a_t", "")
	expect(2, 2, 1)
	server.Divert(mcptest.Refusing(http.StatusBadGateway))
	g.API(g.Admin, http.MethodPost, path+"/retry", "")
	g.AwaitState("a", fleet.Failing)
	user.Call("ext_a_t", "")
	expect(3, 2, 2)

	cookies, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: cookies, Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := browser.Get(regexp.MustCompile(`http\S+link=\w+`).FindString(g.Stdout.String())) // leads to the servers
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	for _, want := range []string{"3 calls", "2 errors", `"calls" d="[^"]*M2[89]1 100v-96h`, `"errors" d="M2[89]1 100v-\d+h`, `"latency" d="M2[89]5 \d+h`} {
		if !regexp.MustCompile(want).Match(page) {
			t.Errorf("the page lacks %s:\n%s", want, page)
		}
	}
}
