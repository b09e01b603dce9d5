package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

var ruleNames = namesFrom("{ws}/rules", func(a admin.Rules) []policy.Rule { return a.Rules }, func(r policy.Rule) string { return r.Name })

func policyCommand() *cobra.Command {
	set := manage("set FILE", "Replace all the stored rules by those of a YAML or JSON file, or of - for standard input", func(r *remote, args []string) error {
		in, err := openInput(r.cmd, args[0])
		if err != nil {
			return err
		}
		defer in.Close()
		rules, err := config.ReadRules(args[0], in)
		if err != nil {
			return err
		}
		return show(r, http.MethodPut, "{ws}/rules", api.RuleList{Rules: rules}, r.printRules)
	})
	set.ValidArgsFunction = nil
	return group("policy", "Manage and test a workspace's rules",
		manage("list", "List the rules in the order in which they are tried", func(r *remote, _ []string) error {
			return show(r, http.MethodGet, "{ws}/rules", nil, r.printRules)
		}),
		addRuleCommand(), set, remover("remove NAME", "Remove a rule", "Removed the rule", "{ws}/rules", ruleNames), testPolicyCommand(),
	)
}

func addRuleCommand() *cobra.Command {
	var rule policy.Rule
	var annotations map[string]string
	var before string
	cmd := manage("add NAME ACTION", "Add a rule whose action is allow, deny, confirm, approve or redact", func(r *remote, args []string) (err error) {
		rule.Name, rule.Action = args[0], policy.Action(args[1])
		rule.Annotations = map[string]bool{}
		for name, value := range annotations {
			if rule.Annotations[name], err = strconv.ParseBool(value); err != nil {
				return usagef("--annotations: %s must be true or false", name)
			}
		}
		return show(r, http.MethodPost, "{ws}/rules"+query("before", before), rule, r.printRules)
	})
	cmd.Flags().Var(globsFlag{&rule.Callers}, "callers", "members, or keys by name or ID")
	cmd.Flags().Var(globsFlag{&rule.Groups}, "groups", "groups, one of which the caller must be in")
	selectorFlags(cmd, &rule.Selector)
	cmd.Flags().StringToStringVar(&annotations, "annotations", nil, "`hints` that a tool must have, such as destructiveHint=true")
	cmd.Flags().StringVar(&rule.When, "when", "", "a CEL `condition`, such as 'args.amount > 500'")
	cmd.Flags().StringVar(&rule.Pattern, "pattern", "", "a regular `expression` to redact or deny")
	cmd.Flags().StringSliceVar(&rule.In, "in", nil, "where to look for the pattern: `arguments or results` (default both)")
	cmd.Flags().StringVar(&rule.Message, "message", "", "`text` to add to what the caller is told")
	cmd.Flags().BoolVar(&rule.KeepArguments, "keep-arguments", false, "keep in the audit log the arguments of the calls that it decides")
	cmd.Flags().StringVar(&before, "before", "", "the `rule` to put it before (default last)")
	cmd.Example = "  mcp-gateway policy add big-refunds approve --tools stripe/create_refund --when 'args.amount > 500'"
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (actions []string, _ cobra.ShellCompDirective) {
		if len(args) == 1 {
			actions = []string{"allow", "deny", "confirm", "approve", "redact"}
		}
		return actions, cobra.ShellCompDirectiveNoFileComp
	}
	completeFlag(cmd, "before", ruleNames)
	completeFlag(cmd, "in", oneOf("arguments", "results"))
	return cmd
}

func (r *remote) printRules(all admin.Rules) error {
	position := 0
	defer func() {
		for _, note := range all.Notes {
			printf(r.cmd, "Note: %s\n", note)
		}
	}()
	return printTable(r.cmd, "rule", slices.Concat(all.Declared, all.Rules), "RULE ACTION FROM MATCHES", func(rule policy.Rule) []string {
		terms := slices.Concat(term("callers", rule.Callers...), term("groups", rule.Groups...), selectorTerms(rule.Selector))
		for _, name := range slices.Sorted(maps.Keys(rule.Annotations)) {
			terms = append(terms, fmt.Sprintf("%s=%v", name, rule.Annotations[name]))
		}
		terms = slices.Concat(terms, term("in", rule.In...), term("pattern", rule.Pattern))
		if rule.When != "" {
			terms = append(terms, "when "+strings.TrimSpace(rule.When))
		}
		position++
		return []string{rule.Name, string(rule.Action), source(position <= len(all.Declared)), cmp.Or(strings.Join(terms, " "), "everything")}
	})
}

func testPolicyCommand() *cobra.Command {
	var t admin.Trial
	var isPrompt, isResource bool
	cmd := manage("test TOOL [ARGUMENTS]", "Explain the decision on a call, without making it", func(r *remote, args []string) error {
		switch {
		case isPrompt:
			t.Prompt = args[0]
		case isResource:
			t.Resource = args[0]
		default:
			t.Tool = args[0]
		}
		if len(args) > 1 {
			t.Arguments = wire.Value(args[1])
			if !json.Valid(t.Arguments) {
				return usagef(`the arguments must be a JSON object, such as '{"amount": 600}'`)
			}
		}
		return show(r, http.MethodPost, "{ws}/policy/test", t, func(e gateway.Explanation) error { return r.printExplanation(e, t.Arguments) })
	})
	cmd.Example = `  mcp-gateway policy test ext_stripe_create_refund '{"amount": 600}' --caller support-bot`
	cmd.Flags().StringVar(&t.Caller, "caller", "", "the `member or key` that would call")
	cmd.Flags().StringSliceVar(&t.Groups, "groups", nil, "further `groups` of the caller")
	cmd.Flags().StringVar(&t.Server, "server", "", "the `server`, if the name is its own and not the one on /mcp")
	cmd.Flags().BoolVar(&isPrompt, "prompt", false, "the name is a prompt's")
	cmd.Flags().BoolVar(&isResource, "resource", false, "the name is a resource's URI")
	cmd.MarkFlagsMutuallyExclusive("prompt", "resource")
	completeFlag(cmd, "caller", memberNames)
	completeFlag(cmd, "server", serverNames)
	return cmd
}

func (r *remote) printExplanation(e gateway.Explanation, given wire.Value) error {
	printf(r.cmd, "%s: %q on server %q, by %s.\n", e.Action, e.Name, e.Server, cmp.Or(e.Rule, "default"))
	if e.Reason != "" {
		printf(r.cmd, "The caller is told: %s\n", e.Reason)
	}
	if !e.Listed {
		printf(r.cmd, "It is not listed to this caller.\n")
	}
	if e.Arguments != nil && hidden.JSON(e.Arguments) != hidden.JSON(given) {
		printf(r.cmd, "The server would get: %s\n", e.Arguments)
	}
	for _, note := range e.Notes {
		printf(r.cmd, "Note: %s\n", note)
	}
	if len(e.Steps) == 0 {
		return nil
	}
	printf(r.cmd, "\n")
	return printTable(r.cmd, "step", e.Steps, "RULE MATCHED WHY", func(s policy.Step) []string { return []string{s.Rule, yesNo(s.Matched), s.Why} })
}
