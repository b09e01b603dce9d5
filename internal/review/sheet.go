package review

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// What is pinned.
const (
	tool         = "tool"
	prompt       = "prompt"
	instructions = "instructions"
)

var pinnedLists = map[wire.Kind]string{wire.Tools: tool, wire.Prompts: prompt}

// everyone stands in place of a caller for the lists that all callers get.
const everyone = ""

// A sheet is one server's pins. It is stored as JSON.
type sheet struct {
	// Seen has the kinds whose first sight is over. Until then, what the server
	// lists is approved.
	Seen map[string]bool `json:"seen"`
	// Pins is keyed by kind, a space and name.
	Pins map[string]*pin `json:"pins"`

	// Records counts the changes since Hour.
	Records int       `json:"records,omitzero"`
	Hour    time.Time `json:"hour,omitzero"`
}

// A pin has several variants if the server defines one name differently for
// different callers.
type pin struct {
	Approved variants `json:"approved,omitempty"`
	Waiting  variants `json:"waiting,omitempty"`
}

// A variant is a definition, and those to whom it was offered.
type variant struct {
	Definition wire.Value `json:"definition"`
	For        []string   `json:"for"`

	inUse bool // by the offer that is being screened
}

func (v *variant) isFor(caller string) bool { return slices.Contains(v.For, caller) }

// variants are in order of age, the latest first.
type variants []*variant

// find returns the variant with a definition, however it is spelt, or nil.
func (vs variants) find(definition wire.Value) *variant {
	if len(vs) == 0 {
		return nil
	} else if v := vs.first(func(v *variant) bool { return bytes.Equal(v.Definition, definition) }); v != nil {
		return v
	}
	wanted := canonical(definition)
	return vs.first(func(v *variant) bool { return bytes.Equal(canonical(v.Definition), wanted) })
}

// of returns a caller's latest variant, or nil.
func (vs variants) of(caller string) *variant {
	return vs.first(func(v *variant) bool { return v.isFor(caller) })
}

func (vs variants) first(matches func(*variant) bool) *variant {
	if i := slices.IndexFunc(vs, matches); i >= 0 {
		return vs[i]
	}
	return nil
}

// canonical also takes the spaces out of what wire.Canonical leaves as it is,
// since storing a definition does.
func canonical(definition wire.Value) wire.Value {
	compact := jsontext.Value(slices.Clone(definition))
	_ = compact.Compact() // it fails only for an absent value
	return wire.Canonical(wire.Value(compact))
}

// approve makes a variant the latest. One for everyone replaces the last such,
// so a return to that is a change too.
func (p *pin) approve(v *variant) {
	p.Waiting = slices.DeleteFunc(p.Waiting, func(other *variant) bool { return other == v })
	p.Approved = slices.DeleteFunc(p.Approved, func(other *variant) bool {
		return other == v || v.isFor(everyone) && other.isFor(everyone)
	})
	p.Approved = slices.Insert(p.Approved, 0, v)
}

// withdraw takes back what waits for a caller, and reports whether there was anything.
func (p *pin) withdraw(caller string) bool {
	v := p.Waiting.of(caller)
	if v == nil {
		return false
	}
	v.For = slices.DeleteFunc(v.For, func(other string) bool { return other == caller })
	if caller == everyone || len(v.For) == 0 {
		p.Waiting = slices.DeleteFunc(p.Waiting, func(other *variant) bool { return other == v })
	}
	return true
}

// standing returns the approved variant that a caller keeps while another
// waits, or nil. It is never one that only other callers were offered.
func (p *pin) standing(caller string) *variant {
	return p.Approved.first(func(v *variant) bool { return v.isFor(caller) || v.isFor(everyone) })
}

func (s *sheet) waiting() (n int) {
	for _, p := range s.Pins {
		n += len(p.Waiting)
	}
	return n
}

// decode reads a stored sheet. Nil is an empty one.
func decode(stored []byte) (*sheet, error) {
	s := &sheet{Seen: map[string]bool{}, Pins: map[string]*pin{}}
	if stored == nil {
		return s, nil
	}
	return s, json.Unmarshal(stored, s, wire.AsSent)
}

func save(tx *store.Tx, key store.PinsKey, s *sheet) error {
	encoded, err := json.Marshal(s, wire.AsSent)
	if err != nil {
		return err
	}
	return tx.SavePins(key, s.waiting(), encoded)
}
