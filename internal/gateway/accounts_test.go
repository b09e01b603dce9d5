package gateway_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

func (g *locked) whoami(key string) string {
	return g.Peer(Client{Key: key}, "").Call("tools/call", `{"name":"ext_s_whoami"}`).Text("result content 0 text")
}

func TestALoginOutlastsExpiryAndRestartAndAnotherMendsItsLoss(t *testing.T) {
	lockedInEachEra(t, oauthtest.Options{}, func(t *testing.T, g *locked, c Client) {
		g.logIn(g.page(), g.Key, "ann")
		u := g.User(c)
		u.Call("ext_s_whoami", "")
		g.up.Expire()
		var calls sync.WaitGroup
		for range 100 {
			calls.Go(func() {
				if result, err := u.Try("ext_s_whoami", ""); err != nil || mcptest.Text(result) != "ann" {
					t.Errorf("got %v, %v", result, err)
				}
			})
		}
		calls.Wait()
		u.Close()
		g.Restart()
		records := len(regexp.MustCompile(`"tool":"whoami"`).FindAllString(fmt.Sprint(g.Records()), -1))
		if counts := g.up.Counts(); counts.Refreshes != 1 || counts.Calls != 101 || records != 101 {
			t.Errorf("there are %d records of %+v", records, counts)
		}

		u = g.User(c)
		g.logIn(linkIn(t, u.Call("ext_s_write", "")), g.Key, "ann") // for a further scope
		wantWords(t, u.Call("ext_s_write", ""), "written")
		g.up.Revoke()
		g.Peer(c, "").Call("tools/call", `{"name":"ext_s_whoami"}`).Want(t, "result _meta mcp-gateway/failure reason", `"auth_required"`)
		g.logIn(linkIn(t, u.Call("ext_s_whoami", "")), g.Key, "again")
		wantWords(t, u.Call("ext_s_whoami", ""), "again")
		if counts := g.up.Counts(); counts.Calls != 103 {
			t.Errorf("the server counted %+v", counts)
		}
	})
}

func TestAFaultOfTheAuthorizationServerIsNoLogout(t *testing.T) {
	t.Parallel()
	g := startLocked(t, oauthtest.Options{}, "")
	g.logIn(g.page(), g.Key, "ann")
	g.up.Intercept("/token", mcptest.Refusing(http.StatusServiceUnavailable).ServeHTTP)
	g.up.Expire()
	wantWords(t, g.whoami(g.Key), "503", "!/connect/")
	g.up.Intercept("/token", nil)
	mcptest.Eventually(t, "the account works again", func() bool { time.Sleep(100 * time.Millisecond); return g.whoami(g.Key) == "ann" })
}

func TestShutdownInMidRefreshKeepsTheRotatedToken(t *testing.T) {
	t.Parallel()
	g := startLocked(t, oauthtest.Options{}, "")
	g.logIn(g.page(), g.Key, "ann")
	g.whoami(g.Key)
	g.Restart()
	rotated := make(chan struct{})
	g.up.Intercept("/token", func(w http.ResponseWriter, r *http.Request) {
		g.up.Intercept("/token", nil)
		answer := httptest.NewRecorder()
		oauthtest.Pass(answer, r)
		close(rotated)
		time.Sleep(2 * time.Second) // beyond the wait of the list
		w.Header().Set("Content-Type", "application/json")
		_, _ = answer.Body.WriteTo(w)
	})
	g.up.Expire()
	g.Peer(modern, "").Call("tools/list", "")
	<-rotated
	g.Restart()
	g.up.Expire()
	wantWords(t, g.whoami(g.Key), "ann")
}

func TestASharedAccountIsAnAdministratorsToConnect(t *testing.T) {
	t.Parallel()
	g := startLocked(t, oauthtest.Options{}, "oauth: {shared: true}")
	link, u := linkIn(t, g.whoami(g.Key)), g.User(legacy)
	if p, err := browsertest.New().Connect(link, g.Key); err != nil || p.Status != http.StatusForbidden {
		t.Fatalf("a client got %v, %v", p, err)
	}
	told(t, u, func() { g.logIn(link, g.Admin, "team") })
	wantWords(t, g.whoami(g.NewKey()), "team")
	if told(t, u, g.logOut); u.Sees("ext_s_whoami") {
		t.Error("the account's tools outlast it")
	}
}

func TestEachKindOfClientWorksAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	const subject = "subject-of-the-exchange"
	file := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(file, []byte(oauthtest.ClientSecret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for grant, user := range map[string]string{"authorization_code": "ann", "client_credentials": oauthtest.ClientID, "token_exchange": subject} {
		entry := fmt.Sprintf("grant: %s, client_id: %s, client_secret: %s", grant, oauthtest.ClientID, oauthtest.ClientSecret)
		flags := []string{"--oauth-grant", grant, "--oauth-client-id", oauthtest.ClientID, "--oauth-client-secret", "@" + file}
		if user == subject {
			entry, flags = entry+", subject_token: "+subject, append(flags, "--oauth-subject-token", subject)
		}
		for _, entry := range []string{"oauth: {" + entry + "}", "-"} {
			g, shown := startLocked(t, oauthtest.Options{NoRegistration: true}, entry), ""
			if entry == "-" {
				shown = g.Run(append([]string{"servers", "add", "s", g.up.URL, "--json"}, flags...)...)
			}
			if user == "ann" {
				g.logIn(g.page(), g.Key, user)
			}
			wantWords(t, g.whoami(g.Key), user)
			u := g.User(modern)
			shown += u.Call("ext_s_echo_token", "")
			g.up.Intercept("/mcp", func(w http.ResponseWriter, r *http.Request) {
				http.Error(w, r.Header.Get("Authorization")[len("Bearer"):], http.StatusInternalServerError)
			})
			shown += u.Call("ext_s_whoami", "") + u.Call("gateway_status", "") + g.Run("servers", "show", "s", "--json") + g.Run("accounts", "list", "--json")
			shown += fmt.Sprint(g.Records()) + g.Log.String()
			files, _ := filepath.Glob(filepath.Join(g.Data, "*"))
			for _, name := range files {
				content, _ := os.ReadFile(name)
				shown += string(content)
			}
			if found := regexp.MustCompile(`(access|refresh)-[A-Z2-7]{8}|` + oauthtest.ClientSecret + "|" + subject).FindString(shown); found != "" {
				t.Errorf("%s, %s: %s got out", grant, entry, found)
			}
		}
	}
}

// stored counts the grants and the lists of accounts.
func (g *locked) stored() (n int) {
	db := storetest.SQL(g.t, g.Place())
	defer db.Close()
	if err := db.QueryRowContext(g.t.Context(), `SELECT count(*) FROM secrets WHERE kind IN ('grant', 'lists')`).Scan(&n); err != nil {
		g.t.Fatal(err)
	}
	return n
}

func TestAChangeDropsTheAccountsThatItConcerns(t *testing.T) {
	t.Parallel()
	const ws = "/workspaces/w"
	for name, c := range map[string]struct {
		method, path string
		body         JSON // in which URL is the server's
		left         int
	}{
		"scopes":    {"PATCH", "/servers/s", `{"oauth":{"scopes":["read"]}}`, 2},
		"limit":     {"PATCH", "/servers/s", `{"limit":{"concurrency":9}}`, 2},
		"member":    {"DELETE", "/members/ann", "", 1},
		"key":       {"DELETE", "/keys/ID", "", 1},
		"path":      {"PATCH", "/servers/s", `{"url":"URL/tenant"}`, 0},
		"origin":    {"PATCH", "/servers/s", `{"url":"ISSUER/mcp"}`, 0},
		"issuer":    {"PATCH", "/servers/s", `{"oauth":{"issuer":"ISSUER/other"}}`, 0},
		"client":    {"PATCH", "/servers/s", `{"oauth":{"client_id":"other"}}`, 0},
		"shared":    {"PATCH", "/servers/s", `{"oauth":{"shared":true}}`, 0},
		"server":    {"DELETE", "/servers/s", "", 0},
		"workspace": {"DELETE", "", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			g := startLocked(t, oauthtest.Options{}, "-")
			g.Run("workspaces", "create", "w")
			g.Run("members", "set", "ann", "-w", "w")
			g.Run("servers", "add", "s", g.up.URL, "-w", "w")
			_, lone := g.API(g.Admin, "POST", ws+"/keys", `{"name":"lone"}`)
			for _, key := range []string{lone.Text("key"), g.NewKey("-w", "w", "--member", "ann")} {
				g.logIn(g.URL+"/connect/w/s", key, "someone")
				wantWords(t, g.whoami(key), "someone")
			}
			fill := strings.NewReplacer("URL", g.up.URL, "ISSUER", g.up.Issuer, "ID", lone.Text("id")).Replace
			if status, answer := g.API(g.Admin, c.method, ws+fill(c.path), JSON(fill(string(c.body)))); status/100 != 2 {
				t.Fatal(status, answer)
			}
			if _, all := g.API(g.Admin, "GET", ws+"/accounts", ""); strings.Count(string(all), `"id"`) != c.left || g.stored() != 2*c.left {
				t.Errorf("%d values are stored for %s", g.stored(), all)
			}
		})
	}
}

func TestAStoredSecretDoesNotFollowAnEditedPath(t *testing.T) {
	t.Parallel()
	g := startLocked(t, oauthtest.Options{}, "-")
	g.Run("servers", "add", "s", g.up.URL, "--oauth-grant", "client_credentials", "--oauth-client-id", oauthtest.ClientID, "--oauth-client-secret", oauthtest.ClientSecret)
	status, answer := g.API(g.Admin, "PATCH", "/workspaces/default/servers/s", jsonf(`{"url":"%s/tenant"}`, g.up.URL))
	wantWords(t, fmt.Sprint(status, answer), "400", "give the OAuth settings again")
	g.Run("servers", "update", "s", "--no-oauth")
	g.AwaitState("s", fleet.NeedsLogin)
}
