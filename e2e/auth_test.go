package e2e

import (
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
)

var authorizationURL = regexp.MustCompile(`(?m)^(http://\S+/oauth/authorize\?\S+)\n`)

func TestGatewayPassesTheAuthorizationServerConformanceSuite(t *testing.T) {
	t.Parallel()
	needNode(t)
	g := serve(t, writeConfig(t, map[string]entry{}, "sign_in: {clients: {suite: {redirect_uris: ['http://127.0.0.1/callback']}}}"))
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			results := t.TempDir()
			_, port, _ := net.SplitHostPort(freeAddress(t))
			p := node(t, nil, suite+"/dist/index.js", "authorization", "--url", strings.TrimSuffix(g.url, "/mcp"), "--resource", g.url,
				"--client-id", "suite", "--port", port, "--spec-version", revision, "--output-dir", results)
			p.await(t, "it asks for a browser", func() bool { return authorizationURL.MatchString(p.output.String()) })
			browser := browsertest.New()
			page, err := browser.Open(authorizationURL.FindStringSubmatch(p.output.String())[1])
			if err == nil {
				_, err = browser.Submit(page, url.Values{"key": {g.key}, "do": {"allow"}})
			}
			if err != nil {
				t.Fatal(err)
			}
			if err := p.wait(); err != nil {
				t.Errorf("the suite: %v", err)
			}
			for _, scenario := range []string{"authorization-server-metadata-endpoint", "authorization-code-grant"} {
				if !passed(t, results, "authorization-server-"+scenario) {
					t.Errorf("%s did not pass", scenario)
				}
			}
		})
	}
}

func TestAccountsPassTheClientConformanceSuite(t *testing.T) {
	t.Parallel()
	needNode(t)
	scenarios := map[string][]string{
		"2025-03-26": {"auth/2025-03-26-oauth-metadata-backcompat", "auth/2025-03-26-oauth-endpoint-fallback"},
		"extension":  {"auth/client-credentials-basic", "auth/client-credentials-jwt"},
	}
	for revision, want := range map[string]int{legacy: 14, modern: 25} {
		scenarios[revision] = slices.DeleteFunc(requirements(t, revision).Client, func(s string) bool { return !strings.HasPrefix(s, "auth/") })
		if len(scenarios[revision]) != want {
			t.Errorf("%s has the scenarios %q, want %d", revision, scenarios[revision], want)
		}
	}
	for revision, names := range scenarios {
		for _, scenario := range names {
			t.Run(revision+"/"+scenario, func(t *testing.T) {
				args := []string{"client", "--command", program("conformanceclient"), "--scenario", scenario}
				if revision != "extension" {
					args = append(args, "--spec-version", revision)
				}
				if !passed(t, runSuite(t, args...), scenario) {
					t.Error("the scenario did not pass")
				}
			})
		}
	}
}
