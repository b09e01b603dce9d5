package fleet

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A slot is one connection to a server, and who may use it.
type slot struct {
	server *Server
	conn   *upstream.Conn
	ctx    context.Context // ends when it is closed
	cancel context.CancelFunc

	adopted atomic.Bool // it serves one owner only
	owner   owner       // set once, under server.mu and before adopted

	roots roots

	// Guarded by server.mu.
	listed   budget.Tab // pays for its own lists
	served   bool
	leases   int
	holds    int // by subscriptions
	sessions map[*Session]bool
	lastUsed time.Time
	asleep   bool // its process was stopped, and no request has needed it since

	wanted           chan struct{} // asks for the lists to be fetched
	pace, recoveries *rate.Limiter
	refresh          refreshState
}

// newSlot opens the primary connection, or a sibling of the given one.
func (s *Server) newSlot(primary *slot, capabilities wire.Value) *slot {
	sl := &slot{server: s, sessions: map[*Session]bool{}, lastUsed: time.Now(), wanted: make(chan struct{}, 1)}
	sl.listed = s.fleet.Memory[budget.Lists].Open()
	sl.ctx, sl.cancel = context.WithCancel(s.fleet.ctx)
	sl.pace = rate.NewLimiter(2, 10) // some servers announce a change with every list
	sl.recoveries = rate.NewLimiter(rate.Every(10*time.Second), 6)
	sl.refresh.next, sl.roots.turns = make(chan struct{}), semaphore.NewWeighted(everyTurn)
	opts := &upstream.Options{
		Client: s.transport, Capabilities: capabilities, Stderr: s.stderr,
		Ask: sl.ask, Notify: sl.notified, Interrupted: sl.interrupted,
		ConnectTimeout: s.config.StartTimeout, CallTimeout: s.config.Timeout, MaxMessageSize: s.maxSize,
		Memory: s.fleet.Memory[budget.Traffic],
	}
	if primary == nil {
		opts.Known = s.known
		sl.conn = upstream.Open(s.target, opts)
	} else {
		sl.conn = primary.conn.Sibling(opts)
	}
	return sl
}

// closeLater needs server.mu.
func (s *Server) closeLater(sl *slot) {
	if sl.ctx.Err() == nil || s.fleet.ctx.Err() != nil {
		sl.cancel()
		sl.listed.Close()
		s.fleet.owned.set(sl, nil)
		s.fleet.running.Go(func() {
			sl.conn.Close()
			if s.client != nil && cmp.Or(s.common, s).current.Err() != nil {
				s.client.CloseIdleConnections()
			}
		})
	}
}

// listeners returns the sessions that use the connection, if it is one owner's.
func (sl *slot) listeners() (sessions []*Session) {
	sl.server.mu.Lock()
	defer sl.server.mu.Unlock()
	if sl.adopted.Load() {
		for session := range sl.sessions {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// ask handles a question that is about no call, such as for roots.
func (sl *slot) ask(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	if method == "roots/list" && sl.server.config.Command != "" {
		if ask := sl.roots.askedFor(sl.server); ask != nil {
			return ask(ctx, method, params)
		}
	} else if sessions := sl.listeners(); len(sessions) == 1 {
		return sessions[0].Ask(ctx, sl.server, method, params)
	}
	return nil, errors.New("there is no one client that this question is for")
}

func (sl *slot) notified(method string, params wire.Object) {
	if wire.AnnouncesChange(method) {
		sl.scheduleRefresh()
		return
	}
	for _, session := range sl.listeners() {
		session.Notify(sl.server, method, params)
	}
}

// trySend sends a value, unless one is waiting already.
func trySend[T any](c chan<- T, value T) {
	select {
	case c <- value:
	default:
	}
}
