package workspace

import (
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// Members returns the declared ones, the stored ones, and those whom a group at
// the provider lets in. Each has the groups that the provider last gave, too.
func (d *Definition) Members() map[string]identity.Member {
	all := overlay(d.Stored.Members, d.Declared.Members)
	for name := range d.Stored.People {
		if m, found := d.Member(name); found {
			all[name] = m
		}
	}
	return all
}

// Member returns one of Members.
func (d *Definition) Member(name string) (identity.Member, bool) {
	return d.MemberAs(name, d.Stored.People[name])
}

// MemberAs returns the member that a person would be, once they had signed in.
func (d *Definition) MemberAs(name string, p identity.Person) (m identity.Member, found bool) {
	if m, found = d.Declared.Members[name]; !found {
		m, found = d.Stored.Members[name]
	}
	for _, mapping := range d.Mappings {
		if !found && slices.Contains(p.Groups, mapping.Group) {
			m, found = identity.Member{Role: mapping.Role, Toolset: mapping.Toolset}, true
		}
	}
	if p.Groups != nil {
		m.Groups = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Groups, p.Groups))))
	}
	return m, found
}

// SetPerson stores what the provider has said of someone, or with nil forgets it.
func (e *Edit) SetPerson(w *Workspace, name string, p *identity.Person) error {
	return put(e, w.Name, kindPerson, name, p)
}
