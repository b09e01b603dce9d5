package oauthtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

type grant struct {
	user, client        string
	scopes              []string
	redirect, challenge string
	refresh             string // the one refresh token that is not spent
	revoked             bool
}

type access struct {
	*grant
	expires time.Time
}

// Metadata returns the authorization server's metadata, for a test to alter and serve.
func (s *Server) Metadata() Fields {
	m := Fields{
		"issuer":                                s.Issuer,
		"authorization_endpoint":                s.Issuer + "/authorize",
		"token_endpoint":                        s.Issuer + "/token",
		"revocation_endpoint":                   s.Issuer + "/revoke",
		"response_types_supported":              []string{"code"},
		"code_challenge_methods_supported":      []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic", "client_secret_post"},

		"authorization_response_iss_parameter_supported": true,
	}
	if !s.opts.NoRegistration {
		m["registration_endpoint"] = s.Issuer + "/register"
	}
	return m
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	s.counts.Registrations++
	var client struct {
		RedirectURIs []string `json:"redirect_uris"`
	}
	if err := json.NewDecoder(r.Body).Decode(&client); err != nil || len(client.RedirectURIs) == 0 || s.opts.NoRegistration {
		Reply(w, http.StatusBadRequest, Fields{"error": "invalid_client_metadata"})
		return
	}
	id := "client-" + rand.Text()
	s.clients[id] = client.RedirectURIs
	Reply(w, http.StatusCreated, Fields{"client_id": id, "redirect_uris": client.RedirectURIs, "token_endpoint_auth_method": "none"})
}

// authorize approves at once.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	s.counts.Authorizations++
	q := r.URL.Query()
	g := &grant{user: s.user, client: q.Get("client_id"), scopes: strings.Fields(q.Get("scope")), redirect: q.Get("redirect_uri"), challenge: q.Get("code_challenge")}
	if g.client != ClientID && !slices.Contains(s.clients[g.client], g.redirect) {
		http.Error(w, "unknown client or redirect URI", http.StatusBadRequest)
		return
	}
	back := url.Values{"state": {q.Get("state")}, "iss": {s.Issuer}}
	switch {
	case q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256":
		back.Set("error", "invalid_request")
	case q.Get("resource") != s.URL:
		back.Set("error", "invalid_target")
	default:
		back.Set("code", "code-"+rand.Text())
		s.codes[back.Get("code")] = g
	}
	http.Redirect(w, r, g.redirect+"?"+back.Encode(), http.StatusFound)
}

// client returns who is asking, or "".
func (s *Server) client(r *http.Request) string {
	id, secret, _ := r.BasicAuth()
	id, secret = cmp.Or(id, r.PostFormValue("client_id")), cmp.Or(secret, r.PostFormValue("client_secret"))
	if id == ClientID && secret == ClientSecret || s.clients[id] != nil {
		return id
	}
	return ""
}

// token logs a service in as its client, or in an exchange as its subject token.
func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	form, client := r.PostFormValue, s.client(r)
	var g *grant
	switch form("grant_type") {
	case "authorization_code":
		s.counts.Exchanges++
		g = s.codes[form("code")]
		if client != "" {
			delete(s.codes, form("code"))
		}
		if g != nil && (g.redirect != form("redirect_uri") || g.challenge != oauth2.S256ChallengeFromVerifier(form("code_verifier"))) {
			g = nil
		}
	case "refresh_token":
		s.counts.Refreshes++
		if g = s.refresh[form("refresh_token")]; g != nil && g.refresh != form("refresh_token") {
			g.revoked = true // a spent token looks stolen
		}
	case "client_credentials", "urn:ietf:params:oauth:grant-type:token-exchange":
		s.counts.ServiceTokens++
		g = &grant{user: cmp.Or(form("subject_token"), client), client: ClientID, scopes: strings.Fields(form("scope"))}
	}
	switch {
	case client == "":
		Reply(w, http.StatusUnauthorized, Fields{"error": "invalid_client"})
	case g == nil || g.revoked || g.client != client:
		Reply(w, http.StatusBadRequest, Fields{"error": "invalid_grant"})
	case form("resource") != s.URL:
		Reply(w, http.StatusBadRequest, Fields{"error": "invalid_target"})
	default:
		token, life := "access-"+rand.Text(), cmp.Or(s.opts.Lifetime, time.Hour)
		s.access[token] = access{g, time.Now().Add(life)}
		answer := Fields{"access_token": token, "token_type": "Bearer", "expires_in": int(life.Seconds())}
		if g.redirect != "" {
			g.refresh = "refresh-" + rand.Text()
			s.refresh[g.refresh], answer["refresh_token"] = g, g.refresh
		}
		Reply(w, http.StatusOK, answer)
	}
}

func (s *Server) revoke(_ http.ResponseWriter, r *http.Request) {
	token := r.PostFormValue("token")
	if g := cmp.Or(s.refresh[token], s.access[token].grant); g != nil && g.client == s.client(r) {
		s.counts.Revocations++
		g.revoked = true
	}
}
