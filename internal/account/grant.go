package account

import (
	"context"
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const maxScopes = 256

// A grant is the stored outcome of a login. Once lost it keeps only its scopes
// and its client.
type grant struct {
	Client oauth.Client `json:"client"`
	Token  oauth.Token  `json:"token"`
	Scopes []string     `json:"scopes,omitempty"` // asked for, or wanted since
	Lease  time.Time    `json:"lease,omitzero"`   // until then, some process is refreshing
}

// grants is the place of an owner's grants by address, so that Forget finds them all.
func grants(workspace, server, owner string) store.Secret[map[string]grant] {
	return store.Secret[map[string]grant]{Workspace: workspace, Server: server, Kind: "grant", Name: owner}
}

// Forget deletes an owner's login. Call Revoke before it, and Reload after it.
func Forget(tx *store.Tx, workspace, server, owner string) error {
	return grants(workspace, server, owner).Delete(tx)
}

// Stored reports whether the owner's login has not been forgotten.
func (a *Account) Stored(tx *store.Tx) (found bool, err error) {
	err = a.edit(tx, func(g *grant) bool { found = g.Client.Provider.Issuer != ""; return false })
	return found, err
}

// Revoke asks the authorization server to end the stored grant.
func (a *Account) Revoke(ctx context.Context) {
	if g, _ := a.read(ctx); g.Token.Access != "" {
		a.server.agent.Revoke(ctx, g.Client, g.Token)
	}
}

// read returns the stored grant, or the zero one.
func (a *Account) read(ctx context.Context) (grant, error) {
	o := &a.server.opts
	all, err := stored(grants(o.Workspace, o.Server, a.owner).Read(ctx, o.Store))
	if g := all[o.Address]; o.Settings.Admits(g.Client) {
		return g, storeFault(err)
	}
	return grant{}, storeFault(err)
}

// edit stores the grant as change leaves it, if change returns true.
func (a *Account) edit(tx *store.Tx, change func(*grant) bool) error {
	o := &a.server.opts
	at := grants(o.Workspace, o.Server, a.owner)
	all, err := stored(at.Get(tx))
	g := all[o.Address]
	if err != nil || !change(&g) {
		return err
	}
	if all == nil {
		all = map[string]grant{}
	}
	all[o.Address] = g
	return at.Put(tx, all, time.Time{})
}

// update is edit in a transaction of its own.
func (a *Account) update(ctx context.Context, change func(*grant) bool) (changed bool, err error) {
	err = a.server.opts.Store.Write(ctx, func(tx *store.Tx) error {
		return a.edit(tx, func(g *grant) bool { changed = change(g); return changed })
	})
	return changed && err == nil, storeFault(err)
}

// want has the next login ask for the scopes too.
func (a *Account) want(ctx context.Context, scopes []string) error {
	_, err := a.update(ctx, func(g *grant) bool {
		before := g.Scopes
		g.Scopes = widen(before, scopes)
		return g.Client.ID != "" && !slices.Equal(g.Scopes, before)
	})
	return err
}

func widen(scopes, more []string) []string {
	all := oauth.Union(scopes, more)
	return all[:min(len(all), maxScopes)]
}
