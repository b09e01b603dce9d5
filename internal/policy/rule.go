package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// An Action is what a rule does with a call.
type Action string

// The actions.
const (
	Allow   Action = "allow"
	Deny    Action = "deny"
	Confirm Action = "confirm" // ask the caller
	Approve Action = "approve" // hold for another person
	Redact  Action = "redact"
)

// A Rule decides the calls that match all of its given fields.
type Rule struct {
	Name    string   `json:"name" doc:"Names the rule in refusals and in the audit log."`
	Callers []string `json:"callers,omitempty" doc:"Globs for the member's name, or the key's if it has no member; or exact key IDs."`
	Groups  []string `json:"groups,omitempty" doc:"Globs, one of which must match one of the caller's groups."`
	Selector
	Annotations   map[string]bool `json:"annotations,omitempty" doc:"Selects only tools with these values of readOnlyHint, destructiveHint, idempotentHint and openWorldHint."`
	When          string          `json:"when,omitempty" minLength:"1" doc:"A CEL condition on args, caller, groups, server, tool and annotations. An error while evaluating it denies the call."`
	Action        Action          `json:"action" enum:"allow,deny,confirm,approve,redact" doc:"What happens to a call that matches."`
	Pattern       string          `json:"pattern,omitempty" minLength:"1" doc:"An RE2 expression to redact or deny. Such a rule applies wherever it stands in the list."`
	In            []string        `json:"in,omitempty" enum:"arguments,results" doc:"Where to look for the pattern. The default is both."`
	Message       string          `json:"message,omitempty" doc:"Added to what the caller is told."`
	KeepArguments bool            `json:"keep_arguments,omitempty" doc:"Keep in the audit log the arguments of the calls that this rule decides."`
}

// A Toolset is a subset of what the servers offer.
type Toolset struct {
	Selector
	ReadOnly bool `json:"read_only,omitempty" doc:"Of the tools, keep only those annotated as read-only."`
}

// A rule is a Rule that is ready to run.
type rule struct {
	Rule
	selection
	when    *condition
	pattern *pattern
	reason  string
}

var verdicts = map[Action]string{
	Deny:    "denies this request",
	Confirm: "asks for confirmation of this request",
	Approve: "requires another person's approval of this request",
}

// compile always returns a rule. With an error, it denies all that r selects.
func compile(r Rule) (*rule, error) {
	c := &rule{Rule: r, selection: newSelection(r.Selector, r.Annotations)}
	err := r.check()
	switch {
	case err != nil:
	case r.When != "":
		c.when, err = cachedCondition(r.When)
		err = invalid.Within("when", err)
	case r.Pattern != "":
		c.pattern, err = compilePattern(r.Pattern)
		err = invalid.Within("pattern", err)
	}
	if err != nil {
		c.Action, c.reason = Deny, c.sentence("is no longer valid, and denies this request until an administrator corrects it")
	} else if r.Action != Allow {
		c.reason = c.sentence(verdicts[r.Action])
	}
	return c, err
}

func (r *rule) sentence(verdict string) string {
	return strings.TrimSpace(fmt.Sprintf("The gateway's rule %q %s. %s", r.Name, verdict, r.Message))
}

func (r *rule) holds() bool { return r.Action == Confirm || r.Action == Approve }

func (r *rule) filters(in string) bool {
	return r.pattern != nil && (r.In == nil || slices.Contains(r.In, in))
}
