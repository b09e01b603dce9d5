package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// statementTimeout is above the time for which a frozen replica can hold a lock.
const statementTimeout = 10 * time.Second

// deadlines gives every statement one, so that a server or a proxy that goes
// silent hangs nobody. A tracer is the one hook that pgx has around them all.
type deadlines struct{}

type (
	unhurriedKey struct{}
	cancelKey    struct{}
)

// unhurried exempts work that takes as long as the store is large.
func unhurried(ctx context.Context) context.Context {
	return context.WithValue(ctx, unhurriedKey{}, true)
}

func (deadlines) start(ctx context.Context) context.Context {
	if ctx.Value(unhurriedKey{}) != nil {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (deadlines) end(ctx context.Context) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}

func (d deadlines) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return d.start(ctx)
}

func (d deadlines) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	d.end(ctx)
}

// seemsDead pings a connection that has been idle, as the driver would, but with a deadline.
func seemsDead(ctx context.Context, p stdlib.ShouldPingParams) bool {
	if p.IdleDuration < time.Second {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if p.Conn.PgConn().Ping(ctx) == nil {
		return false
	}
	_ = p.Conn.Close(ctx) // so that the driver's own ping fails at once
	return true
}
