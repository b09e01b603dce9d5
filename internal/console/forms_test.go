package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// marks checks that one field is at fault, and no other.
func (p tab) marks(field string) tab {
	p.t.Helper()
	if marked := find(p.root, "aria-invalid", "true"); len(marked) != 1 || attrOf(marked[0], "name") != field || p.Status/100 != 4 {
		p.t.Errorf("got %d with %d fields marked, want %s: %.3000s", p.Status, len(marked), field, p.Text())
	}
	return p
}

func TestBadInputIsKeptAndMarkedAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	admin := w.admin("")
	candidate := admin.open(home+"/add-server").press("read", "pasted", w.url)
	held := w.api("GET ~/approvals", "").Text("approvals 0 id")
	defer w.unchanged()()
	// The first of what is typed is at fault.
	for form, cases := range map[string][][]string{
		"/workspaces create": {{"name", "Big"}, {"name", "other"}},
		"/add-server read":   {{"pasted", ""}, {"pasted", "\r\n{\"a\":\r\n<"}, {"pasted", "ftp://a"}},
		" add": {
			{"s0.name", "private"}, {"s0.name", "A b"}, {"s0.url", "nowhere"}, {"s0.headers", "no colon"}, {"s0.headers", "Host: a"},
			{"s0.headers", "A: 1\r\na: 2", "s0.oauth.shared", "on"},
		},
		"/servers/private edit": {
			{"url", "nowhere", "changes", "accept"}, {"headers", "Te: a"}, {"limit.rate", "5", "no_headers", "on"},
			{"limit.concurrency", "x"}, {"limit.concurrency", "-1"},
		},
		"/tools/ext_private_read try": {
			{"arguments", "{"}, {"arguments", "[]"}, {"arguments", `{"a":1,"a":2}`}, {"arguments", "nothing"},
			{"arguments", `null,"name":"pay"`}, {"arguments", `{},"name":"pay"`},
		},
		"/review deny":         {{held + ".reason", strings.Repeat("a", 1001)}},
		"/access/members save": {{"name", "", "role", "admin"}, {"name", "private"}, {"groups", `a, "b`, "name", "n"}, {"toolset", "gone", "name", "n"}},
		"/access/keys create": {
			{"name", " "}, {"member", "nobody", "name", "n"}, {"expires_in", "soon", "name", "n"}, {"limit.rate", "5", "name", "n"},
			{"role", "admin", "groups", "g", "name", "n"}, {"limit.concurrency", "-1", "name", "n"},
		},
		"/access/toolsets save":              {{"name", "private"}, {"name", "A", "read_only", "on"}, {"servers", "a, GitHub", "name", "n"}},
		"/access/toolsets?edit=private save": {{"tools", "a/"}},
		"/access/rules save": {
			{"name", ""}, {"name", "private"}, {"when", "args.a >\r\n", "name", "n", "annotations.readOnlyHint", "false"},
			{"pattern", "(", "name", "n"}, {"pattern", "", "action", "redact", "name", "n"}, {"in", "results", "name", "n"},
			{"before", "gone", "name", "n"}, {"keep_arguments", "on", "pattern", "a", "name", "n"},
		},
		"/access/rules?edit=private save": {{"when", "1 +", "tools", ""}},
		"/access/test test":               {{"tool", ""}, {"caller", "nobody", "tool", "private/pay"}, {"arguments", "no", "tool", "private/pay"}, {"server", "none", "tool", "a"}},
	} {
		path, button, _ := strings.Cut(form, " ")
		p := candidate
		if path == "/workspaces" {
			p = admin.open(path)
		} else if path != "" {
			p = admin.open(home + path)
		}
		for _, typed := range cases {
			want := fields(p.form(button))
			for pair := range slices.Chunk(typed, 2) {
				want.Set(pair[0], pair[1])
			}
			equal(t, fields(p.press(button, typed...).marks(typed[0]).form(button)).Encode(), want.Encode())
		}
	}
	admin.open(home+"/access/toolsets").press("save", "name", "n", "servers", "a, GitHub").says(400, "Item 2: ")
	admin.open(home+"/servers/private").press("edit", "headers", "A: 1\r\nTe: a").says(400, "Te: ")
	admin.open(home + "/activity?since=then&caller=ann").marks("since").says(400)
}

func TestSavingUntouchedChangesNothing(t *testing.T) {
	w := newWorld(t)
	const awkward = `["a, b","\"q\"","x\"y","50% = a+b","two\nlines","#"]`
	w.api("PUT ~/rules", `{"rules":[
		{"name":"a=b 50%","action":"deny","callers":`+awkward+`,"groups":["g"],"servers":["s*"],"tools":`+awkward+`,
			"annotations":{"readOnlyHint":false,"openWorldHint":true},"message":" one\r\ntwo ","keep_arguments":true},
		{"name":" a ","action":"confirm","when":"\n  // why\n  args.a == '''x\r\ny'''\n"},
		{"name":"a","action":"redact","pattern":" a\nb\u0000 ","in":["results","arguments"]},
		{"name":"b&c#d","action":"deny","pattern":"a","in":["results"],"prompts":["p"],"resources":["file:///a,b"]}]}`)
	w.api("PUT ~/toolsets/odd", `{"tools":`+awkward+`,"resources":["a b"],"read_only":true}`)
	w.api("PUT ~/members/"+url.PathEscape(`a "b"/=50%+`), `{"role":"admin","groups":["a, b","\"q\"","x=y"],"toolset":"odd"}`)
	w.provider.signIn(w.visit("/"), "mapped", "leads")
	w.api("PATCH ~/servers/private", `{"limit":{"rate":"100/min","concurrency":3},"changes":"accept"}`)
	admin := w.admin("")
	for _, kind := range []string{"rules", "toolsets", "members"} {
		before, edits := w.api("GET ~/"+kind, ""), 0
		for _, a := range find(admin.open(home+"/access/"+kind).root, "href", "") {
			if strings.HasPrefix(textOf(a), "Edit") {
				admin.open(attrOf(a, "href")).press("save").says(200, "Saved.")
				equal(t, w.api("GET ~/"+kind, ""), before)
				edits++
			}
		}
		equal(t, edits, map[string]int{"rules": 4, "toolsets": 2, "members": 3}[kind])
	}
	for _, name := range []string{"private", "private-login"} {
		settings := func() (all JSON) {
			for field := range strings.FieldsSeq("origin header_names changes limit accounts shared_account") {
				all += w.api("GET ~/servers/"+name, "").At(field)
			}
			return all
		}
		before := settings()
		admin.open(home+"/servers/"+name).press("edit").says(200, "Saved.")
		equal(t, settings(), before)
	}
}

func TestAnEditChangesWhatWasTyped(t *testing.T) {
	w := newWorld(t)
	rules := w.admin("/access/rules")
	rules.press("save", "name", "first = 1", "action", "deny", "before", "private", "callers", ` a ,"b, c",`, "when", "true &&\r\ntrue\r\n")
	w.api("GET ~/rules", "").Want(t, "rules 0", `{"name":"first = 1","callers":["a","b, c"],"when":"true &&\ntrue","action":"deny"}`)
	rules.open("?edit=private").press("save", "name", "renamed", "tools", "", "before", "first = 1")
	w.api("GET ~/rules", "").Want(t, "rules 0", `{"name":"renamed","action":"approve"}`)

	w.provider.signIn(w.visit("/"), "ann", "staff")
	rules.open("members?edit=ann").says(200, "they stay one").press("save", "groups", "g")
	w.api("GET ~/members", "").Want(t, "members 0 groups", `["g"]`)

	for _, kind := range []string{"members", "toolsets"} {
		form := rules.open(kind + "?edit=private")
		w.api("DELETE ~/"+kind+"/private", "")
		before := w.state()
		form.press("save").says(404, "may have been removed")
		equal(t, w.state(), before)
	}
}

func TestAPastedConfigIsProbedBeforeAnyOfItIsSaved(t *testing.T) {
	t.Parallel()
	good := mcptest.Listen(t, mcptest.NewCanned(`{"name":"pay","description":"Takes `+secret+`","inputSchema":{"type":"object"}}`))
	echo := mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("no such ", r.URL, r.Header["X-Key"]), http.StatusInternalServerError)
	}))
	g := start(t, allow(good, echo))
	entry := func(at string) mcptest.Entry {
		return mcptest.Entry{URL: at + "/path-" + secret, Headers: map[string]string{"X-Key": secret}}
	}
	pasted, _ := json.Marshal(map[string]gatewaytest.Servers{"mcpServers": {"echo": entry(echo), "good": entry(good), "local": {Command: "sh"}}})
	before := g.state()
	p := g.admin("/add-server").press("read", "pasted", string(pasted)).says(200, "It lists 1 tool", "500", "It is a command")
	equal(t, g.state(), before)
	for _, note := range append(find(p.root, "role", "alert"), find(p.root, "role", "status")...) {
		equal(t, strings.Contains(textOf(note), secret), false)
	}
	p = p.press("add", "s0.name", "Echo").says(400, "Added good.").marks("s0.name").lacks(good)
	p.press("add", "s0.name", "echo").isAt(home+"/servers/echo").says(200, "failing").lacks(secret)
	for _, page := range []string{"/servers", "/servers/good", "/tools", "/tools/ext_good_pay", "/activity"} {
		p.open(home + page).says(200).lacks(secret)
	}
	probe := g.api("POST ~/probes", gatewaytest.JSONf(`{"name":"again","url":%q,"headers":{"X-Key":%q}}`, good, secret))
	equal(t, len(g.Records("--action", "server.probe")), 3)
	equal(t, strings.Contains(string(probe)+g.Log.String(), secret), false)
}

func TestANewKeyIsShownOnceAndWorksUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	p := g.admin("/access/keys").press("create", "name", "laptop", "expires_in", "30d").says(200, "Copy the key laptop now")
	_, rest, _ := strings.Cut(p.Text(), "mcpg_")
	key := "mcpg_" + strings.Fields(rest)[0]
	holder := g.signIn(key).isAt(home + "/connect")
	p.open("keys").lacks(key).press("revoke").says(200, "The key is revoked.").lacks("laptop")
	holder.open("/").isAt("/sign-in")
}
