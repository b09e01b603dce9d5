package fleet

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/inspect"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// authorize gives a remote server its HTTP client, which carries an account's token if there is one.
func (s *Server) authorize(rules config.Egress) {
	if s.common != nil {
		s.client, s.oauth = s.common.client, s.common.oauth
	} else {
		s.client = rules.Guard(s.config).Client()
	}
	if s.common == nil && s.config.MayUseOAuth() {
		s.oauth = account.NewServer(account.Options{
			Store: s.fleet.store, Workspace: s.fleet.workspace, Server: s.Name, Address: s.loginAddress,
			URL: s.config.URL, Settings: s.config.OAuth, Client: s.client, Refreshes: &s.fleet.refreshes,
		})
	}
	if s.oauth == nil {
		s.transport = s.client
		return
	}
	s.transport = &http.Client{Transport: s.oauth.Anonymous()}
	login, connected := s.LoginOf(s.owner)
	if s.config.OAuth.IsService() || connected && (s.owner != "" || s.config.OAuth.Shared) {
		s.login, s.account = login, s.oauth.Account(s.owner)
		s.transport.Transport = s.account
	}
}

// loginChanged reports whether the workspace's account is another than the server began with.
func (s *Server) loginChanged() bool {
	login, _ := s.LoginOf("")
	return s.TakesLogins() && s.config.OAuth.Shared && login != s.login
}

// Explain classifies an error from the server or its authorization server.
func (s *Server) Explain(err error) *failure.Failure {
	f := explain(s.target, err)
	if f != nil {
		f.Detail = s.tokens().Text(f.Detail)
	}
	return f
}

// diagnose is Explain, and reports whether a login would help. If one is needed
// but cannot be made, the failure says why.
func (s *Server) diagnose(err error) (f *failure.Failure, needsLogin bool) {
	f = s.Explain(err)
	switch {
	case f == nil || f.Reason != failure.AuthRequired || !s.TakesLogins():
		return f, false
	case s.account != nil:
		return f, errors.Is(err, account.ErrLoginNeeded)
	}
	switch why := s.oauth.Offered(s.current); {
	case why == nil:
		s.askedForLogin.Store(true)
		return f, true
	case errors.Is(why, account.ErrNotOAuth) || s.current.Err() != nil:
		return f, false
	default:
		return s.Explain(why), false
	}
}

// MayAskForLogin reports whether the server is known to want one, now or again.
func (s *Server) MayAskForLogin() bool {
	return s.TakesLogins() && (s.account != nil || s.askedForLogin.Load())
}

// NeedsLogin reports whether the server is in that state.
func (s *Server) NeedsLogin() bool { return s.health.Load().state == NeedsLogin }

func (s *Server) loginSentence(f *failure.Failure) string {
	switch {
	case s.account != nil:
		return fmt.Sprintf("Server %q needs a new login (%s).", s.Name, f.Detail)
	case s.config.OAuth.Shared:
		return fmt.Sprintf("Server %q needs a login, which serves the whole workspace.", s.Name)
	}
	return fmt.Sprintf("Server %q needs a login, which each person makes with their own account.", s.Name)
}

// MaskCredentials hides the server's credentials and tokens, and so suits all that it says.
func (s *Server) MaskCredentials(o wire.Object) wire.Object {
	return s.credentials.Object(s.tokens().Object(o))
}

// tokens masks those of the server's account. Without one it is nil, and masks nothing.
func (s *Server) tokens() *inspect.Masker {
	if s.account == nil {
		return nil
	}
	return s.account.Masker()
}
