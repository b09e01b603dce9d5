package signin_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

const plainClient = `{"redirect_uris":["` + callback + `"]}`

func basic(user, password string) []string {
	return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))}
}

func TestRegistrationKeepsWhatIsSafe(t *testing.T) {
	t.Parallel()
	g := start(t, "sign_in: {redirect_schemes: [com.example.app, 'cursor://anysphere.cursor-mcp/oauth/']}")
	for uris, kept := range map[string]JSON{
		`"https://claude.ai/api/mcp/auth_callback"`:                          "",
		`"https://vscode.dev/redirect","http://127.0.0.1:33418"`:             "",
		`"cursor://anysphere.cursor-mcp/oauth/callback"`:                     "",
		`"com.example.app:/done","http://[::1]/cb?a=b"`:                      "",
		`"other://x/cb","http://app.example/cb","http://localhost/callback"`: `"http://localhost/callback"`,
	} {
		a := g.register(`{"redirect_uris":[` + uris + `],"client_name":null,"logo_uri":null,"scope":"x y","application_type":"native","contacts":[],
			"grant_types":["authorization_code","urn:ietf:params:oauth:grant-type:device_code"],"response_types":null,"token_endpoint_auth_method":"none"}`)
		if kept == "" {
			kept = JSON(uris)
		}
		equal(t, a.status, 201)
		a.Want(t, "redirect_uris", "["+kept+"]")
		a.Want(t, "client_secret", "")
	}
	for _, uri := range []string{
		"http://app.example/cb", "http://localhost.example/cb", "javascript://x/%0aalert(1)", "data:text/html,x", "/cb", "https://a.example/#x",
		"https://u@a.example/", "https://%D0%B0pp.example/", "https://\u0430pp.example/",
		"cursor://anysphere.cursor-deeplink/mcp/install", "https://a.example/" + strings.Repeat("x", 2048),
	} {
		g.register(`{"redirect_uris":["`+uri+`"]}`).refused(t, 400, "invalid_redirect_uri")
	}
	for _, metadata := range []JSON{
		"", "[]", `{"redirect_uris":"x"}`, JSON(plainClient).With("grant_types", `["client_credentials"]`),
		JSON(plainClient).With("token_endpoint_auth_method", `"tls_client_auth"`), JSON(plainClient).With("x", JSON(strings.Repeat("1", 64<<10))),
	} {
		g.register(string(metadata)).refused(t, 400, "invalid_client_metadata")
	}
}

func TestAClientWithASecretMustGiveIt(t *testing.T) {
	t.Parallel()
	const secret = "s3cr+t/%=="
	g := start(t, "sign_in: {clients: {open: {redirect_uris: ['"+callback+"']}, portal: {name: Portal, secret: '"+secret+"', redirect_uris: ['"+callback+"']}}}")
	dynamic := g.register(string(JSON(plainClient).With("client_id", `"portal"`)))
	for id, secret := range (params{"portal": secret, dynamic.Text("client_id"): dynamic.Text("client_secret")}) {
		g.client = id
		code := g.code(g.Key, nil)
		g.redeem(code, nil).refused(t, 401, "invalid_client")
		g.redeem(code, nil, basic(id, "wrong")...).refused(t, 401, "invalid_client")
		g.redeem(code, nil, basic("open", "")...).refused(t, 400, "invalid_request")
		tokens := g.redeem(code, params{"client_id": ""}, basic(id, url.QueryEscape(secret))...)
		g.refresh(tokens, nil).refused(t, 401, "invalid_client")
		g.admits(g.refresh(tokens, params{"client_secret": secret}).access())
		g.admits(g.redeem(g.code(g.Key, nil), nil, basic(id, secret)...).access())
		g.keeps(secret)
	}
	g.client = "open"
	g.admits(g.signIn(g.Key).access())
	g.open(browsertest.New(), params{"client_id": "portal"}).says(200, "Let Portal in?")
}

func TestOnlyAnUnusedRegistrationExpiresInADay(t *testing.T) {
	signin.Skip(t, 4*time.Second-24*time.Hour) // the store keeps the real time
	g := start(t, "")
	tokens := g.signIn(g.Key)
	unused := g.authorizePath(params{"client_id": g.register(plainClient).Text("client_id")})
	mcptest.Eventually(t, "it expires", func() bool { return strings.Contains(string(g.do("GET", unused, "").JSON), "registration has expired") })
	g.admits(g.refresh(tokens, nil).access())
}

func TestAFloodOfRegistrationsShutsOutOnlyItsSenders(t *testing.T) {
	t.Parallel()
	g := start(t, "", "--trusted-proxies", "127.0.0.1,10.0.0.0/8")
	from := func(hops string) answer { return g.register(plainClient, "X-Forwarded-For", hops) }
	flood := func(hops string) (admitted int) {
		for admitted < 200 && from(fmt.Sprintf(hops, admitted)).status == http.StatusCreated {
			admitted++
		}
		return admitted
	}
	// Neither a forged first hop nor another address in one site makes a new sender.
	for _, hops := range []string{"198.51.100.%d, 203.0.113.1, 10.0.0.1", "2001:db8:0:%x::1"} {
		if n := flood(hops); n < 100 || n > 110 {
			t.Errorf("%s registered %d clients, want 100", hops, n)
		}
	}
	refusal := from("203.0.113.1")
	refusal.refused(t, 429, "temporarily_unavailable")
	equal(t, refusal.header.Get("Retry-After"), "10")
	for site := range 20 {
		flood(fmt.Sprintf("2001:db8:%x::%%x", site+1))
	}
	equal(t, from("203.0.113.2").status, 201)
	g.admits(g.signIn(g.Key).access())
}

// publish serves clients' metadata documents, and returns the egress rule that trusts their certificate.
func publish(t *testing.T) (base, trust string, fetches *atomic.Int64) {
	fetches = new(atomic.Int64)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		id, more := "https://"+r.Host+r.URL.Path, `"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["none"]`
		switch w.Header().Set("Cache-Control", "public, max-age=60"); r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/client.json", http.StatusFound)
		case "/mismatch":
			id += "/"
		case "/secret":
			more = `"token_endpoint_auth_method":"client_secret_basic"`
		case "/large":
			more = `"x":` + strings.Repeat("1", 16<<10)
		case "/uncached":
			w.Header().Set("Cache-Control", "no-store")
		}
		fmt.Fprintf(w, `{"client_id":%q,"client_name":"Published","logo_uri":null,"redirect_uris":["http://127.0.0.1/callback","https://app.example/cb"],%s}`, id, more)
	}))
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server.URL, fmt.Sprintf("ca_file: %q", file), fetches
}

func TestAClientMayBeAMetadataDocument(t *testing.T) {
	base, trust, fetches := publish(t)
	g := start(t, fmt.Sprintf("egress: {%s, allow: [%q]}", trust, strings.TrimPrefix(base, "https://")))
	g.client = base + "/client.json"
	open := func(changes params) tab { return g.open(browsertest.New(), changes) }
	g.admits(g.refresh(g.signIn(g.Key), nil).access())
	open(nil).says(200, "Any program on your computer")
	open(params{"redirect_uri": "https://app.example/cb"}).says(200, "Published by 127.0.0.1")
	open(params{"redirect_uri": "https://other.example/cb"}).says(400, "redirect_uri")
	equal(t, fetches.Load(), 1)
	signin.Skip(t, time.Minute)
	open(nil)
	equal(t, fetches.Swap(0), 2)

	for path, why := range (params{
		"/moved": "HTTP 302", "/mismatch": "another client_id", "/secret": "auth_method none", "/large": "at most 16 KiB",
		"/": "must have a path", "/a/../client.json": "dot segment", "/client.json#x": "fragment",
	}) {
		open(params{"client_id": base + path}).says(400, why)
	}
	equal(t, fetches.Swap(0), 4)

	signin.Skip(t, time.Minute)
	for range 120 {
		open(params{"client_id": base + "/uncached"})
	}
	if n := fetches.Load(); n < 90 || n > 110 {
		t.Errorf("a flood made %d fetches, want about 100", n)
	}
	g.admits(g.signIn(g.Key).access())
}

func TestADocumentAtAPrivateAddressIsNotFetched(t *testing.T) {
	t.Parallel()
	base, trust, fetches := publish(t)
	g := start(t, "egress: {"+trust+"}")
	g.open(browsertest.New(), params{"client_id": base + "/client.json"}).says(400, "could not be fetched")
	equal(t, fetches.Load(), 0)
	contains(t, g.Log.String(), "blocked_host")
}
