package gateway

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// judge applies the policy to a call, prompt or read.
func (p *passage) judge(ctx context.Context, st *standing) error {
	if p.Client.namespaced() { // first, so that rules see what the server will
		p.params = catalog.Namespace{Server: p.Server}.UnwrapArguments(p.params)
	}
	given := p.params.Get("arguments")
	var known wire.Object
	if wire.Identical(given, p.Params.Get("arguments")) {
		known = p.Arguments
	}
	d := st.Decide(p.Target, given, known...)
	p.record.Decision, p.record.Rule, p.record.Approver = string(d.Action), d.Rule, ""
	if d.KeepArguments || st.rules.KeepArguments {
		p.record.Arguments = d.Arguments
	}
	if d.Action == policy.Deny {
		return refusalOf(&d)
	}
	if !wire.Identical(given, d.Arguments) {
		p.params = p.params.With("arguments", d.Arguments)
	}
	if err := p.checkHold(); err != nil || d.Action == policy.Allow {
		p.cleared = nil
		return err
	}
	return p.clear(ctx, d)
}

// within refuses whatever is about a target that may never be used. It is all
// the policy that completions, tasks and subscriptions need, and it comes before
// any news of how routing went.
func (st *standing) within(t *target, routing error) error {
	switch {
	case t.Server == "":
	case !st.May(t.Target):
		if d := st.Decide(t.Target, nil); d.Action == policy.Deny { // for the rule's name and message
			return refusalOf(&d)
		}
		return &refusal{decision: denied, sentence: "The gateway's policy does not allow this."}
	case t.Kind == wire.Templates && st.LimitsResources(t.Server):
		return &refusal{decision: denied, sentence: fmt.Sprintf(
			"The gateway's policy keeps some resources of server %q from you, and completions could name them.", t.Server)}
	}
	return routing
}

// judgeOther applies the policy to a completion or a request about a task.
func (p *passage) judgeOther(st *standing) error {
	if err := cmp.Or(st.within(&p.target, nil), p.checkHold()); err != nil || p.Method != "completion/complete" {
		return err
	}
	// These hold arguments in the making, so patterns apply. Conditions wait for the real ones.
	for _, key := range []string{"argument", "context"} {
		if given := p.params.Get(key); !wire.IsNull(given) {
			d := st.Decide(p.Target, given)
			if d.Arguments == nil {
				return refusalOf(&d)
			}
			p.params = p.params.With(key, d.Arguments)
		}
	}
	return nil
}

// checkHold refuses a tool or prompt whose definition waits for review.
func (t *target) checkHold() error {
	if t.item == nil || t.item.Hold == 0 {
		return nil
	}
	state := "has changed since it was approved"
	if t.item.Hold == catalog.Withheld {
		state = "has not been approved yet"
	}
	return &refusal{decision: held, sentence: fmt.Sprintf(
		"The %s %.128q of server %q %s, so it did not run. %s",
		nouns[t.Kind], t.Name, t.Server, state, t.server.ReviewAdvice())}
}
