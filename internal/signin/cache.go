package signin

import (
	"sync"
	"time"
)

// maxCached bounds each cache. A full one drops an entry at random.
const maxCached = 10_000

// A cache holds what was costly to check or fetch, until it expires. The zero value is empty.
type cache[Key comparable, Value any] struct {
	mu      sync.RWMutex
	entries map[Key]entry[Value]
}

type entry[Value any] struct {
	value   Value
	expires time.Time
}

func (c *cache[Key, Value]) get(key Key) (value Value, found bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e := c.entries[key]
	return e.value, now().Before(e.expires)
}

func (c *cache[Key, Value]) put(key Key, value Value, expires time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[Key]entry[Value]{}
	}
	for other := range c.entries {
		if len(c.entries) < maxCached {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = entry[Value]{value, expires}
}
