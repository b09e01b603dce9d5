package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An Attempt is the outcome of an administrator's own call.
type Attempt struct {
	Result   wire.Value // nil if there was an error
	Error    string
	Question string // that a rule asks; the call did not run
	Asked    string // stands for the question, which holds the arguments
}

// Try calls a tool as the administrator, through the policy and into the audit log.
// It is not in the API, where a key would then both make calls and approve them.
// Confirmed is the Asked of an earlier attempt, or "". It answers no other question.
func (s *Scope) Try(ctx context.Context, exposed string, arguments wire.Value, confirmed string) (a Attempt, err error) {
	if err := cmp.Or(s.checkAccess(), checkArguments(arguments)); err != nil {
		return a, err
	}
	k := s.caller.Key
	k.Workspace, k.ID = s.Name, cmp.Or(k.ID, s.caller.Owner)
	valid, done := context.WithCancel(s.caller.Valid())
	defer done()
	defer context.AfterFunc(ctx, done)()
	c := gateway.Guest{Key: identity.NewCaller(valid, k), Gateway: s.Gateway}.NewClient(identity.NewID(), "")
	c.Capabilities = wire.Object{}.With("elicitation", wire.EmptyObject)
	req := &gateway.Request{
		Client: c, Method: "tools/call", Params: wire.Object{}.With("name", wire.String(exposed)).With("arguments", arguments),
		Meta: wire.Object{}.With(wire.MetaCapabilities, wire.EmptyObject), Notify: func(string, wire.Object) {},
		Ask: func(_ context.Context, _ string, question wire.Object) (wire.Object, error) {
			if question.Get("_meta") != nil { // as every server's question has
				return nil, errors.New("the console cannot answer a server's question")
			}
			answer, text := "accept", question.Text("message")
			if asked := fmt.Sprintf("%x", sha256.Sum256([]byte(text))); asked != confirmed {
				answer, a.Question, a.Asked = "decline", text, asked
			}
			return wire.Object{}.With("action", wire.String(answer)), nil
		},
	}
	reply, err := req.Handle(valid)
	defer reply.Release()
	if lost := s.checkAccess(); lost != nil {
		return Attempt{}, lost
	}
	if answer, ok := errors.AsType[*wire.Error](err); ok {
		a.Error, err = answer.Error(), nil
	} else if err == nil {
		a.Result = reply.Result.JSON()
	}
	return a, err
}
