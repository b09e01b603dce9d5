package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
)

type activityPage struct {
	listing[audit.Record]
	Decisions, Outcomes []string
	Filtered            bool
	Export              string // a link that lacks only the format
}

// minute is how a browser writes a date and time, which here are in UTC.
const minute = "2006-01-02T15:04"

func (r *reader) time(name string) (t time.Time) {
	if text := r.Get(name); text != "" {
		var err error
		if t, err = time.Parse(minute, text); err != nil {
			r.fault(name, errors.New("it must be a date and a time, such as 2026-07-28T09:30"))
		}
	}
	return t
}

func (q *request) filter() (audit.Filter, error) {
	q.Form = &form{values: q.query}
	in := q.read("")
	f := audit.Filter{
		Action: in.Get("action"), Caller: in.Get("caller"), Key: in.Get("key"), Server: in.Get("server"), Tool: in.Get("tool"),
		Decision: in.Get("decision"), Rule: in.Get("rule"), Approver: in.Get("approver"), Outcome: audit.Outcome(in.Get("outcome")),
		Since: in.time("since"), Until: in.time("until"),
	}
	return f, in.err
}

func showActivity(q *request) error {
	records, err := q.Admin.Records(q.ctx, q.Caller, q.Workspace, "audit.search")
	if err != nil {
		return err
	}
	query := maps.Clone(q.query)
	query.Del("before")
	query.Del("format")
	f, fault := q.filter()
	p := activityPage{Decisions: audit.Decisions, Filtered: f != audit.Filter{}, Export: q.Self() + "/export?" + query.Encode()}
	for _, outcome := range audit.Outcomes {
		p.Outcomes = append(p.Outcomes, string(outcome))
	}
	if fault != nil {
		q.reject("", fault)
		return show(q, "activity", "Activity", p)
	}
	before, _ := strconv.ParseUint(q.Form.Get("before"), 10, 63) // anything else is the newest
	found, err := records.Search(q.ctx, f, int64(before), pageSize)
	if err != nil {
		return err
	}
	p.Items = found.Records
	if before > 0 {
		p.Pager.Previous = q.With("before", "")
	}
	if found.Next > 0 {
		p.Pager.Next = q.With("before", strconv.FormatInt(found.Next, 10))
	}
	return show(q, "activity", "Activity", p)
}

func exportActivity(q *request) error {
	records, err := q.Admin.Records(q.ctx, q.Caller, q.Workspace, "audit.export")
	f, fault := q.filter()
	if err = cmp.Or(err, fault); err != nil {
		return err
	}
	write, extension, mediaType := audit.WriteJSONLines, "jsonl", "application/jsonl"
	if q.Form.Get("format") == "csv" {
		write, extension, mediaType = audit.WriteCSV, "csv", "text/csv; charset=utf-8"
	}
	q.w.Header().Set("Content-Type", mediaType)
	q.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="audit-%s.%s"`, q.Workspace, extension))
	if err := write(q.w, records.Export(q.ctx, f)); err != nil {
		_ = q.shown(err)
		panic(http.ErrAbortHandler) // so that a part does not pass for the whole
	}
	return nil
}
