package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

// A request is one for a page. What it exports is for the templates.
type request struct {
	*Console
	w         http.ResponseWriter
	r         *http.Request
	ctx       context.Context
	query     url.Values
	browser   *signin.Browser
	status    int
	scope     *admin.Scope // nil unless the caller administers the workspace
	attention *admin.Attention

	Caller    *identity.Caller // nil if nobody is signed in
	Workspace string           // "" outside of one
	Form      *form
}

var (
	errSignedOut = errors.New("nobody is signed in")
	errNoPage    = &admin.Error{Status: http.StatusNotFound, Message: "there is no such page"}
)

func (q *request) enterSignedIn() error {
	if workspaces := q.browser.Workspaces(); workspaces != nil {
		q.Caller = q.browser.Caller(workspaces[0])
	}
	if q.Caller == nil {
		return errSignedOut
	}
	return nil
}

// enterAsMember does not say whether another's workspace exists.
func (q *request) enterAsMember() (err error) {
	name := q.r.PathValue("ws")
	q.Caller = q.browser.Caller(name)
	if q.Caller == nil {
		if err := q.enterSignedIn(); err != nil {
			return err
		}
	}
	if q.Caller.Role == identity.Admin {
		q.scope, err = q.Admin.In(q.Caller, name, "console")
	} else if q.Caller.Workspace != name {
		err = q.forbid("you are not a member of that workspace")
	}
	if err == nil {
		q.Workspace = name
	}
	return err
}

func (q *request) enterAsAdmin() error {
	if err := q.enterAsMember(); err != nil || q.scope != nil {
		return err
	}
	return q.forbid("this page is for the workspace's administrators")
}

func (q *request) forbid(why string) error {
	err := &admin.Error{Status: http.StatusForbidden, Message: why}
	q.Admin.RecordRefusal(q.Caller, "console", err)
	return err
}

// statusOf returns that of an error that may be shown, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*admin.Error](err); ok {
		return e.Status
	} else if _, ok := errors.AsType[*invalid.Error](err); ok {
		return http.StatusBadRequest
	}
	return signin.Status(err)
}

// shown returns an error as it may be shown. One that is not the person's goes to the log.
func (q *request) shown(err error) error {
	if statusOf(err) != 0 {
		return err
	} else if q.ctx.Err() == nil {
		q.Log.Error("a console request failed", "path", q.r.Pattern, "error", err)
	}
	return &admin.Error{Status: http.StatusInternalServerError, Message: "the request failed; the gateway's log says why"}
}

// reject notes in the form what is wrong with the fields under a prefix.
func (q *request) reject(prefix string, err error) {
	err = q.shown(err)
	q.status = statusOf(err)
	q.Form.blame(prefix, err)
}

func (q *request) fail(err error) {
	if errors.Is(err, errSignedOut) {
		next := url.Values{"next": {q.r.URL.RequestURI()}}
		_ = q.redirect("/sign-in?"+next.Encode(), "")
		return
	}
	err = q.shown(err)
	q.status, q.Form = statusOf(err), &form{}
	if show(q, "error", http.StatusText(q.status), signin.Sentence(err.Error())) != nil {
		http.Error(q.w, err.Error(), q.status)
	}
}

// notices are what a page can be asked to say has been done. A link can only
// choose among them, and so cannot put words in the gateway's mouth.
var notices = map[string]string{
	"added": "Added.", "saved": "Saved.", "removed": "Removed.", "checked": "Checked just now.", "revoked": "The key is revoked.",
	"approved": "Approved.", "denied": "Denied.", "disconnected": "The account is disconnected.", "signed-out": "You are signed out.",
}

// redirect sends the browser to a path of the gateway's, with one of the notices or "".
func (q *request) redirect(path, notice string) error {
	if notice != "" {
		path += "?done=" + notice
	}
	q.w.Header().Set("Location", q.Root()+path)
	q.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// done ends an action: unless it failed, the browser gets the page anew.
func (q *request) done(notice string, err error) error {
	if err != nil {
		return err
	}
	return q.redirect(q.r.URL.EscapedPath(), notice)
}

// within returns the path of a page of the workspace.
func (q *request) within(page string) string { return "/w/" + q.Workspace + page }

// Root is what every link begins with.
func (q *request) Root() string { return q.SignIn.Prefix() }

// Here is what links within the workspace begin with.
func (q *request) Here() string { return q.Root() + q.within("") }

// Self is the page's own link, with no query.
func (q *request) Self() string { return q.Root() + q.r.URL.EscapedPath() }

// At reports whether the page is, or lies under, one of the workspace's.
func (q *request) At(page string) bool { return strings.HasPrefix(q.r.URL.Path, q.within(page)) }

// Token goes in each form.
func (q *request) Token() string { return q.browser.FormToken() }

// Notice says what has just been done, or is "".
func (q *request) Notice() string { return notices[q.query.Get("done")] }

// Query is what the list is searched for.
func (q *request) Query() string { return q.window().Query }

// Attention is nil for a member.
func (q *request) Attention() (*admin.Attention, error) {
	if q.scope != nil && q.attention == nil {
		a, err := q.scope.Attention(q.ctx)
		if err != nil {
			return nil, err
		}
		q.attention = &a
	}
	return q.attention, nil
}
