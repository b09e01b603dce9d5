package fleet

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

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
	st.Waiting = int(s.waiting.Load())
	if st.Waiting > 0 {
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
