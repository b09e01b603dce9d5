package egress

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestIdleConnectionsAreCappedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var idle idleConns
		open := 0
		for range maxIdlePerHost + 10 {
			open++
			idle.put(&inlineConn{host: "a", hangUp: func() { open-- }})
		}
		remaining := func() int {
			synctest.Wait()
			idle.mu.Lock()
			defer idle.mu.Unlock()
			return open
		}
		if time.Sleep(idleTimeout * 3 / 4); remaining() != maxIdlePerHost {
			t.Errorf("%d are kept, want %d", open, maxIdlePerHost)
		}
		idle.put(idle.take("a"))
		if time.Sleep(idleTimeout / 2); remaining() != 1 {
			t.Errorf("%d are left, want only the one that was used", open)
		}
		if time.Sleep(idleTimeout); remaining() != 0 || idle.take("a") != nil {
			t.Errorf("%d outlived the timeout", open)
		}
	})
}
