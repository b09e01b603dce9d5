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

	"github.com/mcpgateway/mcp-gateway/internal/oauth"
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
	maps.DeleteFunc(q, func(name string, _ []string) bool {
		return !slices.Contains([]string{"client_id", "redirect_uri", "response_type", "state", "code_challenge", "code_challenge_method", "resource"}, name)
	})
	a.server, err = v.audience(q.Get("resource"))
	a.query, err = q.Encode(), cmp.Or(onlyOnce(q), err)
	switch {
	case err != nil:
	case q.Get("response_type") == "":
		err = bad("invalid_request", "the response_type is missing")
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
	if a.client.static || a.staysLocal() {
		v.redirect(back)
	} else { // anyone can register, and must not make the gateway send people there unasked
		v.show(f.status, page{Title: "That did not work", Problem: Sentence(f.Description + " (" + f.Code + ")"), Link: &pair{"Return to " + a.destination(), back}})
	}
	return nil, nil
}

// answer returns the URL that takes a response to the client.
func (v *visit) answer(a *authorization, response url.Values) string {
	response.Set("iss", v.Base)
	if a.state != "" {
		response.Set("state", a.state)
	}
	back := *a.redirect
	back.RawQuery = strings.TrimPrefix(back.RawQuery+"&"+response.Encode(), "&")
	return back.String()
}

func (a *authorization) returnsToApp() bool {
	return a.redirect.Scheme != "https" && a.redirect.Scheme != "http"
}

// staysLocal reports whether the code goes to a program on the person's own machine.
func (a *authorization) staysLocal() bool { return a.returnsToApp() || oauth.IsLoopback(a.redirect) }

func (a *authorization) destination() string {
	if a.returnsToApp() {
		return "the app that opens " + a.redirect.Scheme + ": links"
	}
	return a.redirect.Host // which is ASCII, so no look-alike passes for a name that people know
}
