package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/inspect"
	"github.com/mcpgateway/mcp-gateway/internal/review"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// build makes the listing of an offer that is one caller's, or with "" everyone's:
// without excluded tools or echoed credentials, and as far as it is approved. If
// the pins cannot be used, it lists nothing that needs them and reports false.
func (s *Server) build(offer catalog.Offer, caller string) (l *catalog.Listing, screened bool) {
	shown, waiting, err := s.fleet.pins.Screen(s.current, review.Subject{
		Server: s.Name, Address: s.Address(), Accept: s.config.AcceptChanges, Caller: cmp.Or(caller, s.owner),
	}, s.clean(offer))
	if err == nil {
		s.waiting.Store(int64(waiting))
		cmp.Or(s.common, s).waiting.Store(int64(waiting))
	} else {
		if s.current.Err() == nil {
			s.fleet.log.Error("cannot check the server's definitions against its pins", "server", s.Name, "error", err)
		}
		shown = catalog.Offer{Warnings: []string{"Its lists are withheld, because the gateway's store failed. The gateway's log says why."}}
	}
	l = catalog.Build(s.Name, shown)
	l.Source, l.Source.Holds = offer, shown.Holds
	return l, err == nil
}

// clean takes the excluded tools and the echoed credentials out of an offer.
func (s *Server) clean(offer catalog.Offer) catalog.Offer {
	// Not s.credentials, which would then keep its tables though the server is never called.
	credentials := inspect.NewMasker(s.config.Credentials)
	for kind, definitions := range offer.Lists {
		cleaned := make([]json.RawMessage, 0, len(definitions))
		for _, definition := range definitions {
			if wire.Kind(kind) != wire.Tools || s.config.Offers(wire.Members(definition).Text("name")) {
				cleaned = append(cleaned, credentials.Value(s.tokens().Value(definition)))
			}
		}
		offer.Lists[kind] = cleaned
	}
	info := &offer.Info
	for _, m := range []*inspect.Masker{credentials, s.tokens()} {
		info.Instructions, info.Server, info.Capabilities = m.Text(info.Instructions), m.Value(info.Server), m.Value(info.Capabilities)
	}
	return offer
}

// Address identifies who is behind the server's name: an origin, or a command.
// What was approved for one address says nothing about another.
func (s *Server) Address() string { return s.address }

func addressOf(entry config.Server) string {
	t := targetOf(entry)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", cmp.Or(t.Origin(), t.Command), t.Args, entry.AddedAs)))
}

// Rebuild makes the server's listings anew, after its changes have been approved.
// If the store fails, the next check does it.
func (s *Server) Rebuild() {
	s.waiting.Store(0) // in case it has no list of its own to count in
	for _, personal := range s.fleet.runningFor(s) {
		personal.Rebuild()
	}
	s.building.Lock()
	defer s.building.Unlock()
	if l := s.listing.Load(); l != nil {
		if rebuilt, screened := s.build(l.Source, ""); screened {
			s.fleet.publish(s, rebuilt)
		}
	}
	s.mu.Lock()
	slots := slices.Collect(maps.Values(s.slots))
	s.mu.Unlock()
	for _, sl := range slots {
		if own := s.fleet.owned.get(sl); own != nil {
			sl.rebuild(own.Source)
		}
	}
}

// ReviewAdvice says how the server's changes are seen and approved.
func (s *Server) ReviewAdvice() string { return review.Advice(s.fleet.workspace, s.Name) }

func (s *Server) waitingWarning(n int) string {
	count := fmt.Sprintf("%d of its definitions wait", n)
	if n == 1 {
		count = "1 of its definitions waits"
	}
	return count + " for review. " + s.ReviewAdvice()
}
