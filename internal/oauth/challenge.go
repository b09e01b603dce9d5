package oauth

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const maxChallenge = 8 << 10

// A Challenge is what a server's WWW-Authenticate header says about getting a
// token. The zero value says nothing.
type Challenge struct {
	MetadataURL  string
	Scopes       []string
	Insufficient bool // the token is good, but lacks Scopes
}

// ChallengeOf reports whether resp asks for a token or for more scopes, and
// returns what it says about that.
func ChallengeOf(resp *http.Response) (c Challenge, ok bool) {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return c, false
	}
	for _, header := range resp.Header.Values("WWW-Authenticate") {
		if len(header) > maxChallenge {
			continue
		}
		// The parser refuses a whole header for one empty value, which RFC 9110 allows.
		offers, _ := oauthex.ParseWWWAuthenticate([]string{strings.ReplaceAll(header, `=""`, `=" "`)})
		if i := slices.IndexFunc(offers, func(o oauthex.Challenge) bool { return o.Scheme == "bearer" }); i >= 0 {
			p := offers[i].Params
			c = Challenge{MetadataURL: strings.TrimSpace(p["resource_metadata"]), Scopes: strings.Fields(p["scope"]), Insufficient: p["error"] == "insufficient_scope"}
			break
		}
	}
	return c, c.Insufficient || resp.StatusCode == http.StatusUnauthorized
}

// Probe asks the server for its challenge, with a request that changes nothing.
// The GET is for servers of the HTTP+SSE transport.
func (a *Agent) Probe(ctx context.Context) (Challenge, error) {
	ctx, cancel := bound(ctx)
	defer cancel()
	for _, probe := range []struct{ method, body string }{{http.MethodPost, `{"jsonrpc":"2.0","id":0,"method":"tools/list"}`}, {http.MethodGet, ""}} {
		resp, err := a.send(ctx, probe.method, a.URL, http.Header{"Content-Type": {jsonType}, "Accept": {jsonType + ", text/event-stream"}}, probe.body)
		if err != nil {
			return Challenge{}, a.fault("asking how to log in", err)
		}
		resp.Body.Close()
		if c, ok := ChallengeOf(resp); ok {
			return c, nil
		}
	}
	return Challenge{}, nil
}

// Union returns the scopes of all the lists, each once and in order.
func Union(lists ...[]string) (scopes []string) {
	seen := map[string]bool{}
	for scope := range strings.FieldsSeq(strings.Join(slices.Concat(lists...), " ")) {
		if !seen[scope] {
			seen[scope], scopes = true, append(scopes, scope)
		}
	}
	return scopes
}
