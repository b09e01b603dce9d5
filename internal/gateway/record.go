package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// The decisions in a record, beside the actions of rules.
const (
	denied      = string(policy.Deny)
	limited     = "limit"
	held        = "hold" // its definition waits for review
	malformed   = "invalid"
	unavailable = "unavailable"
)

// actions are what a client's record can be about. Any other method is only a
// record's target, so that it cannot pass for an administrative change.
var actions = []string{
	"connect", "initialize", "server/discover", "logging/setLevel", "subscriptions/listen", "completion/complete",
	"tools/list", "tools/call", "prompts/list", "prompts/get",
	"resources/list", "resources/templates/list", "resources/read", "resources/subscribe", "resources/unsubscribe",
	"tasks/get", "tasks/update", "tasks/cancel", "tasks/subscribe",
}

// record starts the record of something that the guest asks for.
func (g Guest) record(action string) audit.Record {
	return audit.Record{Workspace: g.Key.Workspace, Action: action, Caller: g.Key.Holder(), Key: g.Key.ID, Decision: string(policy.Allow)}
}

// describe names the target in a record.
func (t *target) describe(r *audit.Record) {
	if t.Kind == wire.Tools {
		r.Tool, r.Target = t.Name, ""
	} else {
		r.Tool, r.Target = "", t.Name
	}
	if t.server != nil {
		r.Server = t.server.Name
	}
}

// refuse completes and commits the record of a request that is not sent, and returns its error.
func (g Guest) refuse(record *audit.Record, err error) error {
	if !slices.Contains(actions, record.Action) {
		record.Action, record.Tool, record.Target = "request", "", record.Action
	}
	record.Outcome, record.Detail = outcomeOf(err)
	switch e := err.(type) { //nolint:errorlint // none is wrapped
	case *refusal:
		record.Decision, record.Rule, record.Server = e.decision, e.rule, cmp.Or(record.Server, e.server)
	case *wire.Error:
		record.Decision, record.Outcome, record.Detail = malformed, audit.Refused, e.Message
	case *fleet.Unavailable:
		record.Decision = unavailable
	}
	if record.Outcome == audit.Refused || record.Decision == unavailable {
		g.Gateway.Refusals.Add(record.Decision)
	}
	_ = g.Gateway.Audit.Add(record) // which logs a failure, and the request is refused anyway
	return err
}

// unrecorded refuses a request whose record could not be written.
func (g Guest) unrecorded() error {
	g.Gateway.Refusals.Add("audit")
	return errNoAudit
}

// RecordInvalid records a message that was refused before it became a Request.
// The method is "" if it is not known.
func (g Guest) RecordInvalid(method string, err *wire.Error) {
	_ = g.refuse(new(g.record(method)), err)
}

// Refuse records a request that is turned away before it is routed, and returns err.
func (req *Request) Refuse(err *wire.Error) error {
	record := req.Client.record(req.Method)
	record.RequestBytes = req.Params.Size()
	if wire.HasRounds(req.Method) {
		t := req.presumedTarget()
		t.lookUp(req.Client)
		t.describe(&record)
	}
	return req.Client.refuse(&record, err)
}

// end records how a request that was sent has ended.
func end(entry audit.Entry, result wire.Object, err error) audit.Outcome {
	outcome, detail := audit.OK, ""
	switch kind := result.Get("resultType"); {
	case err != nil:
		outcome, detail = outcomeOf(err)
	case wire.IsTrue(result.Get("isError")):
		outcome = audit.ToolError
	case wire.Is(kind, "input_required"):
		outcome = audit.InputRequired
	case wire.Is(kind, "task"):
		outcome = audit.Task
	}
	size := 0
	if result != nil {
		size = result.Size()
	}
	entry.End(outcome, detail, size)
	return outcome
}

// outcomeOf leaves out a server's own words, which may repeat the arguments.
func outcomeOf(err error) (audit.Outcome, string) {
	switch e := err.(type) { //nolint:errorlint // none is wrapped
	case *refusal:
		return audit.Refused, e.sentence
	case keyEnded:
		return audit.Cancelled, e.cause.Error()
	case *wire.Error:
		return audit.Error, fmt.Sprintf("JSON-RPC error %d", e.Code)
	case *fleet.Unavailable:
		if e.Failure == nil {
			return audit.Failed, e.Sentence
		} else if e.Failure.MayHaveRun {
			return audit.Failed, string(e.Failure.Reason) + "; it may have run"
		}
		return audit.Failed, string(e.Failure.Reason) + "; it did not run"
	}
	if errors.Is(err, context.Canceled) {
		return audit.Cancelled, ""
	}
	return audit.Failed, err.Error()
}
