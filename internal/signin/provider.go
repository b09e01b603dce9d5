package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/mcpgateway/mcp-gateway/egress"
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

func (v *visit) oauthConfig(p *provider) (*oauth2.Config, *oidc.Provider, error) {
	found, err := p.discover()
	if err != nil {
		return nil, nil, err
	}
	scopes := p.Scopes
	if scopes == nil {
		var offered struct {
			Scopes []string `json:"scopes_supported"`
		}
		if scopes = []string{"profile", "email"}; found.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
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

func (v *visit) backFromProvider() error {
	q, p := v.r.URL.Query(), v.settings.Load().provider
	t, err := tripSeal.open(v.Service, v.cookie(q.Get("state")))
	if err != nil || t.State != q.Get("state") || p == nil {
		return bad("invalid_request", "this sign-in has expired, or was not begun in this browser (its state is unknown); start again")
	}
	v.setCookie(t.State, "", -time.Second)
	switch {
	case q.Has("iss") && q.Get("iss") != p.Issuer:
		return bad("invalid_request", "the answer came from another issuer than the gateway's identity provider")
	case q.Has("error"):
		return bad("access_denied", "the identity provider did not sign you in: %.200q", q.Get("error")+" "+q.Get("error_description")).as(http.StatusForbidden)
	}
	name, person, err := v.identify(v.r.Context(), p, t, q.Get("code"))
	if err == nil {
		err = v.admit(name, person)
	}
	if err != nil {
		return err
	}
	if v.begin(session{Person: name, Subject: person.Subject}); t.Authorization == "" {
		v.redirect(v.Base + t.Path)
		return nil
	}
	a, err := v.readAuthorization(t.Authorization)
	if a != nil {
		v.consentByPerson(a, "")
	}
	return err
}

// identify turns the provider's code into a person.
func (v *visit) identify(ctx context.Context, p *provider, t trip, code string) (name string, person identity.Person, err error) {
	c, found, err := v.oauthConfig(p)
	if err != nil {
		return "", person, err
	}
	failed := func(step string, err error) (string, identity.Person, error) {
		p.complain(step, err, p.ClientSecret, code)
		return "", person, bad("access_denied", "the identity provider's answer could not be used (%s); the gateway's log says why", step).as(http.StatusBadGateway)
	}
	ctx = p.context(egress.Confidential(ctx))
	tokens, err := c.Exchange(ctx, code, oauth2.VerifierOption(t.Verifier))
	if err != nil {
		return failed("token request", err)
	}
	jwt, _ := tokens.Extra("id_token").(string)
	verified, claims, err := p.verify(ctx, p.ClientID, jwt)
	if err == nil && (verified.Nonce != t.nonce() || verified.Subject == "") {
		err = errors.New("its nonce is not the one sent, or it has no subject")
	}
	if err != nil {
		return failed("ID token", err)
	}
	nameClaim, groupsClaim := cmp.Or(p.NameClaim, "email"), cmp.Or(p.GroupsClaim, "groups")
	// Many providers put only the subject in an ID token.
	if (claim(claims, nameClaim) == nil || claim(claims, groupsClaim) == nil) && found.UserInfoEndpoint() != "" {
		var more wire.Value
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err == nil && (info.Subject != verified.Subject || info.Claims(&more) != nil) {
			err = errors.New("it is about another subject than the ID token")
		}
		if err != nil { // or a passing fault would take a person's groups away
			p.complain("user info", err, tokens.AccessToken)
			return "", person, errIssuerDown
		}
		claims = slices.Concat(wire.Members(more), claims)
	}
	if name = wire.Text(claim(claims, nameClaim)); nameClaim == "email" {
		if name = strings.ToLower(name); strings.Trim(string(claims.Get("email_verified")), `"`) == "false" {
			return "", person, bad("access_denied", "the identity provider has not verified your e-mail address").as(http.StatusForbidden)
		}
	}
	if identity.CheckName(name) != nil {
		return failed("claims", fmt.Errorf("the claim %q is missing or unusable; see sign_in.provider.name_claim", nameClaim))
	}
	return name, identity.Person{Subject: p.Issuer + " " + verified.Subject, Groups: groupsIn(claim(claims, groupsClaim))}, nil
}
