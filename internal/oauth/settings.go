// Package oauth speaks OAuth as the client of an MCP server: it reads the
// challenge, discovers the authorization server, registers there and asks for
// tokens. It stores nothing.
package oauth

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// The values of Settings.Grant.
const (
	AuthorizationCode = "authorization_code"
	ClientCredentials = "client_credentials"
	TokenExchange     = "token_exchange" // RFC 8693
)

// Settings say how to get tokens for one server. With the zero value each
// person logs in, and everything else is discovered.
type Settings struct {
	Grant  string `json:"grant,omitempty" yaml:"grant,omitempty" doc:"authorization_code (the default) has a person log in. client_credentials and token_exchange need nobody."`
	Shared bool   `json:"shared,omitempty" yaml:"shared,omitempty" doc:"One login serves the whole workspace."`

	ClientID     string `json:"client_id,omitempty" yaml:"client_id,omitempty" doc:"A client that you registered with the authorization server."`
	ClientSecret string `json:"client_secret,omitempty" yaml:"client_secret,omitempty" doc:"That client's secret."`
	PrivateKey   string `json:"private_key,omitempty" yaml:"private_key,omitempty" doc:"That client's RSA, ECDSA or Ed25519 key in PEM, for private_key_jwt."`

	Scopes   []string `json:"scopes,omitempty" yaml:"scopes,omitempty" doc:"The scopes to ask for at first, in place of those that the server names."`
	Issuer   string   `json:"issuer,omitempty" yaml:"issuer,omitempty" doc:"The authorization server to use, whichever the server names."`
	Resource string   `json:"resource,omitempty" yaml:"resource,omitempty" doc:"The resource to ask tokens for, in place of the one that the server names."`

	SubjectToken     string `json:"subject_token,omitempty" yaml:"subject_token,omitempty" doc:"The token that token_exchange trades in."`
	SubjectTokenFile string `json:"subject_token_file,omitempty" yaml:"subject_token_file,omitempty" doc:"A file with that token, read for each exchange. Only in the config file."`
	SubjectTokenType string `json:"subject_token_type,omitempty" yaml:"subject_token_type,omitempty" doc:"That token's type. The default is urn:ietf:params:oauth:token-type:jwt."`
	Audience         string `json:"audience,omitempty" yaml:"audience,omitempty" doc:"The audience parameter, for authorization servers that want one."`
}

// IsService reports whether tokens come without a person.
func (s Settings) IsService() bool { return s.Grant == ClientCredentials || s.Grant == TokenExchange }

// Secrets returns the values that must never be shown.
func (s Settings) Secrets() []string {
	return slices.DeleteFunc([]string{s.ClientSecret, s.PrivateKey, s.SubjectToken}, func(v string) bool { return v == "" })
}

// hasCredentials reports whether s holds something that is meant for one
// authorization server only.
func (s Settings) hasCredentials() bool { return s.ClientID != "" || s.IsService() }

// SameLogins reports whether the logins made under other settings suit these.
// A new secret or other scopes make no difference.
func (s Settings) SameLogins(other Settings) bool {
	return s.IsService() == other.IsService() && s.Shared == other.Shared && s.ClientID == other.ClientID &&
		SameIssuer(s.Issuer, other.Issuer) && s.Resource == other.Resource && s.Audience == other.Audience
}

// Admits reports whether a client from earlier settings may still be used.
func (s Settings) Admits(c Client) bool {
	return (s.Issuer == "" || SameIssuer(s.Issuer, c.Provider.Issuer)) && (c.Kind != Configured || c.ID == s.ClientID)
}

// Check returns an *invalid.Error for settings that cannot work.
func (s Settings) Check() error {
	confidential := s.ClientSecret != "" || s.PrivateKey != ""
	switch {
	case s.Grant != "" && s.Grant != AuthorizationCode && !s.IsService():
		return invalid.Field("grant", "%q is not %s, %s or %s", s.Grant, AuthorizationCode, ClientCredentials, TokenExchange)
	case s.ClientID == "" && (confidential || s.Grant == ClientCredentials):
		return invalid.Field("client_id", "is needed with client_secret, private_key or client_credentials")
	case s.ClientSecret != "" && s.PrivateKey != "":
		return invalid.Field("private_key", "cannot be used together with client_secret")
	case s.Grant == ClientCredentials && !confidential:
		return invalid.Field("client_secret", "client_credentials needs client_secret or private_key")
	case s.Grant == TokenExchange && (s.SubjectToken == "") == (s.SubjectTokenFile == ""):
		return invalid.Field("subject_token", "token_exchange needs either subject_token or subject_token_file")
	case s.Grant != TokenExchange && s.SubjectToken+s.SubjectTokenFile+s.SubjectTokenType != "":
		return invalid.Field("grant", "must be token_exchange to use a subject token")
	case s.Issuer != "" && origin(s.Issuer) == "":
		return invalid.Field("issuer", "must be an http or https URL")
	}
	if u, err := url.Parse(s.Resource); s.Resource != "" && (err != nil || !u.IsAbs() || strings.Contains(s.Resource, "#")) {
		return invalid.Field("resource", "must be an absolute URI without a fragment")
	}
	if s.PrivateKey != "" {
		_, err := signingKey(s.PrivateKey)
		return invalid.Within("private_key", err)
	}
	return nil
}
