package review

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A screening compares one offer with a sheet, and updates the sheet.
type screening struct {
	*sheet
	accept bool // changes need no review
	own    bool // the offer is one caller's

	listed         map[string]bool
	changed        bool
	accepted, held []string // the news, by key
}

// run returns the offer as clients may see it.
func (s *screening) run(offer catalog.Offer) catalog.Offer {
	s.listed, offer.Holds = map[string]bool{}, map[catalog.Ref]catalog.Hold{}
	for list, kind := range pinnedLists {
		shown := make([]json.RawMessage, len(offer.Lists[list]))
		for i, definition := range offer.Lists[list] {
			ref := catalog.Ref{Kind: list, Name: wire.Members(definition).Text("name")}
			approved := s.judge(kind, ref.Name, definition)
			if shown[i] = approved; approved == nil {
				shown[i], offer.Holds[ref] = definition, catalog.Withheld
			} else if changesUse(approved, definition) {
				offer.Holds[ref] = catalog.Frozen
			}
		}
		if offer.Lists[list] = shown; !offer.Unread[list] {
			s.see(kind)
		}
	}
	if text := offer.Info.Instructions; text != "" {
		offer.Info.Instructions = wire.Text(s.judge(instructions, "", wire.String(text)))
	}
	s.see(instructions)
	s.tidy()
	return offer
}

func (s *screening) see(kind string) {
	s.changed = s.changed || !s.Seen[kind]
	s.Seen[kind] = true
}

// judge returns the definition that clients get, or nil if they get none.
func (s *screening) judge(kind, name string, definition wire.Value) wire.Value {
	key := kind + " " + name
	if s.listed[key] = true; s.Pins[key] == nil {
		s.Pins[key] = new(pin)
	}
	p, c := s.Pins[key], candidate{definition, s.own}
	switch {
	case slices.ContainsFunc(p.Approved, func(approved wire.Value) bool { return same(approved, definition) }):
		s.changed = !s.own && p.withdraw() || s.changed
		return definition
	case (s.accept || !s.Seen[kind]) && !hasHiddenText(definition):
		if p.approve(c); s.Seen[kind] {
			s.accepted = append(s.accepted, key)
		}
		s.changed = true
		return definition
	case p.hold(c):
		s.changed, s.held = true, append(s.held, key)
	}
	if len(p.Approved) == 0 {
		return nil
	}
	return p.Approved[0]
}

// tidy lets go of the changes that the server has taken back. An approved
// definition stays when it is absent, so that it cannot come back as another.
func (s *screening) tidy() {
	crowded := len(s.Pins) > maxPins
	maps.DeleteFunc(s.Pins, func(key string, p *pin) bool {
		if s.listed[key] {
			return false
		}
		s.changed = !s.own && p.withdraw() || s.changed
		return len(p.Approved) == 0 && len(p.Waiting) == 0 || crowded && (s.accept || len(p.Approved) == 0)
	})
}

// changesUse reports whether a call made by one definition may mean something
// else under the other.
func changesUse(approved, definition wire.Value) bool {
	if bytes.Equal(approved, definition) {
		return false
	}
	a, b := wire.Members(approved), wire.Members(definition)
	return slices.ContainsFunc([]string{"inputSchema", "outputSchema", "annotations", "arguments"}, func(name string) bool {
		return !same(a.Get(name), b.Get(name))
	})
}

// hasHiddenText looks at every name and string.
func hasHiddenText(definition wire.Value) bool {
	for in := jsontext.NewDecoder(bytes.NewBuffer(definition), wire.AsSent); ; {
		if token, err := in.ReadToken(); err != nil {
			return false
		} else if token.Kind() == '"' && hidden.In(token.String()) {
			return true
		}
	}
}
