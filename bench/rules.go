//go:build linux

package main

import (
	"fmt"
	"strings"
)

// rules returns 20 rules, as a config's "rules". Only the last matches the
// benchmark's calls, so each call passes all the others: 14 that are about other
// callers, servers or tools, and 5 whose conditions read its arguments.
func rules() string {
	all := []string{
		`groups: [contractors], annotations: {destructiveHint: true}, action: deny`,
		`callers: ["ci-*"], tools: ["delete_*"], action: deny`,
		`servers: [payments], tools: ["refund*"], when: "args.amount > 500", action: approve`,
		`servers: [mail], tools: ["send_*"], action: confirm`,
		`servers: [crm], pattern: "[0-9]{16}", action: redact`,
		`resources: ["file:///etc/*"], action: deny`,
	}
	for i := range 8 {
		all = append(all, fmt.Sprintf(`tools: ["bench/tool_2%d", "*_admin_%[1]d"], action: confirm`, i))
	}
	for _, when := range []string{
		`has(args.amount) && args.amount > 500`, `args.last == 'drop'`, `args.last.startsWith('/etc/')`,
		`'force' in args`, `size(args.last) > 100`,
	} {
		all = append(all, fmt.Sprintf(`tools: ["tool_*"], when: %q, action: deny`, when))
	}
	var text strings.Builder
	for i, rule := range append(all, `servers: [bench], action: allow`) {
		fmt.Fprintf(&text, "  - {name: rule-%d, %s}\n", i+1, rule)
	}
	return "rules:\n" + text.String()
}
