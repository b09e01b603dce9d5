package console_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// markup would leave a textarea, a title or an attribute, and make an element.
const markup = `'"></textarea></title><b planted=1>x</b>`

func TestMarkupStaysTextOnEveryPage(t *testing.T) {
	t.Parallel()
	quoted := func(text string) JSON {
		encoded, _ := json.Marshal(text)
		return JSON(encoded)
	}
	m := quoted(markup)
	tool := func(description JSON) string {
		return fmt.Sprintf(`{"name":%s,"description":%s,"inputSchema":{"type":"object","required":[%[1]s],"properties":{%[1]s:{"type":"string","description":%[1]s}}}}`, m, description)
	}
	server := mcptest.NewCanned(tool(m))
	server.Set("tools/call", fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, m))
	url := mcptest.Listen(t, server)
	failing := gatewaytest.Script{Methods: map[string]func(*gatewaytest.Call) JSON{"tools/list": gatewaytest.Always(gatewaytest.Failure(-32000, markup, ""))}}
	erring := gatewaytest.Script{Run: gatewaytest.Always(gatewaytest.Failure(-32000, markup, ""))}
	g := start(t, allow(url)+"approvals: {wait: 1ms}\n"+gatewaytest.Servers{
		"a": {URL: url}, "crash": mcptest.Child(t, "crash"), "failing": failing.Start(t, mcptest.LegacyHTTP), "erring": erring.Start(t, mcptest.LegacyHTTP),
	}.YAML())
	g.AwaitState("crash", "failing")
	g.AwaitState("failing", "failing")
	g.AwaitState("erring", "healthy")
	g.AwaitState("a", "healthy")
	exposed := g.api("GET ~/servers/a", "").Text("tool_list 0 exposed_name")
	check := func(p tab) tab {
		t.Helper()
		if find(p.root, "planted", "") != nil || !strings.Contains(p.Text(), "<b planted=1>") {
			t.Errorf("%s makes markup of the text, or lacks it: %s", p.URL, p.HTML)
		}
		return p
	}
	admin, arguments := g.admin(""), gatewaytest.JSONf(`{%s:%[1]s}`, m)
	check(admin.open(home+"/add-server").press("read", "pasted", url))
	check(admin.open(home + "/tools/ext_erring_run").press("try"))
	has(t, check(admin.open(home+"/tools/"+exposed).press("try", "arguments", string(arguments))).result(), markup)
	check(admin.open(home+"/access/members").press("save", "name", markup, "groups", "<b planted=1>"))
	check(admin.open(home+"/access/keys").press("create", "name", markup))
	check(admin.open(home+"/access/toolsets").press("save", "name", "t", "resources", "<b planted=1>"))
	rules := check(admin.open(home+"/access/rules").press("save", "name", markup, "message", markup, "action", "approve", "keep_arguments", "on"))
	check(rules.open(rules.link("Edit")))
	check(admin.open(home+"/access/test").press("test", "tool", exposed, "arguments", string(arguments)))
	g.Peer(gatewaytest.Client{Version: wire.LatestLegacy}, "").Call("tools/call", gatewaytest.JSONf(`{"name":%q,"arguments":%s}`, exposed, arguments))
	server.SetTools(tool(quoted(markup + "\u202e")))
	g.api("POST ~/servers/a/retry", "")
	check(admin.open(home+"/review")).says(200, `\u202e`, "hidden text").lacks("\u202e")
	for _, page := range []string{"/servers", "/servers/a", "/servers/crash", "/servers/failing", "/tools", "/activity"} {
		check(admin.open(home + page))
	}
}

func TestHugeTextIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	huge, properties := strings.Repeat("é", 500_000), strings.Builder{}
	for i := range 20_000 {
		fmt.Fprintf(&properties, `"p%d":{},`, i)
	}
	server := mcptest.NewCanned(fmt.Sprintf(`{"name":"big","description":%q,"inputSchema":{"type":"object","properties":{%s"z":{}}}}`, huge, &properties))
	server.Set("tools/call", `{"content":[`+strings.Repeat(`{"type":"text","text":"`+huge[:50_000]+`"},`, 40)+`{"type":"text","text":"end"}]}`)
	g := start(t, gatewaytest.Servers{"a": {URL: mcptest.Listen(t, server)}}.YAML())
	g.AwaitState("a", "healthy")
	p := g.admin("/tools/ext_a_big").press("try")
	equal(t, strings.Count(p.HTML, "not shown."), 5) // the description, parameters, definition, texts and result
	equal(t, len(p.HTML) < 1_200_000, true)
	equal(t, len(p.open(home+"/tools").HTML)+len(p.open(home+"/servers/a").HTML) < 50_000, true)
}

func TestWhatIsReviewedIsShownWholeOnAsManyPagesAsThatTakes(t *testing.T) {
	g := sample(t, mcptest.ModernHTTP, "approvals: {wait: 1ms}\nrules: [{name: hold, action: approve}]")
	u, want := g.User(gatewaytest.Client{}), map[string]int{}
	for i := range 23 {
		end := fmt.Sprintf("end-%d.", i)
		u.Call("ext_a_echo", strings.Repeat("a", 600_000*max(3-i, 0)/2)+end)
		want[end] = 0
	}
	pages := 0
	for p, link := g.admin(""), home+"/review"; link != ""; link, pages = p.link("Next"), pages+1 {
		p = p.open(link).lacks("not shown")
		for end := range want {
			want[end] += strings.Count(p.HTML, end)
		}
	}
	for end, times := range want {
		equal(t, fmt.Sprint(end, times), end+"1")
	}
	equal(t, pages, 3)
}
