package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A provider is where people sign in.
type provider struct {
	config.Provider
	*issuer
}

// A trip is a visit to the provider. It waits in a cookie named after its state,
// so only the browser that set out can come back, and strangers fill no store.
type trip struct {
	State    string `json:"s"`
	Verifier string `json:"v"`
	// Afterwards: the query of an authorization that has been consented to, or a page.
	Authorization string `json:"a,omitempty"`
	Path          string `json:"p,omitempty"`
}

const (
	tripSeal     seal[trip] = "sign-in"
	tripLifetime            = 10 * time.Minute
)

func (v *visit) oauthConfig(p *provider) (*oauth2.Config, *discovery, error) {
	found, err := p.discover()
	if err != nil {
		return nil, nil, err
	}
	scopes := p.Scopes
	if scopes == nil {
		scopes = []string{"profile", "email"}
		if slices.Contains(found.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: v.Base + "/oauth/signed-in", Scopes: scopes,
	}, found, nil
}

func (v *visit) toProvider(t trip, anew bool) error {
	c, _, err := v.oauthConfig(v.settings.Load().provider)
	if err != nil {
		return err
	}
	t.State, t.Verifier = rand.Text(), oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(t.Verifier), oidc.Nonce(t.nonce())}
	if anew {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	v.setCookie(t.State, tripSeal.close(v.Service, t, tripLifetime), tripLifetime)
	v.redirect(c.AuthCodeURL(t.State, options...))
	return nil
}

func (t trip) nonce() string { return oauth2.S256ChallengeFromVerifier("nonce " + t.Verifier) }

// offerAnotherAccount says why a person was not let in. Just trying again would
// not help, since the provider remembers them.
func (v *visit) offerAnotherAccount(t trip, f *fault) {
	p := page{Title: "That did not work", Problem: Sentence(f.Description)}
	if f.status == http.StatusForbidden {
		p.Action, p.Buttons = v.Base+cmp.Or(t.Path, "/oauth/authorize?"+t.Authorization), []pair{{"Use another account", "switch"}}
	}
	v.show(f.status, p)
}

func (v *visit) backFromProvider() error {
	q, p := v.r.URL.Query(), v.settings.Load().provider
	t, err := tripSeal.open(v.Service, v.cookie(q.Get("state")))
	if err != nil || t.State != q.Get("state") || p == nil {
		return bad("invalid_request", "this sign-in has expired, or was not begun in this browser (its state is unknown); start again")
	}
	v.setCookie(t.State, "", -time.Second)
	// A stranger can come back with any code, again and again, and each costs a request to the provider.
	if err := v.failedSignIns.check(v.r); err != nil {
		return err
	}
	name, person, err := v.identify(p, t, q)
	if err == nil {
		err = v.admit(name, person)
	}
	if err != nil {
		_ = v.failedSignIns.admit(v.r)
		v.offerAnotherAccount(t, v.faultOf(v.r, err))
		return nil
	}
	v.begin(session{Person: name, Subject: person.Subject, Admin: v.session.Admin})
	if t.Authorization == "" {
		v.redirect(v.Base + t.Path)
		return nil
	}
	a, err := v.readAuthorization(t.Authorization)
	if a != nil {
		v.consentByPerson(a, "")
	}
	return err
}

// identify turns the provider's answer into a person.
func (v *visit) identify(p *provider, t trip, answer url.Values) (name string, person identity.Person, err error) {
	c, found, err := v.oauthConfig(p)
	switch {
	case err != nil:
		return "", person, err
	case (answer.Has("iss") || found.SendsIssuer) && answer.Get("iss") != p.Issuer: // RFC 9207
		return "", person, bad("invalid_request", "the answer came from another issuer than the gateway's identity provider")
	case answer.Has("error"):
		why := strings.TrimSpace(answer.Get("error") + " " + answer.Get("error_description"))
		return "", person, bad("access_denied", "the identity provider did not sign you in: %.200q", why).as(http.StatusForbidden)
	}
	ctx, secrets := p.context(v.r.Context()), []string{p.ClientSecret, answer.Get("code"), t.Verifier}
	failed := func(step string, err error) (string, identity.Person, error) {
		p.complain(step, err, secrets...)
		return "", person, bad("access_denied", "the identity provider's answer could not be used (%s); the gateway's log says why", step).as(http.StatusBadGateway)
	}
	tokens, err := c.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(t.Verifier))
	if err != nil {
		return failed("token request", err)
	}
	jwt, _ := tokens.Extra("id_token").(string)
	secrets = append(secrets, tokens.AccessToken, jwt)
	verified, claims, err := p.verify(ctx, p.ClientID, jwt)
	if err == nil && (verified.Nonce != t.nonce() || verified.Subject == "" || cmp.Or(claims.Text("azp"), p.ClientID) != p.ClientID) {
		err = errors.New("its nonce is not the one sent, or it has no subject, or it was issued to another party")
	}
	if err != nil {
		return failed("ID token", err)
	}
	// Many providers put little but the subject in an ID token.
	name, person.Groups, err = p.describe(claims, nil)
	if (err != nil || person.Groups == nil) && found.UserInfoEndpoint() != "" {
		info, infoErr := userInfo(ctx, found, tokens, verified.Subject)
		if infoErr != nil { // or a passing fault would take a person's groups away
			return failed("user info", infoErr)
		}
		name, person.Groups, err = p.describe(claims, info)
	}
	if err != nil {
		v.Admin.RecordTurnedAway(v.r, nil, fmt.Errorf("%w; the subject was %q", err, verified.Subject))
		return "", person, bad("access_denied", "%v", err).as(http.StatusForbidden)
	}
	person.Subject = p.Issuer + " " + verified.Subject
	return name, person, nil
}

func userInfo(ctx context.Context, found *discovery, tokens *oauth2.Token, subject string) (wire.Object, error) {
	info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return nil, err
	}
	var claims wire.Value
	if info.Subject != subject || info.Claims(&claims) != nil {
		return nil, errors.New("it is about another subject than the ID token")
	}
	return wire.Members(claims), nil
}
