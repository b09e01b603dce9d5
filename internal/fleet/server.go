package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/inspect"
	"github.com/mcpgateway/mcp-gateway/internal/traffic"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A Server is one entry of the configuration at work. An edit replaces it.
type Server struct {
	Name    string
	address string

	fleet       *Fleet
	config      config.Server
	target      upstream.Server
	masker      func() func(string) string
	credentials *inspect.Masker
	client      *http.Client
	maxSize     int // of a message
	stderr      *tail

	// Traffic is shared by all that stand under the server's name.
	Traffic *traffic.Series

	current  context.Context // ends when it is replaced or removed
	replace  context.CancelFunc
	settleBy time.Time
	answered chan struct{} // closed when the first check has ended

	listing     atomic.Pointer[catalog.Listing] // nil until one is known
	health      atomic.Pointer[health]
	callFailure atomic.Pointer[failure.Failure]
	saved       [sha256.Size]byte // the digest of what is in the store; the monitor's
	known       upstream.Protocol // what to try first
	primary     *slot             // the connection that is checked; nil if the server cannot run

	building sync.Mutex   // held from screening an offer until its listing is in place
	waiting  atomic.Int64 // changes that wait for review

	loginAddress  string
	oauth         *account.Server  // nil unless it may use OAuth
	account       *account.Account // whose tokens it is called with, or nil
	login         Login            // that account's
	askedForLogin atomic.Bool
	transport     *http.Client // client, with that account

	// A personal server stands for a common one, for one owner.
	common     *Server
	owner      string
	wanted     atomic.Bool // since the monitor last looked
	lastWanted time.Time

	lostProcess sync.Map // the callers whose processes ended with the server that this one replaced

	mu     sync.Mutex
	listed budget.Tab // pays for the listing
	slots  map[owner]*slot
	leases int
	idle   chan struct{} // signalled when the last lease of a replaced server ends
}

func byName(a, b *Server) int { return strings.Compare(a.Name, b.Name) }

// newServer returns a common server, or given one, an owner's own.
func (f *Fleet) newServer(entry config.Server, cfg *config.Config, common *Server, caller string) *Server {
	s := &Server{
		Name: entry.Name, fleet: f, common: common, owner: caller,
		config: entry, maxSize: cfg.MaxMessageSize, target: targetOf(entry),
		address: addressOf(entry), loginAddress: loginAddressOf(entry),
		stderr: &tail{}, answered: make(chan struct{}), slots: map[owner]*slot{}, idle: make(chan struct{}, 1),
		settleBy: time.Now().Add(firstListWait),
	}
	s.masker, s.credentials = sync.OnceValue(s.target.Masker), inspect.NewMasker(entry.Credentials)
	if before := cmp.Or(common, f.Server(s.Name)); before != nil {
		s.Traffic = before.Traffic
	} else {
		s.Traffic = new(traffic.Series)
	}
	parent := f.ctx
	if common != nil {
		parent = common.current
	}
	s.current, s.replace = context.WithCancel(parent)
	s.listed = f.Memory[budget.Lists].Open()
	context.AfterFunc(s.current, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listed.Close()
	})
	s.health.Store(&health{state: Starting, since: time.Now()})
	if entry.Disabled {
		return s
	}
	if entry.Problem == "" && entry.URL != "" {
		s.authorize(cfg.Egress)
	}
	s.recall()
	if s.listing.Load() != nil {
		s.settleBy = time.Now().Add(freshListWait)
	}
	if entry.Problem == "" {
		s.primary = s.newSlot(nil, EveryCapability(s.TakesRoots()))
	}
	return s
}

func (s *Server) start() {
	switch {
	case s.config.Disabled:
		s.report(&health{state: Disabled})
	case s.config.Problem != "":
		s.report(&health{state: Misconfigured})
	default:
		installer := s.installer()
		s.fleet.track(s, Starting)
		s.fleet.running.Go(func() {
			defer time.AfterFunc(firstListWait, s.logIfStarting).Stop()
			if installer != nil {
				installer.await(s.current, installer.answered, installWait)
			}
			s.run()
		})
	}
}

// run checks the server until it is replaced, then lets its calls finish.
func (s *Server) run() {
	s.monitor()
	if s.common != nil {
		s.leave()
	}
	for s.busy() && s.fleet.ctx.Err() == nil {
		select {
		case <-s.idle:
		case <-s.fleet.ctx.Done():
		}
	}
	s.mu.Lock()
	s.closeLater(s.primary)
	for _, slot := range s.slots {
		s.closeLater(slot)
	}
	s.slots = nil
	s.mu.Unlock()
}

func (s *Server) retire() {
	s.replace()
	s.fleet.track(s, Disabled)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		sl.show(nil)
	}
}

// TakesRoots reports whether clients' roots may reach the server.
func (s *Server) TakesRoots() bool { return s.config.Command == "" || s.config.Roots }

// IsModern reports whether the server is known to speak a modern revision.
func (s *Server) IsModern() bool { return s.primary != nil && s.primary.conn.Protocol().Modern() }

// Mask hides whatever may be secret in a report of trouble from the server.
func (s *Server) Mask(text string) string { return s.masker()(s.tokens().Text(text)) }

// Origin returns the scheme and host of a remote server.
func (s *Server) Origin() string { return s.target.Origin() }

// Config returns the server's entry, which must not be changed.
func (s *Server) Config() *config.Server { return &s.config }

// Known reports whether it is settled what the server offers.
func (s *Server) Known() bool { return s.listing.Load() != nil || s.config.Disabled }

// Replaced is closed when the server has been reconfigured or removed.
func (s *Server) Replaced() <-chan struct{} { return s.current.Done() }
