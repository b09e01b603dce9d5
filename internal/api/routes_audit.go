package api

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

const jsonLines = "application/jsonl"

// Filter is the query that selects records. Each given field must match exactly.
// It is exported because the library skips an embedded type that is not.
type Filter struct {
	Action   string  `query:"action" doc:"Such as tools/call or key.create."`
	Caller   string  `query:"caller"`
	Key      string  `query:"key"`
	Server   string  `query:"server"`
	Tool     string  `query:"tool" doc:"Its own name, server/name, or its name on /mcp."`
	Rule     string  `query:"rule"`
	Approver string  `query:"approver"`
	Decision string  `query:"decision" enum:"allow,deny,confirm,approve,limit,hold,accept,invalid,unavailable"`
	Outcome  string  `query:"outcome" enum:"ok,tool_error,error,failed,refused,cancelled,input_required,task,running,unknown"`
	Since    instant `query:"since" doc:"Inclusive, in RFC 3339."`
	Until    instant `query:"until" doc:"Exclusive."`
}

// An instant is a time in a query. The library's own error for one quotes Go's layout.
type instant time.Time

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *instant) UnmarshalText(text []byte) error {
	if (*time.Time)(i).UnmarshalText(text) != nil {
		return errors.New("it must be a time in RFC 3339, such as 2026-12-31T09:30:00Z; write a + as %2B")
	}
	return nil
}

// Schema implements huma.SchemaProvider.
func (instant) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time"}
}

func (f *Filter) filter() audit.Filter {
	return audit.Filter{
		Action: f.Action, Caller: f.Caller, Key: f.Key, Server: f.Server, Tool: f.Tool,
		Decision: f.Decision, Rule: f.Rule, Approver: f.Approver, Outcome: audit.Outcome(f.Outcome), Since: time.Time(f.Since), Until: time.Time(f.Until),
	}
}

func (s *server) auditRoutes() {
	s.recordRoutes("", door[admin.Records]{
		prefix: scope.prefix, who: scope.who, params: scope.params,
		admit: func(ctx huma.Context, service *admin.Service, c *identity.Caller) (admin.Records, error) {
			return service.Records(ctx.Context(), c, ctx.Param("ws"), ctx.Operation().OperationID)
		},
	})
	s.recordRoutes("-gateway", door[admin.Records]{
		who: root.who + " These are the records that belong to no workspace.",
		admit: func(ctx huma.Context, service *admin.Service, c *identity.Caller) (admin.Records, error) {
			return service.Records(ctx.Context(), c, "", ctx.Operation().OperationID)
		},
	})
}

func (s *server) recordRoutes(suffix string, d door[admin.Records]) {
	register(s, d, get("/audit", "audit.search"+suffix, "Search the audit log, newest first"),
		func(ctx context.Context, r admin.Records, in *struct {
			Filter
			Before int64 `query:"before" minimum:"0" doc:"The next of the page before."`
			Limit  int   `query:"limit" minimum:"1" maximum:"1000" default:"50"`
		}) (*body[admin.Page], error) {
			return answer(r.Search(ctx, in.filter(), in.Before, in.Limit))
		})
	register(s, d, streamed("GET /audit/export", "audit.export"+suffix, "Export the audit log, oldest first", jsonLines, "text/csv"),
		func(ctx context.Context, r admin.Records, in *struct {
			Filter
			Format string `query:"format" enum:"jsonl,csv" default:"jsonl"`
		}) (*huma.StreamResponse, error) {
			if in.Format == "csv" {
				return s.stream(ctx, "text/csv; charset=utf-8", audit.WriteCSV, r.Export(ctx, in.filter())), nil
			}
			return s.stream(ctx, jsonLines, audit.WriteJSONLines, r.Export(ctx, in.filter())), nil
		})
	register(s, d, streamed("GET /audit/tail", "audit.tail"+suffix, "Follow the audit log; an empty line keeps the stream alive", jsonLines),
		func(ctx context.Context, r admin.Records, in *struct {
			Filter
			Backlog int `query:"backlog" minimum:"0" maximum:"1000" default:"10" doc:"How many earlier records to begin with."`
		}) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(out huma.Context) {
				ctx, stop := context.WithCancel(ctx)
				defer stop()
				defer context.AfterFunc(s.open, stop)()
				s.stream(ctx, jsonLines, writeLive, r.Tail(ctx, in.filter(), in.Backlog)).Body(out)
			}}, nil
		})
}

type records = iter.Seq2[*audit.Record, error]

func (s *server) stream(ctx context.Context, mediaType string, write func(io.Writer, records) error, all records) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(out huma.Context) {
		out.SetHeader("Content-Type", mediaType)
		out.SetHeader("X-Accel-Buffering", "no")
		if err := write(out.BodyWriter(), all); err != nil {
			if ctx.Err() == nil {
				s.log.Warn("a stream of audit records ended early", "error", err)
			}
			panic(http.ErrAbortHandler) // so that a part does not pass for the whole
		}
	}}
}

// writeLive sends records as they come, and an empty line after 15 seconds of none.
func writeLive(w io.Writer, all records) error {
	var sent time.Time
	return audit.WriteJSONLines(w, func(yield func(*audit.Record, error) bool) {
		for record, err := range all {
			if !yield(record, err) {
				return
			}
			if record != nil || sent.IsZero() {
				sent = time.Now()
			} else if time.Since(sent) > 15*time.Second {
				sent = time.Now()
				_, _ = io.WriteString(w, "\n") // a failure ends the request's context
			}
			if flusher, ok := w.(http.Flusher); ok && record == nil {
				flusher.Flush()
			}
		}
	})
}
