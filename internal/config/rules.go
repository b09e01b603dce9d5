package config

import (
	"io"

	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

// ReadRules reads a YAML or JSON list of rules, alone or under "rules". The name is for errors.
func ReadRules(name string, in io.Reader) (rules []policy.Rule, err error) {
	c, f := readFrom(name, in), &file{path: name, ours: true}
	if c.err != nil {
		return nil, c.err
	}
	if f.root, err = parseYAML(c.text); err != nil {
		return nil, inFile(name, err)
	}
	r, n := &reader{file: f}, f.root
	if n.is(mapping) {
		r.known(n, "rules", "declared", "notes") // as `policy list --json` prints them
		n = n.get("rules")
	}
	if !n.is(list) {
		r.fail(f.root, "expected a list of rules; write [] for none")
	}
	decode(r, n, &rules)
	r.check(n, policy.CheckRules(rules))
	return rules, r.err
}
