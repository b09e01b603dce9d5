package signin

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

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
