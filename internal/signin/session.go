package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A session is what a browser's cookie holds. With neither a person nor a key,
// nobody has signed in there yet.
type session struct {
	Browser string `json:"b"`           // ties forms and logins to this browser
	ID      string `json:"i,omitempty"` // the same from the first sign-in to the sign-out
	Person  string `json:"p,omitempty"`
	Subject string `json:"s,omitempty"` // the provider's ID of the person
	Key     []byte `json:"k,omitempty"` // the hash of the last that was typed
	// Admin is the hash of an administrator's key. It outlasts a sign-in as a client or a person,
	// so that connecting an account signs nobody out of the console.
	Admin []byte `json:"a,omitempty"`
}

const (
	sessionSeal     seal[session] = "browser session"
	sessionLifetime               = 8 * time.Hour
)

// signedOut is where a session's end is noted, for as long as a copy of its cookie could work.
func (s *session) signedOut() store.Secret[bool] {
	return store.Secret[bool]{Kind: "signed out", Name: s.ID}
}

// resume takes up the cookie's session, or begins one in which nobody is signed in.
func (v *visit) resume() error {
	s, err := sessionSeal.open(v.Service, v.cookie("session"))
	over := err != nil
	if s.ID != "" {
		if over, err = s.signedOut().Read(v.r.Context(), v.store()); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	v.session = s
	if over {
		v.begin(session{})
	}
	return nil
}

// begin starts a session. It is a new browser from then on, in case someone else set the old cookie.
func (v *visit) begin(s session) {
	s.Browser = rand.Text()
	if s.Key != nil || s.Person != "" {
		s.ID = cmp.Or(v.session.ID, s.Browser)
	}
	v.session = s
	v.setCookie("session", sessionSeal.close(v.Service, s, sessionLifetime), sessionLifetime)
}

// signOut ends the session, in any copy of the cookie too.
func (v *visit) signOut() error {
	if v.session.ID != "" {
		err := v.store().Write(context.WithoutCancel(v.r.Context()), func(t *store.Tx) error {
			return v.session.signedOut().Put(t, true, now().Add(sessionLifetime))
		})
		if err != nil {
			return err
		}
	}
	v.begin(session{})
	return nil
}

// firstIn returns the first of some callers, which may be nil, who can enter a workspace.
func firstIn(workspace string, callers ...*identity.Caller) *identity.Caller {
	for _, c := range callers {
		if c != nil && (c.Workspace == workspace || c.Workspace == "") {
			return c
		}
	}
	return nil
}

// keyHolder signs the browser in with the key that was typed, if one was, and
// returns the holder of the browser's key, or nil.
func (v *visit) keyHolder() (*identity.Caller, error) {
	if typed := v.r.PostFormValue("key"); strings.TrimSpace(typed) != "" {
		return v.useKey(typed, v.session.Admin)
	}
	return v.holderOf(v.session.Key), nil
}

// holderOf returns nil unless the key works.
func (v *visit) holderOf(hash []byte) *identity.Caller {
	if c := v.registry().Keys.HolderOfHash(hash); c.Check("") == nil {
		return c
	}
	return nil
}

// useKey begins a session with a key. Unless that is an administrator's, the given one stays.
func (v *visit) useKey(typed string, admin []byte) (*identity.Caller, error) {
	typed = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(typed), "Bearer "))
	c := v.registry().Keys.Holder(typed)
	if err := c.Check(""); err != nil {
		v.Admin.RecordTurnedAway(v.r, c, err)
		return nil, bad("", "%v", err).as(http.StatusUnauthorized)
	}
	if c.Role == identity.Admin {
		admin = hashed(typed)
	}
	v.begin(session{Key: hashed(typed), Admin: admin})
	return c, nil
}
