package signin_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

type (
	JSON   = gatewaytest.JSON
	page   = browsertest.Page
	params = map[string]string
)

const (
	callback = browsertest.Callback
	verifier = "a-verifier-that-is-long-enough-for-the-rfc-0123456789"
	state    = "a b&c=d"
	listen   = `{"notifications":{"toolsListChanged":true}}`
)

// A gateway has the servers a and b, and a public client that has registered.
type gateway struct {
	*gatewaytest.Gateway
	t       *testing.T
	servers string
	client  string
}

func start(t *testing.T, config string, args ...string) *gateway {
	t.Helper()
	server := mcptest.Start(t, mcptest.ModernHTTP)
	g := &gateway{t: t, servers: gatewaytest.Servers{"a": server, "b": server}.YAML()}
	g.Gateway = gatewaytest.Start(t, g.servers+config, args...)
	g.client = g.register(`{"client_name":"Editor","redirect_uris":["` + callback + `"],"token_endpoint_auth_method":"none"}`).Text("client_id")
	return g
}

// An answer is a response, with no redirect followed.
type answer struct {
	JSON
	status int
	header http.Header
}

// do makes a request. Headers are names and values in turn.
func (g *gateway) do(method, path, body string, headers ...string) answer {
	g.t.Helper()
	req, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+path, strings.NewReader(body))
	must(g.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := browsertest.New().Client.Transport.RoundTrip(req)
	must(g.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(g.t, err)
	return answer{JSON(text), resp.StatusCode, resp.Header}
}

func (a answer) refused(t *testing.T, status int, code string) {
	t.Helper()
	if a.status != status || a.Text("error") != code {
		t.Errorf("got %d %s, want %d %s", a.status, a.JSON, status, code)
	}
}

func (a answer) access() string { return a.Text("access_token") }

func (g *gateway) register(metadata string, headers ...string) answer {
	g.t.Helper()
	return g.do("POST", "/oauth/register", metadata, append(headers, "Content-Type", "application/json")...)
}

// encode applies changes to a query. An empty value takes a parameter out.
func encode(usual, changes params) string {
	maps.Copy(usual, changes)
	q := url.Values{}
	for name, value := range usual {
		if value != "" {
			q.Set(name, value)
		}
	}
	return q.Encode()
}

func (g *gateway) authorizePath(changes params) string {
	return "/oauth/authorize?" + encode(params{
		"client_id": g.client, "redirect_uri": callback, "response_type": "code", "state": state,
		"code_challenge": oauth2.S256ChallengeFromVerifier(verifier), "code_challenge_method": "S256",
	}, changes)
}

// A tab is a browser at a page.
type tab struct {
	*page
	t       *testing.T
	browser *browsertest.Browser
}

func (g *gateway) open(b *browsertest.Browser, changes params) tab {
	g.t.Helper()
	p, err := b.Open(g.URL + g.authorizePath(changes))
	must(g.t, err)
	return tab{p, g.t, b}
}

// press sends the form by a button. Fields are names and values in turn.
func (p tab) press(button string, fields ...string) tab {
	p.t.Helper()
	form := url.Values{"do": {button}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	next, err := p.browser.Submit(p.page, form)
	must(p.t, err)
	return tab{next, p.t, p.browser}
}

func (p tab) says(status int, words string) {
	p.t.Helper()
	if p.Status != status || !strings.Contains(p.Text(), words) {
		p.t.Errorf("got %d %q at %s, want %d with %q", p.Status, p.Text(), p.URL, status, words)
	}
}

func (p tab) code() string {
	p.t.Helper()
	if !strings.HasPrefix(p.URL.String(), callback) || !p.URL.Query().Has("code") {
		p.t.Fatalf("got no code, but %d %q at %s", p.Status, p.Text(), p.URL)
	}
	return p.URL.Query().Get("code")
}

func (g *gateway) code(key string, changes params) string {
	g.t.Helper()
	return g.open(browsertest.New(), changes).press("allow", "key", key).code()
}

func (g *gateway) redeem(code string, changes params, headers ...string) answer {
	g.t.Helper()
	usual := params{"grant_type": "authorization_code", "client_id": g.client, "code": code, "code_verifier": verifier, "redirect_uri": callback}
	return g.do("POST", "/oauth/token", encode(usual, changes), headers...)
}

func (g *gateway) refresh(tokens answer, changes params) answer {
	g.t.Helper()
	usual := params{"grant_type": "refresh_token", "client_id": g.client, "refresh_token": tokens.Text("refresh_token")}
	return g.do("POST", "/oauth/token", encode(usual, changes))
}

func (g *gateway) signIn(key string) answer {
	g.t.Helper()
	return g.redeem(g.code(key, nil), nil)
}

func (g *gateway) ping(token, path string) answer {
	g.t.Helper()
	return g.do("POST", path, `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Content-Type", "application/json", "Authorization", "Bearer "+token)
}

func (g *gateway) works(token string) bool { return g.ping(token, "/mcp").status == http.StatusOK }

func (g *gateway) admits(token string) {
	g.t.Helper()
	if a := g.ping(token, "/mcp"); a.status != http.StatusOK {
		g.t.Errorf("got %d %s, want the token to work", a.status, a.JSON)
	}
}

func (g *gateway) refuses(token, why string) {
	g.t.Helper()
	a := g.ping(token, "/mcp")
	if a.status != http.StatusUnauthorized || !strings.Contains(a.header.Get("WWW-Authenticate"), `error="invalid_token"`) || !strings.Contains(a.Text("error message"), why) {
		g.t.Errorf("got %d %s %s, want invalid_token with %q", a.status, a.header.Get("WWW-Authenticate"), a.JSON, why)
	}
}

func (g *gateway) as(token string) *gatewaytest.User {
	g.t.Helper()
	if token == "" {
		g.t.Fatal("there is no token")
	}
	return g.User(gatewaytest.Client{Key: token})
}

// stream returns one that is open.
func (g *gateway) stream(token string) *gatewaytest.Stream {
	g.t.Helper()
	s := g.Peer(gatewaytest.Client{Key: token}, "").Start("subscriptions/listen", listen)
	s.Until("notifications/subscriptions/acknowledged")
	return s
}

func (g *gateway) api(request string, body JSON) JSON {
	g.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	status, answer := g.API(g.Admin, method, "/workspaces/default"+path, body)
	if status >= 300 {
		g.t.Fatalf("%s got %d %s", request, status, answer)
	}
	return answer
}

func (g *gateway) records(action string) (found []JSON) {
	for _, r := range g.Records() {
		if r.Text("action") == action {
			found = append(found, r)
		}
	}
	return found
}

// keeps fails the test if a secret is in the log, in a record or in the list of keys.
func (g *gateway) keeps(secrets ...string) {
	g.t.Helper()
	_, own := g.API(g.Admin, "GET", "/audit/export", "")
	told := fmt.Sprint(&g.Log, g.Records(), own, g.api("GET /keys", ""))
	for i, secret := range secrets {
		if strings.Contains(told, secret) {
			g.t.Errorf("secret %d (%q) is in %s", i, secret, told)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func contains[Text ~string](t *testing.T, got Text, want string) {
	t.Helper()
	if !strings.Contains(string(got), want) {
		t.Errorf("got %s, want it to hold %q", got, want)
	}
}
