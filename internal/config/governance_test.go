package config_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

func TestGovernanceIsReadAsPeopleTypeIt(t *testing.T) {
	t.Setenv("HOOK_SECRET", strings.Repeat("abcd", 10))
	cfg := load(t, temp(t, "c.yaml", strings.ReplaceAll("\ufeff"+`
mcpServers:
  a: {url: "http://localhost:1", changes: review, limit: {rate: 100 per minute, concurrency: 4}}
members:
  ann@example.com: {role: admin, groups: finance, toolset: few}
  bob:
toolsets:
  few: {servers: a, read_only: yes}
rules:
  # when: ! args.old
  - name: big
    tools: ["a/refund*"]
    when: args.amount > 500
    action: approve
limits: {max_message_size: 1MB, key: {rate: 5/s}}
audit: {retention: 90 days}
approvals: {wait: 30s, webhook: {url: "https://hooks.example/x", secret: "${HOOK_SECRET}"}}
egress:
  allow: [10.1.0.0/16, {host: "wiki.corp:443", workspaces: team}]
workspaces:
  team:
    audit: {arguments: false}
  bare:
`, "\n", "\r\n")))
	equal(t, cfg.Servers[0].Limit, limit.Limit{Rate: limit.Rate{Calls: 100, Per: time.Minute}, Concurrency: 4})
	equal(t, cfg.Servers[0].AcceptChanges, false)
	equal(t, cfg.Members, map[string]identity.Member{"ann@example.com": {Role: "admin", Groups: []string{"finance"}, Toolset: "few"}, "bob": {}})
	equal(t, cfg.Toolsets["few"], policy.Toolset{Selector: policy.Selector{Servers: []string{"a"}}, ReadOnly: true})
	equal(t, cfg.Rules, []policy.Rule{{Name: "big", Selector: policy.Selector{Tools: []string{"a/refund*"}}, When: "args.amount > 500", Action: policy.Approve}})
	equal(t, cfg.Settings.Approvals.Webhook.Secret, strings.Repeat("abcd", 10))
	equal(t, cfg.Declared("bare"), config.Workspace{Settings: cfg.Settings})
	equal(t, cfg.Settings.Audit.Retention.String(), "90d")
	equal(t, cfg.Declared("team").Settings.Audit, &config.Audit{})
	for workspace, want := range map[string]string{"team": "[10.1.0.0/16 wiki.corp:443]", "default": "[10.1.0.0/16]"} {
		equal(t, fmt.Sprint(cfg.Egress.In(workspace).Guard(config.Server{}).Allow), want)
	}
}

func TestAFaultInGovernanceIsGivenWithItsLine(t *testing.T) {
	const rule = "rules:\n  - name: a\n    action: deny\n    "
	for text, want := range map[string]string{
		rule + "tool: [x]":                               `4: unknown key "tool"; did you mean "tools"?`,
		rule + "tools:":                                  `4: "tools" has no value`,
		rule + "tools: ~":                                `4: "tools" has no value`,
		rule + "tools: []":                               "4: rules[0].tools",
		rule + "tools: a, b":                             `4: "tools" is a list`,
		rule + "tools: *_delete":                         "4: not valid YAML",
		rule + "servers:\n      - a\n      - GitHub":     "6: rules[0].servers[1]",
		rule + "when: args.amount >":                     "4: rules[0].when",
		rule + "when: !has(args.a)":                      "4: YAML tags",
		rule + "when: ! has(args.a)":                     "4: YAML would drop this !",
		rule + "annotations: {readOnlyHint: maybe}":      `4: "readOnlyHint" must be true or false`,
		rule + "\n  - name: a\n    action: deny":         "5: rules[1].name",
		"rules:\n  - name: a\n    action: block":         "3: rules[0].action",
		"rules:\n  a: {action: deny}":                    `1: "rules" must be a list`,
		"members:\n  no-auth: {}":                        `2: no-auth: "no-auth" is the name of one of the gateway's own callers`,
		"members:\n  - ann":                              `1: "members" must be a mapping`,
		"members:\n  ann@example.com:\n    role: owner":  "3: role: it must be member or admin",
		"members:\n  ann:\n    toolset: none":            `3: this workspace's "toolsets" has none`,
		"toolsets:\n  few:\n  read_only: {}":             "2: a toolset needs",
		"toolsets:\n  Few: {}":                           "2: Few: it must be 1 to 24",
		"toolsets:\n  few:\n    readOnly: true":          `3: unknown key "readOnly"; did you mean "read_only"?`,
		"limits:\n  key:\n    rate: 100":                 "3: rate: a rate is",
		"limits:\n  key:\n    concurrency: -1":           "3: limits.key.concurrency",
		"limits:\n  rate: 5/s":                           `2: unknown key "rate"`,
		"audit:\n  retention: 90":                        "2: retention: it must be a length of time",
		"audit:\n  retention: 6m":                        "2: audit.retention",
		"approvals:\n  webhook: https://a.example/t0ken": `2: "webhook" must be a mapping`,
		"approvals:\n  webhook:\n    url: https://a.example\n    secret: t0ken": "4: approvals.webhook.secret",
		"workspaces:\n  My Team: {}":                           "2: the name of a workspace",
		"workspaces:\n  default: {}":                           "2: the default workspace is the top level",
		"workspaces:\n  a:\n    egress: {}":                    `3: unknown key "egress"`,
		"workspaces:\n  a:\n    audit:\n      retention: 6m":   "4: a.audit.retention",
		"egress:\n  allow:\n    - wiki.corp: 443":              "3: unknown key",
		"egress:\n  allow:\n    - host: wiki.corp":             `3: an entry of "allow"`,
		"mcpServers:\n  a:\n    command: x\n    changes: auto": "4: server a: changes: it must be review or accept",
		"mcpServers:\n  a:\n    command: x\n    limit: 5/s":    `4: server a: "limit" must be a mapping`,
	} {
		if _, err := (config.Source{Path: temp(t, "c.yaml", text)}).Load(); err == nil || !strings.Contains(err.Error(), "c.yaml:"+want) || strings.Contains(err.Error(), "t0ken") {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestAClientsFileDoesNotSilentlyDropGovernance(t *testing.T) {
	const servers = `{"mcpServers": {"a": {"command": "x", "limit": {"rate": "5/s"}}, "b": {"command": "x", "limit": 3}},` + "\n"
	for _, ours := range []string{
		`"rules": [{"name": "a", "action": "deny"}]`, `"members": {"ann": {"role": "admin"}}`, `"toolsets": {"a": {"read_only": true}}`,
		`"limits": {"key": {"rate": "5/s"}}`, `"audit": {"retention": "90d"}`, `"approvals": {"wait": "5s"}`, `"workspaces": {"a": {"mcpServers": {}}}`,
	} {
		_, err := config.Source{Path: temp(t, "c.json", servers+ours+"}")}.Load()
		contains(t, fmt.Sprint(err), "c.json:2: "+strings.Split(ours, ":")[0]+" is read only from the gateway's own YAML")
		load(t, temp(t, "renamed.yaml", `{"mcpServers": {},`+ours+"}"))
	}
	_, err := config.Source{Path: temp(t, "c.toml", "[mcp_servers]\n[[rules]]\naction = \"deny\"")}.Load()
	contains(t, fmt.Sprint(err), `c.toml:2: "rules"`)

	theirs := temp(t, "c.json", servers+`"rules": ["Be brief."], "workspaces": ["packages/*"], "audit": true, "approvals": {"mode": "auto"}}`)
	ours := temp(t, "c.yaml", "rules: [{name: a, action: deny}]\n")
	if _, err := config.Import(config.Source{Path: theirs}, ours); err != nil {
		t.Fatal(err)
	}
	for _, cfg := range []*config.Config{load(t, theirs), load(t, ours)} {
		equal(t, cfg.Servers[0].Limit.Rate.String()+cfg.Servers[1].Problem, "5/s")
	}
	equal(t, len(load(t, ours).Rules), 1)
}

func TestEveryYAMLExampleInTheDocsLoads(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	examples := 0
	for _, page := range append(pages, "../../README.md") {
		for _, block := range regexp.MustCompile("(?s)```ya?ml\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
			for _, variable := range regexp.MustCompile(`\$\{([A-Z_]+)}`).FindAllStringSubmatch(block[1], -1) {
				t.Setenv(variable[1], strings.Repeat("abcd", 10))
			}
			text := block[1]
			if strings.HasPrefix(text, "when:") { // a list of conditions
				text = "rules:\n"
				for i, condition := range strings.Split(strings.TrimSpace(block[1]), "\n") {
					text += fmt.Sprintf("- name: r%d\n  action: deny\n  %s\n", i, condition)
				}
			}
			cfg, err := config.Source{Path: temp(t, "example.yaml", text)}.Load()
			if err != nil {
				t.Fatalf("%s: %v, in\n%s", page, err, block[1])
			}
			for _, workspace := range cfg.WorkspaceNames() {
				for _, s := range cfg.Declared(workspace).Servers {
					equal(t, s.Problem, "")
				}
			}
			examples++
		}
	}
	if examples == 0 {
		t.Error("no example was found")
	}
}
