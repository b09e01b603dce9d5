package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

var firstLink = regexp.MustCompile(`\S+/sign-in\?link=\w+`)

func (g *gateway) firstLink() string {
	return strings.TrimPrefix(firstLink.FindString(g.Stdout.String()), g.URL)
}

// serveAs runs a gateway with a public URL, and returns its own URL and its first link.
func serveAs(t *testing.T, public, config string) (local *url.URL, link string) {
	dir, out := t.TempDir(), new(gatewaytest.Output)
	file := filepath.Join(dir, "config.yaml")
	must(t, os.WriteFile(file, []byte(config), 0o600))
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() {
		cli.Run(t.Context(), []string{"serve", "--config", file, "--data", dir, "--listen", "127.0.0.1:0", "--public-url", public}, nil, out, out)
	})
	mcptest.Eventually(t, "the gateway serves", func() bool { return firstLink.MatchString(out.String()) })
	address, err := os.ReadFile(filepath.Join(dir, "serve.json"))
	must(t, err)
	local, err = url.Parse(JSON(address).Text("url"))
	must(t, err)
	return local, firstLink.FindString(out.String())
}

func TestTheFirstLinkWorksOnce(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	g.visit(g.firstLink()+"x").says(401, "has been used")
	first := g.visit(g.firstLink()).isAt(home+"/servers").says(200, "Add your first server")
	g.visit(g.firstLink()).says(401, "has been used")
	first.open(g.firstLink()).isAt(home + "/servers")
}

func TestAWrongKeyIsMarkedAndNotRepeated(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	p := g.visit(home+"/tools?q=a+b").press("key", "key", secret).says(401, "The key is unknown.").lacks(secret).marks("key")
	p = p.press("key").says(400, "Paste your key.")
	equal(t, p.press("key", "key", " Bearer "+g.Admin+"\n").URL.RequestURI(), home+"/tools?q=a+b")
}

func TestSigningInLeadsOnlyToAWorkspace(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	admin := g.admin("")
	admin.browser.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for next, want := range map[string]string{
		"//a.invalid": "/", "https://a.invalid/": "/", `/\a.invalid`: "/", "/w/..//a.invalid": "/", "/w/%2e%2e/oauth/authorize": "/", "javascript:a": "/",
		"/w/a\r\nA: b": "/", "https://a.invalid/w/a#b": "/w/a", `/w/\..\..\a.invalid`: "/w/%5C..%5C..%5Ca.invalid",
	} {
		equal(t, admin.open("/sign-in?next="+url.QueryEscape(next)).Header.Get("Location"), want)
	}
}

func TestSigningOutEndsEveryCopyOfTheCookie(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	g := start(t, idp.config())
	elsewhere := g.admin("")
	for _, own := range []tab{g.admin(""), idp.signIn(g.visit("/"), "ann", "leads")} {
		copied := g.visit("/")
		copyCookie := func(cookies []*http.Cookie) tab {
			copied.browser.Client.Jar.SetCookies(own.URL.JoinPath("../../.."), cookies)
			return copied.open("/")
		}
		cookies := own.browser.Client.Jar.Cookies(own.URL)
		copyCookie(cookies).isAt(home + "/servers")
		// This gives the session another cookie, and must not save the earlier one.
		own = own.post("/sign-in", url.Values{"token": {own.token()}, "do": {"key"}, "key": {g.Admin}})
		out := own.press("sign-out").says(200, "You are signed out.").open("/").isAt("/sign-in")
		g.Restart()
		copyCookie(cookies).isAt("/sign-in")
		out.press("key", "key", g.Admin).isAt(home + "/servers")
	}
	elsewhere.open("/").isAt(home + "/servers")
}

func TestAPersonComesBackFromTheProviderToTheirPage(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	g := start(t, idp.config())
	ann := idp.signIn(g.visit(home+"/access/rules"), "ann", "leads").isAt(home+"/access/rules").says(200, "ann")
	refused := idp.signIn(g.visit("/"), "eve", "visitors").says(403, "no workspace has you")
	idp.next.Store(&person{"bob", "staff"})
	refused.press("switch").isAt(home+"/connect").says(200, "bob")
	ann.open("/sign-in?provider").says(200, "ann") // a link changes nobody's sign-in
}

func TestEveryLinkWorksBehindAProxyWithAPath(t *testing.T) {
	t.Parallel()
	proxy, idp := httptest.NewUnstartedServer(nil), newProvider(t)
	base := "https://" + proxy.Listener.Addr().String() + "/gw"
	local, link := serveAs(t, base, gatewaytest.Servers{"a": mcptest.Start(t, mcptest.ModernHTTP)}.YAML()+idp.config())
	forward := httputil.NewSingleHostReverseProxy(local)
	forward.Transport = browsertest.New().Client.Transport
	proxy.Config.Handler = http.StripPrefix("/gw", forward)
	proxy.StartTLS()
	defer proxy.Close()

	b := browsertest.New()
	b.Client.Transport = proxy.Client().Transport
	p := tab{t: t, browser: b}.arrive(base + "/sign-in")
	cookie, err := http.ParseSetCookie(p.Header.Get("Set-Cookie"))
	must(t, err)
	if !strings.HasPrefix(cookie.Name, "__Host-") || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %s", cookie)
	}
	p = idp.signIn(p.open(base+home+"/tools"), "ann", "leads").isAt("/gw" + home + "/tools")
	p = p.press("sign-out").isAt("/gw/sign-in").open(link)
	p.open(base+home+"/access/rules").press("save", "name", "r").says(200, "Saved.")
	p.open(base+home+"/servers/a").press("retry").says(200, "healthy")
	seen := map[string]bool{}
	for queue := []tab{p}; len(queue) > 0; queue = queue[1:] {
		for _, name := range []string{"href", "src", "action"} {
			for _, n := range find(queue[0].root, name, "") {
				if link := attrOf(n, name); !seen[link] && !strings.HasPrefix(link, "#") {
					seen[link], queue = true, append(queue, queue[0].open(link).says(200))
				}
			}
		}
	}
	if len(seen) < 20 {
		t.Errorf("there were only the links %v", seen)
	}
}
