package signin

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// maxQuery leaves an authorization request small enough for a cookie.
const maxQuery = 2600

// An authorization is a client's request to be let in.
type authorization struct {
	client    *client
	query     string // what matters of it
	redirect  *url.URL
	state     string
	challenge string
	server    string // "" for all
}

// A code is a person's consent, on its way to the client.
type code struct {
	Key       identity.Key `json:"k"` // the one to make, which is why a code works once
	Redirect  string       `json:"r"`
	Challenge string       `json:"c"`
	Server    string       `json:"s,omitempty"`
}

const (
	codeSeal     seal[code] = "code"
	codeLifetime            = 2 * time.Minute
)

var challengeSyntax = regexp.MustCompile(`^[\w-]{43}$`)

// readAuthorization returns nil if it has answered the request already. Until
// the redirect URI is known to be the client's, errors go to the person.
func (v *visit) readAuthorization(rawQuery string) (*authorization, error) {
	q, err := url.ParseQuery(rawQuery)
	if err != nil || len(q["client_id"]) != 1 || len(q["redirect_uri"]) > 1 {
		return nil, bad("invalid_request", "the request must name one client_id, and at most one redirect_uri")
	}
	a := &authorization{state: q.Get("state"), challenge: q.Get("code_challenge")}
	if a.client, err = v.described(v.r, q.Get("client_id")); errors.Is(err, errUnknownClient) {
		return nil, errUnknownClient.as(http.StatusBadRequest)
	} else if err != nil {
		return nil, err
	}
	uri := q.Get("redirect_uri")
	if uri == "" && len(a.client.Redirects) == 1 {
		uri = a.client.Redirects[0]
	}
	if a.redirect, err = url.Parse(uri); err != nil || !a.client.mayReturnTo(uri) {
		return nil, bad("invalid_request", "the redirect_uri is not one that this client has registered (invalid_request)")
	}
	a.server, err = v.audience(q.Get("resource"))
	err = cmp.Or(onlyOnce(q), err)
	maps.DeleteFunc(q, func(name string, _ []string) bool {
		return !slices.Contains([]string{"client_id", "redirect_uri", "response_type", "state", "code_challenge", "code_challenge_method", "resource"}, name)
	})
	switch a.query = q.Encode(); {
	case err != nil:
	case q.Get("response_type") != "code":
		err = bad("unsupported_response_type", "the response_type must be code")
	case q.Get("code_challenge_method") != "S256" || !challengeSyntax.MatchString(a.challenge):
		err = bad("invalid_request", "PKCE is required, with the code_challenge_method S256")
	case len(a.query) > maxQuery:
		err = bad("invalid_request", "the request is longer than %d bytes", maxQuery)
	default:
		return a, nil
	}
	f := v.faultOf(v.r, err)
	back := v.answer(a, url.Values{"error": {f.Code}, "error_description": {f.Description}})
	if a.client.static || config.IsLoopback(a.redirect) {
		v.redirect(back)
	} else { // anyone can register, and must not make the gateway send people there unasked
		v.show(f.status, page{Title: "That did not work", Problem: sentence(f.Description + " (" + f.Code + ")"), Link: &pair{"Return to " + a.destination(), back}})
	}
	return nil, nil
}

// answer returns the URL that takes a response to the client.
func (v *visit) answer(a *authorization, response url.Values) string {
	if response.Set("iss", v.Base); a.state != "" {
		response.Set("state", a.state)
	}
	back := *a.redirect
	back.RawQuery = strings.TrimPrefix(back.RawQuery+"&"+response.Encode(), "&")
	return back.String()
}

func (a *authorization) destination() string {
	host, _ := idna.ToASCII(a.redirect.Host) // so that no look-alike passes for a name that people know
	if a.redirect.Scheme == "https" || a.redirect.Scheme == "http" {
		return host
	}
	return a.redirect.Scheme + "://" + host
}

func (v *visit) askConsent() error {
	a, err := v.readAuthorization(v.r.URL.RawQuery)
	if a != nil {
		v.showConsent(a, http.StatusOK, "")
	}
	return err
}

func (v *visit) showConsent(a *authorization, status int, problem string) {
	p := page{
		Title: "Let " + a.client.Name + " in?", Problem: sentence(problem),
		Text:   []string{"It will be able to use your tools through this gateway, as you."},
		Facts:  []pair{{"Returns to", a.destination()}, {"Servers", cmp.Or(a.server, "All that you may use")}},
		Action: v.Base + "/oauth/authorize?" + a.query, Buttons: []pair{{"Allow", "allow"}, {"Deny", "deny"}},
	}
	switch id, _ := url.Parse(a.client.ID); {
	case a.client.static:
	case config.IsLoopback(a.redirect):
		p.Warning = "Any program on your computer could give this name. Allow it only if you have just asked it to connect."
	case isDocument(a.client.ID):
		host, _ := idna.ToASCII(id.Host)
		p.Facts = append(p.Facts, pair{"Published by", host})
	default:
		p.Warning = "The client chose its own name. Allow it only if you have just asked it to connect, and know the address that it returns to."
	}
	if v.settings.Load().provider == nil {
		// Asked for each time, since a person may have a key for each client.
		p.KeyLabel = "Your client key"
	} else if workspaces := v.workspaces(); workspaces != nil {
		p.Facts = append(p.Facts, pair{"Signed in as", v.session.Person})
		if p.Buttons = append(p.Buttons, pair{"Use another account", "switch"}); len(workspaces) > 1 {
			p.Workspaces = workspaces
		}
	}
	v.show(status, p)
}

// takeConsent comes before any visit to the provider, which may let a person
// through without a word.
func (v *visit) takeConsent() error {
	a, err := v.readAuthorization(v.r.URL.RawQuery)
	if a == nil {
		return err
	}
	switch do := v.r.PostFormValue("do"); {
	case do == "deny":
		v.redirect(v.answer(a, url.Values{"error": {"access_denied"}}))
	case v.settings.Load().provider == nil:
		v.consentByKey(a)
	case do == "switch" || v.workspaces() == nil:
		return v.toProvider(trip{Authorization: a.query}, do == "switch")
	default:
		v.consentByPerson(a, v.r.PostFormValue("workspace"))
	}
	return nil
}

func (v *visit) consentByKey(a *authorization) {
	v.session.Key = nil
	switch c, err := v.keyHolder(); {
	case err != nil:
		v.showConsent(a, http.StatusUnauthorized, err.Error())
	case c == nil:
		v.showConsent(a, http.StatusBadRequest, "paste the client key that your administrator gave you")
	case c.Role != identity.Client:
		v.showConsent(a, http.StatusForbidden, "that is an administrator's key, which no client may have; use a client key")
	default:
		k := c.Key
		k.Parent = c.ID
		v.consent(a, k)
	}
}

func (v *visit) consentByPerson(a *authorization, chosen string) {
	workspaces := v.workspaces()
	if len(workspaces) == 1 {
		chosen = cmp.Or(chosen, workspaces[0])
	}
	if !slices.Contains(workspaces, chosen) {
		v.showConsent(a, http.StatusOK, "")
		return
	}
	v.consent(a, identity.Key{Workspace: chosen, Name: a.client.Name, Role: identity.Client, Member: v.session.Person})
}

func (v *visit) consent(a *authorization, k identity.Key) {
	k.ID, k.Client, k.ClientID = identity.NewID(), a.client.Name, a.client.ID
	k.Groups = nil // which are the parent's, and would make the code long
	issued := codeSeal.close(v.Service, code{k, a.redirect.String(), a.challenge, a.server}, codeLifetime)
	v.redirect(v.answer(a, url.Values{"code": {issued}}))
}
