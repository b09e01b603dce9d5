package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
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
	logged       string // the gist of it, which is logged again only if it changes
}

// report records a check's outcome, and logs it if it is news.
func (s *Server) report(h *health) {
	before := s.health.Load()
	h.checked = time.Now()
	h.since = before.since
	if h.state != before.state {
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
