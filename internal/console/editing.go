package console

import (
	"cmp"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// beginsEdit reports whether a link asks for the form that changes something.
func (q *request) beginsEdit() bool { return q.Form.Edited() != "" && q.r.Method != http.MethodPost }

// gone is the error of an edit to what is not there. It quotes no name, since a link gives that.
func gone(what string) error {
	return &admin.Error{Status: http.StatusNotFound, Message: "there is no such " + what + " to edit; it may have been removed"}
}

// saved returns the name that a form saves under.
func (q *request) saved() string { return cmp.Or(q.Form.Edited(), q.Form.Get("name")) }

// checkSaved sees that adding overwrites nothing, and that editing adds nothing.
func (q *request) checkSaved(what string, exists bool) error {
	switch editing := q.Form.Edited() != ""; {
	case editing && !exists:
		return gone(what)
	case exists && !editing:
		return invalid.Field("name", "there is a %s of that name already", what)
	}
	return nil
}
