package endpoint

import (
	"container/list"
	"net"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/scope"
)

const (
	// maxStrangers bounds the connections that no workspace pays for.
	maxStrangers = 4096
	// strangerGrace is how long each has to show a key before it may have to make way.
	strangerGrace = 2 * time.Second
	// maxHeavy bounds the connections that have sent more than heavyBytes without
	// being admitted. Parsed headers can take many times their size.
	maxHeavy   = 256
	heavyBytes = serverBufferSize
)

// A lobby is a listener that bounds what clients can hold without a key. When it
// is full, it closes the connection that has been there longest. Refusing the
// newest instead would let a few thousand silent ones lock everybody out.
type lobby struct {
	net.Listener
	delays scope.Delays // of its connections

	mu               sync.Mutex
	strangers, heavy list.List // of *conn, oldest first
}

func (l *lobby) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	tcp, ok := accepted.(*net.TCPConn)
	if !ok {
		return accepted, err
	}
	giveUpOnStalls(tcp)
	c := &conn{lobby: l}
	c.TCPConn, c.delays, c.wake = tcp, &l.delays, make(chan struct{}, 1)
	for !l.seat(c) {
		time.Sleep(10 * time.Millisecond) // the rest of the crowd waits in the kernel's queue
	}
	return c, nil
}

// seat reports false if the lobby is full of newcomers.
func (l *lobby) seat(c *conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.strangers.Len() >= maxStrangers {
		oldest := l.strangers.Front().Value.(*conn)
		if time.Since(oldest.since) < strangerGrace {
			return false
		}
		l.evict(oldest)
	}
	c.stranger, c.since = l.strangers.PushBack(c), time.Now()
	return true
}

// burden counts a connection as heavy.
func (l *lobby) burden(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.heavy != nil || c.closed || c.serving.Load() > 0 {
		return
	}
	c.heavy = l.heavy.PushBack(c)
	if l.heavy.Len() > maxHeavy {
		l.evict(l.heavy.Front().Value.(*conn))
	}
}

func (l *lobby) lighten(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	remove(&l.heavy, &c.heavy)
}

func (l *lobby) leave(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	remove(&l.strangers, &c.stranger)
	remove(&l.heavy, &c.heavy)
}

// keep has an account pay for a connection until it closes, or else makes it a stranger again.
func (l *lobby) keep(c *conn, idle *budget.Account) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.closed || c.kept.Load() || c.stranger != nil || c.serving.Load() > 0 {
		return
	}
	c.tab = idle.Open()
	if c.tab.Set(idleConnCost) == nil {
		c.kept.Store(true)
	} else {
		c.stranger, c.since = l.strangers.PushBack(c), time.Now()
	}
}

// evict needs l.mu.
func (l *lobby) evict(c *conn) {
	l.forget(c)
	go c.TCPConn.Close() // which waits for its reader to notice
}

// forget needs l.mu.
func (l *lobby) forget(c *conn) {
	remove(&l.strangers, &c.stranger)
	remove(&l.heavy, &c.heavy)
	c.tab.Close()
	c.closed = true
}

func remove(from *list.List, place **list.Element) {
	if *place != nil {
		from.Remove(*place)
		*place = nil
	}
}
