package console

import (
	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
)

func showTester(q *request) error {
	q.Form.fill(map[string]string{"tool": q.query.Get("tool")})
	return q.showTested(nil)
}

func (q *request) showTested(e *gateway.Explanation) error {
	return show(q, "test", "Test the policy", e)
}

func testPolicy(q *request) error {
	in := q.read("")
	t := admin.Trial{
		Caller: in.Get("caller"), Groups: in.list("groups"), Server: in.Get("server"),
		Tool: in.Get("tool"), Prompt: in.Get("prompt"), Resource: in.Get("resource"), Arguments: in.arguments(),
	}
	if in.err != nil {
		return in.err
	}
	explanation, err := q.scope.TestPolicy(q.ctx, t)
	if err != nil {
		return err
	}
	return q.showTested(&explanation)
}
