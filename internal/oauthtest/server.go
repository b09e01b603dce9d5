// Package oauthtest runs an MCP server that wants OAuth, and its authorization
// server, on loopback.
package oauthtest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// The pre-registered client, which may use any redirect URI and any grant.
const (
	ClientID     = "registered-client"
	ClientSecret = "registered-secret"
)

// Options adjust a Server. The zero value is a well-behaved modern server.
type Options struct {
	Legacy         bool          // keep sessions, as before revision 2026-07-28
	OpenLists      bool          // ask for a token only in tools/call
	SameOrigin     bool          // serve both on one port, so that one allow entry covers them
	NoRegistration bool          // know only the pre-registered client
	Lifetime       time.Duration // of an access token, in whole seconds; the default is an hour
}

// Counts say how many requests of each kind have come.
type Counts struct{ Registrations, Authorizations, Exchanges, Refreshes, ServiceTokens, Revocations, Calls int }

// A Server has three tools. "whoami" answers with the user's name, "echo_token"
// with the token, and "write", which needs the scope "write" as well as "read",
// with "written".
type Server struct {
	URL    string // the MCP endpoint, which is also its resource identifier
	Issuer string

	opts Options

	mu        sync.Mutex
	user      string
	counts    Counts
	intercept map[string]http.HandlerFunc
	clients   map[string][]string // redirect URIs
	codes     map[string]*grant
	access    map[string]access
	refresh   map[string]*grant
}

// Start runs a server until the test ends. Its user is "first".
func Start(t testing.TB, opts Options) *Server {
	s := &Server{
		opts: opts, user: "first", intercept: map[string]http.HandlerFunc{},
		clients: map[string][]string{}, codes: map[string]*grant{}, access: map[string]access{}, refresh: map[string]*grant{},
	}
	resource, provider := http.NewServeMux(), http.NewServeMux()
	home := s.listen(t, resource)
	s.URL, s.Issuer = home+"/mcp", home
	if opts.SameOrigin {
		provider = resource
	} else {
		s.Issuer = s.listen(t, provider)
	}
	resource.Handle("/mcp", s.protect(home, s.tools(t)))
	resource.HandleFunc("GET /.well-known/oauth-protected-resource/mcp", func(w http.ResponseWriter, _ *http.Request) {
		Reply(w, http.StatusOK, Fields{"resource": s.URL, "authorization_servers": []string{s.Issuer}})
	})
	provider.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		Reply(w, http.StatusOK, s.Metadata())
	})
	provider.Handle("POST /register", s.locked(s.register))
	provider.Handle("GET /authorize", s.locked(s.authorize))
	provider.Handle("POST /token", s.locked(s.token))
	provider.Handle("POST /revoke", s.locked(s.revoke))
	return s
}

type passedKey struct{}

func (s *Server) listen(t testing.TB, mux *http.ServeMux) string {
	return mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var h http.HandlerFunc
		s.with(func() { h = s.intercept[r.URL.Path] })
		if h == nil {
			h = mux.ServeHTTP
		}
		h(w, r.WithContext(context.WithValue(r.Context(), passedKey{}, mux)))
	}))
}

func (s *Server) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) locked(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.with(func() { h(w, r) }) }
}

// Intercept has h answer for a path, such as "/token". Nil ends that.
func (s *Server) Intercept(path string, h http.HandlerFunc) { s.with(func() { s.intercept[path] = h }) }

// Pass hands an intercepted request to its usual handler.
func Pass(w http.ResponseWriter, r *http.Request) {
	r.Context().Value(passedKey{}).(http.Handler).ServeHTTP(w, r)
}

// SetUser says who logs in from now on.
func (s *Server) SetUser(name string) { s.with(func() { s.user = name }) }

// Expire ends all access tokens. Their refresh tokens still work.
func (s *Server) Expire() { s.with(func() { clear(s.access) }) }

// Revoke ends all grants.
func (s *Server) Revoke() { s.with(func() { clear(s.access); clear(s.refresh) }) }

// ForgetClients ends all dynamic registrations.
func (s *Server) ForgetClients() { s.with(func() { clear(s.clients) }) }

// Counts returns the counts so far.
func (s *Server) Counts() (c Counts) {
	s.with(func() { c = s.counts })
	return c
}

// Allow returns the allow entries for the MCP server and the authorization server.
func (s *Server) Allow() []string {
	return []string{strings.TrimSuffix(strings.TrimPrefix(s.URL, "http://"), "/mcp"), strings.TrimPrefix(s.Issuer, "http://")}
}

// Guard returns a guard that admits the servers, and nothing else that is private.
func Guard(servers ...*Server) (g egress.Guard) {
	for _, s := range servers {
		for _, entry := range s.Allow() {
			g.Allow = append(g.Allow, egress.MustParseAllow(entry))
		}
	}
	return g
}

// Visit plays the browser at an authorization URL, and returns where it is sent back to.
func (s *Server) Visit(t testing.TB, authorizationURL string) *url.URL {
	t.Helper()
	client := Guard(s).Client()
	defer client.CloseIdleConnections()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if !strings.HasPrefix(authorizationURL, s.Issuer+"/") {
		t.Fatalf("%q is not at %s", authorizationURL, s.Issuer)
	}
	resp, err := client.Get(authorizationURL)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	back, err := resp.Location()
	if err != nil {
		t.Fatalf("the login page answered %s", resp.Status)
	}
	return back
}

// Fields are a JSON object.
type Fields map[string]any

// Reply answers with a JSON object.
func Reply(w http.ResponseWriter, status int, body Fields) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) tools(t testing.TB) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "protected", Version: "1"}, nil)
	t.Cleanup(func() {
		for session := range server.Sessions() { // which a client without a token could not end
			session.Close()
		}
	})
	for name, answer := range map[string]func(http.Header) string{
		"whoami":     func(h http.Header) string { return h.Get("X-User") },
		"echo_token": func(h http.Header) string { return "token " + strings.TrimPrefix(h.Get("Authorization"), "Bearer ") },
		"write":      func(http.Header) string { return "written" },
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: Fields{"type": "object"}}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.with(func() { s.counts.Calls++ })
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(req.Extra.Header)}}}, nil
		})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: !s.opts.Legacy})
}

func (s *Server) protect(home string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Method string
			Params struct{ Name string }
		}
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &message)
		r.Body = io.NopCloser(bytes.NewReader(body))
		token, sent := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		var a access
		s.with(func() {
			if a = s.access[token]; a.grant != nil && a.revoked {
				a = access{}
			}
		})
		challenge := func(status int, code, scope string) {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error=%q, scope=%q, resource_metadata="%s/.well-known/oauth-protected-resource/mcp"`, code, scope, home))
			Reply(w, status, Fields{"error": code})
		}
		switch {
		case s.opts.OpenLists && !sent && message.Method != "tools/call":
			next.ServeHTTP(w, r)
		case time.Now().After(a.expires):
			challenge(http.StatusUnauthorized, "invalid_token", "read")
		case message.Params.Name == "write" && !slices.Contains(a.scopes, "write"):
			challenge(http.StatusForbidden, "insufficient_scope", "write")
		default:
			r.Header.Set("X-User", a.user)
			next.ServeHTTP(w, r)
		}
	}
}
