package upstream

import (
	"context"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// runTask calls a tool that revision 2025-11-25 lets run only as a task, and
// waits for the task's result.
func (l *link) runTask(ctx context.Context, req *Request) (*Reply, error) {
	step := *req
	step.token = l.conn.lastID.Add(1) // a task reports progress under its first request's token
	step.Params = req.Params.With("task", wire.EmptyObject)
	created, err := l.roundTrip(ctx, &step)
	if err != nil {
		return nil, err
	}
	id := created.Result.Object("task").Get("taskId")
	if id == nil {
		return created, nil
	}
	step.Method, step.Params = "tasks/result", Object{}.With("taskId", id)
	reply, err := l.roundTrip(ctx, &step)
	if err == nil {
		reply.Result = reply.Result.WithMeta(reply.Result.Object("_meta").Without("io.modelcontextprotocol/related-task"))
		return reply, nil
	}
	if answer := asAnswer(err); answer != nil {
		return nil, answer
	}
	l.conn.spawn(func() {
		ctx, cancel := context.WithTimeout(l.ctx, tellTimeout)
		defer cancel()
		_, _ = l.roundTrip(ctx, &Request{Method: "tasks/cancel", Params: step.Params, housekeeping: true})
	})
	f := l.conn.server.Classify(err)
	if f == nil {
		return nil, context.Canceled
	}
	f.MayHaveRun, f.Err = true, nil // without its cause, it cannot pass for a reason to resend
	return nil, f
}
