package console

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// home leads to the first workspace, which is the default one if the browser may enter that.
func home(q *request) error {
	workspaces := q.browser.Workspaces()
	if workspaces == nil {
		return q.redirect("/sign-in", "")
	} else if slices.Contains(workspaces, identity.DefaultWorkspace) {
		return q.redirect("/w/"+identity.DefaultWorkspace, "")
	}
	return q.redirect("/w/"+workspaces[0], "")
}

func workspaceHome(q *request) error {
	if q.scope == nil {
		return q.redirect(q.within("/connect"), "")
	}
	return q.redirect(q.within("/servers"), "")
}

// next is where a sign-in leads, which can only be a page of a workspace.
func (q *request) next() string {
	if u, err := url.Parse(q.Form.Get("next")); err == nil && strings.HasPrefix(u.Path, "/w/") && path.Clean(u.Path) == u.Path {
		return (&url.URL{Path: u.Path, RawQuery: u.Query().Encode()}).String()
	}
	return "/"
}

// showSignIn also takes the first run's link, and the link to the provider. That is
// no form, since the content policy keeps forms from leading elsewhere.
func showSignIn(q *request) error {
	var err error
	switch query := q.query; {
	case q.r.Method != http.MethodGet:
	case query.Has("link"):
		if err = q.browser.UseLink(query.Get("link")); err == nil || q.browser.Workspaces() != nil {
			return q.redirect("/", "")
		}
	case q.browser.Workspaces() != nil:
		return q.redirect(q.next(), "")
	case query.Has("provider"):
		if err = q.browser.UseProvider("/sign-in?"+url.Values{"next": {q.next()}}.Encode(), false); err == nil {
			return nil
		}
	}
	if err != nil {
		q.reject("", err)
	}
	q.Form.values.Del("key")
	return show(q, "sign-in", "Sign in", q.SignIn.HasProvider())
}

func signInByKey(q *request) error {
	if q.Form.Get("key") == "" {
		return invalid.Field("key", "paste your key")
	}
	if err := q.browser.UseKey(q.Form.Get("key")); err != nil {
		return fmt.Errorf("key: %w", err)
	}
	return q.redirect(q.next(), "")
}

// signInAsAnother answers the button that a person gets whom no workspace lets in.
func signInAsAnother(q *request) error { return q.browser.UseProvider("/sign-in", true) }

func signOut(q *request) error {
	if err := q.browser.SignOut(); err != nil {
		return err
	}
	return q.redirect("/sign-in", "signed-out")
}

func showWorkspaces(q *request) error {
	return show(q, "workspaces", "Workspaces", paged(q, q.browser.Workspaces(), func(name string) string { return name }))
}

func createWorkspace(q *request) error {
	root, err := q.Admin.Root(q.Caller, "workspace.create")
	if err != nil {
		return err
	}
	created, err := root.CreateWorkspace(q.ctx, q.Form.Get("name"))
	if err != nil {
		return err
	}
	return q.redirect("/w/"+created.Name, "")
}
