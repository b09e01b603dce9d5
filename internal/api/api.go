// Package api is the REST interface for administrators.
package api

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// Workspace is the path under which the routes lie.
const Workspace = "/api/v1/workspaces/default"

// An API serves one gateway's administration.
type API struct {
	Fleet *fleet.Fleet
	Keys  *identity.Keyring
	Log   *slog.Logger

	// ConfigError says why the config file's latest edit was not applied, or is "".
	ConfigError func() string
}

// The bodies of requests and answers.
type (
	// Servers answers GET /servers.
	Servers struct {
		Servers     []fleet.Status `json:"servers"`
		ConfigError string         `json:"config_error,omitempty"`
	}
	// Keys answers GET /keys.
	Keys struct {
		Keys []*identity.Caller `json:"keys"`
	}
	// KeyRequest is the body of POST /keys.
	KeyRequest struct {
		Name string `json:"name"`
	}
	// NewKey answers POST /keys. It is the only time that the key is shown.
	NewKey struct {
		ID  string `json:"id"`
		Key string `json:"key"`
	}
	// A Problem is the body of every error, as in RFC 9457.
	Problem struct {
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}
)

func (p *Problem) Error() string { return p.Detail }

// Register adds the routes to a mux.
func (a *API) Register(mux *http.ServeMux) {
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET " + Workspace + "/servers":      a.listServers,
		"GET " + Workspace + "/keys":         a.listKeys,
		"POST " + Workspace + "/keys":        a.createKey,
		"DELETE " + Workspace + "/keys/{id}": a.revokeKey,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if _, err := a.Keys.Authenticate(r, identity.Admin); err != nil {
				w.Header().Set("WWW-Authenticate", `Bearer realm="mcp-gateway"`)
				a.fail(w, &Problem{http.StatusUnauthorized, err.Error()})
			} else if err := handle(w, r); err != nil {
				a.fail(w, err)
			}
		})
	}
}

func (a *API) fail(w http.ResponseWriter, err error) {
	p, ok := errors.AsType[*Problem](err)
	switch {
	case ok:
	case errors.Is(err, identity.ErrBadName):
		p = &Problem{http.StatusBadRequest, "name: " + err.Error()}
	case errors.Is(err, identity.ErrUnknownKey):
		p = &Problem{http.StatusNotFound, err.Error()}
	default:
		a.Log.Error("an API request failed", "error", err)
		p = &Problem{http.StatusInternalServerError, "the request failed; the gateway's log says why"}
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.MarshalWrite(w, p)
}

func reply[Body any](w http.ResponseWriter, status int, body Body) error {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	return json.MarshalWrite(w, body)
}

func (a *API) listServers(w http.ResponseWriter, r *http.Request) error {
	a.Fleet.Settle(r.Context())
	body := Servers{ConfigError: a.ConfigError()}
	for _, s := range a.Fleet.Servers() {
		body.Servers = append(body.Servers, s.AdminStatus())
	}
	return reply(w, http.StatusOK, body)
}

func (a *API) listKeys(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, Keys{a.Keys.List()})
}

func (a *API) createKey(w http.ResponseWriter, r *http.Request) error {
	var req KeyRequest
	if err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, 64<<10), &req, json.RejectUnknownMembers(true)); err != nil {
		return &Problem{http.StatusBadRequest, `the body must be like {"name":"laptop"}: ` + err.Error()}
	}
	caller, secret, err := a.Keys.Issue(r.Context(), req.Name, identity.Client)
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, NewKey{caller.ID, secret})
}

func (a *API) revokeKey(w http.ResponseWriter, r *http.Request) error {
	if err := a.Keys.Revoke(r.Context(), r.PathValue("id")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
