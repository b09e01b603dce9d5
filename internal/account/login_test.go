package account_test

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

func TestAStateWorksOnceAndOnlyInItsBrowser(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	callback := g.up.Visit(t, g.begin("one")).Query()
	for _, wrong := range [][2]string{{"guess", "cookie"}, {"", ""}, {callback.Get("state"), "another"}, {callback.Get("state"), ""}} {
		if _, err := account.Take(t.Context(), g.opts.Store, wrong[0], wrong[1]); !errors.Is(err, account.ErrUnknownState) {
			t.Errorf("%q gave %v", wrong, err)
		}
	}
	if err := g.another(nil).finish(callback); err != nil {
		t.Fatal(err)
	}
	if err := g.finish(callback); !errors.Is(err, account.ErrUnknownState) {
		t.Errorf("a second use gave %v", err)
	}
}

func TestManyLoginsEndOnlyTheirOwnersOldest(t *testing.T) {
	g := start(t, oauthtest.Options{}, registered)
	others := g.up.Visit(t, g.begin("two")).Query()
	var callbacks []url.Values
	for range 5 {
		callbacks = append(callbacks, g.up.Visit(t, g.begin("one")).Query())
	}
	if err := g.finish(callbacks[0]); !errors.Is(err, account.ErrUnknownState) {
		t.Errorf("the oldest gave %v", err)
	}
	if err := errors.Join(g.finish(callbacks[1]), g.finish(others)); err != nil {
		t.Error(err)
	}
}

func TestTheCodeOfADoubtfulCallbackIsNotSent(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	for _, tc := range []struct {
		change url.Values
		want   string
	}{
		{url.Values{"iss": {g.up.Issuer + "/"}}, "issuer"},
		{url.Values{"iss": nil}, "issuer"},
		{url.Values{"iss": {g.up.Issuer, "other"}}, "issuer"},
		{url.Values{"iss": {"other"}, "error": {"believed"}}, "issuer"},
		{url.Values{"error": {"access_denied"}}, "access_denied"},
		{url.Values{"code": nil}, "no code"},
	} {
		callback := g.up.Visit(t, g.begin("one")).Query()
		maps.Copy(callback, tc.change)
		err := g.finish(callback)
		if wantFailure(t, err, failure.AuthRequired, tc.want); strings.Contains(err.Error(), "believed") {
			t.Errorf("%v quotes another issuer", err)
		}
	}
	moved := g.another(func(o *account.Options) { o.Address = "elsewhere" })
	wantFailure(t, moved.finish(g.up.Visit(t, g.begin("one")).Query()), failure.AuthRequired, "changed")
	if c := g.up.Counts(); c.Exchanges != 0 {
		t.Errorf("%+v, want no exchange", c)
	}
}

func TestAnotherLoginsCodeIsRefused(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	callback := g.up.Visit(t, g.begin("one")).Query()
	callback["code"] = g.up.Visit(t, g.begin("two")).Query()["code"]
	wantFailure(t, g.finish(callback), failure.AuthRequired, "invalid_grant")
}

func TestWithoutRegistrationAPreRegisteredClientIsAskedFor(t *testing.T) {
	for _, missing := range []bool{true, false} {
		g := start(t, oauthtest.Options{NoRegistration: missing}, oauth.Settings{})
		g.up.Intercept("/register", refusing(http.StatusForbidden))
		_, err := g.Begin(t.Context(), "one", self, "cookie")
		wantFailure(t, err, failure.AuthRequired, "pre-registered", self.RedirectURI, "oauth.client_id")
		g = g.another(func(o *account.Options) { o.Settings = registered })
		g.login("one")
		g.wantAnswer("one", "whoami", "one")
	}
}

func TestASecretIsSentTheOtherWayIfTheFirstIsDenied(t *testing.T) {
	g := start(t, oauthtest.Options{}, registered)
	g.up.Intercept("/token", func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("client_secret") != "" {
			r.PostForm.Set("client_secret", "ignored")
		}
		oauthtest.Pass(w, r)
	})
	g.login("one")
	g.wantAnswer("one", "whoami", "one")
}

func TestAForgottenClientIsRegisteredAgain(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.up.ForgetClients()
	g.up.Expire()
	g.wantLoginNeeded("one", "whoami")
	g.login("one")

	g.up.ForgetClients()
	g.begin("two") // the browser is shown an error, and never comes back
	g.login("two")
	g.login("three")
	if c := g.up.Counts(); c.Registrations != 3 {
		t.Errorf("%+v, want three registrations", c)
	}
}

func TestEachRedirectURIHasItsOwnRegistration(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	page, err := g.Begin(t.Context(), "one", oauth.Self{RedirectURI: "http://127.0.0.1:9/back"}, "cookie")
	if err != nil || g.up.Visit(t, page).Path != "/back" {
		t.Fatal(page, err)
	}
	g.login("one")
	if c := g.up.Counts(); c.Registrations != 2 {
		t.Errorf("%+v, want two registrations", c)
	}
}

func TestAnUnknownScopeDoesNotSpoilLaterLogins(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.wantLoginNeeded("one", "write")
	callback := g.up.Visit(t, g.begin("one")).Query()
	callback.Set("error", "invalid_scope")
	wantFailure(t, g.finish(callback), failure.AuthRequired, "invalid_scope")
	if got := query(t, g.begin("one")).Get("scope"); got != "read" {
		t.Errorf("the next login asks for %q", got)
	}
}

func TestASecretStaysWithItsIssuer(t *testing.T) {
	g := start(t, oauthtest.Options{}, service)
	other := oauthtest.Start(t, oauthtest.Options{})
	g = g.another(func(o *account.Options) { o.Client = oauthtest.Guard(g.up, other).Client() })
	g.wantAnswer("", "whoami", oauthtest.ClientID)

	name(g.up, other.Issuer)
	_, err := g.another(nil).call("", "whoami")
	wantFailure(t, err, failure.AuthRequired, "oauth.issuer", other.Issuer)

	// Claiming to be the pinned issuer is no use either, even while that is down.
	describe(other, "issuer", g.up.Issuer)
	pinned := g.another(func(o *account.Options) { o.Settings.Issuer = g.up.Issuer })
	pinned.wantAnswer("", "whoami", oauthtest.ClientID)
	g.up.Intercept(providerPath, refusing(http.StatusServiceUnavailable))
	_, err = pinned.another(nil).call("", "whoami")
	wantFailure(t, err, failure.Unreachable)
	if c := other.Counts(); c != (oauthtest.Counts{}) {
		t.Errorf("the other issuer counts %+v", c)
	}
}
