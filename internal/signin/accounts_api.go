package signin

import (
	"errors"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// An Account is the answer of /oauth/accounts/{server}.
type Account struct {
	Connected bool      `json:"connected"`
	Since     time.Time `json:"since,omitzero"`
	Link      string    `json:"link"`

	Failed *FailedLogin `json:"failed,omitempty"`
}

// A FailedLogin says when and why. The latest is stored, for a terminal that waits on the browser.
type FailedLogin struct {
	At  time.Time `json:"at"`
	Why string    `json:"why"`
}

func (c *connection) failure() store.Secret[*FailedLogin] {
	return store.Secret[*FailedLogin]{Workspace: c.workspace.Name, Server: c.server.Name, Kind: "failed login", Name: c.owner}
}

// failed is explain, and lets a waiting terminal know.
func (v *visit) failed(c *connection, err error) error {
	err = c.explain(err)
	if f, ok := errors.AsType[*fault](err); ok {
		_ = v.store().Write(v.r.Context(), func(tx *store.Tx) error { // the page says it in any case
			return c.failure().Put(tx, &FailedLogin{time.Now(), f.Description}, time.Now().Add(time.Hour))
		})
	}
	return err
}

// accountOfKey lets a terminal that has a client key see or end its account.
func (s *Service) accountOfKey(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if err := s.serveAccount(w, r); err != nil {
		f := s.faultOf(r, err)
		w.Header().Set("Content-Type", "application/problem+json") // as the API's errors are
		reply(w, f.status, map[string]any{"status": f.status, "title": http.StatusText(f.status), "detail": f.Description})
	}
}

func (s *Service) serveAccount(w http.ResponseWriter, r *http.Request) (err error) {
	caller := identity.Builtin("no-auth", identity.Client)
	if !s.Open {
		if caller, err = s.Admin.Authenticate(r, identity.Client); err != nil {
			return bad("invalid_token", "%v", err).as(http.StatusUnauthorized)
		}
	}
	c, err := s.connectionOf(caller, caller.Workspace, r.PathValue("server"))
	if err != nil {
		return err
	}
	if r.Method == http.MethodDelete {
		if err := s.disconnect(r.Context(), c); err != nil {
			return err
		}
	}
	if r.URL.Query().Has("check") { // that a login could be made
		if err := c.server.Logins().Offered(r.Context()); err != nil {
			return c.explain(err)
		}
	}
	failed, err := c.failure().Read(r.Context(), s.store())
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	login, connected := c.login()
	reply(w, http.StatusOK, Account{Connected: connected, Since: login.Since, Link: s.Link(caller, c.server.Name), Failed: failed})
	return nil
}
