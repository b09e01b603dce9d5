package console

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

type membersPage struct {
	listing[admin.NamedMember]
	Toolsets []string
	Mapped   bool // the one being edited is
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
	return show(q, "members", "Members", membersPage{paged(q, members, func(m admin.NamedMember) string {
		return m.Name + " " + listed(m.Groups) + " " + listed(m.ProviderGroups)
	}), q.scope.ToolsetNames(), m.Mapped})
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

type keysPage struct {
	listing[*identity.Key]
	Toolsets []string
	New      *admin.NewKey
	Snippet  string
}

func showKeys(q *request) error { return q.showKeysAnd(nil) }

func (q *request) showKeysAnd(issued *admin.NewKey) error {
	var keys []*identity.Key
	for _, k := range slices.Backward(q.scope.Keys()) {
		keys = append(keys, &k)
	}
	p := keysPage{paged(q, keys, func(k *identity.Key) string { return k.ID + " " + k.Name + " " + k.Member }), q.scope.ToolsetNames(), issued, ""}
	if issued != nil && issued.Role == identity.Client {
		p.Snippet = snippet.Generic(q.Endpoint(), issued.Secret)
	}
	return show(q, "keys", "Keys", p)
}

// createKey answers with the page itself, since the secret must not be in a link.
func createKey(q *request) error {
	in := q.read("")
	req := admin.KeyRequest{
		RootKeyRequest: admin.RootKeyRequest{Name: in.Get("name")},
		Role:           identity.Role(in.Get("role")), Member: in.Get("member"), Groups: in.list("groups"), Toolset: in.Get("toolset"), Limit: in.limit(),
	}
	if in.into("expires_in", &req.ExpiresIn); in.err != nil {
		return in.err
	}
	issued, err := q.scope.CreateKey(q.ctx, req)
	if err != nil {
		return err
	}
	q.Form = &form{}
	return q.showKeysAnd(&issued)
}

func revokeKey(q *request) error {
	return q.done("revoked", q.scope.RevokeKey(q.ctx, q.Form.Get("target")))
}
