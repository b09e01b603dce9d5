// Package console is the gateway's web interface. Like the API it only carries
// package admin's operations. Pages are rendered here, and work without their script.
package console

import (
	"log/slog"
	"net/http"
	"net/url"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

// maxForm bounds what a form may send, which is most for a call's arguments.
const maxForm = 4 << 20

// contentPolicy allows nothing inline, and nothing from elsewhere.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// A Console serves the pages.
type Console struct {
	Admin  *admin.Service
	SignIn *signin.Service
	Log    *slog.Logger
}

// A handler answers a request, or returns why it cannot.
type handler func(*request) error

// A page is shown on GET. Its forms post to it, and name an action as "do".
type page struct {
	path    string
	enter   handler // admits the browser, or returns why not
	show    handler
	actions map[string]handler
}

func pages() []page {
	const ws = "/w/{ws}"
	anyone, member, admins := func(*request) error { return nil }, (*request).enterAsMember, (*request).enterAsAdmin
	return []page{
		{"/{$}", anyone, home, nil},
		{"/sign-in", anyone, showSignIn, map[string]handler{"key": signInByKey, "switch": signInAsAnother, "sign-out": signOut}},
		{"/workspaces", (*request).enterSignedIn, showWorkspaces, map[string]handler{"create": createWorkspace}},
		{ws, member, workspaceHome, nil},
		{ws + "/servers", admins, showServers, map[string]handler{"retry": retryServer}},
		{ws + "/add-server", admins, showAddServer, map[string]handler{"read": readPasted, "check": checkCandidates, "add": addCandidates}},
		{ws + "/servers/{name}", admins, showServer, map[string]handler{
			"retry": retryServer, "disable": disableServer(true), "enable": disableServer(false), "edit": editServer, "remove": removeServer,
		}},
		{ws + "/tools", admins, showTools, nil},
		{ws + "/tools/{name}", admins, showTool, map[string]handler{"try": tryTool, "confirm": tryTool}},
		{ws + "/review", admins, showReview, map[string]handler{
			"approve": decide(approval.Approved), "deny": decide(approval.Denied), "accept": approveChanges,
		}},
		{ws + "/activity", admins, showActivity, nil},
		{ws + "/activity/export", admins, exportActivity, nil},
		{ws + "/access/members", admins, showMembers, map[string]handler{"save": saveMember, "remove": removeMember}},
		{ws + "/access/keys", admins, showKeys, map[string]handler{"create": createKey, "revoke": revokeKey}},
		{ws + "/access/toolsets", admins, showToolsets, map[string]handler{"save": saveToolset, "remove": removeToolset}},
		{ws + "/access/rules", admins, showRules, map[string]handler{"save": saveRule, "remove": removeRule}},
		{ws + "/access/test", admins, showTester, map[string]handler{"test": testPolicy}},
		{ws + "/connect", member, showConnect, map[string]handler{"disconnect": disconnect}},
		{ws + "/{rest...}", anyone, func(*request) error { return errNoPage }, nil},
	}
}

// Register adds the routes.
func (c *Console) Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /assets/{name}", serveAsset)
	for _, p := range pages() {
		serve := func(w http.ResponseWriter, r *http.Request) { c.serve(p, w, r) }
		mux.HandleFunc("GET "+p.path, serve)
		if p.actions != nil {
			mux.HandleFunc("POST "+p.path, serve)
		}
	}
}

func (c *Console) serve(p page, w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	browser := c.SignIn.Browser(w, r)
	if browser == nil {
		return
	}
	w.Header().Set("Content-Security-Policy", contentPolicy)
	q := &request{Console: c, w: w, r: r, ctx: r.Context(), browser: browser, status: http.StatusOK, query: r.URL.Query()}
	// A link can say what is edited, but cannot fill in a form for someone else to send.
	q.Form = &form{values: url.Values{"edit": q.query["edit"], "next": q.query["next"]}}
	err := p.enter(q)
	if err == nil && r.Method == http.MethodPost {
		err = q.act(p)
	} else if err == nil {
		err = p.show(q)
	}
	if err != nil {
		q.fail(err)
	}
}

// act runs a form's action. If that fails, the person gets the page again, with
// what they typed.
func (q *request) act(p page) error {
	if err := q.r.ParseForm(); err != nil {
		return &admin.Error{Status: http.StatusBadRequest, Message: "the form could not be read; it can be at most 4 MiB"}
	} else if err := q.browser.CheckForm(); err != nil {
		return err
	}
	q.Form = &form{values: q.r.PostForm}
	action := p.actions[q.Form.Get("do")]
	if action == nil {
		return errNoPage
	}
	err := action(q)
	if err == nil {
		return nil
	} else if q.Caller != nil && q.Caller.Valid().Err() != nil { // the page is no longer theirs to see
		return err
	}
	q.reject("", err)
	return p.show(q)
}
