package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

// oauthTexts are the settings that may hold variables, by key.
func oauthTexts(s *oauth.Settings) map[string]*string {
	return map[string]*string{
		"client_id": &s.ClientID, "client_secret": &s.ClientSecret, "private_key": &s.PrivateKey, "issuer": &s.Issuer,
		"resource": &s.Resource, "subject_token": &s.SubjectToken, "subject_token_file": &s.SubjectTokenFile, "audience": &s.Audience,
	}
}

// readOAuth reads an entry's "oauth", unless that is a client's own block. A client
// that is registered there has the client's redirect URI, and is of no use here.
func (r *reader) readOAuth(e *entry, n *node) {
	isClients := !r.ours || n.hasAny("clientId", "clientSecret", "enabled", "callbackPort", "authorizationUrl", "authServerMetadataUrl", "redirectUri")
	if r.ours && given(n) != nil && !n.is(mapping) && n.text != "true" && n.text != "false" && n.kind != null {
		r.fail(n, `"oauth" must hold settings, such as oauth: {shared: true}`)
	}
	if !n.is(mapping) || isClients && !n.hasAny("grant", "shared", "client_id") {
		return
	}
	decode(r, n, &e.OAuth)
	checkable := true
	e.oauthValues = map[string]template{}
	for key, text := range oauthTexts(&e.OAuth) {
		if value := n.get(key); value != nil {
			t := r.template(value)
			if key == "subject_token_file" {
				t = r.path(value)
			}
			e.oauthValues[key], *text = t, t.String()
			if _, whole := t.head(); !whole && (key == "private_key" || key == "issuer" || key == "resource") {
				checkable = false
			}
		}
	}
	switch {
	case e.URL == nil:
		r.fail(n, `"oauth" applies only to a server that has a URL`)
	case e.Headers["Authorization"] != nil && len(n.items) > 0:
		r.fail(n, `it has both "oauth" and an Authorization header; keep one`)
	case checkable: // or else it is checked once its variables have values
		r.check(n, e.OAuth.Check())
	}
}

func (x *expansion) resolveOAuth(s *Server, e entry) {
	s.OAuth = e.OAuth
	for key, value := range e.oauthValues {
		if text := oauthTexts(&s.OAuth)[key]; key == "subject_token_file" {
			*text = x.expandPath(value)
		} else {
			*text = strings.TrimSpace(x.expand(value))
		}
	}
	if x.missing == nil {
		x.err = cmp.Or(x.err, checkOAuth(s.OAuth, s.Header.Get("Authorization") != ""))
	}
	s.Secrets = slices.Concat(s.OAuth.Secrets(), s.Secrets)
}

func checkOAuth(s oauth.Settings, hasHeader bool) error {
	if hasHeader && !reflect.DeepEqual(s, oauth.Settings{}) {
		return invalid.Field("oauth", "the server has an Authorization header too; keep one")
	}
	return invalid.Within("oauth", s.Check())
}

// MayUseOAuth reports whether the server is a remote one with no authorization of its own.
func (s *Server) MayUseOAuth() bool {
	u, err := egress.ParseURL(s.URL)
	return err == nil && u.User == nil && s.Header.Get("Authorization") == ""
}
