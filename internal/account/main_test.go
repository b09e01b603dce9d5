package account_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func TestMain(m *testing.M) {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("tests use no DNS")
	}}
	m.Run()
}

const (
	resourcePath = "/.well-known/oauth-protected-resource/mcp"
	providerPath = "/.well-known/oauth-authorization-server"
)

var (
	self       = oauth.Self{RedirectURI: "http://127.0.0.1:8080/oauth/callback"}
	registered = oauth.Settings{ClientID: oauthtest.ClientID, ClientSecret: oauthtest.ClientSecret}
	service    = oauth.Settings{Grant: oauth.ClientCredentials, ClientID: oauthtest.ClientID, ClientSecret: oauthtest.ClientSecret}
)

// A gateway is one process's view of a protected server.
type gateway struct {
	*account.Server
	t    *testing.T
	up   *oauthtest.Server
	dir  string
	opts account.Options
}

func start(t *testing.T, opts oauthtest.Options, settings oauth.Settings) *gateway {
	up := oauthtest.Start(t, opts)
	g := &gateway{t: t, up: up, dir: t.TempDir(), opts: account.Options{
		Workspace: "default", Server: "crm", Address: "here", URL: up.URL, Settings: settings, Client: oauthtest.Guard(up).Client(),
	}}
	return g.another(nil)
}

// another opens the same store again, as a second process would.
func (g gateway) another(change func(*account.Options)) *gateway {
	st, err := store.Open(g.t.Context(), g.dir)
	if err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(func() { st.Close() })
	if g.opts.Store = st; change != nil {
		change(&g.opts)
	}
	g.Server = account.NewServer(g.opts)
	return &g
}

func (g *gateway) begin(owner string) string {
	g.t.Helper()
	page, err := g.Begin(g.t.Context(), owner, self, "cookie")
	if err != nil {
		g.t.Fatal(err)
	}
	return page
}

func (g *gateway) finish(callback url.Values) error {
	p, err := account.Take(g.t.Context(), g.opts.Store, callback.Get("state"), "cookie")
	if err != nil {
		return err
	}
	save, err := g.Finish(g.t.Context(), p, callback)
	if err != nil {
		return err
	}
	defer g.Account(p.Owner).Reload()
	return g.opts.Store.Write(g.t.Context(), save)
}

// login connects an owner to the account of the same name.
func (g *gateway) login(owner string) {
	g.t.Helper()
	g.up.SetUser(owner)
	if err := g.finish(g.up.Visit(g.t, g.begin(owner)).Query()); err != nil {
		g.t.Fatal(err)
	}
}

func (g *gateway) logout(owner string) {
	if err := g.opts.Store.Write(g.t.Context(), func(tx *store.Tx) error { return account.Forget(tx, "default", "crm", owner) }); err != nil {
		g.t.Error(err)
	}
	g.Account(owner).Reload()
}

func (g *gateway) callWith(ctx context.Context, transport http.RoundTripper, tool string) (text string, err error) {
	_, err = upstream.With(ctx, upstream.Server{URL: g.up.URL}, &upstream.Options{Client: &http.Client{Transport: transport}}, func(c *upstream.Conn) error {
		result, err := c.CallTool(ctx, tool, nil)
		if err == nil {
			text = mcptest.Text(result)
		}
		return err
	})
	return text, err
}

func (g *gateway) call(owner, tool string) (string, error) {
	return g.callWith(g.t.Context(), g.Account(owner), tool)
}

func (g *gateway) wantAnswer(owner, tool, want string) {
	g.t.Helper()
	if got, err := g.call(owner, tool); got != want || err != nil {
		g.t.Errorf("%s gave %q, %v; want %q", tool, got, err, want)
	}
}

func (g *gateway) wantLoginNeeded(owner, tool string) {
	g.t.Helper()
	_, err := g.call(owner, tool)
	if wantFailure(g.t, err, failure.AuthRequired, "Log in"); !errors.Is(err, account.ErrLoginNeeded) {
		g.t.Errorf("%v is not ErrLoginNeeded", err)
	}
}

// wantFailure checks the reason and the words, and that nothing ran or leaked.
func wantFailure(t *testing.T, err error, reason failure.Reason, words ...string) {
	t.Helper()
	f := failure.Classify(err)
	if f == nil || f.Reason != reason || f.MayHaveRun || f.TryOtherTransport {
		t.Fatalf("got %#v, want %s and nothing run", f, reason)
	}
	sentence := f.Describe("crm")
	for _, word := range words {
		if !strings.Contains(sentence, word) {
			t.Errorf("%q lacks %q", sentence, word)
		}
	}
	for _, secret := range []string{"access-", "refresh-", "code-", oauthtest.ClientSecret} {
		if strings.Contains(sentence+err.Error(), secret) {
			t.Errorf("%q or %q shows a secret", sentence, err)
		}
	}
}

func replying(status int, body oauthtest.Fields) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { oauthtest.Reply(w, status, body) }
}

func refusing(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "No.", status) }
}

// describe alters the authorization server's metadata.
func describe(up *oauthtest.Server, field string, value any) {
	m := up.Metadata()
	m[field] = value
	up.Intercept(providerPath, replying(http.StatusOK, m))
}

// name has the MCP server name another authorization server.
func name(up *oauthtest.Server, issuer string) {
	up.Intercept(resourcePath, replying(http.StatusOK, oauthtest.Fields{"resource": up.URL, "authorization_servers": []string{issuer}}))
}

func query(t *testing.T, page string) url.Values {
	u, err := url.Parse(page)
	if err != nil {
		t.Fatal(err)
	}
	return u.Query()
}
