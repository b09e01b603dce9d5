package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// A Problem is the body of every error, as in RFC 9457.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail" doc:"For invalid input: each field at fault, and what is wrong with it."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (*Problem) ContentType(string) string { return "application/problem+json" }

func init() {
	// The library's own errors repeat the input, which may hold a credential.
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		return newProblem(status, message, causes...)
	}
	huma.DefaultArrayNullable, huma.ValidateStrictCasing = false, true
}

func newProblem(status int, detail string, causes ...error) *Problem {
	var faults []string
	for _, cause := range causes[:min(len(causes), 10)] {
		if d, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			fault := fmt.Sprintf("%.128s: %s", strings.TrimPrefix(d.Location, "body."), d.Message)
			faults = append(faults, strings.TrimPrefix(fault, "body: "))
		}
	}
	if faults != nil {
		detail = strings.Join(faults, "; ")
	}
	if status == http.StatusUnprocessableEntity {
		status = http.StatusBadRequest // one status for all invalid input
	}
	return &Problem{status, http.StatusText(status), detail}
}

func (s *server) problem(ctx context.Context, err error) *Problem {
	if e, ok := errors.AsType[*admin.Error](err); ok {
		return newProblem(e.Status, e.Message)
	} else if e, ok := errors.AsType[*invalid.Error](err); ok {
		return newProblem(http.StatusBadRequest, e.Error())
	} else if ctx.Err() == nil {
		s.log.Error("an API request failed", "error", err)
	}
	return newProblem(http.StatusInternalServerError, "the request failed; the gateway's log says why")
}

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", p.ContentType(""))
	w.WriteHeader(p.Status)
	_ = strictJSON.Marshal(w, p) // the client has gone
}
