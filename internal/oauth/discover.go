package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/failure"
)

// ErrNotOAuth says that a server shows no sign of OAuth.
var ErrNotOAuth = errors.New("the server does not offer OAuth")

// A Provider is an authorization server, as its metadata describes it (RFC 8414).
type Provider struct {
	Issuer           string   `json:"issuer"`
	AuthorizationURL string   `json:"authorization_endpoint,omitempty"`
	TokenURL         string   `json:"token_endpoint"`
	RegistrationURL  string   `json:"registration_endpoint,omitempty"`
	RevocationURL    string   `json:"revocation_endpoint,omitempty"`
	Scopes           []string `json:"scopes_supported,omitempty"`
	AuthMethods      []string `json:"token_endpoint_auth_methods_supported,omitempty"`
	PKCEMethods      []string `json:"code_challenge_methods_supported,omitempty"`
	ReadsDocuments   bool     `json:"client_id_metadata_document_supported,omitzero"`
	SendsIssuer      bool     `json:"authorization_response_iss_parameter_supported,omitzero"`
}

// An Offer says where a server's tokens come from, and what to ask for.
type Offer struct {
	Provider Provider
	Resource string
	Scopes   []string // for when the challenge names none
}

// resourceMetadata is a server's description of itself (RFC 9728).
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// SameIssuer compares two issuers in metadata or settings. A closing slash does
// not count, since both spellings lead to one document.
func SameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// Discover finds the server's authorization server. The SDK's discovery is no
// use here: it hides the guard's refusals, and knows no pinned issuer.
func (a *Agent) Discover(ctx context.Context, c Challenge) (*Offer, error) {
	ctx, cancel := bound(ctx)
	defer cancel()
	home := origin(a.URL)
	root := home + "/.well-known/oauth-protected-resource"
	meta, found, err := first(ctx, a, func(m resourceMetadata) bool { return len(m.Issuers) > 0 }, c.MetadataURL, root+pathOf(a.URL), root)
	if err != nil {
		return nil, a.fault("reading its OAuth metadata", err, a.URL)
	}
	// A server that could name any resource could collect tokens for another.
	covers := origin(meta.Resource) == home && strings.HasPrefix(pathOf(a.URL)+"/", pathOf(meta.Resource)+"/")
	if meta.Resource != "" && !covers && a.Settings.Resource == "" {
		return nil, refusal("Check its URL. If that is right, set oauth.resource.", "its OAuth metadata is for another resource, on %s", meta.Resource)
	}
	issuer := home // as in revision 2025-03-26, which has no resource metadata
	if found {
		issuer = meta.Issuers[0]
	}
	p, err := a.provider(ctx, issuer)
	switch signs := found || c.MetadataURL != "" || a.Settings.Issuer != ""; {
	case !errors.Is(err, ErrNotOAuth):
	case a.Settings.Grant == AuthorizationCode && !signs:
		// That revision's default endpoints are a guess, so the settings must ask for a login.
		p, err = Provider{Issuer: home, AuthorizationURL: home + "/authorize", TokenURL: home + "/token", RegistrationURL: home + "/register", PKCEMethods: []string{"S256"}}, nil
	case signs || a.Settings.hasCredentials():
		err = refusal("Set oauth.issuer to its authorization server.", "no authorization server metadata was found for %s", cmp.Or(a.Settings.Issuer, issuer))
	}
	if err == nil && !a.Settings.IsService() {
		err = p.checkLogin()
	}
	if err != nil {
		return nil, err
	}
	// The last resort is the origin alone: a path can hold a key, and browsers see the resource.
	return &Offer{Provider: p, Resource: cmp.Or(a.Settings.Resource, meta.Resource, home), Scopes: meta.Scopes}, nil
}

// provider returns the pinned authorization server, or else the named one.
func (a *Agent) provider(ctx context.Context, named string) (Provider, error) {
	pinned := a.Settings.Issuer
	p, err := a.metadata(ctx, cmp.Or(pinned, named))
	switch {
	case pinned == "" && err == nil && !SameIssuer(p.Issuer, named):
		return p, refusal("If you trust that issuer, set oauth.issuer to it.", "the metadata at %s names another issuer, on %s", named, p.Issuer)
	case pinned == "" || err == nil && SameIssuer(p.Issuer, pinned):
		return p, err
	case err == nil:
		p.Issuer = pinned
		return p, nil
	}
	// The pinned issuer does not describe itself. The named one may speak for
	// it, but cannot draw its credentials elsewhere.
	p, second := a.metadata(ctx, named)
	stays := origin(p.TokenURL) == origin(pinned) && origin(cmp.Or(p.RevocationURL, pinned)) == origin(pinned)
	if second == nil && SameIssuer(p.Issuer, pinned) && (stays || !a.Settings.hasCredentials()) {
		return p, nil
	}
	return Provider{}, err
}

func (a *Agent) metadata(ctx context.Context, issuer string) (Provider, error) {
	home, path := origin(issuer), pathOf(issuer)
	if home == "" {
		return Provider{}, refusal("Set oauth.issuer to its authorization server.", "the authorization server that it names is no http or https URL")
	}
	p, found, err := first(ctx, a, func(p Provider) bool { return p.TokenURL != "" },
		home+"/.well-known/oauth-authorization-server"+path,
		home+"/.well-known/openid-configuration"+path,
		home+path+"/.well-known/openid-configuration")
	if err != nil {
		return p, a.fault("reading the metadata of its authorization server "+home, err)
	}
	if !found {
		return p, ErrNotOAuth
	}
	return p, nil
}

// first returns the first usable document at the addresses. It passes over any
// 4xx, and the web pages that some sites serve for every path.
func first[T any](ctx context.Context, a *Agent, usable func(T) bool, addresses ...string) (none T, found bool, limited error) {
	for i, address := range addresses {
		if origin(address) == "" || slices.Contains(addresses[:i], address) {
			continue
		}
		body, err := a.fetch(ctx, http.MethodGet, address, "")
		status, _ := errors.AsType[*failure.StatusError](err)
		switch {
		case err == nil && len(body) == maxDocument && body[0] == '{':
			return none, false, fmt.Errorf("the document is over %d KiB", maxDocument>>10)
		case err == nil:
			if doc, ok := decode[T](body); ok && usable(doc) {
				return doc, true, nil
			}
		case status == nil || status.Code >= http.StatusInternalServerError:
			return none, false, err
		case status.Code == http.StatusTooManyRequests:
			limited = err
		}
	}
	return none, false, limited
}

// checkLogin refuses a provider to which no person should be sent.
func (p Provider) checkLogin() error {
	const remedy = "Ask its makers to mend that, or give it a token in an Authorization header."
	u, err := url.Parse(p.AuthorizationURL)
	if err != nil || Origin(u) == "" || u.User != nil || strings.Contains(p.AuthorizationURL, "#") || u.Scheme != "https" && !IsLoopback(u) {
		return refusal(remedy, "its authorization server has no https login page")
	}
	if !slices.Contains(p.PKCEMethods, "S256") {
		return refusal(remedy, "its authorization server does not declare PKCE with S256")
	}
	return nil
}
