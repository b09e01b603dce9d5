package endpoint

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Clients often vanish without ending their sessions. An idle one first lets go
// of its servers and leaves memory, and much later leaves the store.
const (
	liveIdleTimeout   = 8 * time.Hour
	storedIdleTimeout = 30 * 24 * time.Hour
	maxPerCaller      = 20_000
	// sessionCost is about what a live session takes, beside its capabilities.
	sessionCost = 6 << 10
)

var (
	errUnknownSession  = errors.New("the session is unknown or has expired; send initialize again")
	errTooManySessions = errors.New("this key, or its workspace, has too many sessions in use")
)

// storeFailed logs the cause, which is not for clients, and returns their error.
func (e *Endpoint) storeFailed(err error) error {
	e.log.Error("cannot use the store for a session", "error", err)
	return errors.New("the gateway's store failed; its log says why")
}

// sessions is the table of legacy HTTP sessions.
type sessions struct {
	endpoint *Endpoint
	store    *store.Store

	removing sync.RWMutex // keeps a session from being restored as it is removed

	mu        sync.Mutex
	live      map[string]*session
	perCaller map[string]int
}

type usage struct {
	requests int // in flight, streams included
	last     time.Time
	saved    time.Time
	tab      budget.Tab
}

// create starts and stores a session. The caller must release it.
func (t *sessions) create(guest gateway.Guest, state sessionState) (string, *session, error) {
	id := rand.Text()
	s, err := t.admit(id, guest, state)
	if err != nil {
		return "", nil, err
	}
	if err := s.save(state); err != nil {
		s.end()
		return "", nil, err
	}
	return id, s, nil
}

// acquire returns a caller's session, from the store if need be. The caller must release it.
func (t *sessions) acquire(ctx context.Context, id string, guest gateway.Guest, server string) (*session, error) {
	t.mu.Lock()
	s := t.live[id]
	if s != nil && s.client.Key.ID == guest.Key.ID && s.client.Server == server && s.ctx.Err() == nil {
		s.usage.requests++
		t.mu.Unlock()
		return s, nil
	}
	t.mu.Unlock()

	s, err := t.restore(ctx, id, guest, server)
	if err == nil {
		// What changed while the session was away is unknown.
		capabilities := s.client.Describe(ctx).Capabilities
		for _, kind := range wire.Kinds {
			if capabilities.Get(kind.Capability) != nil {
				s.notify(kind.Changed, nil)
			}
		}
	}
	return s, err
}

func (t *sessions) restore(ctx context.Context, id string, guest gateway.Guest, server string) (*session, error) {
	t.removing.RLock()
	defer t.removing.RUnlock()
	state, err := t.stored(ctx, id, guest)
	if err != nil {
		return nil, err
	} else if state.Server != server {
		return nil, errUnknownSession
	}
	return t.admit(id, guest, state)
}

func (t *sessions) stored(ctx context.Context, id string, guest gateway.Guest) (state sessionState, err error) {
	encoded, err := t.store.Session(ctx, id, guest.Key.ID)
	if errors.Is(err, store.ErrNotFound) {
		err = errUnknownSession
	} else if err == nil {
		err = json.Unmarshal(encoded, &state)
	}
	return state, err
}

// admit brings a session into memory, unless another request just has.
func (t *sessions) admit(id string, guest gateway.Guest, state sessionState) (*session, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.live[id]
	if s == nil || s.ctx.Err() != nil {
		tab, ok := t.makeRoom(guest, sessionCost+10*len(state.Capabilities))
		if !ok {
			return nil, errTooManySessions
		}
		s = t.open(id, guest, state)
		s.usage.tab = tab
	}
	s.usage.requests++
	return s, nil
}

// open starts a session, and keeps it in the table until it ends. It needs t.mu.
func (t *sessions) open(id string, guest gateway.Guest, state sessionState) *session {
	e := t.endpoint
	s := e.openSession(guest.Key.Valid(), e.newClient(guest, state.Server), state)
	s.save = func(state sessionState) error {
		encoded, _ := json.Marshal(state) // its only raw part was validated on arrival
		return t.store.SaveSession(e.alive, id, guest.Key.ID, encoded)
	}
	t.live[id] = s
	t.perCaller[guest.Key.ID]++
	context.AfterFunc(s.ctx, func() {
		if t.forget(id, s) && e.cluster != nil && e.open.Err() == nil {
			e.cluster.Release(sessionHome(guest.Key, id))
		}
	})
	return s
}

// disown ends the copy of a session that is no longer this replica's, unless a call
// uses it. Its streams end too, so that the client opens others at its new home.
func (t *sessions) disown(id string, guest gateway.Guest) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.live[id]; s != nil && s.client.Key.ID == guest.Key.ID && s.usage.requests == s.outbox.streams() {
		s.end()
	}
}

// forget reports whether no newer copy of the session is in memory.
func (t *sessions) forget(id string, s *session) (gone bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.usage.tab.Close()
	gone = t.live[id] == s
	if gone {
		delete(t.live, id)
	}
	t.perCaller[s.client.Key.ID]--
	if t.perCaller[s.client.Key.ID] == 0 {
		delete(t.perCaller, s.client.Key.ID)
	}
	return gone
}

func (t *sessions) release(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.usage.requests--
	s.usage.last = time.Now()
}

// remove ends a session for good.
func (t *sessions) remove(id string, s *session) error {
	t.removing.Lock()
	defer t.removing.Unlock()
	s.changing.Lock()
	defer s.changing.Unlock()
	defer s.end()
	return t.store.DeleteSession(t.endpoint.alive, id)
}
