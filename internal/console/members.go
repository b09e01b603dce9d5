package console

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

type membersPage struct {
	listing[admin.NamedMember]
	Toolsets []string
	Mapped   bool // only a group at the provider lets in the one being edited
}

func showMembers(q *request) error {
	members := q.scope.Members()
	m, found := memberNamed(members, q.Form.Edited())
	if q.beginsEdit() {
		if !found {
			return gone("member")
		}
		q.Form.fill(map[string]string{"role": m.Role, "groups": listed(m.Groups), "toolset": m.Toolset})
	}
	searched := func(m admin.NamedMember) string {
		return m.Name + " " + listed(m.Groups) + " " + listed(m.ProviderGroups)
	}
	return show(q, "members", "Members", membersPage{listing: paged(q, members, searched), Toolsets: q.scope.ToolsetNames(), Mapped: m.Mapped})
}

func memberNamed(all []admin.NamedMember, name string) (m admin.NamedMember, found bool) {
	if i := slices.IndexFunc(all, func(m admin.NamedMember) bool { return m.Name == name }); i >= 0 {
		return all[i], true
	}
	return m, false
}

func saveMember(q *request) error {
	in := q.read("")
	m := identity.Member{Role: in.Get("role"), Groups: in.list("groups"), Toolset: in.Get("toolset")}
	was, exists := memberNamed(q.scope.Members(), q.saved())
	err := cmp.Or(q.checkSaved("member", exists), in.err)
	// To store one whom a group lets in would keep them in after they have left it.
	if err == nil && (!exists || !reflect.DeepEqual(m, was.Member)) {
		_, err = q.scope.SetMember(q.ctx, q.saved(), m)
	}
	return q.done("saved", err)
}

func removeMember(q *request) error {
	return q.done("removed", q.scope.RemoveMember(q.ctx, q.Form.Get("target")))
}
