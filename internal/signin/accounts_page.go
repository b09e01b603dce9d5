package signin

import (
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// An invitation says whom a link was made for. It grants nothing: an account
// always goes to whoever is signed in at the gateway in that browser.
type invitation struct {
	Workspace string `json:"w"`
	Owner     string `json:"o"`
}

// excludes reports whether the link was made for someone else. An administrator may
// follow any link to the workspace's account. The connection is nil if it was refused.
func (i invitation) excludes(caller *identity.Caller, c *connection) bool {
	switch {
	case i.Owner == "" || i.Owner == caller.Owner:
		return false
	case c == nil:
		return caller.Role == identity.Client
	}
	return c.owner != ""
}

const invitationSeal seal[invitation] = "link"

// Link returns the page at which a caller connects an account on a server.
func (s *Service) Link(c *identity.Caller, server string) string {
	return s.Base + accountPath(c.Workspace, server) + "?for=" + invitationSeal.close(s, invitation{c.Workspace, c.Owner}, 24*time.Hour)
}

func accountPath(workspace, server string) string { return "/connect/" + workspace + "/" + server }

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
	if caller != nil && invited.excludes(caller, c) {
		err = bad("access_denied", "this link was made for someone else; if another person sent it to you, close this page").as(http.StatusForbidden)
		v.Admin.RecordRefusal(caller, "account.connect", err)
	}
	if c != nil && err == nil {
		return c, nil
	}
	v.askWho(err)
	return nil, nil
}

// askWho shows the form that signs a browser in, and why it is needed again unless that is nil.
func (v *visit) askWho(err error) {
	status, p := http.StatusOK, page{
		Title: "Sign in to the gateway", Text: []string{"First show who you are, so that the account you connect becomes yours and nobody else's."},
		Action: v.Base + v.r.URL.RequestURI(), KeyLabel: "Your key for this gateway", Buttons: []pair{{"Continue", "connect"}},
	}
	if v.HasProvider() {
		p.KeyLabel, p.Buttons = "Your key, if you use one", []pair{{"Continue", "sign-in"}}
	}
	if err != nil {
		f := v.faultOf(v.r, err)
		status, p.Problem = f.status, Sentence(f.Description)
	}
	v.show(status, p)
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
	if (do == "sign-in" || do == "switch") && v.r.PostFormValue("key") == "" && v.HasProvider() {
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
