package fleet

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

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

// fingerprint leaves out credentials, so that the tools of a server whose key
// has been changed, or has gone missing, are still known.
func (s *Server) fingerprint() string {
	t := s.target
	text := fmt.Appendf(nil, "%q %q %q %q %q", s.Name, t.URL, t.Command, t.Args, t.Dir)
	if s.fleet.workspace != identity.DefaultWorkspace || s.config.AddedAs != "" {
		text = fmt.Appendf(text, " %q %q", s.fleet.workspace, s.config.AddedAs)
	}
	if s.owner != "" {
		text = fmt.Appendf(text, " for %q", s.owner)
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (s *Server) recall() {
	if s.config.Transport == string(upstream.SSE) {
		s.known.Transport = upstream.SSE
	}
	stored, err := s.fleet.store.ServerMemory(s.fleet.ctx, s.fingerprint())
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
	if l, screened := s.build(m.Offer, ""); screened {
		s.saved = sha256.Sum256(stored)
		s.listing.Store(l)
	}
}

// remember publishes and stores an offer, unless it is the same as before and
// none of it waits for review. Only the monitor calls it.
func (s *Server) remember(offer catalog.Offer, protocol upstream.Protocol) {
	if protocol.Guessed {
		protocol = upstream.Protocol{}
	}
	encoded, err := json.Marshal(memory{protocol, offer}, wire.AsSent)
	digest := sha256.Sum256(encoded)
	same := err == nil && digest == s.saved
	if same && s.waiting.Load() == 0 {
		return
	}
	s.building.Lock()
	l, screened := s.build(offer, "")
	if s.current.Err() == nil {
		s.fleet.publish(s, l)
	}
	if s.building.Unlock(); !screened {
		s.saved = [sha256.Size]byte{}
	}
	if same || !screened {
		return
	}
	if err == nil {
		err = s.fleet.store.SaveServerMemory(s.current, s.fleet.workspace, s.Name, s.fingerprint(), encoded)
	}
	if err == nil {
		s.saved = digest
	} else if s.current.Err() == nil {
		s.fleet.log.Error("cannot store the server's lists", "server", s.Name, "error", err)
	}
}
