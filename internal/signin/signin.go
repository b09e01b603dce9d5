// Package signin lets people and workloads in without handing out keys, and lets
// people connect their own accounts on upstream servers.
//
// Towards clients the gateway is an OAuth authorization server. What a person
// consents to becomes a key with no secret, for which tokens stand. So a sign-in
// is listed, limited, recorded and revoked as any key is.
package signin

import (
	"crypto/sha256"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// now is the clock of all that expires here, which tests move.
var now = time.Now

// A Service serves the sign-in pages and endpoints. It needs Configure before use.
type Service struct {
	// Base is the gateway's URL, with no slash at the end. It is also the issuer.
	Base string
	// Open means that whoever reaches the gateway is the local user.
	Open  bool
	Admin *admin.Service
	Log   *slog.Logger

	hasConsole bool
	settings   atomic.Pointer[settings]
	tokens     cache[[sha256.Size]byte, token]
	// Apart, so that a flood of one kind leaves the others alone.
	registrations, documentFetches, failedSignIns throttle
}

// settings are the file's, and what has been fetched because of them.
type settings struct {
	config.SignIn
	egress    config.Egress
	client    *http.Client            // for clients' metadata documents
	documents cache[string, document] // by client ID
	provider  *provider               // nil without one
	workloads *workloads
}

// Configure applies a config file. If its workloads or egress rules have changed,
// workloads' calls and streams end.
func (s *Service) Configure(cfg *config.Config) {
	old := s.settings.Load()
	sameEgress := old != nil && old.egress.Equal(cfg.Egress)
	if sameEgress && reflect.DeepEqual(old.SignIn, cfg.SignIn) {
		return
	}
	next := &settings{SignIn: cfg.SignIn, egress: cfg.Egress, client: cfg.Egress.Guard(config.Server{}).Client()}
	next.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if p := cfg.SignIn.Provider; p != nil {
		next.provider = &provider{*p, newIssuer(p.Issuer, "", cfg.Egress, s.Log)}
	}
	if sameEgress && reflect.DeepEqual(old.Workloads, next.Workloads) {
		next.workloads = old.workloads
	} else {
		next.workloads = newWorkloads(cfg, s.Log)
	}
	s.settings.Store(next)
	old.close(next.workloads)
}

// Close lets go of the connections to providers.
func (s *Service) Close() { s.settings.Load().close(nil) }

func (s *settings) close(kept *workloads) {
	if s == nil {
		return
	}
	if s.workloads != kept {
		s.workloads.end()
	}
	s.client.CloseIdleConnections()
	if s.provider != nil {
		s.provider.guarded.CloseIdleConnections()
	}
}

// Register adds the routes.
func (s *Service) Register(mux *http.ServeMux) {
	s.hasConsole = true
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
	mux.HandleFunc("GET /oauth/accounts/{server}", s.accountOfKey)
	mux.HandleFunc("DELETE /oauth/accounts/{server}", s.accountOfKey)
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
