package pgtest

import (
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Link is a network between a client and a server, which a test can spoil.
type Link struct {
	// URL is the database's, through the link.
	URL string
	// LoseAnswer breaks the next connection that the server answers on, in place of that answer.
	LoseAnswer atomic.Bool

	era atomic.Int64
}

// Silence has the connections that are open now carry nothing more, and never end.
func (l *Link) Silence() { l.era.Add(1) }

// Through returns a link to a database, which adds latency to each round trip.
func Through(t testing.TB, database string, latency time.Duration) *Link {
	t.Helper()
	u, err := url.Parse(database)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	target := u.Host
	u.Host = listener.Addr().String()
	l := &Link{URL: u.String()}
	var carrying sync.WaitGroup
	var open []net.Conn
	accepted := make(chan struct{})
	go func() {
		defer close(accepted)
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", target)
			if err != nil {
				client.Close()
				continue
			}
			open = append(open, client, server)
			era := l.era.Load()
			carrying.Go(func() { l.carry(server, client, era, latency, new(atomic.Bool)) })
			carrying.Go(func() { l.carry(client, server, era, 0, &l.LoseAnswer) })
		}
	}()
	t.Cleanup(func() {
		listener.Close()
		<-accepted
		for _, conn := range open {
			conn.Close()
		}
		carrying.Wait()
	})
	return l
}

func (l *Link) carry(to, from net.Conn, era int64, latency time.Duration, lose *atomic.Bool) {
	for buffer := make([]byte, 256<<10); ; {
		n, err := from.Read(buffer)
		if l.era.Load() != era {
			return
		}
		time.Sleep(latency)
		if err != nil || lose.CompareAndSwap(true, false) {
			to.Close()
			from.Close()
			return
		}
		_, _ = to.Write(buffer[:n]) // the other direction notices
	}
}
