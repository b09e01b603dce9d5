package identity

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// A Member is a person in a workspace.
type Member struct {
	Role    string   `json:"role,omitempty" enum:"member,admin" doc:"Only an admin can hold a key that administers the workspace. The default is member."`
	Groups  []string `json:"groups,omitempty" doc:"For rules to match on."`
	Toolset string   `json:"toolset,omitempty" doc:"What all of the member's keys are limited to."`
}

// A Person is what the identity provider has said of someone.
type Person struct {
	Subject string   `json:"subject"` // with its issuer
	Groups  []string `json:"groups,omitempty"`
}

// IsAdmin reports whether the member administers the workspace.
func (m Member) IsAdmin() bool { return m.Role == string(Admin) }

// Check returns an *invalid.Error if the member is malformed.
func (m Member) Check() error {
	if m.Role != "" && m.Role != "member" && !m.IsAdmin() {
		return invalid.Field("role", "it must be member or admin")
	}
	return CheckGroups(m.Groups)
}

const (
	maxName   = 128
	maxGroups = 200
)

// CheckName checks the name of a key, member or group.
func CheckName(name string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	if strings.Trim(name, ".") == "" || name != strings.TrimSpace(name) || utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, unprintable) {
		return fmt.Errorf("it must be 1 to %d printable characters, not all dots, with no space at either end", maxName)
	}
	return nil
}

// CheckGroups checks a field named groups.
func CheckGroups(groups []string) error {
	if len(groups) > maxGroups {
		return invalid.Field("groups", "there can be at most %d", maxGroups)
	}
	for i, group := range groups {
		if err := CheckName(group); err != nil {
			return invalid.Within(fmt.Sprintf("groups[%d]", i), err)
		}
	}
	return nil
}

// MemberName returns the name that a person has here: an e-mail address in lower
// case, and any other name as it is.
func MemberName(name string) string {
	if !strings.Contains(name, "@") {
		return name
	}
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII { // the Kelvin sign would become a k
			return r
		}
		return unicode.ToLower(r)
	}, name)
}

// CheckMemberName checks the name of a new member. Nobody who signs in has an
// address with capitals, so such a member's role and toolset would never apply.
func CheckMemberName(name string) error {
	if err := CheckHolder(name); err != nil {
		return err
	}
	if lower := MemberName(name); lower != name {
		return fmt.Errorf("an e-mail address must be in lower case; write %q", lower)
	}
	return nil
}
