package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A Browser is a request to a page of the console, and who is signed in there.
// Its errors are sentences for that person.
type Browser struct{ v *visit }

// Browser returns nil if it has answered the request.
func (s *Service) Browser(w http.ResponseWriter, r *http.Request) *Browser {
	if v := s.visit(w, r); v != nil {
		return &Browser{v}
	}
	return nil
}

// Prefix is the path under which browsers see the gateway, or "".
func (s *Service) Prefix() string { return s.pathPrefix() }

// HasProvider reports whether people can sign in at one.
func (s *Service) HasProvider() bool { return s.settings.Load().provider != nil }

// FormToken goes in each form, as the field "token".
func (b *Browser) FormToken() string { return b.v.formToken() }

// CheckForm refuses a POST that did not come from a page of the gateway's.
func (b *Browser) CheckForm() error {
	if !b.v.sentOwnForm() {
		return errForeignForm
	}
	return nil
}

// UseKey signs in with a key.
func (b *Browser) UseKey(typed string) error {
	_, err := b.v.useKey(typed, nil)
	return err
}

// UseProvider sends the browser to the provider, and afterwards to a path.
func (b *Browser) UseProvider(path string, anew bool) error {
	if !b.v.HasProvider() {
		return bad("", "the gateway has no identity provider").as(http.StatusNotFound)
	}
	return b.v.toProvider(trip{Path: path}, anew)
}

// SignOut ends the browser's session.
func (b *Browser) SignOut() error { return b.v.signOut() }

// Caller returns whom the browser is in a workspace, or nil.
func (b *Browser) Caller(workspace string) *identity.Caller {
	return firstIn(workspace, b.v.holderOf(b.v.session.Admin), b.v.holderOf(b.v.session.Key), b.v.person(workspace))
}

// Workspaces returns those that the browser can enter.
func (b *Browser) Workspaces() (names []string) {
	for _, w := range b.v.registry().All() {
		if b.Caller(w.Name) != nil {
			names = append(names, w.Name)
		}
	}
	return names
}

// A firstLink signs one browser in, once, with a key.
type firstLink struct {
	Key     []byte    `json:"key_hash"`
	Expires time.Time `json:"expires"`
}

func linkOf(token string) store.Secret[firstLink] {
	return store.Secret[firstLink]{Kind: "first link", Name: hex.EncodeToString(hashed(token))}
}

// FirstLink returns a link that signs in with a key, once and within an hour.
func (s *Service) FirstLink(ctx context.Context, key string) (string, error) {
	token, link := strings.ToLower(rand.Text()), firstLink{hashed(key), now().Add(time.Hour)}
	return s.Base + "/sign-in?link=" + token, s.store().Write(ctx, func(tx *store.Tx) error { return linkOf(token).Put(tx, link, link.Expires) })
}

// UseLink signs in with the token of a FirstLink.
func (b *Browser) UseLink(token string) error {
	ctx, at := b.v.r.Context(), linkOf(token)
	link, err := at.Read(ctx, b.v.store()) // so that a stranger takes no lock
	if err == nil {
		err = at.Spend(ctx, b.v.store())
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && now().After(link.Expires) {
		err = bad("", "that link has been used, or has expired").as(http.StatusUnauthorized)
		b.v.Admin.RecordTurnedAway(b.v.r, nil, err)
	}
	if err != nil {
		return b.v.faultOf(b.v.r, err)
	}
	b.v.begin(session{Key: link.Key, Admin: link.Key})
	return nil
}

// An OwnAccount is one that a person has, or could have, on a server.
type OwnAccount struct {
	Server, Origin, Link string
	Since                time.Time // zero if it is not connected
	Shared, Lapsed       bool
	// NeedsKey means that the browser has only an administrator's key, which can own no account.
	NeedsKey bool
}

// Accounts yields those of the browser's person in a workspace.
func (b *Browser) Accounts(in string) iter.Seq[OwnAccount] {
	return func(yield func(OwnAccount) bool) {
		w := b.v.registry().Get(in)
		person, _ := b.v.visitor(in, "")
		if w == nil || person == nil {
			return
		}
		for _, server := range w.Gateway.Fleet.Servers() {
			if !server.WantsLoginOf(person.Owner) && !server.Config().OAuth.Shared {
				continue
			}
			a := OwnAccount{Server: server.Name, Origin: server.Origin(), Link: b.v.pathPrefix() + accountPath(in, server.Name)}
			if c, err := b.connection(in, server.Name); err == nil {
				login, connected := c.login()
				a.Since, a.Shared = login.Since, c.owner == ""
				a.Lapsed = connected && cmp.Or(w.Gateway.Fleet.ServerFor(c.owner, server.Name), server).NeedsLogin()
			} else if a.NeedsKey = errors.Is(err, errAdminOwnsNone); !a.NeedsKey {
				continue
			}
			if !yield(a) {
				return
			}
		}
	}
}

func (b *Browser) connection(in, server string) (*connection, error) {
	caller, err := b.v.visitor(in, server)
	if caller == nil {
		return nil, cmp.Or(err, error(errChanged))
	}
	return b.v.connectionOf(caller, in, server)
}

// Disconnect ends one of Accounts.
func (b *Browser) Disconnect(in, server string) error {
	c, err := b.connection(in, server)
	if err != nil {
		return err
	}
	return b.v.disconnect(b.v.r.Context(), c)
}

// Status returns the HTTP status of an error of this package's that a person may be shown, or 0.
func Status(err error) int {
	if f, ok := errors.AsType[*fault](err); ok {
		return f.status
	}
	return 0
}
