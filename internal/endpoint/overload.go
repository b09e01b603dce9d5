package endpoint

import (
	"errors"
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Overloaded sets the headers of a refusal for want of memory, and returns its
// status. It is 429 if the workspace is the cause, so that a load balancer does
// not take the gateway out of service for the others.
func Overloaded(h http.Header, cause error) (status int) {
	h.Set("Retry-After", "1")
	if errors.Is(cause, budget.ErrOverShare) {
		return http.StatusTooManyRequests
	}
	return http.StatusServiceUnavailable
}

func overloadError(cause error) *wire.Error {
	return wire.Errorf(wire.CodeRefused, "The request did not run, because %v. Try again in 1s.", cause).
		WithData(wire.Object{}.With("decision", wire.String("overload")).With("retry_after_ms", wire.Int(1000)))
}

// shed refuses a request for want of memory. It gets no record, which would
// only add to the load.
func (v *visit) shed(id wire.Value, cause error) {
	v.guest.Gateway.Refusals.Add("overload")
	v.complaints.Do(func() { v.log.Warn("requests are being refused", "workspace", v.guest.Key.Workspace, "error", cause) })
	refuse(v.w, Overloaded(v.w.Header(), cause), id, overloadError(cause))
}

// mayConclude reports whether a request may be one that lets others end: an
// answer, a cancellation or the end of a session. Those must get in however full
// the gateway is, or the calls that fill it could never leave.
func mayConclude(r *http.Request) bool {
	return r.Method == http.MethodDelete || r.Method == http.MethodPost && r.ContentLength >= 0 && r.ContentLength <= budget.Small
}

// admitLate reports whether a request that there was no room for is a modern
// client's answer to a waiting call, which has paid.
func (v *visit) admitLate(x *exchange) bool {
	sealed := x.Params.Get("requestState")
	if wire.IsNull(sealed) || !x.isModern() {
		return false
	}
	x.Client = v.newClient(v.guest, v.server)
	if state, invalid := v.unseal(x, sealed); invalid != nil || state.Waiting == "" {
		return false
	}
	v.overload = nil
	v.ticket.occupy(connOf(v.r))
	return true
}

// payForFields charges for a request of very many members.
func (x *exchange) payForFields() error {
	return x.tab.Add(fieldCost * max(len(x.Params)+len(x.Meta)-freeFields, 0))
}

// payFor charges for a response until the client has taken it. What a server has
// answered was granted its memory as it was read, and is never thrown away. Only
// a list is made from nothing, and can as well be asked for again.
func (x *exchange) payFor(m *wire.Message) error {
	if m == nil {
		return nil
	}
	size := m.Result.Size()
	if m.Error != nil {
		size = len(m.Error.Message) + len(m.Error.Data)
	}
	price := budget.Message(size)
	if price == 0 {
		return nil
	} else if _, isList := wire.ListedBy(x.Method); isList {
		return x.tab.Add(price)
	}
	x.tab.Force(x.tab.Held() + price)
	return nil
}

// respond is finish, for a response that has yet to be paid for.
func (out *responder) respond(x *exchange, status int, m *wire.Message) {
	if err := x.payFor(m); err != nil {
		out.mu.Lock()
		status, m = Overloaded(out.w.Header(), err), &wire.Message{ID: x.id, Error: overloadError(err)}
		out.mu.Unlock()
	}
	if m != nil && m.Result.Size() >= longList {
		if kind, isList := wire.ListedBy(x.Method); isList && out.finishLongList(m, wire.Kinds[kind].Field) {
			return
		}
	}
	out.finish(status, m)
}

// payUntilOver takes over the tab of a request whose call has outlasted it.
func (w *waitingCall) payUntilOver(tab budget.Tab) {
	defer tab.Close()
	tab.Force(tab.Held() + requestCost)
	<-w.done
	if w.ctx.Err() == nil {
		tab.Force(tab.Held() + budget.Message(w.reply.Result.Size()))
	}
	<-w.ctx.Done()
}
