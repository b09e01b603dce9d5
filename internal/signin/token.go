package signin

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// A token stands for a sign-in's key.
type token struct {
	Workspace  string `json:"w"`
	Key        string `json:"k"`
	Server     string `json:"s,omitempty"` // its audience, or "" for all of /mcp
	Generation int    `json:"g,omitzero"`  // of a refresh token
}

const (
	accessSeal  seal[token] = "access token"
	refreshSeal seal[token] = "refresh token"

	// Prefixes let secret scanners know them.
	accessPrefix  = "mcpga_"
	refreshPrefix = "mcpgr_"
)

// Identify returns who holds a bearer token that is not a key.
func (s *Service) Identify(r *http.Request, bearer string, hash [sha256.Size]byte) (*identity.Caller, error) {
	text, isOurs := strings.CutPrefix(bearer, accessPrefix)
	if !isOurs {
		return s.settings.Load().workloads.identify(r.Context(), bearer, hash)
	}
	t, known := s.tokens.get(hash)
	if !known {
		opened, err := accessSeal.unseal(s, text)
		if err != nil {
			return nil, err
		}
		t = opened.Value
		s.tokens.put(hash, t, time.UnixMilli(opened.Expires))
	}
	if t.Server != "" && t.Server != r.PathValue("server") {
		return nil, fmt.Errorf("the access token's audience is %s/mcp/%s", s.Base, t.Server)
	}
	return s.registry().Keys.Caller(t.Workspace, t.Key), nil
}

func (s *Service) token(w http.ResponseWriter, r *http.Request) error {
	c, err := s.authenticateClient(r)
	if err != nil {
		return err
	}
	var t token
	switch r.PostForm.Get("grant_type") {
	case "authorization_code":
		t, err = s.redeem(r.Context(), c, r.PostForm)
	case "refresh_token":
		t, err = s.refresh(r.Context(), c, r.PostForm)
	case "":
		err = bad("invalid_request", "the grant_type is missing")
	default:
		err = bad("unsupported_grant_type", "the grant_type must be authorization_code or refresh_token")
	}
	if err != nil {
		return err
	}
	caller := s.registry().Keys.Caller(t.Workspace, t.Key)
	if err := checkSignIn(caller); err != nil {
		return err
	}
	left := time.Until(caller.Expires)
	lifetime := min(s.settings.Load().AccessLifetime(), left)
	server, _ := s.narrowed(r.PostForm, t.Server) // which each grant has checked, before it was spent
	reply(w, http.StatusOK, map[string]any{
		"token_type": "Bearer", "expires_in": int(lifetime.Seconds()),
		"access_token":  accessPrefix + accessSeal.close(s, token{Workspace: t.Workspace, Key: t.Key, Server: server}, lifetime),
		"refresh_token": refreshPrefix + refreshSeal.close(s, t, left),
	})
	return nil
}

func checkSignIn(c *identity.Caller) error {
	if err := c.Check(identity.Client); err != nil {
		return bad("invalid_grant", "the sign-in has ended: %v", err)
	}
	return nil
}

// narrowed returns the audience that a token request asks for, which must lie
// within the one that was consented to (RFC 8707, section 2.2).
func (s *Service) narrowed(form url.Values, consented string) (server string, err error) {
	if form.Get("resource") == "" {
		return consented, nil
	}
	if server, err = s.audience(form.Get("resource")); err == nil && consented != "" && server != consented {
		err = bad("invalid_target", "the resource is not the one that was authorized")
	}
	return server, err
}
