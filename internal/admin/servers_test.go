package admin_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// A witness is a server with one tool, which notes what it is sent.
type witness struct {
	url  string
	seen gatewaytest.Output
}

func newWitness(t testing.TB, tool string) *witness {
	w, server := new(witness), mcptest.NewCanned(mcptest.PlainTool(tool))
	w.url = mcptest.Listen(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		_, _ = w.seen.Write([]byte(r.RequestURI + " " + r.Header.Get("X-Key") + "\n"))
		server.ServeHTTP(out, r)
	}))
	return w
}

func TestAddingAServerAnswersWithItsToolsOrItsFailure(t *testing.T) {
	t.Parallel()
	good, locked := newWitness(t, "read").url, mcptest.Listen(t, mcptest.Refusing(http.StatusUnauthorized))
	g := start(t, "egress: {allow: [%q, %q]}", host(good), host(locked))
	added := g.want(201, "POST "+first+"/servers", `{"name":"good","url":%q}`, good)
	added.Want(t, "tool_list 0 exposed_name", `"ext_good_read"`)
	added.Want(t, "changes", `"review"`) // although it is on loopback
	g.want(201, "POST "+first+"/servers", `{"name":"locked","url":%q}`, locked).Want(t, "reason", `"auth_required"`)
}

func TestAnAddedServerReachesOnlyWhatItsWorkspaceMay(t *testing.T) {
	t.Parallel()
	inner, declared := newWitness(t, "read"), newWitness(t, "read")
	redirect := mcptest.Listen(t, http.RedirectHandler(inner.url, http.StatusTemporaryRedirect))
	g := start(t, "mcpServers: {own: {url: %q}}\negress: {allow: [%q, {host: %q, workspaces: [team]}]}", declared.url, host(redirect), host(inner.url))
	for _, url := range []string{inner.url, strings.Replace(inner.url, "127.0.0.1", "localhost", 1), redirect, declared.url} {
		contains(t, g.want(400, "POST "+first+"/servers", `{"name":"a","url":%q}`, url), "blocked_host")
	}
	g.want(400, "PATCH "+first+"/settings", `{"approvals":{"webhook":{"url":%q,"secret":%q}}}`, inner.url, strings.Repeat("abcd", 10))
	g.want(404, "GET "+first+"/servers/a", "")
	if refusals := g.Records("--action", "server.add", "--outcome", "refused"); len(refusals) != 4 || inner.seen.String() != "" {
		t.Errorf("the refusals are %s, and the server saw %q", refusals, &inner.seen)
	}
	g.want(201, "POST /workspaces", `{"name":"team"}`)
	g.want(201, "POST "+team+"/servers", `{"name":"a","url":%q}`, inner.url).Want(t, "state", `"healthy"`)
	g.want(400, "PATCH "+team+"/servers/a", `{"url":%q,"disabled":true}`, declared.url)

	g.WriteConfig("mcpServers: {}")
	mcptest.Eventually(t, "it is blocked once its entry is gone", func() bool {
		return g.want(200, "GET "+team+"/servers/a", "").Text("reason") == "blocked_host"
	})
}

func TestAnAddedServersCredentialsGoOnlyToItsOrigin(t *testing.T) {
	t.Parallel()
	const secret = "s3cr3t-Zq81xLw0pR"
	old, next := newWitness(t, "read"), newWitness(t, "read")
	g := start(t, "egress: {allow: [%q, %q]}", host(old.url), host(next.url))
	shown := g.want(201, "POST "+first+"/servers", `{"name":"a","url":"%s/%s?home=$HOME","headers":{"x-key":"%[2]s ${HOME}"}}`, old.url, secret)
	g.Restart()
	if got := g.User(gatewaytest.Client{}).Call("ext_a_read", ""); got != "done" {
		t.Errorf("after a restart, the call gave %q", got)
	}
	for line := range strings.Lines(old.seen.String()) {
		if line != "/"+secret+"?home=$HOME "+secret+" ${HOME}\n" {
			t.Errorf("the server was sent %q", line)
		}
	}
	shown += g.want(200, "GET "+first+"/servers", "") + g.want(200, "GET "+first+"/audit", "")
	places := map[string]string{"the answers": string(shown), "the log": g.Log.String()}
	files, _ := filepath.Glob(filepath.Join(g.Data, "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		places[file] = string(content)
	}
	for place, text := range places {
		if strings.Contains(text, secret) || strings.Contains(text, g.Key) || strings.Contains(text, g.Admin) {
			t.Errorf("a secret is in %s", place)
		}
	}

	g.want(200, "PATCH "+first+"/servers/a", `{"url":"%s/moved"}`, old.url).Want(t, "header_names", `["X-Key"]`)
	g.want(200, "PATCH "+first+"/servers/a", `{"url":%q}`, next.url).Want(t, "header_names", "")
	g.want(200, "PATCH "+first+"/servers/a", `{"url":%q}`, old.url).Want(t, "header_names", "")
	if seen := next.seen.String(); seen == "" || strings.Contains(seen, secret) {
		t.Errorf("the new origin was sent %q", seen)
	}
}

func TestOneNameInTwoWorkspacesSharesNothing(t *testing.T) {
	t.Parallel()
	ours, theirs := newWitness(t, "ours"), newWitness(t, "theirs")
	g := start(t, "workspaces: {team: {}}\negress: {allow: [%q, %q]}", host(ours.url), host(theirs.url))
	g.want(201, "POST "+first+"/servers", `{"name":"a","url":%q,"headers":{"X-Key":"only-ours"}}`, ours.url)
	g.want(201, "POST "+team+"/servers", `{"name":"a","url":%q}`, theirs.url)
	we, they := g.User(gatewaytest.Client{}), g.User(gatewaytest.Client{Key: g.NewKey("-w", "team")})
	if !we.Sees("ext_a_ours") || we.Sees("ext_a_theirs") || they.Sees("ext_a_ours") {
		t.Error("the lists are mixed")
	}
	g.want(204, "DELETE "+first+"/servers/a", "")
	if _, err := we.Try("ext_a_ours", ""); err == nil || they.Call("ext_a_theirs", "") != "done" || strings.Contains(theirs.seen.String(), "only-ours") {
		t.Error("the servers are mixed")
	}
}

func TestOfChangesMadeAtOnceNoneIsLostOrMadeTwice(t *testing.T) {
	t.Parallel()
	url := newWitness(t, "read").url
	g := start(t, "egress: {allow: [%q]}", host(url))
	var all sync.WaitGroup
	var made atomic.Int64
	for i := range 12 {
		all.Go(func() {
			for path, body := range map[string]JSON{
				"/workspaces":      `{"name":"team"}`,
				first + "/servers": gatewaytest.JSONf(`{"name":"a","url":%q}`, url),
				first + "/rules":   gatewaytest.JSONf(`{"name":"r%d","action":"allow"}`, i),
			} {
				if status, answer := g.API(g.Admin, "POST", path, body); status == 201 {
					made.Add(1)
				} else if status != 409 {
					t.Errorf("%s got %d %s", path, status, answer)
				}
			}
		})
	}
	all.Wait()
	if rules := g.want(200, "GET "+first+"/rules", ""); made.Load() != 14 || rules.At("rules 11") == "" {
		t.Errorf("%d changes were made, and the rules are %s", made.Load(), rules)
	}
}
