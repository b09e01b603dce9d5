package cluster

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// maxKnownHomes is where a replica starts afresh, and asks PostgreSQL again.
const maxKnownHomes = 100_000

// Errors of Route and Relay.
var (
	// ErrUnavailable means that the request went nowhere.
	ErrUnavailable = errors.New("the gateway's replicas cannot reach each other through their database, so the request did not run; try again")
	// ErrLost means that no whole answer came.
	ErrLost = errors.New("the gateway's replica that served the request has stopped or lost its database; the request may have run, so check its effect before repeating it")

	errElsewhere = errors.New("that replica has not served the request")
)

// Route has a request served at the home of something, which is this replica if
// it has no other. It reports whether the request is to be served here. If not, it has
// been answered, but for an error. The body has been read already.
func (c *Cluster) Route(ctx context.Context, name string, w http.ResponseWriter, r *http.Request, body []byte) (here bool, err error) {
	relayed, _ := r.Context().Value(servedKey{}).(*served)
	for deadline, tries := time.Now().Add(3*patience), 0; ; tries++ {
		l := c.life.Load()
		if l == nil || time.Now().After(deadline) {
			return false, ErrUnavailable
		}
		home, err := l.home(ctx, name)
		switch {
		case err != nil:
			return false, l.unavailable(ctx, err)
		case home == c.Name(), home == "" && relayed == nil:
			return true, nil
		case relayed != nil: // its sender looks again
			relayed.kind = moved
			return false, nil
		}
		if err := l.forward(ctx, home, w, r, body); !errors.Is(err, errElsewhere) {
			return false, err
		}
		l.forget(name)
		if err := pause(ctx, time.Duration(min(tries, 10))*10*time.Millisecond); err != nil {
			return false, err
		}
	}
}

// Relay is Route for what one replica has begun, and only it can finish. If that
// one is gone, the request is to be served here.
func (c *Cluster) Relay(ctx context.Context, replica string, w http.ResponseWriter, r *http.Request, body []byte) (here bool, err error) {
	l := c.life.Load()
	if replica == c.Name() || Relayed(r) {
		return true, nil
	} else if l == nil {
		return false, ErrUnavailable
	}
	err = l.forward(ctx, replica, w, r, body)
	if !errors.Is(err, errElsewhere) {
		return false, err
	} else if time.Now().Before(l.settled) { // it may be about to come back
		return false, ErrUnavailable
	}
	return true, nil
}

func (l *life) unavailable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	l.complaints.Do(func() { l.log.Error("cannot reach the other replicas", "error", cause) })
	return ErrUnavailable
}

// home returns "" for something that has none, if this replica is draining.
//
// What is known of others may be out of date, which they then say. A replica's own
// homes cannot be: they are taken from it only while it is absent, and so in another life.
func (l *life) home(ctx context.Context, name string) (string, error) {
	l.claiming.RLock()
	defer l.claiming.RUnlock()
	l.mu.Lock()
	home, known := l.homes[name]
	forgotten := l.forgotten
	l.mu.Unlock()
	if known {
		return home, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	home, err := l.store.Home(ctx, name)
	if err != nil {
		return "", err
	}
	vacant := home == ""
	if !vacant && home != l.Name() {
		life, err := l.lifeOf(ctx, home)
		if err != nil {
			return "", err
		}
		vacant = life == 0 && time.Now().After(l.settled)
	}
	if vacant && l.draining {
		return "", nil
	} else if vacant {
		if home, err = l.store.ClaimHome(ctx, name, home); err != nil {
			return "", err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.homes) >= maxKnownHomes {
		clear(l.homes)
	}
	if l.forgotten == forgotten { // or it may have been released meanwhile
		l.homes[name] = home
	}
	return home, nil
}

func (l *life) forget(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.homes, name)
	l.forgotten++
}

// Known returns the home of something, or "" if PostgreSQL would have to be asked.
func (c *Cluster) Known(name string) string {
	l := c.life.Load()
	if l == nil {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.homes[name]
}

// Claim makes this replica the home of something new. If that fails, the next to be asked for it is.
func (c *Cluster) Claim(ctx context.Context, name string) {
	if l := c.life.Load(); l != nil {
		_, _ = l.home(ctx, name)
	}
}

// Release gives up a home, if it is this replica. If that fails, it stays one.
func (c *Cluster) Release(name string) {
	c.release(func(ctx context.Context, l *life) error {
		defer l.forget(name)
		return c.store.ReleaseHome(ctx, name)
	})
}

// Drain gives up all homes, and takes no more. What has begun here can still be relayed here.
func (c *Cluster) Drain() {
	c.claiming.Lock()
	defer c.claiming.Unlock()
	c.draining = true
	c.release(func(ctx context.Context, l *life) error {
		l.mu.Lock()
		clear(l.homes)
		l.mu.Unlock()
		return c.store.ReleaseHomes(ctx)
	})
}

func (c *Cluster) release(do func(context.Context, *life) error) {
	if l := c.life.Load(); l != nil {
		ctx, cancel := context.WithTimeout(l.ctx, patience)
		defer cancel()
		if err := do(ctx, l); err != nil {
			_ = l.unavailable(l.ctx, err)
		}
	}
}
