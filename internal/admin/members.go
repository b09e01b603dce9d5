package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

const maxMembers = 10_000

// A NamedMember describes a member.
type NamedMember struct {
	Name string `json:"name"`
	identity.Member
	Declared       bool     `json:"declared" doc:"It comes from the config file, and is read-only here."`
	Mapped         bool     `json:"mapped,omitempty" doc:"Only a group at the identity provider makes them a member."`
	ProviderGroups []string `json:"provider_groups,omitempty" doc:"As of their last sign-in. Rules see these too."`
}

// Members returns the workspace's, in order of name.
func (s *Scope) Members() []NamedMember {
	d, all := s.Definition(), []NamedMember{}
	members := d.Members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		_, isDeclared := d.Declared.Members[name]
		own, isListed := d.MemberAs(name, identity.Person{})
		if !isListed {
			own = identity.Member{Role: members[name].Role, Toolset: members[name].Toolset}
		}
		m := named(name, own, isDeclared)
		m.Mapped, m.ProviderGroups = !isListed, d.Stored.People[name].Groups
		all = append(all, m)
	}
	return all
}

func named(name string, m identity.Member, isDeclared bool) NamedMember {
	m.Role = cmp.Or(m.Role, "member")
	return NamedMember{Name: name, Member: m, Declared: isDeclared}
}

// SetMember adds or replaces a member.
func (s *Scope) SetMember(ctx context.Context, name string, m identity.Member) (NamedMember, error) {
	return named(name, m, false), s.edit(ctx, "member.set", name, func(e *workspace.Edit, d *workspace.Definition) error {
		if _, isDeclared := d.Declared.Members[name]; isDeclared {
			return declared("member", name)
		}
		if err := cmp.Or(m.Check(), checkToolset(d, m.Toolset)); err != nil {
			return err
		}
		if _, had := d.Member(name); !had {
			if err := cmp.Or(invalid.Within("name", identity.CheckMemberName(name)), full("members", len(d.Stored.Members), maxMembers)); err != nil {
				return err
			}
			// One that the file or a group used to let in may have left keys, accounts and an identity,
			// which are not the new member's.
			if _, err := s.forgetMember(e, name); err != nil {
				return err
			}
		}
		e.Record.Detail = describe(m)
		return e.SetMember(s.Workspace, name, &m)
	})
}

// RemoveMember removes a member, with their keys and accounts. One whom a group
// at the provider lets in can come back by signing in.
func (s *Scope) RemoveMember(ctx context.Context, name string) error {
	return s.edit(ctx, "member.remove", name, func(e *workspace.Edit, d *workspace.Definition) error {
		if _, isDeclared := d.Declared.Members[name]; isDeclared {
			return declared("member", name)
		}
		_, isStored := d.Stored.Members[name]
		if _, isKnown := d.Stored.People[name]; !isStored && !isKnown {
			return notFound("member", name)
		}
		revoked, err := s.forgetMember(e, name)
		if err != nil {
			return err
		}
		e.Record.Detail = fmt.Sprintf("Keys revoked: %v.", revoked)
		return e.SetMember(s.Workspace, name, nil)
	})
}

// forgetMember ends all that belongs to a name, and returns the IDs of its keys.
func (s *Scope) forgetMember(e *workspace.Edit, member string) (ids []string, err error) {
	if _, isKnown := s.Definition().Stored.People[member]; isKnown {
		if err := e.SetPerson(s.Workspace, member, nil); err != nil {
			return nil, err
		}
	}
	for _, key := range s.Registry.Keys.Of(s.Name, member) {
		if err := e.Revoke(key); err != nil {
			return nil, err
		}
		ids = append(ids, key.ID)
	}
	return ids, e.ForgetLogins(s.Workspace, func(k fleet.LoginKey) bool { return k.Owner == identity.MemberOwner(member) })
}
