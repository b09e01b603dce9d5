package account_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

// unexplained strips the challenge from a 401.
func unexplained(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	oauthtest.Pass(w, r)
}

func TestDiscoveryIsRememberedUntilTheChallengeChanges(t *testing.T) {
	g := start(t, oauthtest.Options{OpenLists: true}, oauth.Settings{})
	var reads atomic.Int32
	g.up.Intercept(providerPath, func(w http.ResponseWriter, r *http.Request) { reads.Add(1); oauthtest.Pass(w, r) })
	for _, want := range []int32{1, 1, 2, 2} {
		if want == 2 {
			g.up.Intercept("/mcp", unexplained)
		}
		_, err := g.callWith(t.Context(), g.Anonymous(), "whoami")
		wantFailure(t, err, failure.AuthRequired)
		if err := g.Offered(t.Context()); err != nil || reads.Load() != want {
			t.Errorf("got %v after %d reads, want %d", err, reads.Load(), want)
		}
	}
}

func TestDiscoveryPassesOverRefusalsAndWebPages(t *testing.T) {
	page := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) }
	for _, answer := range []http.HandlerFunc{refusing(401), refusing(403), refusing(405), refusing(429), page} {
		g := start(t, oauthtest.Options{}, oauth.Settings{})
		g.up.Intercept(resourcePath, answer)
		g.up.Intercept(providerPath, answer)
		g.up.Intercept("/.well-known/oauth-protected-resource", replying(http.StatusOK, oauthtest.Fields{"resource": g.up.URL, "authorization_servers": []string{g.up.Issuer + "/"}}))
		g.up.Intercept("/.well-known/openid-configuration", replying(http.StatusOK, g.up.Metadata()))
		g.login("one")
		g.wantAnswer("one", "whoami", "one")
	}
}

func TestAServerWithoutMetadataIsNotOAuth(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.up.Intercept("/mcp", unexplained)
	g.up.Intercept(resourcePath, refusing(http.StatusUnauthorized))
	if err := g.Offered(t.Context()); !errors.Is(err, account.ErrNotOAuth) {
		t.Errorf("got %v", err)
	}
	_, err := g.another(func(o *account.Options) { o.Settings = service }).call("", "whoami")
	wantFailure(t, err, failure.AuthRequired, "oauth.issuer")
}

func TestWithoutResourceMetadataTheBrowserSeesOnlyTheOrigin(t *testing.T) {
	g := start(t, oauthtest.Options{SameOrigin: true}, oauth.Settings{})
	g = g.another(func(o *account.Options) { o.URL = g.up.Issuer + "/hidden/mcp?key=hidden" })
	if page := g.begin("one"); strings.Contains(page, "hidden") || query(t, page).Get("resource") != g.up.Issuer {
		t.Errorf("the login is at %s", page)
	}
}

func TestAnotherIssuerInTheMetadataIsRefusedUnlessPinned(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	front := g.up.Issuer + "/front"
	name(g.up, front)
	g.up.Intercept(providerPath+"/front", replying(http.StatusOK, g.up.Metadata()))
	wantFailure(t, g.Offered(t.Context()), failure.AuthRequired, "another issuer", "oauth.issuer")
	g = g.another(func(o *account.Options) { o.Settings.Issuer = g.up.Issuer })
	g.login("one")
	g.up.Intercept(providerPath, refusing(http.StatusNotFound)) // only the front describes it now
	g.login("two")
	g.wantAnswer("two", "whoami", "two")
}

func TestTheResourceIsSentAsAdvertisedOrAsSet(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	home := strings.TrimSuffix(g.up.URL, "/mcp")
	for resource, ok := range map[string]bool{home: true, home + "/": true, home + "/mcp/": true, home + "/m": false, home + "/other": false, g.up.Issuer + "/mcp": false} {
		g.up.Intercept(resourcePath, replying(http.StatusOK, oauthtest.Fields{"resource": resource, "authorization_servers": []string{g.up.Issuer}}))
		page, err := g.Begin(t.Context(), "one", self, "cookie")
		if !ok {
			wantFailure(t, err, failure.AuthRequired, "oauth.resource")
		} else if got := query(t, page).Get("resource"); got != resource {
			t.Errorf("%q was sent as %q: %v", resource, got, err)
		}
		g.another(func(o *account.Options) { o.Settings.Resource = g.up.URL }).login("one")
	}
}

func TestNobodyIsSentToAnUnsafeLogin(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	for _, page := range []string{"", "javascript:alert(1)", "file:///x", "http://login.example/", "https://a@login.example/", "https://login.example/#", "/authorize"} {
		describe(g.up, "authorization_endpoint", page)
		_, err := g.Begin(t.Context(), "one", self, "cookie")
		wantFailure(t, err, failure.AuthRequired, "https")
	}
	for _, methods := range [][]string{nil, {"plain"}} {
		describe(g.up, "code_challenge_methods_supported", methods)
		wantFailure(t, g.another(nil).Offered(t.Context()), failure.AuthRequired, "PKCE")
	}
	describe(g.up, "padding", strings.Repeat("x", 1<<20))
	wantFailure(t, g.another(nil).Offered(t.Context()), failure.BadResponse, "256 KiB")
}

type fakeResolver map[string]string

func (r fakeResolver) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	addr, err := netip.ParseAddr(r[host])
	return []netip.Addr{addr}, err
}

func TestEveryHostThatAServerNamesPassesTheGuard(t *testing.T) {
	const inside = "https://inside.example"
	for field, arrange := range map[string]func(*oauthtest.Server){
		"resource metadata": func(up *oauthtest.Server) {
			up.Intercept("/mcp", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+inside+`"`)
				w.WriteHeader(http.StatusUnauthorized)
			})
		},
		"issuer": func(up *oauthtest.Server) { name(up, inside) },
		"redirect": func(up *oauthtest.Server) {
			up.Intercept(providerPath, http.RedirectHandler(inside, http.StatusFound).ServeHTTP)
		},
		"registration": func(up *oauthtest.Server) { describe(up, "registration_endpoint", inside) },
		"token":        func(up *oauthtest.Server) { describe(up, "token_endpoint", inside) },
		"plain token":  func(up *oauthtest.Server) { describe(up, "token_endpoint", "http://public.example") },
	} {
		t.Run(field, func(t *testing.T) {
			g := start(t, oauthtest.Options{}, oauth.Settings{})
			guard := oauthtest.Guard(g.up)
			guard.Resolver = fakeResolver{"inside.example": "10.1.2.3", "public.example": "93.184.216.34"}
			guard.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
			guard.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
				if !slices.Contains(g.up.Allow(), address) {
					t.Errorf("dialed %s", address)
					return nil, net.ErrClosed
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			}
			g = g.another(func(o *account.Options) { o.Client = guard.Client() })
			arrange(g.up)
			page, err := g.Begin(t.Context(), "one", self, "cookie")
			if err == nil {
				err = g.finish(g.up.Visit(t, page).Query())
			}
			wantFailure(t, err, failure.BlockedHost)
			if entry := failure.Classify(err).AllowEntry; field != "plain token" && entry != "inside.example:443" {
				t.Errorf("the allow entry is %q", entry)
			}
		})
	}
}
