package signin_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// config returns a file's sign_in block, with more settings of the provider.
func (i *issuer) config(more, mappings string) string {
	return fmt.Sprintf("sign_in:\n  provider: {issuer: %q, client_id: gateway, client_secret: %s, %s}\n  groups: [%s]\n", i.url, providerSecret, more, mappings)
}

func person(name string, groups ...string) claims {
	return claims{"sub": "id-" + name, "email": name + "@example.com", "email_verified": true, "groups": append([]string{}, groups...)}
}

func with(usual, changes claims) claims {
	maps.Copy(usual, changes)
	return usual
}

// allow consents in a new browser, as someone at the provider.
func (g *gateway) allow(i *issuer, who claims) tab {
	g.t.Helper()
	i.change(func() { i.person = who })
	return g.open(browsertest.New(), nil).press("allow")
}

func (g *gateway) tokenOf(i *issuer, who claims) string {
	g.t.Helper()
	return g.redeem(g.allow(i, who).code(), nil).access()
}

func TestGroupsGiveMembershipRolesAndRules(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.config("", "{group: leads, role: admin}, {group: staff, toolset: few}, {group: temps, toolset: missing}")+`
members: {cy@example.com: {}}
toolsets: {few: {servers: [a]}}
limits: {key: {rate: 1/day}}
rules: [{name: no-interns, groups: [interns], tools: [touch], action: deny}]`)
	sees := func(who claims) [3]bool {
		u := g.as(g.tokenOf(i, who))
		return [3]bool{u.Sees("ext_a_echo"), u.Sees("ext_a_touch"), u.Sees("ext_b_echo")}
	}
	equal(t, sees(person("ann", "staff", "leads")), [3]bool{true, true, true})
	equal(t, sees(person("bob", "staff", "interns")), [3]bool{true})
	equal(t, sees(person("Cy")), [3]bool{true, true, true})
	equal(t, sees(person("dee", "temps")), [3]bool{})
	g.allow(i, person("eve", "visitors")).says(403, "no workspace has you")

	members := g.api("GET /members", "").At("members")
	equal(t, members.Text("0 role")+" "+members.Text("1 role")+" "+members.Text("2 name"), "admin member cy@example.com")
	members.Want(t, "4", "")
	token := g.tokenOf(i, person("ann", "leads", "staff"))
	equal(t, len(g.records("member.signin")), 4)
	equal(t, g.do("GET", "/api/v1/me", "", "Authorization", "Bearer "+token).status, 401)

	g.Restart()
	equal(t, g.as(token).Call("ext_a_echo", "hi"), "hi")
	g.records("tools/call")[0].Want(t, "caller", `"ann@example.com"`)
	contains(t, g.as(g.tokenOf(i, person("ann", "leads"))).Call("ext_a_echo", "hi"), "1/day")
}

func TestConsentComesBeforeTheProviderAndForEachClient(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.config("", "{group: staff}"))
	i.change(func() { i.person = person("ann", "staff") })
	long := strings.Repeat("s", 2300)
	p := g.open(browsertest.New(), params{"state": long})
	p.press("deny")
	equal(t, i.visits.Load(), 0)

	p.browser.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	away := p.press("allow")
	if size := len(away.Header.Get("Set-Cookie")); size < len(long) || size > 4096 {
		t.Errorf("the cookie has %d bytes, and browsers keep 4096", size)
	}
	back, err := p.browser.Open(away.URL.String())
	must(t, err)
	visit := func(b *browsertest.Browser) tab {
		arrived, err := b.Open(back.URL.String())
		must(t, err)
		return tab{arrived, t, b}
	}
	visit(browsertest.New()).says(400, "not begun in this browser")
	equal(t, visit(p.browser).URL.Query().Get("state"), long)
	visit(p.browser).says(400, "not begun in this browser")

	p.browser.Client.CheckRedirect = browsertest.New().Client.CheckRedirect
	p = g.open(p.browser, params{"client_id": g.register(plainClient).Text("client_id")})
	p.says(200, "Signed in as ann@example.com")
	i.change(func() { i.person = person("bob", "staff") })
	p = p.press("switch")
	p.says(200, "Signed in as bob@example.com")
	p.press("allow").code()
	equal(t, i.visits.Load(), 2)
}

func TestAWrongAnswerFromTheProviderSignsNobodyIn(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.config("", "{group: staff}"))
	for name, value := range (claims{"nonce": "another", "iss": "https://elsewhere.example", "aud": "another", "azp": "another", "exp": 1, "sub": ""}) {
		g.allow(i, with(person("ann", "staff"), claims{name: value})).says(502, "(ID token)")
	}
	for _, c := range []struct {
		name, value string
		status      int
		why         string
	}{
		{"state", "another", 400, "state is unknown"},
		{"state", "session", 400, "state is unknown"},
		{"iss", "https://elsewhere.example", 400, "another issuer"},
		{"iss", "", 400, "another issuer"},
		{"error", "access_denied", 403, "did not sign you in"},
		{"code", "a-wrong-code", 502, "(token request)"},
	} {
		i.change(func() { i.answer = params{c.name: c.value} })
		g.allow(i, person("ann", "staff")).says(c.status, c.why)
	}
	i.change(func() { i.answer, i.info = nil, person("bob", "staff") })
	g.allow(i, claims{"sub": "id-ann"}).says(502, "(user info)")
	g.api("GET /members", "").Want(t, "members", "[]")
	contains(t, g.Log.String(), "invalid_grant")
	g.keeps(providerSecret, providerCode, providerToken, "a-wrong-code", "eyJ")
}

func TestAnAddressCountsOnlyIfTheProviderVouchesForIt(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	const members = "members: {kim@example.com: {role: admin}}\n"
	g := start(t, members+i.config("", ""))
	silent := func() claims { return with(person("kim"), claims{"email_verified": nil}) }
	try := func(who, info claims) tab {
		i.change(func() { i.info = info })
		return g.allow(i, who)
	}
	try(silent(), nil).says(403, "verified your e-mail")
	try(with(silent(), claims{"email_verified": false}), nil).says(403, "verified your e-mail")
	try(silent(), claims{"email": "other@example.com", "email_verified": true}).says(403, "verified your e-mail")
	try(person("\u212aim"), nil).says(403, "no workspace has you")
	try(claims{"sub": "id-kim"}, nil).says(403, "name_claim")
	try(with(person("kim"), claims{"groups": nil, "_claim_names": claims{"groups": "s"}, "_claim_sources": claims{"s": claims{}}}), nil).says(403, "more groups")

	try(silent(), person("kim")).code()
	try(claims{"sub": "id-kim"}, person("kim")).code()
	try(with(silent(), claims{"email_verified": "true"}), nil).code()
	try(with(silent(), claims{"xms_edov": true}), nil).code()
	g = start(t, members+i.config("unsafe_trust_email: true", ""))
	try(silent(), nil).code()
	g = start(t, i.config("name_claim: login, groups_claim: realm.roles", "{group: staff}"))
	try(claims{"sub": "2", "login": "local", "realm": claims{"roles": []string{"staff"}}}, nil).says(403, "name_claim")
	try(claims{"sub": "1", "login": "Kim", "realm": claims{"roles": []string{"staff"}}}, nil).code()
	g.api("GET /members", "").Want(t, "members 0 name", `"Kim"`)
}

func TestANamePassesToAnotherOnlyThroughAnAdministrator(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.config("", "{group: staff}"))
	first := g.allow(i, person("ann", "staff"))
	token, namesake := g.redeem(first.code(), nil).access(), with(person("ann", "staff"), claims{"sub": "newcomer"})
	g.allow(i, namesake).says(403, "belongs to another identity")

	stream := g.stream(token)
	g.api("DELETE /members/ann@example.com", "")
	stream.Rest()
	second := g.allow(i, namesake)
	second.code()
	g.refuses(token, "revoked")
	equal(t, strings.Contains(g.open(first.browser, nil).Text(), "Signed in as"), false)

	// Nor does a member who is added take on whoever once had the name.
	g.allow(i, with(namesake, claims{"groups": []string{}})).says(403, "no workspace has you")
	g.api("PUT /members/ann@example.com", `{"role":"admin"}`)
	equal(t, strings.Contains(g.open(second.browser, nil).Text(), "Signed in as"), false)
	g.admits(g.tokenOf(i, person("ann")))
}

func TestAccessEndsWithTheGroupOrItsMapping(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.config("", "{group: staff}"))
	ann, bob := g.tokenOf(i, person("ann", "staff")), g.redeem(g.allow(i, person("bob", "staff")).code(), nil)
	code := g.allow(i, person("bob", "staff")).code()
	stream := g.stream(ann)
	g.allow(i, person("ann")).says(403, "no workspace has you")
	stream.Rest()
	g.refuses(ann, "no longer in the workspace")

	stream = g.stream(bob.access())
	g.WriteConfig(g.servers + i.config("", ""))
	stream.Rest()
	g.refuses(bob.access(), "no longer in the workspace")
	g.refresh(bob, nil).refused(t, 400, "invalid_grant")
	g.redeem(code, nil).refused(t, 400, "invalid_grant")
}

func TestSomeoneInSeveralWorkspacesChoosesOne(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.config("", "{group: staff}, {group: lab, workspace: lab}")+"workspaces: {lab: {}, vault: {}}")
	p := g.allow(i, person("ann", "staff", "lab"))
	p.says(200, "Workspace default lab Allow")
	p.press("allow", "workspace", "vault").says(200, "Workspace default lab Allow")
	for workspace, sees := range map[string]bool{"default": true, "lab": false} {
		equal(t, g.as(g.redeem(p.press("allow", "workspace", workspace).code(), nil).access()).Sees("ext_a_echo"), sees)
	}
}

func TestTheGatewayStartsWhileItsProviderIsDown(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	i.down.Store(true)
	g := start(t, i.config("", "{group: staff}"))
	g.admits(g.NewKey())
	g.allow(i, person("ann", "staff")).says(502, "cannot be reached")
	contains(t, g.Log.String(), "503")
	i.down.Store(false)
	g.admits(g.tokenOf(i, person("ann", "staff")))
}

// A public host would need no entry.
func TestAProvidersOtherHostsFollowTheEgressRules(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	i.backend = mcptest.Listen(t, i)
	host, config := strings.TrimPrefix(i.backend, "http://"), i.config("", "{group: staff}")
	g := start(t, config)
	g.allow(i, person("ann", "staff")).says(502, "(token request)")
	contains(t, g.Log.String(), host)
	g = start(t, config+"egress: {allow: ['"+host+"']}")
	g.admits(g.tokenOf(i, person("ann", "staff")))
}

func TestAStrangerCannotMakeTheGatewayHammerItsProvider(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, i.config("", "{group: staff}"), "--trusted-proxies", "127.0.0.1")
	away := g.do("POST", g.authorizePath(nil), "do=allow", "Sec-Fetch-Site", "same-origin")
	to, err := url.Parse(away.header.Get("Location"))
	must(t, err)
	cookie, _, _ := strings.Cut(away.header.Values("Set-Cookie")[1], ";")
	statuses := map[int]int{}
	for range 120 {
		back := "/oauth/signed-in?" + encode(params{"state": to.Query().Get("state"), "iss": i.url, "code": "guess"}, nil)
		statuses[g.do("GET", back, "", "Cookie", cookie, "X-Forwarded-For", "203.0.113.1").status]++
	}
	if statuses[502] < 100 || statuses[429] < 10 {
		t.Errorf("got the statuses %v, want 100 failures and then refusals", statuses)
	}
	g.admits(g.tokenOf(i, person("ann", "staff")))
}

func TestTheLogGivesTheProvidersOwnSpellingOfItsIssuer(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := start(t, strings.Replace(i.config("", "{group: staff}"), i.url, i.url+"/", 1))
	g.allow(i, person("ann", "staff")).says(502, "log says why")
	contains(t, g.Log.String(), "its_spelling="+i.url+"\n")
}
