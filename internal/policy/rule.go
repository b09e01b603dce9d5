// Package policy decides what a caller may see and do. Toolsets say what is
// within reach, ordered rules decide each call, and pattern rules redact or
// refuse text. It does no I/O, and denies whatever it cannot evaluate.
package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// Limits on what can be saved.
const (
	MaxRules = 1000 // in one list
	maxItems = 1000 // in a list of globs
	maxName  = 100  // bytes in a rule's name
	maxText  = 4096 // bytes in a glob, condition, pattern or message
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

// Check returns an *invalid.Error if the toolset cannot be saved.
func (t Toolset) Check() error { return t.check() }

// CheckRules returns an *invalid.Error for the first rule that cannot be saved.
func CheckRules(rules []Rule) error {
	if len(rules) > MaxRules {
		return invalid.Field(fmt.Sprintf("[%d]", MaxRules), "there can be at most %d rules", MaxRules)
	}
	seen := map[string]bool{}
	for i, r := range rules {
		_, err := compile(r)
		if err = cmp.Or(checkName(r.Name, seen[r.Name]), err); err != nil {
			return invalid.Within(fmt.Sprintf("[%d]", i), err)
		}
		seen[r.Name] = true
	}
	return nil
}

func checkName(name string, taken bool) error {
	switch {
	case strings.TrimSpace(name) == "":
		return invalid.Field("name", "is required")
	case len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return invalid.Field("name", "must be printable text of at most %d bytes", maxName)
	case taken:
		return invalid.Field("name", "another rule is named %q", name)
	}
	return nil
}

// check covers all but the name and the syntax of the condition and pattern.
func (r *Rule) check() error {
	for _, key := range slices.Sorted(maps.Keys(r.Annotations)) {
		if !slices.Contains(hintNames[:], key) {
			return invalid.Field("annotations", "%.64q is not one of %s", key, strings.Join(hintNames[:], ", "))
		}
	}
	switch {
	case !slices.Contains([]Action{Allow, Deny, Confirm, Approve, Redact}, r.Action):
		return invalid.Field("action", "must be allow, deny, confirm, approve or redact")
	case r.Annotations != nil && len(r.Annotations) == 0:
		return invalid.Field("annotations", "is empty; name a hint, or leave the field out")
	case r.Annotations != nil && (r.Prompts != nil || r.Resources != nil):
		return invalid.Field("annotations", "selects only tools; write another rule for prompts and resources")
	case r.Pattern == "" && r.Action == Redact:
		return invalid.Field("pattern", "is required to redact")
	case r.Pattern == "" && r.In != nil:
		return invalid.Field("in", "needs a pattern")
	case r.Pattern != "" && r.Action != Redact && r.Action != Deny:
		return invalid.Field("action", "must be redact or deny in a rule with a pattern")
	case r.Pattern != "" && r.When != "":
		return invalid.Field("when", "cannot be combined with a pattern")
	case r.Pattern != "" && r.KeepArguments:
		return invalid.Field("keep_arguments", "cannot be combined with a pattern, since the log would keep the text that it stops")
	case slices.ContainsFunc(r.In, func(in string) bool { return in != "arguments" && in != "results" }):
		return invalid.Field("in", "may hold only arguments and results")
	}
	return cmp.Or(checkList("callers", r.Callers), checkList("groups", r.Groups), r.Selector.check(), checkList("in", r.In),
		checkSize("when", r.When), checkSize("pattern", r.Pattern), checkSize("message", r.Message))
}

func checkList(field string, items []string) error {
	switch {
	case items != nil && len(items) == 0:
		return invalid.Field(field, "is empty; list something, or leave the field out")
	case len(items) > maxItems:
		return invalid.Field(field, "has more than %d items", maxItems)
	}
	for i, item := range items {
		if item == "" || item != strings.TrimSpace(item) || len(item) > maxText {
			return invalid.Field(fmt.Sprintf("%s[%d]", field, i), "must be 1 to %d bytes, with no space at either end", maxText)
		}
	}
	return nil
}

func checkSize(field, text string) error {
	if len(text) > maxText {
		return invalid.Field(field, "is longer than %d bytes", maxText)
	}
	return nil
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
