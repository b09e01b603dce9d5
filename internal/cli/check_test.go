package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestCheckReportsTheTransportThatWorks(t *testing.T) {
	t.Parallel()
	for flavor, want := range map[mcptest.Flavor][3]string{
		mcptest.ModernHTTP: {"http", "Streamable HTTP", wire.Modern},
		mcptest.LegacyHTTP: {"http", "Streamable HTTP", wire.LatestLegacy},
		mcptest.SSE:        {"sse", "HTTP+SSE", wire.LatestLegacy},
	} {
		args := []string{"check", mcptest.Start(t, flavor).URL, "--allow", "127.0.0.1"}
		expect(t, 0, fmt.Sprintf("ok: healthy, lists 8 tools (%s, revision %s)\n", want[1], want[2]), args...)
		expect(t, 0, fmt.Sprintf(`{"ok":true,"transport":%q,"protocol_version":%q,"tools":8}`+"\n", want[0], want[2]), append(args, "--json")...)
	}
}

func TestCheckGivesEachOfTheEightReasons(t *testing.T) {
	t.Parallel()
	blocked, garbled := mcptest.NewCanned(), mcptest.NewCanned()
	garbled.Set("tools/list", `{"tools":"none"}`)
	for reason, url := range map[failure.Reason]string{
		failure.AuthRequired:         mcptest.Listen(t, mcptest.Refusing(http.StatusUnauthorized)),
		failure.TransportUnsupported: mcptest.Listen(t, mcptest.Refusing(http.StatusMethodNotAllowed)),
		failure.RateLimited:          mcptest.Listen(t, mcptest.Refusing(http.StatusTooManyRequests)),
		failure.Timeout:              mcptest.Listen(t, mcptest.Hanging()),
		failure.BlockedHost:          mcptest.Listen(t, blocked),
		failure.BadResponse:          mcptest.Listen(t, garbled),
		failure.Unreachable:          mcptest.DeadURL(t),
		failure.TLSFailed:            mcptest.UntrustedURL(t),
	} {
		args := []string{"check", url + "/mcp?k=hunter2hunter2"}
		if reason == failure.BlockedHost {
			expect(t, 1, "add --allow "+strings.TrimPrefix(url, "http://"), args...)
		} else {
			args = append(args, "--allow", "127.0.0.0/8")
		}
		if reason == failure.Timeout {
			args = append(args, "--timeout", "300ms")
		}
		expect(t, 1, fmt.Sprintf("%s: Server %q ", reason, url), args...)
		code, stdout, stderr := run(t, append(args, "--json")...)
		shape := regexp.MustCompile(`^\{"ok":false,"reason":"` + string(reason) + `","message":".+","detail":".+"\}\n$`)
		if code != 1 || stderr != "" || !shape.MatchString(stdout) || !json.Valid([]byte(stdout)) || strings.Contains(stdout, "hunter2") {
			t.Errorf("for %s it exited with %d:\n%s%s", reason, code, stdout, stderr)
		}
	}
	if blocked.Asked("server/discover")+blocked.Asked("initialize")+blocked.Asked("") > 0 {
		t.Error("the blocked server got a request")
	}
}

func TestCheckSendsHeadersAndNeverPrintsThem(t *testing.T) {
	t.Parallel()
	server := mcptest.NewCanned()
	url := mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("X-Auth"); got != "right, really" {
			http.Error(w, "what is "+got, http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	}))
	args := []string{"check", url, "--allow", "127.0.0.1", "--header"}
	expect(t, 0, "healthy, lists no tools", append(args, "x-auth: right, really")...)
	expect(t, 0, `"tools":0}`, append(args, "x-auth: right, really", "--json")...)
	if code, stdout, stderr := run(t, append(args, "X-Auth: hunter2hunter2")...); code != 1 || strings.Contains(stdout+stderr, "hunter2") {
		t.Errorf("it exited with %d:\n%s%s", code, stdout, stderr)
	}
}

func TestCheckWarnsOfWithheldToolsOutsideItsJSON(t *testing.T) {
	t.Parallel()
	url := mcptest.Listen(t, mcptest.NewCanned(`{"name":"odd","inputSchema":7}`, `{"title":"nameless"}`))
	code, stdout, stderr := run(t, "check", url, "--allow", "127.0.0.1", "--json")
	if code != 0 || !strings.HasSuffix(stdout, `"tools":1}`+"\n") || strings.Count(stderr, "withheld") != 2 {
		t.Errorf("it exited with %d:\n%s%s", code, stdout, stderr)
	}
}
