package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A State is how a server is doing.
type State string

// The states.
const (
	Starting      State = "starting"
	Healthy       State = "healthy"
	Failing       State = "failing"
	NeedsLogin    State = "needs_login"
	Misconfigured State = "misconfigured"
	Disabled      State = "disabled"
)

func (s State) fails() bool { return s == Failing || s == NeedsLogin || s == Misconfigured }

// health is the outcome of the latest check.
type health struct {
	state        State
	failure      *failure.Failure // if Failing or NeedsLogin
	ownerFailure *failure.Failure // if Healthy, but one caller's process fails to list
	callable     bool             // it fails to list, but a call may still work
	since        time.Time
	checked      time.Time
	logged       string
}

// Status describes a server. It holds no secret.
type Status struct {
	Name    string         `json:"name"`
	State   State          `json:"state"`
	Since   time.Time      `json:"since"`
	Message string         `json:"message"`
	Reason  failure.Reason `json:"reason,omitempty"`
	Detail  string         `json:"detail,omitempty"`

	Origin    string             `json:"origin,omitempty"`
	Transport upstream.Transport `json:"transport,omitempty"`
	Version   string             `json:"protocol_version,omitempty"`
	Processes int                `json:"processes,omitempty"`

	Tools     int      `json:"tools"`
	Prompts   int      `json:"prompts"`
	Resources int      `json:"resources"`
	Warnings  []string `json:"warnings,omitempty"`
	// Waiting counts the changed definitions that wait for review.
	Waiting int `json:"changes_waiting,omitempty"`

	// Stderr is the end of a command's standard error, for administrators only.
	Stderr string `json:"stderr,omitempty"`
	// Link, for a caller, is where they log in.
	Link string `json:"link,omitempty"`
}

// Status returns the status that a caller may see, who is shown the given listing.
func (s *Server) Status(l *catalog.Listing) Status {
	st := s.status(s.health.Load(), l)
	if f := s.callFailure.Load(); f != nil && st.State == Healthy {
		// Its detail may quote what the server said to another caller.
		st.Warnings = append(st.Warnings, fmt.Sprintf("The latest call failed (%s).", f.Reason))
	}
	return st
}

// AdminStatus adds a command's standard error, and a failed call's detail.
func (s *Server) AdminStatus() Status {
	h := s.health.Load()
	st := s.status(h, s.listing.Load())
	if h.ownerFailure != nil {
		st.Warnings = append(st.Warnings, h.ownerFailure.Describe(s.Name))
	}
	if f := s.callFailure.Load(); f != nil && st.State == Healthy {
		st.Warnings = append(st.Warnings, "The latest call failed: "+s.describe(f))
	}
	st.Stderr = s.stderr.text(s.Mask)
	return st
}

func (s *Server) status(h *health, l *catalog.Listing) Status {
	st := Status{Name: s.Name, State: h.state, Since: h.since.UTC().Truncate(time.Second), Origin: s.target.Origin()}
	if l != nil {
		st.Tools, st.Prompts, st.Resources = l.Count(wire.Tools), l.Count(wire.Prompts), l.Count(wire.Resources)
		for _, warning := range l.Warnings {
			st.Warnings = append(st.Warnings, s.Mask(warning))
		}
	}
	if st.Waiting = int(s.waiting.Load()); st.Waiting > 0 {
		st.Warnings = append(st.Warnings, s.waitingWarning(st.Waiting))
	}
	if h.ownerFailure != nil {
		st.Warnings = append(st.Warnings, fmt.Sprintf("One caller's process fails to list its tools (%s).", h.ownerFailure.Reason))
	}
	if s.primary != nil {
		p := s.primary.conn.Protocol()
		st.Transport, st.Version, st.Processes = p.Transport, p.Version, s.processes()
	}
	if h.failure != nil {
		st.Reason, st.Detail = h.failure.Reason, h.failure.Detail
	}
	switch {
	case h.state == Failing:
		st.Message = s.describe(h.failure)
	case h.state == NeedsLogin:
		st.Message = s.loginSentence(h.failure)
	case h.state == Misconfigured:
		st.Message = fmt.Sprintf("Server %q cannot start: %s.", s.Name, strings.TrimSuffix(s.config.Problem, "."))
	case h.state == Disabled:
		st.Message = fmt.Sprintf("Server %q is disabled.", s.Name)
	case h.state == Starting:
		st.Message = fmt.Sprintf("Server %q is starting and has not answered yet.", s.Name)
	case st.Tools == 0:
		st.Message = fmt.Sprintf("Server %q is healthy, lists no tools.", s.Name)
	case st.Tools == 1:
		st.Message = fmt.Sprintf("Server %q is healthy, lists 1 tool.", s.Name)
	default:
		st.Message = fmt.Sprintf("Server %q is healthy, lists %d tools.", s.Name, st.Tools)
	}
	return st
}

func (s *Server) processes() (n int) {
	if s.config.Command == "" {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		if sl != s.primary && sl.conn.Connected() {
			n++
		}
	}
	if s.primary.conn.Connected() {
		n++
	}
	return n
}

// report records a check's outcome, and logs it if it is news.
func (s *Server) report(h *health) {
	before := s.health.Load()
	h.checked = time.Now()
	if h.since = before.since; h.state != before.state {
		h.since = h.checked
	}
	st := s.status(h, s.listing.Load())
	// A detail may differ each time, by a port number or a request ID.
	h.logged = fmt.Sprint(st.State, st.Reason, st.Tools, st.Warnings)
	s.health.Store(h)
	s.fleet.track(s, h.state)
	if before.state == Starting {
		close(s.answered)
	}
	if h.state == NeedsLogin && before.state != NeedsLogin {
		s.fleet.watchers.tellLocked(s)
	}
	if h.logged == before.logged {
		return
	}
	level, attrs := slog.LevelInfo, []slog.Attr{slog.String("server", s.Name), slog.String("state", string(h.state))}
	if h.state == Healthy {
		attrs = append(attrs, slog.String("transport", string(st.Transport)), slog.String("protocol", st.Version))
	} else if h.state != Disabled && h.state != NeedsLogin {
		level = slog.LevelWarn
	}
	if s.common != nil {
		attrs = append(attrs, slog.String("account", s.login.Holder))
	}
	if h.failure != nil {
		attrs = append(attrs, slog.String("reason", string(st.Reason)))
		if stderr := s.stderr.text(s.Mask); stderr != "" {
			attrs = append(attrs, slog.String("stderr", stderr))
		}
	}
	s.fleet.log.LogAttrs(context.Background(), level, st.Message, attrs...)
	for _, warning := range st.Warnings {
		s.fleet.log.Warn(warning, "server", s.Name)
	}
}

func (s *Server) logIfStarting() {
	if st := s.Status(nil); st.State == Starting {
		s.fleet.log.Warn(st.Message, "server", s.Name, "state", st.State)
	}
}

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

// describe is Failure.Describe, but does not blame the server for that.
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
		if u.Sentence = s.loginSentence(f); s.account == nil {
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
