package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// An invitation says whom a link was made for. It grants nothing: an account
// always goes to whoever is signed in at the gateway in that browser.
type invitation struct {
	Workspace string `json:"w"`
	Owner     string `json:"o"`
}

const invitationSeal seal[invitation] = "link"

// Link returns the page at which a caller connects an account on a server.
func (s *Service) Link(c *identity.Caller, server string) string {
	return s.Base + accountPath(c.Workspace, server) + "?for=" + invitationSeal.close(s, invitation{c.Workspace, c.Owner}, 24*time.Hour)
}

func accountPath(workspace, server string) string { return "/connect/" + workspace + "/" + server }

func (s *Service) self() oauth.Self {
	self := oauth.Self{RedirectURI: s.Base + "/oauth/callback"}
	if s.secure() {
		self.MetadataURL = s.Base + "/oauth/client.json"
	}
	return self
}

func (s *Service) ownDocument(w http.ResponseWriter, r *http.Request) {
	if !s.secure() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(oauth.MetadataDocument(s.self()))
}

// A connection is one caller's account on one server, whether it exists or not.
type connection struct {
	caller    *identity.Caller
	workspace *workspace.Workspace
	server    *fleet.Server
	owner     string // "" if the account is the workspace's
}

var errChanged = bad("invalid_request", "the server or your access has changed since this login began; open your link again").as(http.StatusConflict)

var errAdminOwnsNone = bad("access_denied", "each person connects their own account on this server, so it needs your client key").as(http.StatusForbidden)

// connectionOf checks that a caller may have an account on a server, or, if it
// is the workspace's, may manage that.
func (s *Service) connectionOf(c *identity.Caller, in, name string) (*connection, error) {
	w := s.registry().Get(in)
	if w == nil {
		return nil, bad("not_found", "there is no workspace named %.64q", in).as(http.StatusNotFound)
	}
	server := w.Gateway.Fleet.Server(name)
	switch {
	case server == nil || c.Role == identity.Client && !w.Gateway.MayUse(c, name):
		return nil, bad("not_found", "there is no server named %.64q", name).as(http.StatusNotFound)
	case server.Config().Disabled || server.Config().Problem != "":
		return nil, bad("not_found", "%s", server.Unavailable()).as(http.StatusConflict)
	case !server.TakesLogins():
		return nil, bad("not_found", "server %q takes no login: it is a command, or has credentials of its own", name).as(http.StatusNotFound)
	}
	if !server.Config().OAuth.Shared {
		if c.Role == identity.Admin && c.Member == "" {
			return nil, errAdminOwnsNone
		}
		return &connection{c, w, server, c.Owner}, nil
	} else if c.Role != identity.Admin && c.Owner != identity.LocalUser {
		return nil, bad("access_denied", "this server's account is the whole workspace's, so only an administrator can connect it, at %s", s.Base+accountPath(in, name)).as(http.StatusForbidden)
	}
	return &connection{c, w, server, ""}, nil
}

func (c *connection) login() (fleet.Login, bool) { return c.server.LoginOf(c.owner) }

// stands reports whether the server still takes the logins that it did.
func (c *connection) stands() bool {
	now := c.workspace.Gateway.Fleet.Server(c.server.Name)
	return now != nil && now.LoginAddress() == c.server.LoginAddress() && now.Config().OAuth.SameLogins(c.server.Config().OAuth)
}

func (c *connection) record(action string) audit.Record {
	r := audit.Record{Workspace: c.workspace.Name, Action: action, Caller: c.caller.Holder(), Key: c.caller.ID, Server: c.server.Name}
	if c.owner == "" {
		r.Detail = "The workspace's account."
	}
	return r
}

func (s *Service) disconnect(ctx context.Context, c *connection) error {
	if _, connected := c.login(); !connected {
		return nil
	}
	return s.registry().Disconnect(ctx, c.record("account.disconnect"), c.workspace, fleet.LoginKey{Owner: c.owner, Server: c.server.Name})
}

// An Account is the answer of /oauth/accounts/{server}.
type Account struct {
	Connected bool      `json:"connected"`
	Since     time.Time `json:"since,omitzero"`
	Link      string    `json:"link"`

	Failed *FailedLogin `json:"failed,omitempty"`
}

// A FailedLogin says when and why. The latest is stored, for a terminal that waits on the browser.
type FailedLogin struct {
	At  time.Time `json:"at"`
	Why string    `json:"why"`
}

func (c *connection) failure() store.Secret[*FailedLogin] {
	return store.Secret[*FailedLogin]{Workspace: c.workspace.Name, Server: c.server.Name, Kind: "failed login", Name: c.owner}
}

// accountOfKey lets a terminal that has a client key see or end its account.
func (s *Service) accountOfKey(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if err := s.serveAccount(w, r); err != nil {
		f := s.faultOf(r, err)
		w.Header().Set("Content-Type", "application/problem+json") // as the API's errors are
		reply(w, f.status, map[string]any{"status": f.status, "title": http.StatusText(f.status), "detail": f.Description})
	}
}

func (s *Service) serveAccount(w http.ResponseWriter, r *http.Request) (err error) {
	caller := identity.Builtin("no-auth", identity.Client)
	if !s.Open {
		if caller, err = s.Admin.Authenticate(r, identity.Client); err != nil {
			return bad("invalid_token", "%v", err).as(http.StatusUnauthorized)
		}
	}
	c, err := s.connectionOf(caller, caller.Workspace, r.PathValue("server"))
	if err == nil && r.Method == http.MethodDelete {
		err = s.disconnect(r.Context(), c)
	}
	if err == nil && r.URL.Query().Has("check") { // that a login could be made
		err = c.explain(c.server.Logins().Offered(r.Context()))
	}
	if err != nil {
		return err
	}
	failed, err := c.failure().Read(r.Context(), s.store())
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	login, connected := c.login()
	reply(w, http.StatusOK, Account{connected, login.Since, s.Link(caller, c.server.Name), failed})
	return nil
}

// visitor returns whom the browser is signed in as, for the accounts on a server, or nil.
func (v *visit) visitor(in, server string) (*identity.Caller, error) {
	if v.Open {
		return identity.Builtin("local", identity.Client), nil
	}
	c, err := v.keyHolder()
	if err != nil {
		return nil, err
	}
	admin := v.holderOf(v.session.Admin)
	if w := v.registry().Get(in); w != nil {
		if s := w.Gateway.Fleet.Server(server); s != nil && s.Config().OAuth.Shared {
			return firstIn(in, admin, c, v.person(in)), nil
		}
	}
	return firstIn(in, c, v.person(in), admin), nil
}

// connection returns the one that the page is about. If the browser is not
// signed in as the right person, it shows the page that asks for that and returns nil.
func (v *visit) connection() (*connection, error) {
	in, name := v.r.PathValue("ws"), v.r.PathValue("server")
	var invited invitation
	if text := v.r.URL.Query().Get("for"); text != "" {
		var err error
		if invited, err = invitationSeal.open(v.Service, text); err != nil || invited.Workspace != in {
			return nil, bad("invalid_request", "this link has expired or was changed; your client's gateway_status tool gives a new one")
		}
	}
	caller, err := v.visitor(in, name)
	var c *connection
	if caller != nil {
		c, err = v.connectionOf(caller, in, name)
	}
	if caller != nil && invited.Owner != "" && invited.Owner != caller.Owner && (c == nil && caller.Role == identity.Client || c != nil && c.owner != "") {
		err = bad("access_denied", "this link was made for someone else; if another person sent it to you, close this page").as(http.StatusForbidden)
		v.Admin.RecordRefusal(caller, "account.connect", err)
	}
	if c != nil && err == nil {
		return c, nil
	}
	status, p := http.StatusOK, page{
		Title: "Sign in to the gateway", Text: []string{"First show who you are, so that the account you connect becomes yours and nobody else's."},
		Action: v.Base + v.r.URL.RequestURI(), KeyLabel: "Your key for this gateway", Buttons: []pair{{"Continue", "connect"}},
	}
	if v.settings.Load().provider != nil {
		p.KeyLabel, p.Buttons = "Your key, if you use one", []pair{{"Continue", "sign-in"}}
	}
	if err != nil {
		f := v.faultOf(v.r, err)
		status, p.Problem = f.status, Sentence(f.Description)
	}
	v.show(status, p)
	return nil, nil
}

func (v *visit) showAccount() error {
	c, err := v.connection()
	if c == nil {
		return err
	}
	p := page{
		Title: "Connect your " + c.server.Name + " account", Action: v.Base + v.r.URL.RequestURI(),
		Text:    []string{"Your clients' calls to this server will then be made with that account. Nobody else can use it."},
		Facts:   []pair{{"Server", c.server.Origin()}, {"Workspace", c.workspace.Name}, {"Signed in as", c.caller.Holder()}},
		Buttons: []pair{{"Connect", "connect"}},
	}
	if c.owner == "" {
		p.Title, p.Text = "Connect the workspace's "+c.server.Name+" account", nil
		p.Warning = "Everyone who may use this server will act with the account that you connect."
	}
	if login, connected := c.login(); connected {
		p.Facts = append(p.Facts, pair{"Connected", login.Since.UTC().Format("2 January 2006, 15:04 UTC")})
		p.Buttons = []pair{{"Connect again", "connect"}, {"Disconnect", "disconnect"}}
	}
	v.show(http.StatusOK, p)
	return nil
}

func (v *visit) changeAccount() error {
	do := v.r.PostFormValue("do")
	if (do == "sign-in" || do == "switch") && v.r.PostFormValue("key") == "" && v.settings.Load().provider != nil {
		return v.toProvider(trip{Path: v.r.URL.RequestURI()}, v.session.Person != "" || do == "switch")
	}
	c, err := v.connection()
	switch {
	case c == nil:
		return err
	case v.r.PostFormValue("key") != "": // the person has yet to see what they would connect
		v.redirect(v.Base + v.r.URL.RequestURI())
	case do == "disconnect":
		if err = v.disconnect(v.r.Context(), c); err == nil {
			v.show(http.StatusOK, page{Title: "Disconnected", Text: []string{"The gateway no longer has that account on " + c.server.Name + "."}, Link: v.consoleLink(c)})
		}
	default:
		var to string
		if to, err = c.server.Logins().Begin(v.r.Context(), c.owner, v.self(), v.session.Browser); err == nil {
			v.redirect(to)
		}
	}
	return v.failed(c, err)
}

func (v *visit) consoleLink(c *connection) *pair {
	if !v.hasConsole {
		return nil
	}
	return &pair{"Go to the console", v.Base + "/w/" + c.workspace.Name + "/connect"}
}

// failed is explain, and lets a waiting terminal know.
func (v *visit) failed(c *connection, err error) error {
	err = c.explain(err)
	if f, ok := errors.AsType[*fault](err); ok {
		_ = v.store().Write(v.r.Context(), func(tx *store.Tx) error { // the page says it in any case
			return c.failure().Put(tx, &FailedLogin{time.Now(), f.Description}, time.Now().Add(time.Hour))
		})
	}
	return err
}

// explain passes on why a server or its authorization server refused.
func (c *connection) explain(err error) error {
	if errors.Is(err, account.ErrNotOAuth) {
		return bad("not_found", "server %q does not offer a login", c.server.Name).as(http.StatusNotFound)
	} else if _, ok := errors.AsType[*failure.Failure](err); ok {
		return bad("access_denied", "%s", c.server.Explain(err).Describe(c.server.Name)).as(http.StatusBadGateway)
	}
	return err
}

func (v *visit) backFromUpstream() error {
	ctx, q := v.r.Context(), v.r.URL.Query()
	pending, err := account.Take(ctx, v.store(), q.Get("state"), v.session.Browser)
	if errors.Is(err, account.ErrUnknownState) {
		return bad("invalid_request", "this login has expired, or was not begun in this browser (its state is unknown); open your link again")
	} else if err != nil {
		return err
	}
	caller, _ := v.visitor(pending.Workspace, pending.Server)
	if caller == nil {
		return bad("access_denied", "you no longer have access to the gateway").as(http.StatusForbidden)
	}
	c, err := v.connectionOf(caller, pending.Workspace, pending.Server)
	if err != nil || c.owner != pending.Owner {
		return cmp.Or(err, error(errChanged))
	}
	save, err := c.server.Logins().Finish(ctx, pending, q)
	if err != nil {
		return v.failed(c, err)
	}
	err = v.registry().Change(ctx, c.record("account.connect"), func(e *workspace.Edit) error {
		again, _ := v.visitor(pending.Workspace, pending.Server)
		if again == nil || v.registry().Get(pending.Workspace) != c.workspace || !c.stands() {
			return errChanged
		}
		login := fleet.Login{Address: c.server.LoginAddress(), Holder: caller.Holder(), Since: time.Now().UTC()}
		return errors.Join(save(e.Tx), e.SetLogin(c.workspace, fleet.LoginKey{Owner: c.owner, Server: c.server.Name}, &login))
	})
	if err == nil {
		v.show(http.StatusOK, page{Title: "Connected", Text: []string{"The tools of " + c.server.Name + " are on their way to your clients. You can close this page."}, Link: v.consoleLink(c)})
	}
	return err
}
