package signin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// admit notes what the provider has said of a person, in each workspace that lets
// them in or has done so before. It fails if none does now.
func (v *visit) admit(name string, person identity.Person) error {
	admitted := false
	refusal := fmt.Sprintf("you signed in as %s, but no workspace has you or one of your groups; ask the gateway's administrator", name)
	for _, w := range v.registry().All() {
		d := w.Definition()
		known, isKnown := d.Stored.People[name]
		_, welcome := d.MemberAs(name, person)
		if isKnown && known.Subject != person.Subject {
			// A name can pass from one person to another, and their accounts must not.
			refusal = fmt.Sprintf("the name %s belongs to another identity here; an administrator can remove that member", name)
			continue
		}
		admitted = admitted || welcome
		if isKnown && slices.Equal(known.Groups, person.Groups) || !isKnown && !welcome {
			continue
		}
		record := audit.Record{Workspace: w.Name, Action: "member.signin", Caller: name, Target: name, Detail: fmt.Sprintf("Groups at the provider: %q.", person.Groups)}
		if err := v.registry().Change(v.r.Context(), record, func(e *workspace.Edit) error {
			if first, isTaken := w.Definition().Stored.People[name]; isTaken && first.Subject != person.Subject || v.registry().Get(w.Name) != w {
				return bad("access_denied", "the workspace changed while you signed in; start again").as(http.StatusConflict)
			}
			return e.SetPerson(w, name, &person)
		}); err != nil {
			return err
		}
	}
	if admitted {
		return nil
	}
	err := bad("access_denied", "%s", refusal).as(http.StatusForbidden)
	v.Admin.RecordTurnedAway(v.r, nil, fmt.Errorf("%w; the groups were %q", err, person.Groups))
	return err
}

// isMember reports whether the browser's person is in a workspace.
func (v *visit) isMember(w *workspace.Workspace) bool {
	d, p := w.Definition(), v.settings.Load().provider
	if p == nil || !strings.HasPrefix(v.session.Subject, p.Issuer+" ") || d.Stored.People[v.session.Person].Subject != v.session.Subject {
		return false
	}
	_, found := d.Member(v.session.Person)
	return found
}

// person returns the browser's person as a caller in a workspace, or nil.
func (v *visit) person(in string) *identity.Caller {
	if w := v.registry().Get(in); w == nil || !v.isMember(w) {
		return nil
	}
	return v.registry().Keys.Person(in, v.session.Person)
}

// workspaces returns those of the browser's person.
func (v *visit) workspaces() (names []string) {
	for _, w := range v.registry().All() {
		if v.isMember(w) {
			names = append(names, w.Name)
		}
	}
	return names
}
