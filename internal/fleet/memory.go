package fleet

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// memory is what is stored about a server, so that after a restart its tools
// are listed and its probe is skipped.
type memory struct {
	Protocol upstream.Protocol `json:"protocol"`
	Offer    catalog.Offer     `json:"offer"`
}

// asSent keeps a server's JSON as it came, faults and all.
var asSent = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// fingerprint leaves out credentials, so that the tools of a server whose key
// has been changed, or has gone missing, are still known.
func (s *Server) fingerprint() string {
	t := s.target
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", s.Name, t.URL, t.Command, t.Args, t.Dir)))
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
		err = json.Unmarshal(stored, &m, asSent)
	}
	if err != nil {
		s.fleet.log.Error("cannot read the server's last known lists", "server", s.Name, "error", err)
		return
	}
	s.saved, s.known = sha256.Sum256(stored), cmp.Or(m.Protocol, s.known)
	s.listing.Store(catalog.Build(s.Name, m.Offer, s.config.Offers))
}

// remember publishes and stores an offer, unless it is the same as before.
// Only the monitor calls it.
func (s *Server) remember(offer catalog.Offer, protocol upstream.Protocol) {
	if protocol.Guessed {
		protocol = upstream.Protocol{}
	}
	encoded, err := json.Marshal(memory{protocol, offer}, asSent)
	digest := sha256.Sum256(encoded)
	if err == nil && digest == s.saved {
		return
	}
	s.fleet.publish(s, catalog.Build(s.Name, offer, s.config.Offers))
	if err == nil {
		err = s.fleet.store.SaveServerMemory(s.current, s.fingerprint(), encoded)
	}
	if err == nil {
		s.saved = digest
	} else if s.current.Err() == nil {
		s.fleet.log.Error("cannot store the server's lists", "server", s.Name, "error", err)
	}
}
