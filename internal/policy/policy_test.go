package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/toolname"
)

var (
	ann      = Subject{Name: "ann", Key: "k1", Groups: []string{"support"}}
	refund   = tool("stripe", "refund")
	names, _ = toolname.NewScheme("ext", 48)
)

func tool(server, name string) Target {
	return Target{wire.Tools, server, name, names.Name(server, name), HintsOf(nil)}
}

func prompt(server, name string) Target {
	return Target{Kind: wire.Prompts, Server: server, Name: name, Exposed: names.Name(server, name)}
}

func resource(server, uri string) Target {
	return Target{Kind: wire.Resources, Server: server, Name: uri}
}

// parse reads rules as they are stored, and names those without a name r0, r1...
func parse(t testing.TB, list string) (rules []Rule) {
	t.Helper()
	if err := json.Unmarshal([]byte("["+list+"]"), &rules); err != nil {
		t.Fatal(err)
	}
	for i := range rules {
		if rules[i].Name == "" {
			rules[i].Name = fmt.Sprint("r", i)
		}
	}
	return rules
}

func access(t testing.TB, list string) *Access {
	t.Helper()
	rules := parse(t, list)
	if err := CheckRules(rules); err != nil {
		t.Fatal(err)
	}
	return New(rules, nil).For(ann)
}

func TestStarStandsForAnyText(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"a*", "a/b", true}, {"a*a", "a", false},
		{"a*b*c", "abbc", true}, {"*b*b", "ab", false}, {"a?", "ab", false}, {"A", "a", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func TestBadRulesAreRefusedByField(t *testing.T) {
	long := strings.Repeat("a", maxText+1)
	for fields, want := range map[string]string{
		`"name":" "`:                 "name: is required",
		`"name":"r0"`:                "name: another rule",
		`"name":"a\u001b"`:           "name: must be printable",
		`"action":"block"`:           "action: must be",
		`"action":"redact"`:          "pattern: is required",
		`"tools":[]`:                 "tools: is empty",
		`"callers":[]`:               "callers: is empty",
		`"annotations":{}`:           "annotations: is empty",
		`"groups":["a",""]`:          "groups[1]: must be",
		`"servers":["Git_Hub"]`:      "servers[0]: can match no server",
		`"tools":["GitHub/x"]`:       "tools[0]: can match no server",
		`"annotations":{"ro":true}`:  `annotations: "ro" is not`,
		`"in":["results"]`:           "in: needs a pattern",
		`"pattern":"a","in":["x"]`:   "in: may hold only",
		`"pattern":"a","in":[]`:      "in: is empty",
		`"pattern":"a*"`:             "pattern: can match empty",
		`"pattern":"a|\\b"`:          "pattern: can match empty",
		`"pattern":"("`:              "pattern: is not a regular expression",
		`"pattern":"a","when":"x"`:   "when: cannot be combined",
		`"message":"` + long + `"`:   "message: is longer",
		`"when":"args.a >"`:          "when: Syntax error",
		`"when":" "`:                 "when: Syntax error",
		`"when":"amount > 1"`:        "when: undeclared reference to 'amount' at 1:1 of the condition; the variables are",
		`"when":"size(args)"`:        "when: must be true or false",
		`"when":"tool.matches('(')"`: "when: error parsing regexp",
		`"when":"annotations.ro"`:    "when: annotations has no ro",

		`"when":"tool.matches(args.p)"`:                        "when: matches needs its pattern in quotes",
		`"tools":["ext_git"]`:                                  "tools[0]: names only a server; write git/*",
		`"when":"timestamp(args.a) > timestamp('today')"`:      "when: invalid timestamp",
		`"pattern":"a","action":"allow"`:                       "action: must be redact or deny",
		`"pattern":"a","keep_arguments":true`:                  "keep_arguments: cannot",
		`"annotations":{"readOnlyHint":true},"prompts":["a*"]`: "annotations: selects only tools",
	} {
		err := CheckRules(parse(t, `{"action":"allow"},{"action":"deny",`+fields+`}`))
		if e, ok := errors.AsType[*invalid.Error](err); !ok || !strings.HasPrefix(e.Field, "[1].") || !strings.Contains(e.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", fields, err, want)
		}
	}
	many := parse(t, strings.Repeat(`{"action":"deny"},`, MaxRules)+`{"action":"deny"}`)
	if CheckRules(many[:MaxRules]) != nil || CheckRules(many) == nil {
		t.Error("the limit on rules is not MaxRules")
	}
	if (Toolset{Selector: Selector{Tools: []string{}}}).Check() == nil {
		t.Error("a toolset with an empty list was accepted")
	}
}

func TestTheFirstMatchDecides(t *testing.T) {
	long := strings.Repeat("x", 60) + "_delete"
	for _, c := range []struct {
		rules  string
		target Target
		want   Action
	}{
		{``, refund, Allow},
		{`{"action":"confirm"},{"action":"deny"}`, refund, Confirm},
		{`{"action":"deny","callers":["a*"]}`, refund, Deny},
		{`{"action":"deny","callers":["k1"]}`, refund, Deny},
		{`{"action":"deny","callers":["k*"]}`, refund, Allow},
		{`{"action":"deny","callers":["ann"],"groups":["ops"]}`, refund, Allow},
		{`{"action":"deny","groups":["ops","support"]}`, refund, Deny},
		{`{"action":"deny","servers":["stripe"]}`, resource("stripe", "a:b"), Deny},
		{`{"action":"deny","servers":["git"],"tools":["refund"]}`, refund, Allow},
		{`{"action":"deny","tools":["*"]}`, prompt("stripe", "refund"), Allow},
		{`{"action":"deny","prompts":["s*/re*"]}`, prompt("stripe", "refund"), Deny},
		{`{"action":"deny","annotations":{"destructiveHint":true}}`, refund, Deny},
		{`{"action":"deny","annotations":{"readOnlyHint":false}}`, prompt("a", "b"), Allow},
		{`{"action":"allow","tools":["ext_stripe_*"]},{"action":"deny"}`, refund, Allow},

		// A server's choice of names gains it nothing.
		{`{"action":"allow","tools":["ext_stripe_*"]},{"action":"deny"}`, tool("other", "ext_stripe_a"), Deny},
		{`{"action":"allow","tools":["stripe/*"]},{"action":"deny"}`, tool("other", "stripe/a"), Deny},
		{`{"action":"allow","tools":["*/read"]},{"action":"deny"}`, tool("other", "delete/read"), Deny},
		{`{"action":"allow","tools":["ext_git*_read"]},{"action":"deny"}`, tool("git", "delete_read"), Deny},
		{`{"action":"allow","tools":["ext_*b_read"]},{"action":"deny"}`, tool("other", "github_read"), Deny},
		{`{"action":"confirm","tools":["stripe/*"]},{"action":"deny"}`, tool("other", "stripe/a"), Deny},
		{`{"action":"deny","tools":["ext_git_*_delete"]}`, tool("git", long), Deny},
		{`{"action":"deny","tools":["ext_git_a.b"]}`, tool("git", "a.b"), Deny},
		{`{"action":"deny","tools":["files/delete"]}`, tool("git", "files/delete"), Deny},
		{`{"action":"confirm","resources":["a:/docs/*"]},{"action":"deny"}`, resource("s", "a:/docs/../key"), Deny},
		{`{"action":"confirm","resources":["a:/docs/*"]},{"action":"allow"}`, resource("s", "a:/DOCS/a"), Confirm},
	} {
		if got := access(t, c.rules).Decide(c.target, nil); got.Action != c.want || (got.Reason == "") != (c.want == Allow) {
			t.Errorf("%s on %s: got %+v, want %s", c.rules, c.target.Name, got, c.want)
		}
	}
}

func TestNoSpellingOfAURIGetsPastAGlob(t *testing.T) {
	denying := access(t, `{"action":"deny","resources":["file:///srv/secret/*","*.key","https://h/café"]}`)
	for uri, want := range map[string]bool{
		"file:///srv/secret/a": false, "FILE:///srv/Secret/a": false, "file:///srv/%73ecret/a": false,
		"file:///srv/%2573ecret/a": false, "file:///srv//secret/a": false, "file:///srv/./secret/a": false,
		`file:///srv\secret\a`: false, "file:/srv/secret/a": false, "file://localhost/srv/secret/a": false,
		"file:///srv/x/../secret/a": false, "file:///srv/x%2Fy/../secret/a": false, "file:///../srv/secret/a": false,
		"file:///srv/x/.\t./secret/a": false, "%20file:///srv/secret/a": false, "file:///srv/secret": false,
		"a:b.key?x": false, "a:b.key#x": false, "a:b.key/": false, "https://h/cafe\u0301": false,
		"file://host/srv/secret/a": false, "https://h:443/café": false, "HTTPS://me:%2f@h./café?x": false, "file:///srv/secret?x": false,
		"https://h:8443/café": true, "file:///x/srv/secret/a": true, "https://h@other/café": true,
		"file:///srv/secrets/a": true, "file:///srv/a/../b": true, "file:///srv/100%/a": true, "a:b.keys": true,
	} {
		if got := denying.May(resource("s", uri)); got != want {
			t.Errorf("deny: May(%q) = %v", uri, got)
		}
	}
	allowing := access(t, `{"action":"allow","resources":["file:///docs/*.md","a:/x/../y"]},{"action":"deny"}`)
	for uri, want := range map[string]bool{
		"file:///docs/a/b.md": true, "file:///docs/a%20b..c.md": true, "file:///docs/{name}.md": true, "a:/x/../y": true,
		"file:///docs/../a.md": false, "file:///docs/%2e%2E/a.md": false, "file:///docs/%252e%252e%252fa.md": false,
		`file:///docs/..\a.md`: false, "file:///docs/..;/a.md": false, "file:///docs/a%2Fb/../../c.md": false,
		"file:///docs/a.key#.md": false, "file:///docs/a.key?.md": false, "file:///DOCS/a.md": false,
	} {
		if got := allowing.May(resource("s", uri)); got != want {
			t.Errorf("allow: May(%q) = %v", uri, got)
		}
	}
}

func TestEveryToolsetMustAdmit(t *testing.T) {
	p := New(parse(t, `{"action":"allow"}`), map[string]Toolset{
		"git":   {Selector: Selector{Servers: []string{"git"}}},
		"reads": {ReadOnly: true},
		"empty": {Selector: Selector{Tools: []string{}}},
	})
	reader := tool("git", "log")
	reader.Hints.ReadOnly = true
	for _, c := range []struct {
		toolsets string
		target   Target
		rule     string
	}{
		{"git reads", reader, "r0"}, {"git reads", prompt("git", "a"), "r0"},
		{"git reads", tool("git", "push"), "toolset reads"}, {"git reads", prompt("x", "a"), "toolset git"},
		{"gone", reader, "toolset gone"}, {"empty", reader, "toolset empty"},
	} {
		d := p.For(Subject{Toolsets: strings.Fields(c.toolsets)}).Decide(c.target, nil)
		if d.Rule != c.rule || (d.Action == Allow) != (c.rule == "r0") {
			t.Errorf("%s on %s: got %+v", c.toolsets, c.target.Name, d)
		}
	}
}

func TestARuleThatNoLongerCompilesDeniesWhatItSelects(t *testing.T) {
	for _, list := range []string{
		`{"action":"allow","servers":["stripe"],"when":"gone("}`,
		`{"action":"later","servers":["stripe"]}`,
		`{"action":"allow"},{"action":"redact","servers":["stripe"],"pattern":"("}`,
	} {
		a := New(parse(t, list), nil).For(ann)
		if a.Decide(refund, nil).Action != Deny || a.May(refund) || a.Decide(tool("git", "a"), nil).Action != Allow {
			t.Errorf("%s does not deny just what it selects", list)
		}
	}
}

func TestAbsentHintsHaveTheSchemasDefaults(t *testing.T) {
	for annotations, want := range map[string]Hints{
		``: {Destructive: true, OpenWorld: true},
		`{"readOnlyHint":"true","destructiveHint":0,"openWorldHint":null}`:      {Destructive: true, OpenWorld: true},
		`{"destructiveHint":false,"idempotentHint":true,"openWorldHint":false}`: {Idempotent: true},
		`{"readOnlyHint":true}`:                        {ReadOnly: true, Idempotent: true, OpenWorld: true},
		`{"readOnlyHint":true,"destructiveHint":true}`: {true, true, true, true},
	} {
		if got := HintsOf(wire.Value(annotations)); got != want {
			t.Errorf("%s: got %+v", annotations, got)
		}
	}
}

func TestExplainShowsEachRuleUpToTheDecision(t *testing.T) {
	d, steps := access(t, `{"action":"deny","callers":["bob"]},{"action":"deny","servers":["git"]},
		{"action":"deny","when":"args.amount > 900"},
		{"action":"approve","when":"args.note == '[redacted]'","message":"Ask finance.","keep_arguments":true},
		{"action":"deny"},{"action":"redact","pattern":"pin"}`).Explain(refund, wire.Value(`{"amount":600,"note":"pin"}`))
	want := Decision{Approve, "r3", `The gateway's rule "r3" requires another person's approval of this request. Ask finance.`,
		wire.Value(`{"amount":600,"note":"[redacted]"}`), true}
	if diff := cmp.Diff(want, d) + cmp.Diff([]Step{
		{"r5", true, "its pattern was found and redacted"}, {"r0", false, "is for other callers or groups"},
		{"r1", false, "does not select this"}, {"r2", false, "its condition is false"}, {"r3", true, "its condition is true"},
	}, steps); diff != "" {
		t.Error(diff)
	}
}

func TestAMembersAddressMatchesHoweverARuleSpellsIt(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		want       Action
	}{
		{"Ann@Example.com", "ann@example.com", Deny},
		{"*@EXAMPLE.com", "ann@example.com", Deny},
		{"Bob@Example.com", "ann@example.com", Allow},
		{"Ann", "ann", Allow},
	} {
		rules := parse(t, fmt.Sprintf(`{"callers":[%q],"action":"deny"},{"action":"allow"}`, c.glob))
		if got := New(rules, nil).For(Subject{Name: c.name}).Decide(refund, nil).Action; got != c.want {
			t.Errorf("a deny for %s gives %s %s, want %s", c.glob, c.name, got, c.want)
		}
	}
}
