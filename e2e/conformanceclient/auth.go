package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// patience is how often the user will log in before giving up.
const patience = 3

// authorized runs session, and logs in whenever that is asked for. It plays the
// browser, and leaves OAuth to package account.
func authorized(ctx context.Context, url, scenario string, session func(*http.Client) error) error {
	settings, self, err := configure(scenario)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "conformanceclient")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	st, err := store.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer st.Close()
	// The suite's authorization servers are on ports of their own.
	guard := egress.Guard{Allow: []egress.Allow{egress.MustParseAllow("localhost")}}
	server := account.NewServer(account.Options{Store: st, Workspace: "default", Server: "suite", URL: url, Settings: settings, Client: guard.Client()})
	if settings.IsService() {
		return session(&http.Client{Transport: server.Account("")})
	}
	err = session(&http.Client{Transport: server.Anonymous()})
	for range patience {
		if f := failure.Classify(err); f == nil || f.Reason != failure.AuthRequired {
			break
		}
		if err := logIn(ctx, st, server, self, guard.Client()); err != nil {
			return err
		}
		err = session(&http.Client{Transport: server.Account("user")})
	}
	return err
}

// configure returns what an operator would set up for the scenario.
func configure(scenario string) (oauth.Settings, oauth.Self, error) {
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Key    string `json:"private_key_pem"`
	}
	err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &given)
	settings := oauth.Settings{ClientID: given.ID, ClientSecret: given.Secret, PrivateKey: given.Key}
	self := oauth.Self{RedirectURI: "http://127.0.0.1/callback"} // never fetched
	switch scenario {
	case "auth/client-credentials-basic", "auth/client-credentials-jwt":
		settings.Grant = oauth.ClientCredentials
	case "auth/2025-03-26-oauth-endpoint-fallback":
		settings.Grant = oauth.AuthorizationCode // the server shows no sign of OAuth
	case "auth/basic-cimd":
		self.MetadataURL = "https://conformance-test.local/client-metadata.json" // the suite only compares it
	}
	return settings, self, errors.Join(err, settings.Check())
}

func logIn(ctx context.Context, st *store.Store, server *account.Server, self oauth.Self, browser *http.Client) error {
	page, err := server.Begin(ctx, "user", self, "cookie")
	if err != nil {
		return err
	}
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := browser.Get(page)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	back, err := resp.Location()
	if err != nil {
		return err
	}
	pending, err := account.Take(ctx, st, back.Query().Get("state"), "cookie")
	if err != nil {
		return err
	}
	save, err := server.Finish(ctx, pending, back.Query())
	if err != nil {
		return err
	}
	defer server.Account("user").Reload()
	return st.Write(ctx, save)
}
