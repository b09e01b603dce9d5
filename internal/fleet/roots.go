package fleet

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

const (
	// handoverTimeout bounds the wait for other clients' calls, and for the roots.
	handoverTimeout = 30 * time.Second
	// How long a process gets to ask for roots that have changed, if it has
	// never asked for any, and if it has.
	briefAskingWait = 500 * time.Millisecond
	askingWait      = 3 * time.Second
	// adoptionWait lets it take them in. The protocol has no acknowledgement.
	adoptionWait = 100 * time.Millisecond

	everyTurn = math.MaxInt32
)

// roots says whose roots a legacy process has. It asks once and keeps them, but
// it outlasts clients and may serve several. A file server given the wrong ones
// would write into the wrong directory.
type roots struct {
	turns *semaphore.Weighted // a call takes one, and a change of client takes all

	mu       sync.Mutex
	client   string   // whose they are
	session  *Session // that client's, if it has one
	fresh    bool
	wanted   bool // the process has asked for them outside a call
	ignored  bool // it did not ask when told of a change, so there is no handing over
	handover upstream.AskFunc
}

// Call sends a client's request. A process has that client's roots while it runs.
func (l Lease) Call(ctx context.Context, c *Client, req *upstream.Request) (*upstream.Reply, error) {
	// A modern client can be asked only during a request that has rounds.
	if s := l.slot.server; s.config.Command != "" && s.config.Roots && !s.IsModern() && wire.HasRounds(req.Method) {
		if err := l.slot.takeTurn(ctx, c, req.Client, req.Ask); err != nil {
			return nil, err
		}
		defer l.slot.roots.turns.Release(1)
	}
	return l.Conn.Call(ctx, req)
}

// takeTurn returns holding one turn, with the client's roots in place. ID tells
// clients apart, and ask asks this one.
func (sl *slot) takeTurn(ctx context.Context, c *Client, id string, ask upstream.AskFunc) error {
	r := &sl.roots
	limited, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	turns := int64(1)
	for {
		if r.turns.Acquire(limited, turns) != nil {
			return sl.noRoots(ctx, "is busy with another client's calls under that client's roots")
		}
		r.mu.Lock()
		mine := r.client == id
		unneeded := r.ignored || c.Capabilities.Get("roots") == nil || mine && r.fresh && sl.conn.Connected()
		r.mu.Unlock()
		if unneeded {
			break
		}
		if mine || turns == everyTurn {
			if !sl.handOver(limited, c, id, ask) {
				r.turns.Release(turns)
				return sl.noRoots(ctx, "asked for the client's roots, and the client gave none")
			}
			break
		}
		r.turns.Release(turns)
		turns = everyTurn
	}
	r.turns.Release(turns - 1)
	return nil
}

func (sl *slot) noRoots(ctx context.Context, why string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return wire.Errorf(wire.CodeInternal, "Server %q %s. The request did not run.", sl.server.Name, why)
}

// handOver tells the process that the roots have changed, and waits while it
// fetches them. It reports false if the process is left with another client's.
func (sl *slot) handOver(ctx context.Context, c *Client, id string, ask upstream.AskFunc) bool {
	r := &sl.roots
	ping := func() error {
		_, err := sl.conn.Call(ctx, &upstream.Request{Method: "ping", Client: id})
		return err
	}
	pingErr := ping() // starts the process if need be; if that fails, so will the call

	asked, answered := make(chan struct{}, 1), make(chan error, 1)
	wait := briefAskingWait
	r.mu.Lock()
	if r.wanted {
		wait = askingWait
	}
	r.handover = func(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
		trySend(asked, struct{}{})
		result, err := ask(ctx, method, params)
		trySend(answered, err)
		return result, err
	}
	r.mu.Unlock()

	sl.conn.Notify("notifications/roots/list_changed", nil)
	var err error
	ignored := false
	select {
	case <-asked:
		select {
		case err = <-answered:
			_ = ping()
			time.Sleep(adoptionWait)
		case <-ctx.Done():
			err = ctx.Err()
		}
	case <-time.After(wait):
		ignored = pingErr == nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.handover, r.ignored = nil, ignored
	if err != nil && r.client != "" && r.client != id {
		return false
	}
	r.client, r.session, r.fresh = id, c.Session, true
	return true
}

// askedFor returns whom a process's own request for roots goes to, or nil.
func (r *roots) askedFor(s *Server) upstream.AskFunc {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wanted, r.ignored = true, false
	if r.handover != nil {
		return r.handover
	}
	// It may have restarted, and the next call must not overtake the answer.
	session := r.session
	r.fresh = false
	if session == nil {
		return nil
	}
	return func(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
		return session.Ask(ctx, s, method, params)
	}
}

// changedBy reports whether the roots are a session's, and marks them as stale if so.
func (r *roots) changedBy(session *Session) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fresh = r.fresh && r.session != session
	return r.session == session
}
