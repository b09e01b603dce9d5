package account_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

func TestEachOwnerHasTheirOwnAccountAndARestartKeepsIt(t *testing.T) {
	for _, legacy := range []bool{false, true} {
		g := start(t, oauthtest.Options{Legacy: legacy}, oauth.Settings{})
		g.login("one")
		g.wantLoginNeeded("two", "whoami")
		g.login("two")
		for _, g := range []*gateway{g, g.another(nil)} {
			g.wantAnswer("one", "whoami", "one")
			g.wantAnswer("two", "whoami", "two")
		}
		if c := g.up.Counts(); c.Registrations != 1 || c.Refreshes != 0 {
			t.Errorf("%+v, want one registration and no refresh", c)
		}
	}
}

func TestAGrantIsNotUsedAfterItsServerChanged(t *testing.T) {
	g := start(t, oauthtest.Options{}, registered)
	g.login("one")
	for _, change := range []func(*account.Options){
		func(o *account.Options) { o.Address = "elsewhere" },
		func(o *account.Options) { o.Workspace = "other" },
		func(o *account.Options) { o.Server = "other" },
		func(o *account.Options) { o.Settings.ClientID = "other" },
		func(o *account.Options) { o.Settings.Issuer = g.up.Issuer + "/other" },
	} {
		g.another(change).wantLoginNeeded("one", "whoami")
	}
	g.another(func(o *account.Options) { o.Address = "elsewhere" }).login("one")
	g.another(nil).wantAnswer("one", "whoami", "one")
}

func TestTokensAreSealedAndMasked(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	before, _ := g.call("one", "echo_token")
	g.up.Expire()
	after, _ := g.call("one", "echo_token")
	if masked := g.Account("one").Masker().Text(before + " " + after); before == after || masked != "token [redacted] token [redacted]" {
		t.Errorf("%q and %q became %q", before, after, masked)
	}
	files, _ := filepath.Glob(filepath.Join(g.dir, "*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), strings.TrimPrefix(after, "token ")) {
			t.Errorf("%s holds the token", file)
		}
	}
}

func TestTheTokenGoesOnlyToTheServersOrigin(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.up.Intercept("/echo", func(w http.ResponseWriter, r *http.Request) { w.Header()["Got"] = r.Header["Authorization"] })
	for address, want := range map[string]bool{g.up.Issuer: false, strings.TrimSuffix(g.up.URL, "/mcp"): true} {
		req, _ := http.NewRequest(http.MethodGet, address+"/echo", nil)
		resp, err := g.Account("one").RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if got := resp.Header.Get("Got") != ""; got != want || len(req.Header) > 0 {
			t.Errorf("%s got a token: %t; the request's header became %v", address, got, req.Header)
		}
	}
}

func TestConcurrentCallsOnAnExpiredTokenMakeOneRefresh(t *testing.T) {
	for processes := 1; processes <= 2; processes++ {
		g := start(t, oauthtest.Options{}, oauth.Settings{})
		g.login("one")
		all := []*gateway{g, g.another(nil)}[:processes]
		for _, g := range all {
			g.wantAnswer("one", "whoami", "one")
		}
		g.up.Intercept("/token", func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(100 * time.Millisecond) // for the calls to pile up
			oauthtest.Pass(w, r)
		})
		for round := 1; round <= 2; round++ {
			g.up.Expire()
			var calls sync.WaitGroup
			for i := range 100 {
				calls.Go(func() { all[i%processes].wantAnswer("one", "whoami", "one") })
			}
			calls.Wait()
			if c := g.up.Counts(); c.Refreshes != round || c.Calls != processes+100*round {
				t.Errorf("%d processes, round %d: %+v", processes, round, c)
			}
		}
	}
}

func TestATokenIsRefreshedBeforeItExpires(t *testing.T) {
	t.Parallel()
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.up.Intercept("/token", rewriting(":3600", ":1")) // the server still takes it for an hour
	g.login("one")
	g.up.Intercept("/token", nil)
	time.Sleep(800 * time.Millisecond)
	g.wantAnswer("one", "whoami", "one")
	if c := g.up.Counts(); c.Refreshes != 1 {
		t.Errorf("%+v, want a refresh that no 401 asked for", c)
	}
}

// rewriting replaces old with new in the usual answer, in pairs.
func rewriting(oldnew ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		oauthtest.Pass(rewritten{w, strings.NewReplacer(oldnew...)}, r)
	}
}

type rewritten struct {
	http.ResponseWriter
	*strings.Replacer
}

func (w rewritten) Write(p []byte) (int, error) { return w.WriteString(w.ResponseWriter, string(p)) }

// stall holds token requests until release is closed.
func stall(up *oauthtest.Server) (arrived, release chan struct{}) {
	arrived, release = make(chan struct{}, 10), make(chan struct{})
	up.Intercept("/token", func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-release
		oauthtest.Pass(w, r)
	})
	return arrived, release
}

func TestACallerThatGivesUpDoesNotLoseTheRotatedToken(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.up.Expire()
	arrived, release := stall(g.up)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-arrived; cancel() }()
	if _, err := g.callWith(ctx, g.Account("one"), "whoami"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(release)
	g.another(nil).wantAnswer("one", "whoami", "one")
	if c := g.up.Counts(); c.Refreshes != 1 {
		t.Errorf("%+v, want one refresh", c)
	}
}

func TestARefreshDoesNotUndoALogout(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.up.Expire()
	arrived, release := stall(g.up)
	other := g.another(nil)
	go func() { <-arrived; other.logout("one"); close(release) }()
	g.wantLoginNeeded("one", "whoami")
	g.another(nil).wantLoginNeeded("one", "whoami")
	if c := g.up.Counts(); c.Revocations != 1 || c.Calls != 0 {
		t.Errorf("%+v, want the new token revoked and unused", c)
	}
}

func TestRevokeEndsTheGrantAtTheAuthorizationServer(t *testing.T) {
	for _, settings := range []oauth.Settings{{}, registered} {
		g := start(t, oauthtest.Options{}, settings)
		g.login("one")
		g.Account("one").Revoke(t.Context())
		g.wantLoginNeeded("one", "whoami")
	}
}

func TestALostGrantAsksForALoginAndIsNotTriedAgain(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"standard": oauthtest.Pass,
		"echoing": func(w http.ResponseWriter, r *http.Request) {
			oauthtest.Reply(w, http.StatusBadRequest, oauthtest.Fields{"error": "invalid_grant", "error_description": "no " + r.FormValue("refresh_token")})
		},
		"as GitHub": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
			_, _ = w.Write([]byte("error=bad_refresh_token"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t, oauthtest.Options{}, oauth.Settings{})
			g.login("one")
			g.up.Revoke()
			var requests atomic.Int32
			g.up.Intercept("/token", func(w http.ResponseWriter, r *http.Request) { requests.Add(1); answer(w, r) })
			for _, g := range []*gateway{g, g, g.another(nil)} {
				g.wantLoginNeeded("one", "whoami")
			}
			if requests.Load() != 1 {
				t.Errorf("%d token requests, want 1", requests.Load())
			}
			g.up.Intercept("/token", nil)
			g.login("one")
			g.wantAnswer("one", "whoami", "one")
		})
	}
}

func TestAFaultOfTheAuthorizationServerKeepsTheGrant(t *testing.T) {
	for _, tc := range []struct {
		answer http.HandlerFunc
		want   failure.Reason
	}{
		{refusing(http.StatusServiceUnavailable), failure.Unreachable},
		{refusing(http.StatusTooManyRequests), failure.RateLimited},
		{refusing(http.StatusForbidden), failure.BadResponse},
		{refusing(http.StatusNotFound), failure.BadResponse},
		{replying(http.StatusOK, nil), failure.BadResponse},
		{replying(http.StatusOK, oauthtest.Fields{"access_token": "access-\r\nX: y"}), failure.BadResponse},
		{replying(http.StatusInternalServerError, oauthtest.Fields{"error": "invalid_grant"}), failure.BadResponse},
		{replying(http.StatusBadRequest, oauthtest.Fields{"error": "temporarily_unavailable"}), failure.Unreachable},
		{replying(http.StatusUnauthorized, oauthtest.Fields{"error": "invalid_client", "error_description": oauthtest.ClientSecret}), failure.AuthRequired},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, failure.Unreachable},
	} {
		g := start(t, oauthtest.Options{}, registered)
		describe(g.up, "token_endpoint_auth_methods_supported", []string{"client_secret_basic"})
		g.login("one")
		g.up.Expire()
		var requests atomic.Int32
		g.up.Intercept("/token", func(w http.ResponseWriter, r *http.Request) { requests.Add(1); tc.answer(w, r) })
		for range 3 {
			_, err := g.call("one", "whoami")
			if wantFailure(t, err, tc.want, "authorization server"); errors.Is(err, account.ErrLoginNeeded) {
				t.Errorf("%v asks for a login", err)
			}
		}
		if requests.Load() != 1 {
			t.Errorf("%s: %d token requests, want 1", tc.want, requests.Load())
		}
		g.up.Intercept("/token", nil)
		g.another(nil).wantAnswer("one", "whoami", "one")
	}
}

func TestATokenThatIsDueStillServesWhileItCannotBeRefreshed(t *testing.T) {
	t.Parallel()
	g := start(t, oauthtest.Options{Lifetime: 8 * time.Second}, oauth.Settings{})
	g.login("one")
	var asked atomic.Bool
	g.up.Intercept("/token", func(w http.ResponseWriter, _ *http.Request) { asked.Store(true); w.WriteHeader(http.StatusBadGateway) })
	for !asked.Load() && !t.Failed() {
		time.Sleep(100 * time.Millisecond)
		g.wantAnswer("one", "whoami", "one")
	}
}

func TestAServerThatRefusesAFreshTokenCausesNoMoreRefreshes(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.up.Intercept("/mcp", refusing(http.StatusUnauthorized))
	for range 3 {
		g.wantLoginNeeded("one", "whoami")
	}
	g.up.Intercept("/mcp", nil)
	g.wantAnswer("one", "whoami", "one")
	if c := g.up.Counts(); c.Refreshes != 1 {
		t.Errorf("%+v, want one refresh", c)
	}
}

func TestTheNextLoginAsksForTheScopesThatWereMissing(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.wantLoginNeeded("one", "write")
	g.wantAnswer("one", "whoami", "one")
	for owner, want := range map[string]string{"one": "read write", "two": "read"} {
		if got := query(t, g.another(nil).begin(owner)).Get("scope"); got != want {
			t.Errorf("%s is asked for %q, want %q", owner, got, want)
		}
	}
	g.login("one")
	g.wantAnswer("one", "write", "written")
}

func TestAServiceGetsRenewsAndWidensItsOwnToken(t *testing.T) {
	g := start(t, oauthtest.Options{}, service)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { g.wantAnswer("", "whoami", oauthtest.ClientID) })
	}
	calls.Wait()
	g.wantAnswer("", "write", "written")
	g.up.Expire()
	g.wantAnswer("", "write", "written")
	if c := g.up.Counts(); c.ServiceTokens != 3 {
		t.Errorf("%+v, want three tokens", c)
	}
	_, err := g.another(func(o *account.Options) { o.Settings.ClientSecret = "mistyped" }).call("", "whoami")
	wantFailure(t, err, failure.AuthRequired, "invalid_client", "oauth.client_id")
}

func TestEachExchangeReadsTheSubjectTokenFile(t *testing.T) {
	settings := registered
	settings.Grant, settings.SubjectTokenFile = oauth.TokenExchange, filepath.Join(t.TempDir(), "token")
	g := start(t, oauthtest.Options{}, settings)
	_, err := g.another(nil).call("", "whoami")
	wantFailure(t, err, failure.AuthRequired, "oauth.subject_token_file")
	for _, subject := range []string{"monday", "tuesday"} {
		if err := os.WriteFile(settings.SubjectTokenFile, []byte(subject+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		g.up.Expire()
		g.wantAnswer("", "whoami", subject)
	}
}

func TestTheLeaseOfADeadProcessRunsOut(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.login("one")
	g.up.Expire()
	until := time.Now().Add(300 * time.Millisecond)
	if err := g.Account("one").Lease(t.Context(), until); err != nil {
		t.Fatal(err)
	}
	if g.wantAnswer("one", "whoami", "one"); time.Now().Before(until) {
		t.Error("the lease was ignored")
	}
}

func TestATokenWithNoExpiryOrRefreshServesUntilItIsRefused(t *testing.T) {
	g := start(t, oauthtest.Options{}, oauth.Settings{})
	g.up.Intercept("/token", rewriting("expires_in", "a", "refresh_token", "b"))
	g.login("one")
	g.wantAnswer("one", "whoami", "one")
	g.up.Expire()
	g.wantLoginNeeded("one", "whoami")
	if c := g.up.Counts(); c.Refreshes != 0 {
		t.Errorf("%+v, want no refresh", c)
	}
}
