package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/version"
)

// Self is where authorization servers find the gateway.
type Self struct {
	RedirectURI string
	MetadataURL string // serves MetadataDocument; "" unless the gateway has a public https URL
}

// A Kind says where a client's ID came from.
type Kind string

// The kinds, in order of preference.
const (
	Configured Kind = "configured" // the settings, which also hold its secret
	Document   Kind = "document"   // the URL of our metadata document
	Dynamic    Kind = "dynamic"    // RFC 7591
)

// The ways in which a client without a key identifies itself (RFC 7591, section 2).
const (
	public = "none"
	inForm = "client_secret_post"
	basic  = "client_secret_basic"
)

// A Client is the gateway's identity at one provider, for one resource.
type Client struct {
	Provider Provider  `json:"provider"`
	Resource string    `json:"resource"`
	Kind     Kind      `json:"kind"`
	ID       string    `json:"id"`
	Secret   string    `json:"secret,omitempty"`
	Method   string    `json:"method,omitempty"` // "" if unknown
	Expires  time.Time `json:"expires,omitzero"`
}

func (s Self) metadata() oauthex.ClientRegistrationMetadata {
	kind := "web"
	if u, err := url.Parse(s.RedirectURI); err == nil && IsLoopback(u) {
		kind = "native"
	}
	return oauthex.ClientRegistrationMetadata{
		ClientName:              version.Name,
		ApplicationType:         kind,
		RedirectURIs:            []string{s.RedirectURI},
		GrantTypes:              []string{AuthorizationCode, "refresh_token"},
		ResponseTypes:           []string{"code"},
		TokenEndpointAuthMethod: public,
	}
}

// MetadataDocument returns the gateway's client ID metadata document.
func MetadataDocument(self Self) []byte {
	body, _ := json.Marshal(&oauthex.ClientRegistrationResponse{ClientID: self.MetadataURL, ClientRegistrationMetadata: self.metadata()}) //nolint:gosec // It has no secret.
	return body
}

// Client returns the client that needs no registration, if there is one.
func (a *Agent) Client(o *Offer, self Self) (c Client, ok bool) {
	c = Client{Provider: o.Provider, Resource: o.Resource, Kind: Configured, ID: a.Settings.ClientID}
	if a.Settings.hasCredentials() {
		return c, true
	}
	c.Kind, c.ID = Document, self.MetadataURL
	return c, o.Provider.ReadsDocuments && c.ID != ""
}

// Register makes a new client that may ask for the scopes.
func (a *Agent) Register(ctx context.Context, o *Offer, self Self, scopes []string) (Client, error) {
	ctx, cancel := bound(ctx)
	defer cancel()
	p := o.Provider
	remedy := fmt.Sprintf("It needs a pre-registered client: register one with the redirect URI %s, and set oauth.client_id and oauth.client_secret.", self.RedirectURI)
	if p.RegistrationURL == "" {
		return Client{}, refusal(remedy, "its authorization server %s has no dynamic client registration", origin(p.Issuer))
	}
	wanted := self.metadata()
	wanted.Scope = strings.Join(scopes, " ")
	if methods := p.secretMethods(); len(p.AuthMethods) > 0 && !slices.Contains(p.AuthMethods, public) {
		wanted.TokenEndpointAuthMethod = methods[0]
	}
	request, _ := json.Marshal(wanted)
	body, err := a.fetch(ctx, http.MethodPost, p.RegistrationURL, string(request))
	if status, ok := errors.AsType[*failure.StatusError](err); ok && !passing(status.Code) {
		return Client{}, refusal(remedy, "its authorization server refused to register the gateway: %s", failure.Classify(err).Detail)
	}
	if err != nil {
		return Client{}, a.fault("registering with its authorization server", err)
	}
	given, ok := decode[struct {
		ID      string `json:"client_id"`
		Secret  string `json:"client_secret"`
		Method  string `json:"token_endpoint_auth_method"`
		Expires int64  `json:"client_secret_expires_at"`
	}](body)
	if !ok || given.ID == "" {
		return Client{}, refusal(remedy, "its authorization server answered the registration without a client")
	}
	c := Client{Provider: p, Resource: o.Resource, Kind: Dynamic, ID: given.ID, Secret: given.Secret, Method: given.Method}
	if wanted.TokenEndpointAuthMethod != public {
		c.Method = cmp.Or(c.Method, wanted.TokenEndpointAuthMethod)
	}
	if given.Expires > 0 && given.Expires < 1<<35 { // later ones mean never, or are milliseconds
		c.Expires = time.Unix(given.Expires, 0)
	}
	return c, nil
}

// secretMethods returns the ways to send a secret that are worth trying. The
// form comes first, since servers disagree on the escaping within a header.
func (p Provider) secretMethods() []string {
	listed := slices.DeleteFunc([]string{inForm, basic}, func(m string) bool { return !slices.Contains(p.AuthMethods, m) })
	if len(listed) == 0 {
		return []string{basic, inForm} // the first is the default of RFC 8414
	}
	return listed
}

// passing reports whether an HTTP status may be gone at the next try.
func passing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}
