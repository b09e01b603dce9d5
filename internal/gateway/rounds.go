package gateway

import (
	"context"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// mayAsk reports whether a request with this method can have several rounds.
func mayAsk(method string) bool {
	return slices.Contains([]string{"tools/call", "prompts/get", "resources/read"}, method)
}

// call is Conn.Call, but takes a result with questions and no resultType for
// input_required. In a legacy session the official Go SDK turns only a
// handler's first round into requests, and sends each later one like that.
func call(ctx context.Context, conn *upstream.Conn, req *upstream.Request) (*upstream.Reply, error) {
	for {
		reply, err := conn.Call(ctx, req)
		if err != nil || reply.Result.Get("resultType") != nil {
			return reply, err
		}
		questions := reply.Result.Object("inputRequests")
		if len(questions) == 0 || !mayAsk(req.Method) {
			return reply, nil
		} else if req.Relay {
			reply.Result = reply.Result.With("resultType", wire.String("input_required"))
			return reply, nil
		}
		for i, q := range questions {
			question := wire.Members(q.Value)
			answer, err := req.Ask(ctx, question.Text("method"), question.Object("params"))
			if err != nil {
				return nil, err
			}
			questions[i].Value = answer.JSON()
		}
		next := *req
		next.Params = req.Params.With("requestState", reply.Result.Get("requestState")).With("inputResponses", questions.JSON())
		req = &next
	}
}
