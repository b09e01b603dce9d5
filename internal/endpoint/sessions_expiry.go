package endpoint

import (
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
)

// makeRoom returns a tab that pays for one more session, for which idle ones may
// have to end. It needs t.mu.
func (t *sessions) makeRoom(guest gateway.Guest, price int) (tab budget.Tab, ok bool) {
	sameKey := func(c *gateway.Client) bool { return c.Key.ID == guest.Key.ID }
	sameWorkspace := func(c *gateway.Client) bool { return c.Gateway == guest.Gateway }
	if t.perCaller[guest.Key.ID] >= maxPerCaller && !t.evictOne(sameKey) {
		return tab, false
	}
	tab = guest.Gateway.Fleet.Memory[budget.Idle].Open()
	for tab.Set(price) != nil {
		if !t.evictOne(sameWorkspace) {
			return tab, false
		}
	}
	return tab, true
}

// evictOne ends the idlest of some clients' sessions, which stays stored. It picks
// from a sample, since every other session's requests wait meanwhile. It needs t.mu.
func (t *sessions) evictOne(among func(*gateway.Client) bool) bool {
	var idlest *session
	sample := 64
	for _, s := range t.live {
		if s.usage.requests > 0 || !among(s.client) || s.ctx.Err() != nil {
			continue
		}
		if idlest == nil || s.usage.last.Before(idlest.usage.last) {
			idlest = s
		}
		sample--
		if sample == 0 {
			break
		}
	}
	if idlest != nil {
		idlest.usage.tab.Close()
		idlest.end()
	}
	return idlest != nil
}

// tidy expires sessions until the endpoint closes.
func (t *sessions) tidy() {
	ticker := time.NewTicker(10 * time.Minute)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			if err := t.expire(now); err != nil && t.endpoint.alive.Err() == nil {
				t.endpoint.log.Error("cannot expire sessions", "error", err)
			}
		case <-t.endpoint.alive.Done():
			return
		}
	}
}

func (t *sessions) expire(now time.Time) error {
	var inUse []*session // whose last use the store should learn of, once a day
	t.mu.Lock()
	for _, s := range t.live {
		if s.usage.requests == 0 && now.Sub(s.usage.last) >= liveIdleTimeout {
			s.end()
		} else if now.Sub(s.usage.saved) >= 24*time.Hour {
			s.usage.saved = now
			inUse = append(inUse, s)
		}
	}
	t.mu.Unlock()
	for _, s := range inUse {
		if err := s.change(func() {}); err != nil {
			return err
		}
	}
	return t.store.PruneSessions(t.endpoint.alive, now.Add(-storedIdleTimeout), maxPerCaller)
}
