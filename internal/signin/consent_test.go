package signin_test

import (
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
)

func TestAFaultyAuthorizationGoesBackWithItsStateAndTheIssuer(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	for _, c := range []struct{ name, value, want string }{
		{"response_type", "token", "unsupported_response_type"},
		{"response_type", "", "invalid_request"},
		{"code_challenge", "", "invalid_request"},
		{"code_challenge_method", "plain", "invalid_request"},
		{"resource", "https://elsewhere.example/mcp", "invalid_target"},
		{"resource", g.URL + "/api/v1", "invalid_target"},
		{"resource", g.URL + "/mcp#part", "invalid_target"},
	} {
		q := g.open(browsertest.New(), params{c.name: c.value}).URL.Query()
		equal(t, [3]string{q.Get("error"), q.Get("state"), q.Get("iss")}, [3]string{c.want, state, g.URL})
	}
	equal(t, g.open(browsertest.New(), params{"state": strings.Repeat("s", 3000)}).URL.Query().Get("error"), "invalid_request")
	q := g.open(browsertest.New(), nil).press("deny").URL.Query()
	equal(t, [3]string{q.Get("error"), q.Get("state"), q.Get("code")}, [3]string{"access_denied", state})

	// What the gateway does not know, it ignores.
	equal(t, g.do("GET", g.authorizePath(params{"scope": "claudeai offline_access", "redirect_uri": "", "state": ""})+"&prompt=a&prompt=b", "").status, 200)
	contains(t, g.do("GET", g.authorizePath(nil)+"&state=again", "").header.Get("Location"), "error=invalid_request")
}

func TestNobodyIsSentToAnAddressThatWasNotRegisteredOrNotShown(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	g.client = g.register(`{"redirect_uris":["https://app.example/cb","http://localhost/cb"]}`).Text("client_id")
	for uri, want := range map[string]int{
		"https://app.example/cb": 200, "http://localhost:4711/cb": 200,
		"https://app.example/cb/": 400, "https://app.example/cb?x": 400, "https://app.example:8443/cb": 400, "https://app.example/x/../cb": 400,
		"http://app.example/cb": 400, "http://localhost:1@app.example/cb": 400, "http://localhost:4711/cb#x": 400, "http://127.0.0.1/cb": 400, "": 400,
	} {
		if a := g.do("GET", g.authorizePath(params{"redirect_uri": uri}), ""); a.status != want || a.header.Get("Location") != "" {
			t.Errorf("%q got %d to %q, want %d", uri, a.status, a.header.Get("Location"), want)
		}
	}
	faulty := g.do("GET", g.authorizePath(params{"redirect_uri": "https://app.example/cb", "response_type": "token"}), "")
	equal(t, faulty.status, 400)
	contains(t, faulty.JSON, `href="https://app.example/cb?error=unsupported_response_type`)
	equal(t, g.do("GET", g.authorizePath(params{"client_id": "nobody"}), "").status, 400)
}

func TestTheConsentPageShowsAClientsWordsAsText(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	const uri = "https://app.example/cb"
	g.client = g.register(`{"client_name":"<script>alert(1)</script>\n\u202eX","redirect_uris":["` + uri + `"]}`).Text("client_id")
	p := g.open(browsertest.New(), params{"redirect_uri": uri, "state": `"><script>`})
	p.says(200, "<script>alert(1)</script>")
	p.says(200, "Returns to app.example Redirect URI "+uri)
	p.says(200, "chose its own name")
	equal(t, strings.Contains(p.HTML, "<script") || strings.Contains(p.HTML, "\u202e"), false)
	contains(t, p.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	equal(t, p.Header.Get("X-Frame-Options")+" "+p.Header.Get("Cache-Control"), "DENY no-store")
	contains(t, p.Header.Get("Set-Cookie"), "; HttpOnly; SameSite=Lax")
}

func TestAFormCountsOnlyInTheBrowserThatWasShownIt(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	mine, theirs := g.open(browsertest.New(), nil), g.open(browsertest.New(), nil)
	tab{theirs.page, t, mine.browser}.press("allow", "key", g.Key).says(403, "did not come from the gateway")
	mine.press("allow", "key", g.Key, "token", "").says(403, "did not come from the gateway")
	// A second tab's token is out of date once the first has signed in.
	for site, want := range map[string]int{"same-origin": 303, "same-site": 403, "cross-site": 403, "none": 403} {
		equal(t, g.do("POST", g.authorizePath(nil), "token=old&key="+g.Key, "Sec-Fetch-Site", site).status, want)
	}
	equal(t, g.do("GET", g.authorizePath(params{"do": "allow", "key": g.Key}), "").status, 200)
}

func TestEachConsentNeedsAClientKey(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	p := g.open(browsertest.New(), nil).press("allow", "key", "mcpg_mistyped")
	p.says(401, "The key is unknown")
	equal(t, strings.Contains(p.HTML, "mistyped"), false)
	p = p.press("allow", "key", g.Admin)
	p.says(403, "administrator's key")
	p = p.press("allow", "key", " Bearer "+g.Key+"\n")
	equal(t, p.URL.Query().Get("state")+" "+p.URL.Query().Get("iss"), state+" "+g.URL)
	token := g.redeem(p.code(), nil).access()
	g.admits(token)
	g.open(p.browser, nil).press("allow").says(400, "Paste the client key")
	g.open(p.browser, nil).press("allow", "key", token).says(401, "The key is unknown")
	g.keeps("mistyped", g.Admin, token)
}
