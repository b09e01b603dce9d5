package signin

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// Limits on the clients that describe themselves. With the throttle's rate, they
// bound what strangers can make the gateway store.
const (
	unusedLifetime   = 24 * time.Hour
	usedLifetime     = 400 * 24 * time.Hour // from its latest sign-in, and longer than any
	maxRedirects     = 20
	maxRedirectsSize = 2 << 10 // of them all
)

// clientMetadata is what a client says of itself (RFC 7591, section 2).
type clientMetadata struct {
	ID            string   `json:"client_id,omitempty"`
	Name          string   `json:"client_name,omitempty"`
	Redirects     []string `json:"redirect_uris"`
	AuthMethod    string   `json:"token_endpoint_auth_method,omitempty"`
	GrantTypes    []string `json:"grant_types,omitempty"`
	ResponseTypes []string `json:"response_types,omitempty"`
}

func registered(id string) store.Secret[client] {
	return store.Secret[client]{Kind: "oauth client", Name: id}
}

// accept keeps of a client's own description what is safe to use and to show.
func (s *Service) accept(m *clientMetadata) (*client, error) {
	name := fmt.Sprintf("%.64s", hidden.Reveal(strings.Join(strings.Fields(m.Name), " ")))
	c := &client{Name: cmp.Or(strings.TrimSpace(name), "An unnamed client")}
	for _, uri := range m.Redirects {
		if config.CheckRedirect(uri, s.settings.Load().RedirectSchemes) == nil {
			c.Redirects = append(c.Redirects, uri)
		}
	}
	if len(c.Redirects) == 0 || len(c.Redirects) > maxRedirects || len(strings.Join(c.Redirects, "")) > maxRedirectsSize {
		return nil, bad("invalid_redirect_uri", "redirect_uris must have 1 to %d URIs, of %d KiB in all, that use https, or http on loopback, "+
			"or a scheme that the gateway's config lists in sign_in.redirect_schemes", maxRedirects, maxRedirectsSize>>10)
	}
	return c, nil
}

// register is as in RFC 7591. Its answer says what of the request was kept.
func (s *Service) register(w http.ResponseWriter, r *http.Request) error {
	var m clientMetadata
	if json.UnmarshalRead(r.Body, &m) != nil {
		return bad("invalid_client_metadata", "the body must be a JSON object of client metadata, of at most %d KiB", maxRequest>>10)
	}
	c, err := s.accept(&m)
	m.AuthMethod = cmp.Or(m.AuthMethod, "client_secret_basic")
	switch {
	case err != nil:
		return err
	case !slices.Contains(authMethods, m.AuthMethod):
		return bad("invalid_client_metadata", "token_endpoint_auth_method must be one of %s", strings.Join(authMethods, ", "))
	case len(m.GrantTypes) > 0 && !slices.Contains(m.GrantTypes, "authorization_code"):
		return bad("invalid_client_metadata", "grant_types must have authorization_code")
	}
	if err := s.registrations.admit(r); err != nil {
		return err
	}
	answer := struct {
		clientMetadata
		Issued        int64  `json:"client_id_issued_at"`
		Secret        string `json:"client_secret,omitempty"`
		SecretExpires *int   `json:"client_secret_expires_at,omitempty"`
	}{Issued: now().Unix(), clientMetadata: clientMetadata{
		ID: strings.ToLower(rand.Text()), Name: c.Name, Redirects: c.Redirects,
		AuthMethod: m.AuthMethod, GrantTypes: grantTypes, ResponseTypes: []string{"code"},
	}}
	if m.AuthMethod != "none" {
		answer.Secret, answer.SecretExpires = rand.Text(), new(0)
		c.Secret = hashed(answer.Secret)
	}
	err = s.store().Write(r.Context(), func(tx *store.Tx) error { return registered(answer.ID).Put(tx, *c, now().Add(unusedLifetime)) })
	if err == nil {
		reply(w, http.StatusCreated, answer)
	}
	return err
}
