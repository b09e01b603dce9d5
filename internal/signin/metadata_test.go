package signin_test

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

const (
	resourcePath = "/.well-known/oauth-protected-resource"
	serverPath   = "/.well-known/oauth-authorization-server"
)

func TestTheOfficialClientGetsInFromTheBareURL(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	for _, endpoint := range []string{g.URL + "/mcp", g.URL + "/mcp/", g.URL + "/mcp/a", strings.Replace(g.URL, "127.0.0.1", "localhost", 1) + "/mcp"} {
		b := browsertest.New()
		handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
			DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{callback}}},
			RedirectURL:                     callback, Client: b.Client, RequestRefreshToken: true,
			AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
				p, err := b.Open(args.URL)
				if err == nil {
					p, err = b.Submit(p, url.Values{"key": {g.Key}})
				}
				if err != nil {
					return nil, err
				}
				q := p.URL.Query()
				return &auth.AuthorizationResult{Code: q.Get("code"), State: q.Get("state"), Iss: q.Get("iss")}, nil
			},
		})
		must(t, err)
		transport := &mcp.StreamableClientTransport{Endpoint: endpoint, OAuthHandler: handler, HTTPClient: b.Client}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		must(t, err)
		if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) < 2 {
			t.Errorf("%s lists %v, %v", endpoint, list, err)
		}
		session.Close()
	}
}

// startBehindProxy stands in for gatewaytest.Start, which would call the public URL.
func startBehindProxy(t *testing.T, publicURL string) *gateway {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address, file := free.Addr().String(), filepath.Join(t.TempDir(), "config.yaml")
	must(t, errors.Join(free.Close(), os.WriteFile(file, []byte(otherClient), 0o600)))
	g := &gateway{Gateway: &gatewaytest.Gateway{URL: "http://" + address}, t: t, client: "other"}
	args := []string{"serve", "--config", file, "--data", t.TempDir(), "--listen", address, "--public-url", publicURL}
	var serving sync.WaitGroup
	serving.Go(func() { equal(t, cli.Run(t.Context(), args, strings.NewReader(""), &g.Stdout, &g.Stdout), 0) })
	t.Cleanup(serving.Wait)
	mcptest.Eventually(t, "the gateway serves", func() bool { return strings.Contains(g.Stdout.String(), publicURL) })
	return g
}

func TestMetadataNamesTheURLThatTheClientUsed(t *testing.T) {
	t.Parallel()
	// A proxy takes its prefix off, and passes on the well-known paths at its root.
	for _, prefix := range []string{"", "/tools/gateway", "/m"} {
		base := "https://gateway.example" + prefix
		g := startBehindProxy(t, base+"/mcp")
		for _, path := range []string{"/mcp", "/mcp/", "/mcp/a", "/mcp/unknown"} {
			equal(t, g.do("POST", path, "").header.Get("WWW-Authenticate"), `Bearer resource_metadata="`+base+resourcePath+path+`"`)
			for _, at := range []string{path, prefix + path} {
				m := g.do("GET", resourcePath+at, "", "Host", "gateway.example")
				equal(t, m.Text("resource")+" "+m.Text("authorization_servers 0"), base+path+" "+base)
			}
		}
		equal(t, g.do("GET", resourcePath+"/api", "").status, 404)
		m := g.do("GET", serverPath+prefix, "")
		equal(t, m.Text("issuer")+" "+m.Text("token_endpoint"), base+" "+base+"/oauth/token")
		m.Want(t, "code_challenge_methods_supported", `["S256"]`)

		consent := g.do("GET", g.authorizePath(params{"resource": "HTTPS://Gateway.Example:443" + prefix + "/mcp"}), "")
		equal(t, consent.status, 200)
		contains(t, consent.header.Get("Set-Cookie"), "__Host-mcp-gateway-session-")
		contains(t, consent.header.Get("Set-Cookie"), "; HttpOnly; Secure; SameSite=Lax")
		contains(t, g.do("GET", g.authorizePath(params{"resource": g.URL + "/mcp"}), "").header.Get("Location"), "error=invalid_target")
	}
}

func TestAnOpenGatewayInvitesNoSignIn(t *testing.T) {
	t.Parallel()
	equal(t, start(t, "", "--no-auth").do("GET", resourcePath+"/mcp", "").status, 404)
}
