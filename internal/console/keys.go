package console

import (
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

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
	searched := func(k *identity.Key) string { return k.ID + " " + k.Name + " " + k.Member }
	p := keysPage{listing: paged(q, keys, searched), Toolsets: q.scope.ToolsetNames(), New: issued}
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
