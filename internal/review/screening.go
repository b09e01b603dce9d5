package review

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	// maxSpare bounds the bytes of the variants that an offer does not use and that
	// no administrator approved, each of which counts variantWeight more.
	maxSpare      = 4 << 20
	variantWeight = 256
)

// A screening compares one offer with a sheet, and updates the sheet.
type screening struct {
	*sheet
	Subject

	shown          catalog.Offer // as clients may see it
	changed        bool
	accepted, held []string // the news, by key
}

// screen compares an offer with a stored sheet.
func screen(subject Subject, offer catalog.Offer, stored []byte) (*screening, error) {
	pins, err := decode(stored)
	if err != nil {
		return nil, err
	}
	s := &screening{sheet: pins, Subject: subject}
	s.shown = s.run(offer)
	return s, nil
}

// run returns the offer as clients may see it.
func (s *screening) run(offer catalog.Offer) catalog.Offer {
	offer.Holds = map[catalog.Ref]catalog.Hold{}
	for list, kind := range pinnedLists {
		shown := make([]json.RawMessage, len(offer.Lists[list]))
		for i, definition := range offer.Lists[list] {
			ref := catalog.Ref{Kind: list, Name: wire.Members(definition).Text("name")}
			approved := s.judge(kind, ref.Name, definition)
			shown[i] = approved
			if approved == nil {
				shown[i], offer.Holds[ref] = definition, catalog.Withheld
			} else if changesUse(approved, definition) {
				offer.Holds[ref] = catalog.Frozen
			}
		}
		// A list that failed counts as seen, or failing would be a way round review.
		offer.Lists[list] = shown
		if list == wire.Tools || !offer.Partial {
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
	if s.Pins[key] == nil {
		s.Pins[key] = new(pin)
	}
	p := s.Pins[key]
	if v := p.Approved.find(definition); v != nil {
		s.changed = p.withdraw(s.Caller) || s.changed
		if s.use(v) {
			p.approve(v)
		}
		if bytes.Equal(v.Definition, definition) {
			return definition // so that one copy is kept
		}
		return v.Definition // another spelling is no news to clients
	}
	v := p.Waiting.find(definition)
	if v == nil || v != p.Waiting.of(s.Caller) {
		s.changed = p.withdraw(s.Caller) || s.changed
	}
	isNew := v == nil
	if isNew {
		v = &variant{Definition: definition}
	}
	s.use(v)
	if (s.Accept || !s.Seen[kind]) && !hasHiddenText(definition) {
		p.approve(v)
		if s.Seen[kind] {
			s.accepted = append(s.accepted, key)
		}
		s.changed = true
		return definition
	}
	if isNew {
		p.Waiting = slices.Insert(p.Waiting, 0, v)
		s.held = append(s.held, key)
	}
	if standing := p.standing(s.Caller); standing != nil {
		standing.inUse = true
		return standing.Definition
	}
	return nil
}

// use notes that the offer has a variant, and reports whether that is news.
func (s *screening) use(v *variant) bool {
	v.inUse = true
	if v.isFor(everyone) || v.isFor(s.Caller) {
		return false
	}
	v.For, s.changed = append(v.For, s.Caller), true
	return true
}

// tidy lets go of the changes that the server has taken back, and of spare
// variants once there are too many. An approved definition otherwise stays when
// it is absent, so that it cannot come back as another.
func (s *screening) tidy() {
	isSpare := func(v *variant) bool { return !v.inUse && (s.Caller == everyone || !v.isFor(everyone)) }
	size, droppable := 0, []*variants{}
	for _, p := range s.Pins {
		// Absence from one caller's list says nothing: it may have other sessions.
		if v := p.Waiting.of(everyone); v != nil && isSpare(v) {
			s.changed = p.withdraw(everyone)
		}
		droppable = append(droppable, &p.Waiting)
		if s.Accept {
			droppable = append(droppable, &p.Approved)
		}
	}
	for _, vs := range droppable {
		for _, v := range *vs {
			if isSpare(v) {
				size += len(v.Definition) + variantWeight
			}
		}
	}
	if s.changed && size > maxSpare {
		for _, vs := range droppable {
			*vs = slices.DeleteFunc(*vs, isSpare)
		}
	}
	maps.DeleteFunc(s.Pins, func(_ string, p *pin) bool { return len(p.Approved)+len(p.Waiting) == 0 })
}

// changesUse reports whether a call made by one definition may mean something
// else under the other.
func changesUse(approved, definition wire.Value) bool {
	if bytes.Equal(approved, definition) {
		return false
	}
	a, b := wire.Members(approved), wire.Members(definition)
	return slices.ContainsFunc([]string{"inputSchema", "outputSchema", "annotations", "arguments"}, func(name string) bool {
		return !bytes.Equal(canonical(a.Get(name)), canonical(b.Get(name)))
	})
}

// hasHiddenText looks at every name and string. What it cannot read counts as hidden.
func hasHiddenText(definition wire.Value) bool {
	in := jsontext.NewDecoder(bytes.NewBuffer(definition), wire.AsSent)
	for {
		token, err := in.ReadToken()
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		if token.Kind() == '"' && hidden.In(token.String()) {
			return true
		}
	}
}
