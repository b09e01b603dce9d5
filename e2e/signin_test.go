package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/oauthtest"
)

const signInConfig = `
sign_in:
  provider: {issuer: %q, client_id: gateway, client_secret: gateway-secret}
  groups: [{group: staff}]
  token_lifetime: 5s
rules:
  - {name: ops, groups: [ops], tools: [echo_token], action: allow}
  - {name: others, tools: [echo_token], action: deny, message: Only ops may.}
`

func TestTypeScriptClientSignsInAndConnectsEachPersonsAccount(t *testing.T) {
	t.Parallel()
	needNode(t)
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			signInAndConnect(t, revision, func(config string) (string, func()) {
				data := t.TempDir()
				g := serveFrom(t, config, data)
				base := strings.TrimSuffix(g.url, "/mcp")
				return base, func() {
					if err := g.stop(); err != nil {
						t.Errorf("the gateway: %v", err)
					}
					serveFrom(t, config, data, "--listen", strings.TrimPrefix(base, "http://"))
				}
			})
		})
		t.Run(revision+" on replicas", func(t *testing.T) {
			t.Parallel()
			signInAndConnect(t, revision, func(config string) (string, func()) {
				c := startCluster(t, config)
				return c.url, func() { c.roll(func() {}) }
			})
		})
	}
}

func signInAndConnect(t *testing.T, revision string, serve func(config string) (base string, restart func())) {
	const script = "typescript/signin.test.js"
	upstream, provider := oauthtest.Start(t, oauthtest.Options{Legacy: revision == legacy, SameOrigin: true}), freeAddress(t)
	base, restart := serve(writeConfig(t, map[string]entry{"notes": {URL: upstream.URL}}, fmt.Sprintf(signInConfig, "http://"+provider)))
	node(t, []string{"ISSUER=http://" + provider, "REDIRECT_URI=" + base + "/oauth/signed-in"}, "typescript/provider.js").
		awaitListening(t, provider)

	// The script asks at the desk for what a client cannot do.
	desk, asked := http.NewServeMux(), make(chan struct{})
	desk.Handle("POST /browse", browsers(upstream, "ada", "bob", "eve"))
	desk.HandleFunc("POST /restart", func(w http.ResponseWriter, _ *http.Request) {
		asked <- struct{}{}
		<-asked
		oauthtest.Reply(w, http.StatusOK, nil)
	})
	p := startScript(t, script, "REVISION="+revision, "GATEWAY_URL="+base+"/mcp", "CALLBACK="+browsertest.Callback, "DESK_URL="+mcptest.Listen(t, desk))
	select {
	case <-asked:
		func() {
			defer close(asked)
			restart()
		}()
	case <-p.exited:
	case <-bounded(t).Done():
	}
	checkScript(t, script, p)
	if got := upstream.Counts().Authorizations; got != 2 {
		t.Errorf("the upstream saw %d logins, want one for each of two people", got)
	}
}

// browsers opens a URL in a person's own browser, and answers with the page that it ends at.
func browsers(upstream *oauthtest.Server, people ...string) http.HandlerFunc {
	own := map[string]*browsertest.Browser{}
	for _, person := range people {
		own[person] = browsertest.New()
	}
	return func(w http.ResponseWriter, r *http.Request) {
		person := r.FormValue("person")
		upstream.SetUser(person)
		page, err := own[person].Open(r.FormValue("url"))
		// At most the gateway's consent, and the provider's login and consent.
		for range 3 {
			if err == nil && page.Status == http.StatusOK && strings.Contains(page.HTML, "<form") {
				page, err = own[person].Submit(page, url.Values{"login": {person}, "password": {"any"}, "do": {mainButton(page)}})
			}
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		oauthtest.Reply(w, http.StatusOK, oauthtest.Fields{"url": page.URL.String(), "status": page.Status, "text": page.Text()})
	}
}

func mainButton(page *browsertest.Page) string {
	_, rest, _ := strings.Cut(page.HTML, `<button name="do" value="`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}
