package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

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
	huma.DefaultArrayNullable = false // a null list of tools would mean every tool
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

// strictJSON refuses duplicate keys, keys in the wrong case and invalid UTF-8.
var strictJSON = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, v any) error {
		err := json.Unmarshal(data, v, json.RejectUnknownMembers(true))
		if e, ok := errors.AsType[*json.SemanticError](err); ok {
			return invalid.Within(fieldAt(e.JSONPointer), cmp.Or(e.Err, errors.New("it is not of the right type")))
		} else if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			if errors.Is(err, jsontext.ErrDuplicateName) {
				return invalid.Field(fieldAt(e.JSONPointer), "it is given twice")
			}
			return invalid.Field(fieldAt(e.JSONPointer), "it is not valid JSON in UTF-8, at byte %d", e.ByteOffset)
		}
		return err
	},
}

func fieldAt(pointer jsontext.Pointer) string {
	var path strings.Builder
	for step := range pointer.Tokens() {
		if _, err := strconv.Atoi(step); err == nil {
			path.WriteString("[" + step + "]")
		} else {
			path.WriteString("." + step)
		}
	}
	return fmt.Sprintf("%.128s", cmp.Or(strings.TrimPrefix(path.String(), "."), "the body"))
}
