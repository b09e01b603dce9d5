package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// maxConfirmed bounds the arguments that a person is asked to confirm. They
// are shown whole, or the part left out could be the one that matters.
const maxConfirmed = 64 << 10

// A clearance is a person's yes to exactly one call.
type clearance struct {
	action   policy.Action
	digest   [sha256.Size]byte
	by       string
	approval string // its ID; "" for a confirmation, which lives only in this request
}

// clear returns nil if the call has the clearance that a decision demands. If
// not, it asks for one, and then returns errAgain.
func (p *passage) clear(ctx context.Context, d policy.Decision) error {
	key := p.Client.Key
	call := approval.Request{
		Workspace: key.Workspace, Caller: key.Holder(), Member: key.Member, Key: key.ID,
		Server: p.Server, Method: p.Method, Name: p.Name, Rule: d.Rule, Arguments: p.params.Get("arguments"),
	}
	needed := &clearance{action: d.Action, digest: call.Digest(p.server.Address()), by: key.Holder()}
	if have := p.cleared; have != nil && have.action == needed.action && have.digest == needed.digest {
		p.record.Approver = have.by
		return nil
	}
	// The server must act on the arguments that are shown, and on nothing else of the client's.
	if !wire.IsNull(p.params.Get("inputResponses")) || !wire.IsNull(p.params.Get("requestState")) {
		return heldBy(d, "Send it again without inputResponses and requestState.")
	}
	place, err := p.Client.placeToWait()
	if err != nil {
		return err
	}
	defer place.Release()
	began := time.Now()
	if d.Action == policy.Confirm {
		err = p.confirm(ctx, d, &call)
	} else {
		err = p.awaitApproval(ctx, d, &call, needed)
	}
	p.record.DurationMS += time.Since(began).Seconds() * 1000 // which only a refusal keeps
	if err != nil {
		return err
	}
	p.cleared = needed
	return errAgain
}

// heldBy returns the refusal of a call that did not get its clearance.
func heldBy(d policy.Decision, format string, args ...any) *refusal {
	r := refusalOf(&d)
	r.sentence += " It did not run. " + fmt.Sprintf(format, args...)
	return r
}

func (p *passage) confirm(ctx context.Context, d policy.Decision, call *approval.Request) error {
	if len(call.Arguments) > maxConfirmed {
		return heldBy(d, "Arguments of over %d KiB cannot be shown for confirmation.", maxConfirmed>>10)
	}
	message := fmt.Sprintf("Allow %s %q on server %q?", call.Method, call.Name, call.Server)
	if !wire.IsNull(call.Arguments) {
		message += "\n\n" + hidden.JSON(call.Arguments)
	}
	question := wire.Object{}.
		With("message", wire.String(message+"\n\n"+d.Reason)).
		With("requestedSchema", wire.Value(`{"type":"object","properties":{}}`))
	if !wire.IsObject(p.Client.Capabilities.At(p.Client.elicitationNeeds(question)...)) {
		return heldBy(d, "This client cannot be asked, since it does not declare the capability elicitation.")
	}
	answer, err := p.Ask(ctx, "elicitation/create", question)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return heldBy(d, "The question got no answer: %.200s", strings.TrimSpace(err.Error()))
	case answer.Text("action") != "accept":
		return heldBy(d, "The user did not confirm it.")
	}
	return nil
}

func (p *passage) awaitApproval(ctx context.Context, d policy.Decision, call *approval.Request, needed *clearance) error {
	r, err := p.Client.Gateway.Desk.Await(ctx, *call, needed.digest[:])
	var refused *refusal
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return heldBy(d, "It could not be held: %v.", err)
	case r.State == approval.Approved:
		needed.by, needed.approval = r.DecidedBy, r.ID
		return nil
	case r.State == approval.Denied:
		p.record.Approver = r.DecidedBy
		refused = heldBy(d, "Request %s was denied by %s.", r.ID, r.DecidedBy)
		if r.Reason != "" {
			refused.sentence += fmt.Sprintf(" The reason given: %q.", r.Reason)
		}
	default:
		refused = heldBy(d, "Request %s has not been decided yet. Repeat the call later with exactly the same arguments, "+
			"and it will go through once it is approved. The request expires at %s.", r.ID, r.Expires.Format(time.RFC3339))
	}
	refused.approval = r.ID
	return refused
}

// spend uses up the call's approval, at the last moment before it is recorded.
func (p *passage) spend(ctx context.Context) error {
	if p.cleared == nil || p.cleared.approval == "" {
		return nil
	}
	switch err := p.Client.Gateway.Desk.Use(ctx, p.cleared.approval); {
	case err == nil || ctx.Err() != nil:
		return err
	case errors.Is(err, approval.ErrNotFound): // a twin of this call was first
		p.cleared = nil
		return errAgain
	default:
		return &refusal{decision: string(policy.Approve), sentence: fmt.Sprintf("The request did not run: %v.", err)}
	}
}
