package console_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func (p tab) result() string {
	p.t.Helper()
	p.says(200, "Try a call")
	return strings.Join(strings.Fields(textOf(find(p.root, "id", "result")[0])), " ")
}

func has(t *testing.T, text, words string) {
	t.Helper()
	if !strings.Contains(text, words) {
		t.Errorf("got %.2000q, want %q", text, words)
	}
}

// sample starts a gateway whose server a is ready.
func sample(t *testing.T, f mcptest.Flavor, config string, args ...string) *gateway {
	t.Parallel()
	g := start(t, gatewaytest.Servers{"a": mcptest.Start(t, f)}.YAML()+config, args...)
	g.AwaitState("a", "healthy")
	return g
}

func TestATriedCallPassesThePolicyAndIsRecorded(t *testing.T) {
	g := sample(t, mcptest.ModernHTTP, `limits: {key: {rate: 2/day}}
rules:
  - {name: hide, action: redact, pattern: "card-[0-9]+"}
  - {name: never, action: deny, when: 'args.text == "no"'}
  - {name: sure, action: confirm, when: 'args.text.startsWith("ask")'}`)
	page := g.admin("/tools/ext_a_echo")
	try := func(p tab, button, text string) tab {
		return p.press(button, "arguments", fmt.Sprintf(`{"text":%q}`, text))
	}
	has(t, try(page, "try", "no").result(), `"never" denies`)
	has(t, try(page, "try", "my card-123").result(), "my [redacted]")
	asked := try(page, "try", "ask one")
	has(t, asked.result(), `"sure" asks`)
	has(t, asked.press("try").result(), `"sure" asks`)
	asked = try(asked, "confirm", "ask two") // which is not what was shown
	has(t, asked.result(), `"sure" asks`)
	has(t, asked.press("confirm").result(), "Result ok ask two")
	has(t, try(page, "try", "more").result(), "2/day")
	var records []string
	for _, r := range g.Records("--action", "tools/call", "--caller", "administrator") {
		records = append(records, r.Text("decision")+" "+r.Text("outcome"))
	}
	equal(t, strings.Join(records, ", "), "deny refused, allow ok, confirm refused, confirm refused, confirm refused, confirm ok, limit refused")
}

func TestOnlyAnotherPersonApprovesATriedCall(t *testing.T) {
	idp := newProvider(t)
	g := sample(t, mcptest.ModernHTTP, idp.config()+"rules: [{name: hold, action: approve}]")
	ann, root := idp.signIn(g.visit("/"), "ann", "leads"), g.admin("")
	annByKey := g.signIn(g.key(`{"name":"k","role":"admin","member":"ann"}`))
	for _, c := range []struct{ caller, same, other tab }{{ann, annByKey, root}, {annByKey, ann, root}, {root, g.admin(""), ann}} {
		var calling sync.WaitGroup
		calling.Go(func() { has(t, c.caller.open(home+"/tools/ext_a_echo").press("try").result(), "Result ok") })
		mcptest.Eventually(t, "the call is held", func() bool { return g.api("GET ~/approvals", "").At("approvals 0") != "" })
		c.caller.open(home+"/review").press("approve").says(403, "your own")
		c.same.open(home+"/review").press("approve").says(403, "your own")
		c.other.open(home+"/review").press("approve").says(200, "Approved.")
		calling.Wait()
	}
}

func TestConfirmingAnswersNoQuestionOfTheServers(t *testing.T) {
	for _, f := range mcptest.Flavors {
		t.Run(string(f), func(t *testing.T) {
			g := sample(t, f, "rules: [{name: sure, action: confirm}]")
			p := g.admin("/tools/ext_a_interview").press("try", "arguments", "{\r\n\"text\": \"a\"\r\n}").press("confirm")
			has(t, p.result(), "Result error")
			equal(t, g.Records("--action", "tools/call")[1].Text("approver"), "administrator")
		})
	}
}

func TestWhoMayUseAToolAgreesWithTheirCalls(t *testing.T) {
	g := sample(t, mcptest.ModernHTTP, `members: {ann: {}, bob: {groups: [interns]}, cy: {toolset: few}, dee: {groups: [watched]}}
toolsets: {few: {tools: [whoami]}}
rules:
  - {name: ops, groups: [ops], action: allow}
  - {name: interns, groups: [interns], action: deny}
  - {name: watched, groups: [watched], action: confirm}`)
	runs := func(request JSON) bool {
		result, err := g.User(gatewaytest.Client{Key: g.key(request)}).Try("ext_a_echo", "ran")
		return err == nil && mcptest.Text(result) == "ran"
	}
	equal(t, runs(`{"name":"plain","member":"ann"}`), true)
	equal(t, runs(`{"name":"narrow","member":"ann","toolset":"few"}`), false)
	equal(t, runs(`{"name":"wide","member":"bob","groups":["ops"]}`), true)
	equal(t, runs(`{"name":"bot","groups":["interns"]}`), false)
	g.key(`{"name":"boss","role":"admin"}`)
	g.admin("/tools/ext_a_echo").says(200, "Allowed ann first bob with the key wide May be held dee Denied bob cy ann with the key narrow bot")
}

func TestWithNoAuthAToolNamesTheCallerWhoHasNoKey(t *testing.T) {
	g := sample(t, mcptest.ModernHTTP, "", "--no-auth")
	g.visit(g.firstLink()).open(home+"/tools/ext_a_echo").says(200, "Allowed no-auth")
}
