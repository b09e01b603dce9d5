package account

import (
	"context"
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A registration is a dynamic client that further logins can use.
type registration struct {
	Client oauth.Client `json:"client"`
	Scopes []string     `json:"scopes,omitempty"`

	// Away has the owners who began a login since the last one that finished.
	// A provider that has forgotten a client says so only to the browser, so an
	// owner who starts over gets a new one.
	Away []string `json:"away,omitempty"`
}

// suits reports whether there is a client that covers the scopes, has not failed
// the owner before, and lasts another day.
func (r registration) suits(owner string, scopes []string) bool {
	return r.Client.ID != "" && len(oauth.Union(r.Scopes, scopes)) <= len(r.Scopes) &&
		!slices.Contains(r.Away, owner) && !reached(r.Client.Expires, time.Now().Add(24*time.Hour))
}

// registrations is the place of those at an issuer, by redirect URI.
func (s *Server) registrations(issuer string) store.Secret[map[string]registration] {
	return place[map[string]registration](s, "registration", issuer)
}

const maxRegistrations = 16 // at one issuer; a login from a terminal may bring a new port each time

// client returns the client with which owner can ask for the scopes.
func (s *Server) client(ctx context.Context, o *oauth.Offer, self oauth.Self, owner string, scopes []string) (oauth.Client, error) {
	if c, ok := s.agent.Client(o, self); ok {
		return c, s.bind(ctx, c)
	}
	all, err := stored(s.registrations(o.Provider.Issuer).Read(ctx, s.opts.Store))
	if err != nil {
		return oauth.Client{}, storeFault(err)
	}
	r := all[self.RedirectURI]
	if !r.suits(owner, scopes) {
		r = registration{Scopes: oauth.Union(scopes)}
		if r.Client, err = s.agent.Register(ctx, o, self, scopes); err != nil {
			return oauth.Client{}, err
		}
	}
	r.Client.Provider, r.Client.Resource = o.Provider, o.Resource
	r.Away = append(r.Away, owner)
	return r.Client, storeFault(s.opts.Store.Write(ctx, func(tx *store.Tx) error {
		return s.editRegistrations(tx, r.Client, func(all map[string]registration) {
			if len(all) >= maxRegistrations {
				clear(all) // each grant has a copy of its client
			}
			all[self.RedirectURI] = r
		})
	}))
}

func (s *Server) editRegistrations(tx *store.Tx, c oauth.Client, change func(map[string]registration)) error {
	if c.Kind != oauth.Dynamic {
		return nil
	}
	at := s.registrations(c.Provider.Issuer)
	all, err := stored(at.Get(tx))
	if err != nil {
		return err
	}
	if all == nil {
		all = map[string]registration{}
	}
	change(all)
	return at.Put(tx, all, time.Time{})
}

// confirm notes that a login's client works.
func (s *Server) confirm(tx *store.Tx, l oauth.Login) error {
	return s.editRegistrations(tx, l.Client, func(all map[string]registration) {
		if r := all[l.RedirectURI]; r.Client.ID == l.Client.ID {
			r.Away = nil
			all[l.RedirectURI] = r
		}
	})
}

// unregister drops a client that its provider no longer knows. Should that fail,
// the next login but one replaces the client.
func (s *Server) unregister(ctx context.Context, c oauth.Client) {
	_ = s.opts.Store.Write(ctx, func(tx *store.Tx) error {
		return s.editRegistrations(tx, c, func(all map[string]registration) {
			for uri, r := range all {
				if r.Client.ID == c.ID {
					delete(all, uri)
				}
			}
		})
	})
}

// bind ties the credentials in the settings to the pinned issuer, or else to the
// first that they are used with. Otherwise the server could have them sent anywhere.
func (s *Server) bind(ctx context.Context, c oauth.Client) error {
	if c.Kind != oauth.Configured {
		return nil
	}
	at, bound := place[string](s, "issuer", c.ID), c.Provider.Issuer
	err := s.opts.Store.Write(ctx, func(tx *store.Tx) error {
		first, err := stored(at.Get(tx))
		if err != nil || first == bound || first != "" && s.opts.Settings.Issuer == "" {
			bound = first
			return err
		}
		return at.Put(tx, bound, time.Time{})
	})
	if err != nil || oauth.SameIssuer(bound, c.Provider.Issuer) {
		return storeFault(err)
	}
	return failure.Classify(&failure.Failure{
		Reason: failure.AuthRequired,
		Detail: "its credentials are for the authorization server " + bound + " but it now names another, on " + c.Provider.Issuer,
		Remedy: "Set oauth.issuer to the one that the credentials belong to.",
	})
}
