package gateway_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

// A locked gateway has the server s, which wants OAuth, and the server open.
type locked struct {
	*gatewaytest.Gateway
	t  *testing.T
	up *oauthtest.Server
}

// startLocked takes further members of the entry of s. With "-" there is no such entry.
func startLocked(t *testing.T, opts oauthtest.Options, more string) *locked {
	t.Helper()
	up := oauthtest.Start(t, opts)
	entry := fmt.Sprintf("s: {url: %q, %s}", up.URL, more)
	if more == "-" {
		entry = ""
	}
	config := fmt.Sprintf("mcpServers: {open: {url: %q}, %s}\negress: {allow: [%q, %q]}\n", mcptest.Start(t, mcptest.ModernHTTP).URL, entry, up.Allow()[0], up.Allow()[1])
	return &locked{gatewaytest.Start(t, config), t, up}
}

// lockedInEachEra runs a test for each era of client against each era of server.
func lockedInEachEra(t *testing.T, opts oauthtest.Options, test func(*testing.T, *locked, Client)) {
	t.Parallel()
	for _, opts.Legacy = range []bool{false, true} {
		for _, c := range []Client{modern, legacy} {
			t.Run(fmt.Sprint(c.Version, " to legacy=", opts.Legacy), func(t *testing.T) { test(t, startLocked(t, opts, ""), c) })
		}
	}
}

func (g *locked) page() string { return g.URL + "/connect/default/s" }

// logIn has a key's holder follow a link, and be a user at the server.
func (g *locked) logIn(link, key, user string) {
	g.t.Helper()
	g.up.SetUser(user)
	if p, err := browsertest.New().Connect(link, key); err != nil {
		g.t.Error(err)
	} else if !strings.Contains(p.Text(), "on their way") {
		g.t.Errorf("the login ended at: %s", p.Text())
	}
}

func (g *locked) logOut() {
	g.t.Helper()
	_, all := g.API(g.Admin, "GET", "/workspaces/default/accounts", "")
	g.Run("accounts", "remove", all.Text("accounts 0 id"))
}

func linkIn(t *testing.T, text string) string {
	t.Helper()
	link := regexp.MustCompile(`http://\S+/connect/\S+`).FindString(text)
	if link == "" {
		t.Fatalf("there is no link in: %s", text)
	}
	return link
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if absent, negated := strings.CutPrefix(word, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("want %q in: %.1500s", word, text)
		}
	}
}

// told runs a change, and waits until the user has been told of it.
func told(t *testing.T, u *gatewaytest.User, change func()) {
	t.Helper()
	before := u.ToolChanges.Load()
	change()
	mcptest.Eventually(t, "the client is told", func() bool { return u.ToolChanges.Load() > before })
}

func TestToolsComeWithALoginAndGoWithTheLogout(t *testing.T) {
	lockedInEachEra(t, oauthtest.Options{}, func(t *testing.T, g *locked, c Client) {
		u, alone := g.User(c), g.User(direct(c))
		if !u.Sees("gateway_login") || u.Sees("ext_s_whoami") || u.Call("ext_open_echo", "hi") != "hi" {
			t.Error("before the login, the client should have gateway_login and the other server")
		}
		wantWords(t, u.Call("gateway_status", ""), "[auth_required]", g.page()+"?for=")
		_, err := alone.ListTools(t.Context(), nil)
		wantWords(t, fmt.Sprint(err), g.page())
		refused := g.Peer(c, "").Call("tools/call", `{"name":"gateway_login","arguments":{"server":"s"}}`)
		refused.Want(t, "result _meta mcp-gateway/failure reason", `"auth_required"`)

		told(t, alone, func() { told(t, u, func() { g.logIn(linkIn(t, u.Call("ext_s_whoami", "")), g.Key, "ann") }) })
		if !u.Sees("ext_s_whoami") || u.Sees("gateway_login") || u.Call("ext_s_whoami", "") != "ann" || alone.Call("whoami", "") != "ann" {
			t.Error("after the login, the tools should be there")
		}
		wantWords(t, g.Run("status"), "per person (1 connected)", "!auth_required")

		told(t, u, g.logOut)
		if u.Sees("ext_s_whoami") || g.up.Counts().Revocations != 1 {
			t.Error("after the logout, the tools and the grant should be gone")
		}
		linkIn(t, u.Call("ext_s_whoami", ""))
	})
}

func TestAClientThatOpensLinksIsAskedAndItsCallThenRunsOnce(t *testing.T) {
	for _, openLists := range []bool{false, true} {
		t.Run(fmt.Sprint("open lists=", openLists), func(t *testing.T) {
			lockedInEachEra(t, oauthtest.Options{OpenLists: openLists}, func(t *testing.T, g *locked, c Client) {
				var asked, completed atomic.Int64
				done := make(chan struct{})
				c.Options = &mcp.ClientOptions{
					Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}},
					ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
						if asked.Add(1) == 1 {
							return &mcp.ElicitResult{Action: "decline"}, nil
						}
						time.AfterFunc(100*time.Millisecond, func() { g.logIn(req.Params.URL, g.Key, "ann"); close(done) })
						return &mcp.ElicitResult{Action: "accept"}, nil
					},
					ElicitationCompleteHandler: func(context.Context, *mcp.ElicitationCompleteNotificationRequest) { completed.Add(1) },
				}
				u := g.User(c)
				linkIn(t, u.Call("ext_s_whoami", ""))
				if got := u.Call("ext_s_whoami", ""); got != "ann" || asked.Load() != 2 || g.up.Counts().Calls != 1 {
					t.Fatalf("got %q after %d questions and %+v", got, asked.Load(), g.up.Counts())
				}
				<-done
				mcptest.Eventually(t, "a legacy client alone hears of the end", func() bool { return (completed.Load() == 1) == (c.Version == legacy.Version) })
			})
		})
	}
}

func TestShutdownDoesNotWaitForALogin(t *testing.T) {
	t.Parallel()
	g := startLocked(t, oauthtest.Options{}, "")
	p := g.Peer(legacy, `{"elicitation":{"url":{}}}`)
	call := p.Start("tools/call", `{"name":"ext_s_whoami"}`)
	p.Answer(call.Next(), `{"action":"accept"}`)
	g.Stop()
	linkIn(t, call.Response().Text("result content 0 text"))
	wantWords(t, g.Log.String(), "!still in flight")
}

func TestARunningClientLearnsOfAnAddedServerThatNeedsALogin(t *testing.T) {
	t.Parallel()
	g := startLocked(t, oauthtest.Options{}, "-")
	u := g.User(legacy)
	told(t, u, func() {
		wantWords(t, g.Run("servers", "add", "s", g.up.URL), "Each person connects", g.page(), "!all the same")
	})
	if !u.Sees("gateway_login") {
		t.Error("gateway_login is not listed")
	}
}

// listsByUser has the server list a further tool for each token in turn.
func (g *locked) listsByUser(names ...string) {
	own := make(chan map[string]string, 1)
	own <- map[string]string{}
	g.up.Intercept("/mcp", func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("Authorization")
		if token == "" || r.Header.Get("Mcp-Method") != "tools/list" {
			oauthtest.Pass(w, r)
			return
		}
		tools := <-own
		tools[token] = cmp.Or(tools[token], names[len(tools)%len(names)])
		list := jsonf(`{"tools":[%s,%s,{"name":"bad_%s"}]}`, mcptest.PlainTool("whoami"), mcptest.PlainTool(tools[token]), tools[token])
		own <- tools
		Script{Methods: Methods{"tools/list": always(list)}}.Handler(mcptest.ModernHTTP).ServeHTTP(w, r)
	})
}

func TestEachPersonHasTheirOwnAccountAndLists(t *testing.T) {
	t.Parallel()
	for _, changes := range []string{"accept", "review"} {
		g := startLocked(t, oauthtest.Options{}, "changes: "+changes)
		g.listsByUser("anns_own", "bobs_own")
		g.Run("members", "set", "ann")
		annKey, bobKey := g.NewKey("--member", "ann"), g.NewKey()
		ann, annToo, bob := g.User(Client{Key: annKey}), g.User(Client{Key: g.NewKey("--member", "ann"), Version: legacy.Version}), g.User(Client{Key: bobKey})
		sees := func(key string) string {
			p := g.Peer(Client{Key: key}, "")
			return string(p.Call("tools/list", "") + p.Call("tools/call", `{"name":"gateway_status"}`))
		}
		g.logIn(g.page(), annKey, "ann")
		if ann.Call("ext_s_whoami", "") != "ann" || annToo.Call("ext_s_whoami", "") != "ann" {
			t.Error("a member's keys should share the account")
		}
		wantWords(t, sees(bobKey), "!anns_own", "needs_login")
		g.logIn(linkIn(t, bob.Call("ext_s_anns_own", "")), bobKey, "bob")
		if bob.Call("ext_s_whoami", "") != "bob" || ann.Call("ext_s_whoami", "") != "ann" {
			t.Error("each should have their own account")
		}
		if changes == "review" {
			wantWords(t, sees(bobKey), "!ext_s_bobs_own", "for review")
			g.Run("review", "approve", "s")
		}
		for range 2 {
			wantWords(t, sees(annKey), "ext_s_anns_own", "!bobs_own", "!for review")
			wantWords(t, sees(bobKey), "ext_s_bobs_own", "!anns_own")
			wantWords(t, sees(g.Key), "!_own")
			ann.Close()
			annToo.Close()
			bob.Close()
			g.Restart()
		}
	}
}

func TestALinkOrAnAuthorizationURLCapturesNobodysAccount(t *testing.T) {
	t.Parallel()
	g := startLocked(t, oauthtest.Options{}, "")
	link, victim := linkIn(t, g.User(modern).Call("ext_s_whoami", "")), g.NewKey()
	p, err := browsertest.New().Connect(link, victim)
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, p.Text(), "made for someone else")

	thief := browsertest.New()
	thief.Client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(r.URL.String(), g.up.Issuer) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	if p, err = thief.Connect(link, g.Key); err != nil {
		t.Fatal(err)
	}
	signedIn := browsertest.New()
	if form, err := signedIn.Open(g.page()); err != nil {
		t.Fatal(err)
	} else if _, err = signedIn.Submit(form, url.Values{"key": {victim}}); err != nil {
		t.Fatal(err)
	}
	for _, b := range []*browsertest.Browser{browsertest.New(), signedIn} {
		end, err := b.Open(p.URL.String())
		if err != nil {
			t.Fatal(err)
		}
		wantWords(t, end.Text(), "not begun in this browser")
	}
	if c := g.up.Counts(); c.Authorizations != 2 || c.Exchanges != 0 {
		t.Errorf("the authorization server counted %+v", c)
	}
}

func TestAServerThatOffersNoUsableLoginSaysWhy(t *testing.T) {
	t.Parallel()
	up := oauthtest.Start(t, oauthtest.Options{})
	g := gatewaytest.Start(t, Servers{"far": {URL: up.URL}, "plain": {URL: mcptest.Listen(t, mcptest.Refusing(http.StatusUnauthorized))}}.YAML())
	wantWords(t, g.AwaitState("far", fleet.Failing).Message, fmt.Sprintf("egress: {allow: [%q]}", up.Allow()[1]))
	wantWords(t, g.AwaitState("plain", fleet.Failing).Message, "401", "!login")
	if g.User(modern).Sees("gateway_login") {
		t.Error("gateway_login is listed")
	}
}
