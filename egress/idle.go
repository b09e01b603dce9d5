package egress

import (
	"slices"
	"sync"
	"time"
)

const (
	maxIdlePerHost = 256
	maxIdle        = 4096
	idleTimeout    = 90 * time.Second
)

// idleConns holds inline connections between requests. The zero value is empty.
type idleConns struct {
	mu       sync.Mutex
	byHost   map[string][]*inlineConn // most recently used last
	count    int
	sweeping bool
}

// take returns the most recently used connection to a host, or nil.
func (i *idleConns) take(host string) *inlineConn {
	i.mu.Lock()
	defer i.mu.Unlock()
	conns := i.byHost[host]
	if len(conns) == 0 {
		return nil
	}
	c := conns[len(conns)-1]
	i.byHost[host] = slices.Delete(conns, len(conns)-1, len(conns))
	i.count--
	return c
}

func (i *idleConns) put(c *inlineConn) {
	i.mu.Lock()
	defer i.mu.Unlock()
	conns := i.byHost[c.host]
	if len(conns) == maxIdlePerHost || i.count == maxIdle {
		c.hangUp()
		return
	}
	if i.byHost == nil {
		i.byHost = map[string][]*inlineConn{}
	}
	c.swept, i.byHost[c.host] = false, append(conns, c)
	if i.count++; !i.sweeping {
		i.sweeping = true
		time.AfterFunc(idleTimeout/2, i.sweep)
	}
}

// sweep closes the connections that have been idle since the sweep before.
func (i *idleConns) sweep() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.closeIf(func(c *inlineConn) (stale bool) {
		stale, c.swept = c.swept, true
		return stale
	})
	if i.sweeping = i.count > 0; i.sweeping {
		time.AfterFunc(idleTimeout/2, i.sweep)
	}
}

func (i *idleConns) closeAll() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.closeIf(func(*inlineConn) bool { return true })
}

// closeIf needs i.mu.
func (i *idleConns) closeIf(stale func(*inlineConn) bool) {
	for host, conns := range i.byHost {
		i.byHost[host] = slices.DeleteFunc(conns, func(c *inlineConn) bool {
			if !stale(c) {
				return false
			}
			c.hangUp()
			i.count--
			return true
		})
		if len(i.byHost[host]) == 0 {
			delete(i.byHost, host)
		}
	}
}
