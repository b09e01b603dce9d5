package fleet

import (
	"errors"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
)

// Unavailable is the error of a request that a server could not serve.
type Unavailable struct {
	Server   string
	Sentence string
	Failure  *failure.Failure // nil if the server is starting, disabled or misconfigured

	NeedsLogin bool
	Link       string // to the login, once the caller is known
}

func (u *Unavailable) Error() string { return u.Sentence }

// Unavailable returns the server's state as an error.
func (s *Server) Unavailable() *Unavailable { return s.unavailable(s.health.Load()) }

func (s *Server) unavailable(h *health) *Unavailable {
	return &Unavailable{Server: s.Name, Sentence: s.status(h, nil).Message, Failure: h.failure, NeedsLogin: h.state == NeedsLogin}
}

// isOverload reports whether a failure is the gateway's own want of memory for a message.
func isOverload(f *failure.Failure) bool {
	return f.Reason == failure.RateLimited && errors.Is(f.Err, budget.ErrFull)
}

// describe is Failure.Describe, but does not blame the server for an overload.
func (s *Server) describe(f *failure.Failure) string {
	if !isOverload(f) {
		return f.Describe(s.Name)
	}
	sentence := fmt.Sprintf("The answer of server %q was dropped, because %v.", s.Name, f.Err)
	if f.MayHaveRun {
		sentence += " The request may have run, so check its effect before repeating it."
	}
	return sentence
}

// noteCall keeps a call's failure for the status, and has the server checked.
// The check, not the call, decides its state: one slow tool is no outage.
func (sl *slot) noteCall(err error) error {
	s := sl.server
	if _, failed := err.(*failure.Failure); !failed { //nolint:errorlint // package upstream does not wrap it
		if err == nil && s.callFailure.Load() != nil {
			s.callFailure.Store(nil)
		}
		return err
	}
	f, needsLogin := s.diagnose(err)
	u := &Unavailable{Server: s.Name, Sentence: s.describe(f), Failure: f, NeedsLogin: needsLogin}
	if needsLogin {
		u.Sentence = s.loginSentence(f)
		if s.account == nil {
			return u // the server is well, and only this caller has yet to log in
		}
	}
	if sl.ctx.Err() != nil {
		return u // the gateway closed the connection, which is no fault of the server's
	}
	if before := s.callFailure.Swap(f); before == nil || before.Reason != f.Reason {
		s.fleet.log.Warn(u.Sentence, "server", s.Name, "reason", f.Reason)
	}
	if f.Reason != failure.RateLimited {
		s.primary.requestRefresh()
	}
	return u
}
