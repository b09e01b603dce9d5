package admin

import (
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// Authenticate returns the holder of a request's key, if that works in the role.
// If not, it records the refusal.
func (s *Service) Authenticate(r *http.Request, role identity.Role) (*identity.Caller, error) {
	c, err := s.Registry.Authenticate(r, role)
	if err != nil {
		s.RecordTurnedAway(r, c, err)
		return nil, err
	}
	return c, nil
}

// RecordTurnedAway notes that a request failed to authenticate. The caller may be nil.
func (s *Service) RecordTurnedAway(r *http.Request, c *identity.Caller, err error) {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	why := fmt.Errorf("%w (from %s)", err, address)
	if c != nil && c.Valid().Err() == nil {
		s.RecordRefusal(c, "authenticate", why)
	} else if skipped, ok := s.strangers.admit(c); ok {
		if skipped > 0 {
			why = fmt.Errorf("%w; %d such refusals since the last record have none of their own", why, skipped)
		}
		s.RecordRefusal(c, "authenticate", why)
	}
}

// RecordRefusal notes in the caller's own workspace that it was turned away. The
// caller may be nil.
func (s *Service) RecordRefusal(c *identity.Caller, action string, why error) {
	record := audit.Record{Action: action, Decision: "deny", Outcome: audit.Refused, Detail: why.Error()}
	if c != nil {
		record.Workspace, record.Caller, record.Key = c.Workspace, c.Holder(), c.ID
		// The key of a deleted workspace is no business of one that has taken its name.
		if w := s.Registry.Get(c.Workspace); w == nil || !c.Created.IsZero() && c.Created.Before(w.Created) {
			record.Workspace, record.Target = "", c.Workspace
		}
	}
	_ = s.Registry.Audit.Add(&record) // which logs a failure, and the request is refused anyway
}

// strangers keeps those without a working key from filling the disk with records.
// Each dead key has an allowance of its own, so that a flood cannot hide its use.
type strangers struct {
	mu    sync.Mutex
	byKey map[string]*allowance // "" for all unknown keys
}

type allowance struct {
	*rate.Limiter
	skipped int
}

// admit reports whether a refusal gets a record, and how many before it got none.
func (s *strangers) admit(c *identity.Caller) (skipped int, ok bool) {
	id := ""
	if c != nil {
		id = c.Root()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byKey == nil {
		s.byKey = map[string]*allowance{}
	}
	if s.byKey[id] == nil {
		s.byKey[id] = &allowance{Limiter: rate.NewLimiter(rate.Every(time.Minute), 100)}
	}
	a := s.byKey[id]
	if !a.Allow() {
		a.skipped++
		return 0, false
	}
	skipped, a.skipped = a.skipped, 0
	return skipped, true
}
