// Package signin lets people and workloads in without handing out keys, and lets
// people connect their own accounts on upstream servers.
//
// Towards clients the gateway is an OAuth authorization server. What a person
// consents to becomes a key with no secret, for which tokens stand. So a sign-in
// is listed, limited, recorded and revoked as any key is.
package signin

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// A Service serves the sign-in pages and endpoints. It needs Configure before use.
type Service struct {
	// Base is the gateway's URL, with no slash at the end. It is also the issuer.
	Base string
	// Open means that whoever reaches the gateway is the local user.
	Open  bool
	Admin *admin.Service
	Log   *slog.Logger

	settings  atomic.Pointer[settings]
	documents cache[string, *client] // by ID
	tokens    cache[[sha256.Size]byte, token]
	throttle  throttle
}

// settings are the file's, and what has been fetched because of them.
type settings struct {
	config.SignIn
	egress    config.Egress
	client    *http.Client // for clients' metadata documents
	provider  *provider    // nil without one
	workloads *workloads
}

// Configure applies a config file. If its sign-in settings have changed, workloads'
// open streams end.
func (s *Service) Configure(cfg *config.Config) {
	old := s.settings.Load()
	if old != nil && reflect.DeepEqual(old.SignIn, cfg.SignIn) && old.egress.Equal(cfg.Egress) {
		return
	}
	next := &settings{SignIn: cfg.SignIn, egress: cfg.Egress, client: cfg.Egress.Guard(config.Server{}).Client()}
	next.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if p := cfg.SignIn.Provider; p != nil {
		next.provider = &provider{*p, newIssuer(p.Issuer, "", cfg.Egress, s.Log)}
	}
	next.workloads = newWorkloads(cfg, s.Log)
	s.settings.Store(next)
	old.close()
}

// Close lets go of the connections to providers.
func (s *Service) Close() { s.settings.Load().close() }

func (s *settings) close() {
	if s == nil {
		return
	}
	s.workloads.end()
	if s.client.CloseIdleConnections(); s.provider != nil {
		s.provider.guarded.CloseIdleConnections()
	}
}

// Register adds the routes.
func (s *Service) Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /.well-known/oauth-protected-resource", s.resourceMetadata)
	mux.HandleFunc("GET /.well-known/oauth-protected-resource/{path...}", s.resourceMetadata)
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", s.serverMetadata)
	if prefix := s.pathPrefix(); prefix != "" {
		mux.HandleFunc("GET /.well-known/oauth-authorization-server"+prefix, s.serverMetadata)
	}
	mux.Handle("POST /oauth/register", s.endpoint(s.register))
	mux.Handle("POST /oauth/token", s.endpoint(s.token))
	mux.Handle("POST /oauth/revoke", s.endpoint(s.revoke))
	mux.Handle("GET /oauth/authorize", s.page((*visit).askConsent))
	mux.Handle("POST /oauth/authorize", s.page((*visit).takeConsent))
	mux.Handle("GET /oauth/signed-in", s.page((*visit).backFromProvider))
	s.RegisterAccounts(mux)
}

// RegisterAccounts adds only the routes for accounts on upstream servers.
func (s *Service) RegisterAccounts(mux *http.ServeMux) {
	mux.HandleFunc("GET /oauth/client.json", s.ownDocument)
	mux.Handle("GET /connect/{ws}/{server}", s.page((*visit).showAccount))
	mux.Handle("POST /connect/{ws}/{server}", s.page((*visit).changeAccount))
	mux.Handle("GET /oauth/callback", s.page((*visit).backFromUpstream))
	mux.Handle("GET /oauth/accounts/{server}", http.HandlerFunc(s.accountOfKey))
	mux.Handle("DELETE /oauth/accounts/{server}", http.HandlerFunc(s.accountOfKey))
}

func (s *Service) registry() *workspace.Registry { return s.Admin.Registry }
func (s *Service) store() *store.Store           { return s.Admin.Registry.Store }
func (s *Service) secure() bool                  { return strings.HasPrefix(s.Base, "https://") }

// pathPrefix is the path under which a proxy serves the gateway, or "".
func (s *Service) pathPrefix() string {
	_, rest, _ := strings.Cut(s.Base, "://")
	if i := strings.IndexByte(rest, '/'); i >= 0 {
		return rest[i:]
	}
	return ""
}

// A seal is a kind of value that the gateway hands out and gets back. A value
// opens only as its own kind, at this gateway's URL, and until it expires.
type seal[T any] string

type sealed[T any] struct {
	Value   T     `json:"v"`
	Expires int64 `json:"e"`
}

func (kind seal[T]) close(s *Service, value T, lifetime time.Duration) string {
	encoded, _ := json.Marshal(sealed[T]{value, time.Now().Add(lifetime).UnixMilli()}, wire.AsSent) // of strings and numbers
	return s.store().Vault.Seal(encoded, []byte(string(kind)+" "+s.Base))
}

func (kind seal[T]) open(s *Service, text string) (T, error) {
	opened, err := kind.unseal(s, text)
	return opened.Value, err
}

func (kind seal[T]) unseal(s *Service, text string) (opened sealed[T], err error) {
	if encoded, ok := s.store().Vault.Unseal(text, []byte(string(kind)+" "+s.Base)); !ok || json.Unmarshal(encoded, &opened) != nil {
		return sealed[T]{}, fmt.Errorf("the %s was not issued by this gateway", kind)
	} else if time.Now().UnixMilli() >= opened.Expires {
		return sealed[T]{}, fmt.Errorf("the %s has expired", kind)
	}
	return opened, nil
}
