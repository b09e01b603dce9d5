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

func (s Selector) check() error {
	for i, glob := range s.Servers {
		if err := checkServer("servers", i, glob); err != nil {
			return err
		}
	}
	return cmp.Or(checkList("servers", s.Servers), checkNames("tools", s.Tools),
		checkNames("prompts", s.Prompts), checkList("resources", s.Resources))
}

func checkNames(field string, globs []string) error {
	for i, g := range newNameGlobs(globs) {
		if err := checkServer(field, i, g.server); err != nil {
			return err
		} else if g.server != "" && g.name == "" {
			return invalid.Field(fmt.Sprintf("%s[%d]", field, i), "names only a server; write %s/* for all that it has", g.server)
		}
	}
	return checkList(field, globs)
}

// checkServer catches a deny rule for "GitHub", which would silently deny nothing.
func checkServer(field string, i int, glob string) error {
	if strings.Trim(glob, "abcdefghijklmnopqrstuvwxyz0123456789-*") != "" {
		return invalid.Field(fmt.Sprintf("%s[%d]", field, i), "can match no server, whose names hold only a-z, 0-9 and -")
	}
	return nil
}
