package console

import (
	"cmp"
	"strconv"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
)

type serversPage struct {
	listing[admin.ServerDetails]
	FileError string
}

func showServers(q *request) error {
	servers, more := q.scope.SomeServers(q.ctx, q.window())
	return show(q, "servers", "Servers", serversPage{listing[admin.ServerDetails]{servers, q.pager(more)}, q.scope.FileError()})
}

type serverPage struct {
	admin.ServerDetails
	Listed listing[admin.Tool]
}

func showServer(q *request) error {
	s, err := q.scope.ServerNow(q.ctx, q.r.PathValue("name"))
	if err != nil {
		return err
	}
	present := map[string]string{"changes": s.Changes}
	if !s.Limit.Rate.IsZero() {
		present["limit.rate"] = s.Limit.Rate.String()
	}
	if s.Limit.Concurrency > 0 {
		present["limit.concurrency"] = strconv.Itoa(s.Limit.Concurrency)
	}
	q.Form.fill(present)
	return show(q, "server", s.Name, serverPage{s, paged(q, s.ToolList, func(t admin.Tool) string { return t.Name })})
}

func retryServer(q *request) error {
	_, err := q.scope.RetryServer(q.ctx, cmp.Or(q.r.PathValue("name"), q.Form.Get("name")))
	return q.done("checked", err)
}

func (q *request) updateServer(u admin.ServerUpdate) error {
	_, err := q.scope.UpdateServer(q.ctx, q.r.PathValue("name"), u)
	return q.done("saved", err)
}

func disableServer(disabled bool) handler {
	return func(q *request) error { return q.updateServer(admin.ServerUpdate{Disabled: &disabled}) }
}

// editServer keeps the URL and the headers unless they are given, since they are never shown.
func editServer(q *request) error {
	in := q.read("")
	u := admin.ServerUpdate{Headers: in.headers(), Changes: in.Get("changes"), Limit: new(in.limit())}
	if url := in.Get("url"); url != "" {
		u.URL = &url
	}
	if u.Headers == nil && in.checked("no_headers") {
		u.Headers = map[string]string{}
	}
	if in.err != nil {
		return in.err
	}
	return q.updateServer(u)
}

func removeServer(q *request) error {
	if err := q.scope.RemoveServer(q.ctx, q.r.PathValue("name")); err != nil {
		return err
	}
	return q.redirect(q.within("/servers"), "removed")
}
