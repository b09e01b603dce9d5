package fleet

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/account"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// memory is what is stored about a server, so that after a restart its tools
// are listed and its probe is skipped.
type memory struct {
	Protocol upstream.Protocol `json:"protocol"`
	Offer    catalog.Offer     `json:"offer"`
}

// hasDigest reports whether m is stored as bytes with that digest, without making them.
func (m memory) hasDigest(want [sha256.Size]byte) bool {
	digest := sha256.New()
	return json.MarshalWrite(digest, m, wire.AsSent) == nil && bytes.Equal(digest.Sum(nil), want[:])
}

// fingerprint leaves out credentials, so that the tools of a server whose key
// has been changed, or has gone missing, are still known.
func (s *Server) fingerprint() string {
	t := s.target
	text := fmt.Appendf(nil, "%q %q %q %q %q", s.Name, t.URL, t.Command, t.Args, t.Dir)
	if s.fleet.workspace != identity.DefaultWorkspace || s.config.AddedAs != "" {
		text = fmt.Appendf(text, " %q %q", s.fleet.workspace, s.config.AddedAs)
	}
	if s.hasLogin() {
		text = fmt.Appendf(text, " since %d", s.login.Since.UnixNano())
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// An accountMemory is what one login was shown. It is kept apart, and goes with the login.
type accountMemory struct {
	Fingerprint string `json:"fingerprint"`
	Memory      []byte `json:"memory"`
}

func memoryOf(workspace string, key LoginKey) store.Secret[accountMemory] {
	return store.Secret[accountMemory]{Workspace: workspace, Server: key.Server, Kind: "lists", Name: key.Owner}
}

// ForgetLogin deletes an account's tokens and lists.
func ForgetLogin(tx *store.Tx, workspace string, key LoginKey) error {
	return errors.Join(account.Forget(tx, workspace, key.Server, key.Owner), memoryOf(workspace, key).Delete(tx))
}

func (s *Server) hasLogin() bool { return s.login != Login{} }

func (s *Server) loadMemory() ([]byte, error) {
	f := s.fleet
	if !s.hasLogin() {
		return f.store.ServerMemory(f.ctx, s.fingerprint())
	}
	m, err := memoryOf(f.workspace, s.loginKey(s.owner)).Read(f.ctx, f.store)
	if err == nil && m.Fingerprint != s.fingerprint() {
		err = store.ErrNotFound
	}
	return m.Memory, err
}

func (s *Server) saveMemory(encoded []byte) error {
	f := s.fleet
	if !s.hasLogin() {
		return f.store.SaveServerMemory(s.current, f.workspace, s.Name, s.fingerprint(), encoded)
	}
	return f.store.WriteInTurn(s.current, func(tx *store.Tx) error {
		if connected, err := s.account.Stored(tx); !connected {
			return err
		}
		return memoryOf(f.workspace, s.loginKey(s.owner)).Put(tx, accountMemory{Fingerprint: s.fingerprint(), Memory: encoded}, time.Time{})
	})
}

// recall starts the server with what was last stored about it.
func (s *Server) recall() {
	if s.config.Transport == string(upstream.SSE) {
		s.known.Transport = upstream.SSE
	}
	stored, err := s.loadMemory()
	if errors.Is(err, store.ErrNotFound) {
		return
	}
	var m memory
	if err == nil {
		err = json.Unmarshal(stored, &m, wire.AsSent)
	}
	if err != nil {
		s.fleet.log.Error("cannot read the server's last known lists", "server", s.Name, "error", err)
		return
	}
	s.known = cmp.Or(m.Protocol, s.known)
	if s.afford(&s.listed, m.Offer) != nil {
		return // its first check says so
	}
	if l, screened := s.build(m.Offer, ""); screened {
		s.saved = sha256.Sum256(stored)
		s.listing.Store(l)
	}
}

// maxRemembering bounds the offers that are being screened and stored at once.
// They all wait for the store's one writer, each with several copies of its lists.
const maxRemembering = 8

// remember publishes and stores an offer, unless it is the same as before and
// none of it waits for review. Only the monitor calls it.
func (s *Server) remember(offer catalog.Offer, protocol upstream.Protocol) {
	if protocol.Guessed {
		protocol = upstream.Protocol{}
	}
	m := memory{Protocol: protocol, Offer: offer}
	same := m.hasDigest(s.saved)
	if same && s.waiting.Load() == 0 {
		return
	}
	if s.fleet.remembering.Acquire(s.current, 1) != nil {
		return
	}
	defer s.fleet.remembering.Release(1)
	if !s.screenAndPublish(offer) {
		s.saved = [sha256.Size]byte{} // so that the next check tries again
		return
	}
	if same {
		return
	}
	encoded, err := json.Marshal(m, wire.AsSent)
	if err == nil {
		err = s.saveMemory(encoded)
	}
	if err == nil {
		s.saved = sha256.Sum256(encoded)
	} else if s.current.Err() == nil {
		s.fleet.log.Error("cannot store the server's lists", "server", s.Name, "error", err)
	}
}

// screenAndPublish reports false if the pins could not be used.
func (s *Server) screenAndPublish(offer catalog.Offer) bool {
	s.building.Lock()
	defer s.building.Unlock()
	l, screened := s.build(offer, "")
	if s.current.Err() == nil {
		s.fleet.publish(s, l)
	}
	return screened
}
