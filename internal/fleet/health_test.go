package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestEveryFailureIsNamedWhileTheRestAnswer(t *testing.T) {
	t.Parallel()
	// An entry admits its own port, and not the one that it redirects to.
	behind := mcptest.NewCanned()
	redirect := http.RedirectHandler(mcptest.Listen(t, behind), http.StatusTemporaryRedirect)
	g := gatewaytest.Start(t, fmt.Sprintf(`mcpServers:
  good: {url: %q}
  empty: {url: %q}
  dead: {url: %q}
  hanging: {url: %q, start_timeout: 500ms}
  locked: {url: %q}
  tls: {url: %q}
  blocked: {url: %q}
  absent: {command: %q}
  unset: {command: "${FLEET_TEST_UNSET}"}
  paused: {command: x, disabled: true}
`, mcptest.Start(t, mcptest.ModernHTTP).URL, mcptest.Listen(t, mcptest.NewCanned()), mcptest.DeadURL(t),
		mcptest.Listen(t, mcptest.Hanging()), mcptest.Listen(t, mcptest.Refusing(http.StatusUnauthorized)),
		mcptest.UntrustedURL(t), mcptest.Listen(t, redirect), filepath.Join(t.TempDir(), "absent")))
	u := g.User(modern)
	if got := u.Call("ext_good_echo", "hi"); got != "hi" {
		t.Errorf("the healthy server answered %q", got)
	}
	for _, want := range []fleet.Status{
		{Name: "empty", State: fleet.Healthy, Message: "healthy, lists no tools"},
		{Name: "dead", State: fleet.Failing, Reason: failure.Unreachable},
		{Name: "hanging", State: fleet.Failing, Reason: failure.Timeout},
		{Name: "locked", State: fleet.Failing, Reason: failure.AuthRequired},
		{Name: "tls", State: fleet.Failing, Reason: failure.TLSFailed},
		{Name: "blocked", State: fleet.Failing, Reason: failure.BlockedHost},
		{Name: "absent", State: fleet.Failing, Reason: failure.Unreachable},
		{Name: "unset", State: fleet.Misconfigured, Message: "FLEET_TEST_UNSET has no value"},
		{Name: "paused", State: fleet.Disabled},
	} {
		got := g.AwaitState(want.Name, want.State)
		if got.Reason != want.Reason || !strings.Contains(got.Message, want.Message) {
			t.Errorf("status is %+v, want %+v", got, want)
		}
		shows := func(text func() string, pattern string) {
			mcptest.Eventually(t, pattern+" is shown", func() bool { return regexp.MustCompile(pattern).MatchString(text()) })
		}
		shows(func() string { return g.Run("status") }, fmt.Sprintf(`(?m)^%s +%s +%s`, want.Name, want.State, want.Reason))
		shows(g.Log.String, fmt.Sprintf(`server=%s state=%s.*%s`, want.Name, want.State, want.Reason))
		shows(func() string { return u.Call("gateway_status", "") }, fmt.Sprintf(`Server "%s".*%s.*%s`, want.Name, want.Message, want.Reason))
	}
	mustContain(t, "the table", g.Run("status"), "healthy, lists no tools")
	mustContain(t, "the log", g.Log.String(), "healthy, lists no tools")
	mustContain(t, "a call's result", u.Call("ext_locked_anything", ""), `Server "locked" needs valid credentials`)
	if behind.Asked("server/discover")+behind.Asked("initialize") > 0 {
		t.Error("the blocked address was reached")
	}
}

func TestLastKnownToolsStayListedAndExplainThemselves(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned(mcptest.PlainTool("work"))
	g := serveOne(t, at(t, server))
	server.Divert(mcptest.Refusing(http.StatusUnauthorized))
	for _, when := range []string{"at once", "after a restart"} {
		u := g.User(modern)
		result, err := u.Try("ext_s_work", "")
		if err != nil || !result.IsError {
			t.Fatalf("%s, the call gave %+v, %v", when, result, err)
		}
		mustContain(t, "the result "+when, mcptest.Text(result), `Server "s" needs valid credentials`)
		if g.AwaitState("s", fleet.Failing); !u.Sees("ext_s_work") {
			t.Errorf("%s, the tool is not listed", when)
		}
		u.Close()
		g.Restart()
	}
}

func TestACallWaitsForASlowFirstAnswer(t *testing.T) {
	t.Parallel()
	server, release := mcptest.NewCanned(mcptest.PlainTool("work")), make(chan struct{})
	g := gatewaytest.Start(t, gatewaytest.Servers{"s": at(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-release
		server.ServeHTTP(w, r)
	}))}.YAML())
	u := g.User(modern) // its handshake gives up waiting
	time.AfterFunc(200*time.Millisecond, func() { close(release) })
	if got := u.Call("ext_s_work", ""); got != "done" {
		t.Errorf("the call gave %q", got)
	}
}

func TestRecoveryIsAutomaticAndAnnounced(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned(mcptest.PlainTool("work"))
	server.Divert(mcptest.Refusing(http.StatusServiceUnavailable))
	g := gatewaytest.Start(t, gatewaytest.Servers{"s": at(t, server)}.YAML())
	g.AwaitState("s", fleet.Failing)
	users := []*gatewaytest.User{g.User(modern), g.User(legacy)}
	server.Divert(nil)
	for _, u := range users {
		mcptest.Eventually(t, "the client is told", func() bool { return u.ToolChanges.Load() > 0 })
		if !u.Sees("ext_s_work") || u.Call("ext_s_work", "") != "done" {
			t.Error("the tool is not back")
		}
	}
}

func TestAChildThatStopsAnsweringIsReplaced(t *testing.T) {
	t.Parallel()
	entry := mcptest.Child(t, "freezing")
	entry.Timeout = "2s"
	u := serveOne(t, entry).User(modern)
	first := u.Call("ext_s_whoami", "")
	u.Call("ext_s_freeze", "")
	mustContain(t, "the result", u.Call("ext_s_echo", "hi"), "did not answer in time")
	mcptest.Eventually(t, "the frozen child has gone", func() bool { return !running(first) })
	mcptest.Eventually(t, "another answers", func() bool { return strings.Contains(u.Call("ext_s_echo", "hi"), "was restarted") })
}

func TestAStoredProtocolSkipsTheProbe(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned()
	g := serveOne(t, at(t, server))
	g.Restart()
	if g.AwaitState("s", fleet.Healthy); server.Asked("server/discover") != 1 || server.Asked("initialize") != 2 {
		t.Errorf("%d probes and %d handshakes, want 1 and 2", server.Asked("server/discover"), server.Asked("initialize"))
	}
}

func TestAGuessedProtocolIsNotStored(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned(mcptest.PlainTool("work"))
	var probes atomic.Int64
	g := serveOne(t, at(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "server/discover" {
			probes.Add(1)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		server.ServeHTTP(w, r)
	})))
	// A caller's session takes the guess over, and that does not confirm it.
	u := g.User(modern)
	u.Call("ext_s_work", "")
	server.SetTools(mcptest.PlainTool("work"), mcptest.PlainTool("more"))
	if _, err := g.User(legacy).Try("ext_s_more", ""); err != nil {
		t.Fatal(err)
	}
	before := probes.Load()
	g.Restart()
	if g.AwaitState("s", fleet.Healthy); probes.Load() == before {
		t.Error("the probe was skipped")
	}
}

func TestSlowResourcesDoNotHoldUpTheTools(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := mcptest.Sample(mcptest.ModernHTTP)
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "resources/list" {
				select {
				case <-release:
				case <-ctx.Done():
				}
			}
			return next(ctx, method, req)
		}
	})
	g := serveOne(t, at(t, mcptest.ModernHTTP.Handler(s)))
	mustContain(t, "the result", g.User(modern).Call("ext_s_echo", "works"), "works")
	mustContain(t, "the warnings", strings.Join(g.StatusOf("s").Warnings, ""), "still being read")
	close(release)
	mcptest.Eventually(t, "the resources follow", func() bool {
		status := g.StatusOf("s")
		return status.Resources == 1 && status.Warnings == nil
	})
}
