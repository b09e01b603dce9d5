package identity

import (
	"context"
	"errors"
)

var errStandingChanged = errors.New("you no longer have that role in this workspace")

// Person returns the caller that a member is when signed in with no key, or nil if
// there is no such member. The caller ends when the member leaves or changes role.
func (k *Keyring) Person(workspace, name string) *Caller {
	k.mu.Lock()
	defer k.mu.Unlock()
	m, isMember := k.members[workspace][name]
	if !isMember {
		return nil
	}
	id := personID{workspace, name}
	if k.people[id] == nil {
		put(&k.people, id, NewCaller(context.Background(), Key{Workspace: workspace, Member: name, Role: m.keyRole()}))
	}
	return k.people[id]
}

type personID struct{ workspace, name string }

// judgePeople ends the callers of those whose standing has changed. It needs k.mu.
func (k *Keyring) judgePeople(workspace string) {
	for id, c := range k.people {
		if id.workspace != workspace {
			continue
		}
		if m, isMember := k.members[workspace][id.name]; !isMember || m.keyRole() != c.Role {
			c.end(errStandingChanged)
			delete(k.people, id)
		}
	}
}

func (m Member) keyRole() Role {
	if m.IsAdmin() {
		return Admin
	}
	return Client
}
