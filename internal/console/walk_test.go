package console_test

import (
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/console"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A world is a gateway whose default workspace has one of everything, each named "private" or so.
type world struct {
	*gateway
	provider *provider
	server   *mcptest.Canned
	url      string
	forms    map[string]string // what works for each page and action, as a query
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{provider: newProvider(t), server: mcptest.NewCanned(mcptest.PlainTool("pay"), mcptest.PlainTool("read"))}
	w.url = mcptest.Listen(t, w.server)
	locked := oauthtest.Start(t, oauthtest.Options{SameOrigin: true})
	w.gateway = start(t, w.provider.config()+allow(w.url, locked.URL)+"approvals: {wait: 1ms}")
	w.api("POST /workspaces", `{"name":"other"}`)
	w.api("POST ~/servers", gatewaytest.JSONf(`{"name":"private","url":"%s/%s?key=%[2]s","headers":{"X-Key":%[2]q}}`, w.url, secret))
	w.api("POST ~/servers", gatewaytest.JSONf(`{"name":"private-login","url":%q,"oauth":{"shared":true,"client_id":%q,"client_secret":%q}}`,
		locked.URL, oauthtest.ClientID, oauthtest.ClientSecret))
	_, err := browsertest.New().Connect(w.URL+"/connect/default/private-login", w.Admin)
	must(t, err)
	w.api("PUT ~/members/private", `{}`)
	w.api("PUT ~/toolsets/private", `{"read_only":true}`)
	w.api("POST ~/rules", `{"name":"private","action":"approve","tools":["pay"]}`)
	w.Peer(gatewaytest.Client{Version: wire.LatestLegacy}, "").Call("tools/call", `{"name":"ext_private_pay","arguments":{"private":1}}`)
	w.server.SetTools(mcptest.PlainTool("pay"), mcptest.PlainTool("read"), mcptest.PlainTool("private"))
	w.api("POST ~/servers/private/retry", "")
	mcptest.Eventually(t, "a change waits", func() bool { return w.api("GET ~/reviews", "").At("reviews 0") != "" })

	held, server := "id="+w.api("GET ~/approvals", "").Text("approvals 0 id"), "s0.chosen=on&s0.name=new&s0.url="+w.url
	w.forms = map[string]string{
		"/workspaces create": "name=new", "/servers retry": "name=private",
		"/add-server read": "pasted=" + w.url, "/add-server check": strings.Replace(server, "new", "checked", 1), "/add-server add": server,
		"/servers/{name} retry": "", "/servers/{name} disable": "", "/servers/{name} enable": "", "/servers/{name} edit": "changes=accept", "/servers/{name} remove": "",
		"/tools/{name} try": "", "/tools/{name} confirm": "",
		"/review approve": held, "/review deny": held, "/review accept": "server=private&digest=" + w.api("GET ~/reviews", "").Text("reviews 0 digest"),
		"/access/members save": "name=new&role=admin", "/access/members remove": "target=private",
		"/access/keys create": "name=new&role=admin", "/access/keys revoke": "target=" + w.api("POST ~/keys", `{"name":"private"}`).Text("id"),
		"/access/toolsets save": "name=new", "/access/toolsets remove": "target=private",
		"/access/rules save": "name=new&action=allow", "/access/rules remove": "target=private",
		"/access/test test": "tool=ext_private_pay", "/connect disconnect": "target=private-login",
	}
	return w
}

// A step opens a page, or with a form does one of its actions.
type step struct {
	name, path string
	form       url.Values
}

// steps returns those of every page but the sign-in, in an order in which each can succeed.
func (w *world) steps() (all []step) {
	pages := console.Pages()
	delete(pages, "/sign-in")
	for _, pattern := range slices.Backward(slices.Sorted(maps.Keys(pages))) {
		path := strings.NewReplacer("{$}", "", "{ws}", "default", "servers/{name}", "servers/private", "{name}", "ext_private_read", "{rest...}", "none").Replace(pattern)
		name := strings.TrimPrefix(pattern, "/w/{ws}")
		all = append(all, step{name, path, nil})
		for _, action := range pages[pattern] {
			query, known := w.forms[name+" "+action]
			if !known {
				w.t.Fatalf("this test needs a valid form for %s on %s", action, pattern)
			}
			form, _ := url.ParseQuery("do=" + action + "&" + query)
			all = append(all, step{name + " " + action, path, form})
		}
	}
	rank := func(s step) int {
		last := []string{"/servers/{name} disable", "/servers/{name} enable", "/servers/{name} edit", "/servers/{name} remove"}
		return slices.Index(last, s.name) + min(len(s.form), 1)
	}
	slices.SortStableFunc(all, func(a, b step) int { return rank(a) - rank(b) })
	return all
}

func (p tab) take(s step, token string) tab {
	p.t.Helper()
	if s.form == nil {
		return p.open(s.path)
	}
	s.form.Set("token", token)
	return p.post(s.path, s.form)
}

// unchanged returns a check that nothing has been stored or sent to the server meanwhile.
func (w *world) unchanged() func() {
	before, handshakes := w.state(), w.server.Asked("initialize")
	return func() {
		equal(w.t, w.state(), before)
		equal(w.t, w.server.Asked("tools/call"), 0)
		equal(w.t, w.server.Asked("initialize"), handshakes)
	}
}

// This also shows that the steps of the other walks are ones that work.
func TestEveryPageAndActionWorksForAnAdministratorAndShowsNoSecret(t *testing.T) {
	w := newWorld(t)
	admin := w.admin("")
	for _, s := range w.steps() {
		p := admin.take(s, admin.token()).lacks(secret, oauthtest.ClientSecret, w.Admin, "access-", "ZgotmplZ", " style=", "<style", "<script>")
		if s.name == "/{rest...}" {
			p.says(404, "no such page")
		} else if p.says(200); p.URL.Path == "/sign-in" {
			t.Fatalf("%s signed the administrator out", s.name)
		}
		if policy := p.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
			!strings.Contains(policy, "frame-ancestors 'none'") || !strings.Contains(policy, "form-action 'self'") ||
			p.Header.Get("Cache-Control") != "no-store" || p.Header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s has the headers %v", s.name, p.Header)
		}
	}
	if all := w.Run("audit", "export") + w.Log.String(); strings.Contains(all, secret) || strings.Contains(all, oauthtest.ClientSecret) {
		t.Errorf("a secret was recorded or logged: %s", all)
	}
}

func TestNoPageOrActionServesAnotherWorkspaceOrTooLowARole(t *testing.T) {
	w := newWorld(t)
	person := func(name, group string) tab { return w.provider.signIn(w.visit("/"), name, group) }
	w.api("PUT ~/members/bob", `{"role":"admin"}`)
	revoked := w.api("POST ~/keys", `{"name":"k","role":"admin"}`)
	const out, member, stranger = "out", "member", "stranger"
	callers := []struct {
		who, is string
		tab
	}{
		{"nobody", out, w.visit("/")},
		{"a revoked key", out, w.signIn(revoked.Text("key")).isAt(home + "/servers")},
		{"a demoted member's key", out, w.signIn(w.key(`{"name":"k","role":"admin","member":"bob"}`)).isAt(home + "/servers")},
		{"a removed person", out, person("cy", "leads").isAt(home + "/servers")},
		{"a demoted person", member, person("dee", "leads").isAt(home + "/servers")},
		{"a person", member, person("eve", "staff").isAt(home + "/connect")},
		{"a client key", member, w.signIn(w.Key).isAt(home + "/connect")},
		{"another workspace's administrator", stranger, w.signIn(w.api("POST /workspaces/other/keys", `{"name":"k","role":"admin"}`).Text("key"))},
		{"another workspace's client", stranger, w.signIn(w.api("POST /workspaces/other/keys", `{"name":"k"}`).Text("key"))},
	}
	w.api("DELETE ~/keys/"+revoked.Text("id"), "")
	w.api("PUT ~/members/bob", `{}`)
	w.api("DELETE ~/members/cy", "")
	w.api("PUT ~/members/dee", `{}`)
	defer w.unchanged()()
	for _, s := range w.steps() {
		for _, c := range callers {
			p, want := c.take(s, c.token()), 403
			switch {
			case s.name == "/{rest...}":
				want = 404
			case c.is == out:
				p.isAt("/sign-in")
				fallthrough
			case s.name == "/{$}", s.name == "/workspaces", c.is == member && (s.name == "" || s.name == "/connect"):
				want = 200
			}
			// A member may know a server that they can use, and a link may hold what they gave.
			text := strings.ReplaceAll(p.Text(), "default/private-login", "")
			if p.Status != want || strings.Contains(text, "private") || c.is == member && strings.Contains(p.HTML, "/access/") {
				t.Errorf("%s by %s got %d %s", s.name, c.who, p.Status, text)
			}
		}
	}
	other := callers[len(callers)-2]
	equal(t, strings.Replace(other.open(home).Text(), "default", "absent", 1), other.open("/w/absent").Text())
	other.open("/workspaces").says(200, "other").lacks("default", "Create")
}

// A lateBody does something first, once the gateway has asked for it.
type lateBody struct {
	io.Reader
	first func()
}

func (b lateBody) Read(p []byte) (int, error) {
	b.first()
	return b.Reader.Read(p)
}

func TestAPersonWhoIsDemotedWhileAFormIsSentChangesNothing(t *testing.T) {
	w := newWorld(t)
	ann := w.provider.signIn(w.visit("/"), "ann", "leads")
	form := "do=save&edit=ann&role=admin&token=" + ann.token()
	demote := sync.OnceFunc(func() { w.API(w.Admin, "PUT", "/workspaces/default/members/ann", `{}`) })
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.URL+home+"/access/members", lateBody{strings.NewReader(form), demote})
	must(t, err)
	req.ContentLength, req.Header = int64(len(form)), http.Header{"Expect": {"100-continue"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	ann.browser.Client.Transport.(*http.Transport).ExpectContinueTimeout = time.Minute
	resp, err := ann.browser.Client.Do(req)
	must(t, err)
	resp.Body.Close()
	equal(t, resp.StatusCode, 403)
	w.api("GET ~/members", "").Want(t, "members 0 role", `"member"`)
}

func TestNoActionIsDoneForAnotherSite(t *testing.T) {
	w := newWorld(t)
	admin, foreign := w.admin(""), w.visit("/").token()
	defer w.unchanged()()
	steps := w.steps()
	for _, action := range console.Pages()["/sign-in"] {
		steps = append(steps, step{action, "/sign-in", url.Values{"do": {action}, "key": {w.Key}}})
	}
	for _, s := range steps {
		if s.form != nil {
			admin.take(s, "").says(403, "did not come from the gateway")
			admin.take(s, foreign).says(403, "did not come from the gateway")
			s.form.Set("token", admin.token())
			admin.open(s.path + "?" + s.form.Encode()).says(200)
		}
	}
	admin.open("/").isAt(home + "/servers")
}

func TestALinkFillsInNoForm(t *testing.T) {
	w := newWorld(t)
	admin := w.admin("")
	for _, s := range w.steps() {
		query := url.Values{"edit": {"planted"}, "done": {"planted"}}
		if s.form != nil || s.name == "/activity" || s.name == "/activity/export" { // whose form only searches
			continue
		}
		for _, field := range find(admin.open(s.path).root, "name", "") {
			query.Set(attrOf(field, "name"), "planted")
		}
		query.Del("q")
		query.Del("tool") // of the tester, which changes nothing
		for range 2 {
			p := admin.open(s.path + "?" + query.Encode())
			for _, form := range find(p.root, "method", "post") {
				if sent := fields(form).Encode(); strings.Contains(sent+p.Text(), "planted") {
					t.Errorf("%s has the form %s, and says %s", s.name, sent, p.Text())
				}
			}
			query.Del("edit")
		}
	}
}
