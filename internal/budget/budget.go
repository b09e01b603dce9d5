// Package budget bounds the memory that clients and servers can make the
// process hold, and shares it among workspaces.
//
// There is one rule: a workspace may hold seven times what it leaves free. Alone
// it can fill seven eighths, several that want more tend to equal parts, and
// however many there are, something is left for the next. Nothing ever waits
// for memory, so nothing can deadlock on it.
package budget

import (
	"errors"
	"fmt"
	"sync"
)

// A Use is what memory is held for. Each has a pool of its own, so that what is
// held for hours cannot crowd out what is held for a moment.
type Use int

// The uses.
const (
	Traffic Use = iota // requests, streams and messages in flight
	Lists              // what servers offer
	Idle               // sessions and connections between requests
	Admin              // requests to the API
	uses
)

func (u Use) String() string { return [uses]string{"traffic", "lists", "idle", "admin"}[u] }

var sixteenths = [uses]int{Traffic: 8, Lists: 4, Idle: 3, Admin: 1}

// How many times what is free a workspace may hold. A large tab is refused
// sooner, so that small calls carry on while large ones fill the pool.
const (
	smallFactor = 7
	largeFactor = 4
	large       = 256 << 10
)

// The refusals. ErrOverShare is an ErrFull whose cause is the workspace's own use.
var (
	ErrFull      = errors.New("the gateway has no memory free")
	ErrOverShare = fmt.Errorf("%w for this workspace, which is using its whole share", ErrFull)
)

// A Budget is the memory of one process. The zero value has none.
type Budget struct{ pools [uses]pool }

type pool struct {
	mu sync.Mutex
	Usage
}

// Usage is the state of one pool.
type Usage struct {
	Limit, Held int // bytes
	Refusals    int
}

// SetLimit sets the bytes of all pools together. What is held stays held.
func (b *Budget) SetLimit(bytes int) {
	for use := range uses {
		p := &b.pools[use]
		p.mu.Lock()
		p.Limit = bytes / 16 * sixteenths[use]
		p.mu.Unlock()
	}
}

// Usage returns the state of each pool, by Use.
func (b *Budget) Usage() (all [uses]Usage) {
	for use := range uses {
		p := &b.pools[use]
		p.mu.Lock()
		all[use] = p.Usage
		p.mu.Unlock()
	}
	return all
}

// A Share is one workspace's accounts, by Use. The zero value has no limits.
type Share [uses]*Account

// NewShare returns the accounts of one more workspace.
func (b *Budget) NewShare() (s Share) {
	for use := range uses {
		s[use] = &Account{pool: &b.pools[use]}
	}
	return s
}

// An Account is what one workspace holds of one pool. A nil one has no limit.
type Account struct {
	pool *pool
	held int
}

// NewAccount returns an account that has a pool to itself.
func NewAccount(limit int) *Account { return &Account{pool: &pool{Usage: Usage{Limit: limit}}} }

// add refuses n more bytes if the account would then hold more than factor times
// what is free. With a factor of zero it never refuses.
func (a *Account) add(n, factor int) error {
	p := a.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	held, free := a.held+n, p.Limit-p.Held-n
	if n > 0 && factor > 0 && (held-1)/factor >= free { // divided, since a product could overflow
		p.Refusals++
		if held > p.Limit/8 {
			return ErrOverShare
		}
		return ErrFull
	}
	a.held += n
	p.Held += n
	return nil
}
