package signin

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

var authMethods = []string{"none", "client_secret_basic", "client_secret_post"}

// serverMetadata is as in RFC 8414.
func (s *Service) serverMetadata(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]any{
		"issuer":                                         s.Base,
		"authorization_endpoint":                         s.Base + "/oauth/authorize",
		"token_endpoint":                                 s.Base + "/oauth/token",
		"registration_endpoint":                          s.Base + "/oauth/register",
		"revocation_endpoint":                            s.Base + "/oauth/revoke",
		"response_types_supported":                       []string{"code"},
		"response_modes_supported":                       []string{"query"},
		"grant_types_supported":                          grantTypes,
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          authMethods,
		"revocation_endpoint_auth_methods_supported":     authMethods,
		"client_id_metadata_document_supported":          true,
		"authorization_response_iss_parameter_supported": true,
	})
}

// resourceMetadata is as in RFC 9728.
func (s *Service) resourceMetadata(w http.ResponseWriter, r *http.Request) {
	path := "/" + r.PathValue("path")
	if _, ok := serverAt(path); !ok { // the RFC's own form, which has the proxy's prefix after the well-known part
		path = strings.TrimPrefix(path, s.pathPrefix())
	}
	if path == "/" {
		path = ""
	}
	// With no keys, a client that found this would sign in for nothing.
	if _, ok := serverAt(path); !ok || s.Open {
		http.NotFound(w, r)
		return
	}
	reply(w, http.StatusOK, map[string]any{
		"resource": s.baseFor(r) + path, "resource_name": "MCP gateway",
		"authorization_servers": []string{s.Base}, "bearer_methods_supported": []string{"header"},
	})
}

// Challenge returns the WWW-Authenticate header for a refused request to /mcp.
func (s *Service) Challenge(r *http.Request) string {
	path := "/mcp"
	if server := r.PathValue("server"); config.CheckName(server) == nil {
		path += "/" + server
	}
	if strings.HasSuffix(r.URL.Path, "/") { // since the resource must be the very URL that was asked for
		path += "/"
	}
	challenge := `Bearer resource_metadata="` + s.baseFor(r) + "/.well-known/oauth-protected-resource" + path + `"`
	if r.Header.Get("Authorization") != "" {
		challenge += `, error="invalid_token"`
	}
	return challenge
}

// baseFor returns the gateway's URL as a client spells it, since the client
// checks that the resource is the one it asked for.
func (s *Service) baseFor(r *http.Request) string {
	if own := (&url.URL{Scheme: "http", Host: r.Host}); s.isOwnOrigin(own) {
		return own.String() + s.pathPrefix()
	}
	return s.Base
}

func (s *Service) isOwnOrigin(u *url.URL) bool {
	base, _ := url.Parse(s.Base)
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return u.Scheme == base.Scheme && port(u) == port(base) &&
		(strings.EqualFold(u.Hostname(), base.Hostname()) || oauth.IsLoopback(u) && oauth.IsLoopback(base))
}

// serverAt returns the one server that a path is for, or "" if it is for all.
func serverAt(path string) (server string, ok bool) {
	path = strings.TrimSuffix(path, "/")
	if path == "" || path == "/mcp" {
		return "", true
	}
	server, ok = strings.CutPrefix(path, "/mcp/")
	return server, ok && config.CheckName(server) == nil
}

// audience reads a request's resource (RFC 8707) as serverAt does.
func (s *Service) audience(resource string) (server string, err error) {
	if resource == "" {
		return "", nil
	}
	if u, err := url.Parse(resource); err == nil && s.isOwnOrigin(u) && u.Fragment == "" && u.User == nil {
		if path, within := strings.CutPrefix(u.EscapedPath(), s.pathPrefix()); within {
			if server, ok := serverAt(path); ok {
				return server, nil
			}
		}
	}
	return "", bad("invalid_target", "the resource must be %s/mcp, or one server under it", s.Base)
}
