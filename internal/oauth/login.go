package oauth

import (
	"context"
	"net/url"
	"slices"

	"golang.org/x/oauth2"

	"github.com/mcpgateway/mcp-gateway/failure"
)

const offlineAccess = "offline_access"

// A Login is what must be remembered while a person is at the authorization server.
type Login struct {
	Client      Client   `json:"client"`
	RedirectURI string   `json:"redirect_uri"`
	Scopes      []string `json:"scopes,omitempty"`
	Verifier    string   `json:"verifier"`
}

// Lasting adds the scope that asks for a refresh token, if p has it. An empty
// list stays empty, because it stands for the provider's default scopes.
func (p Provider) Lasting(scopes []string) []string {
	if len(scopes) == 0 || !slices.Contains(p.Scopes, offlineAccess) {
		return scopes
	}
	return Union(scopes, []string{offlineAccess})
}

// Begin returns a login, and the URL to which the person's browser must go.
func (a *Agent) Begin(c Client, self Self, scopes []string, state string) (Login, string) {
	l := Login{Client: c, RedirectURI: self.RedirectURI, Scopes: scopes, Verifier: oauth2.GenerateVerifier()}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(l.Verifier), oauth2.SetAuthURLParam("resource", c.Resource)}
	if slices.Contains(scopes, offlineAccess) {
		options = append(options, oauth2.ApprovalForce) // OpenID Connect Core, section 11
	}
	if a.Settings.Audience != "" {
		options = append(options, oauth2.SetAuthURLParam("audience", a.Settings.Audience))
	}
	config := oauth2.Config{ClientID: c.ID, RedirectURL: l.RedirectURI, Scopes: scopes, Endpoint: oauth2.Endpoint{AuthURL: c.Provider.AuthorizationURL}}
	return l, config.AuthCodeURL(state, options...)
}

// Finish checks the query that the browser came back with, and trades its code
// for a token. The caller has matched the state.
func (a *Agent) Finish(ctx context.Context, l Login, callback url.Values) (Token, error) {
	const again = "Log in again."
	p, code := l.Client.Provider, callback.Get("code")
	switch {
	case (p.SendsIssuer || callback.Has("iss")) && !slices.Equal(callback["iss"], []string{p.Issuer}):
		// RFC 9207. Not even the error of such an answer is believed.
		return Token{}, refusal(again, "the answer to the login does not name the issuer %s", p.Issuer)
	case callback.Has("error"):
		return Token{}, a.denial(l.Client, "the login", callback.Get("error"), callback.Get("error_description"), failure.Secrets{code})
	case code == "":
		return Token{}, refusal(again, "the answer to the login has no code")
	}
	return a.token(ctx, l.Client, "the login's code", url.Values{
		"grant_type": {AuthorizationCode}, "code": {code}, "code_verifier": {l.Verifier}, "redirect_uri": {l.RedirectURI},
	})
}
