package review

import (
	"bytes"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	// maxVariants bounds a pin's definitions, approved and waiting each. There are
	// several if the server defines one tool differently for different callers.
	maxVariants = 8
	// maxPins is where a sheet starts to drop those that no list needs.
	maxPins = 20_000
)

// What is pinned.
const (
	tool         = "tool"
	prompt       = "prompt"
	instructions = "instructions"
)

var pinnedLists = map[wire.Kind]string{wire.Tools: tool, wire.Prompts: prompt}

// A sheet is one server's pins. It is stored as JSON.
type sheet struct {
	// Seen has the kinds that the server has listed once. Until then, what it
	// lists is approved.
	Seen map[string]bool `json:"seen"`
	// Pins is keyed by kind, a space and name.
	Pins map[string]*pin `json:"pins"`
}

type pin struct {
	Approved []wire.Value `json:"approved,omitempty"` // the latest first
	Waiting  []candidate  `json:"waiting,omitempty"`
}

type candidate struct {
	Definition wire.Value `json:"definition"`
	Own        bool       `json:"own,omitzero"` // it was only in one caller's list
}

func same(a, b wire.Value) bool {
	return bytes.Equal(a, b) || bytes.Equal(wire.Canonical(a), wire.Canonical(b))
}

func (p *pin) approve(c candidate) {
	if !c.Own {
		p.Approved, p.Waiting = nil, nil
	}
	p.Approved = slices.Insert(p.Approved[:min(len(p.Approved), maxVariants-1)], 0, c.Definition)
	p.Waiting = slices.DeleteFunc(p.Waiting, func(other candidate) bool { return same(other.Definition, c.Definition) })
}

// withdraw drops the candidate from everyone's list, and reports whether there was one.
func (p *pin) withdraw() bool {
	before := len(p.Waiting)
	p.Waiting = slices.DeleteFunc(p.Waiting, func(c candidate) bool { return !c.Own })
	return len(p.Waiting) < before
}

// hold reports whether the candidate is news.
func (p *pin) hold(c candidate) bool {
	i := slices.IndexFunc(p.Waiting, func(other candidate) bool { return same(other.Definition, c.Definition) })
	if i >= 0 && (c.Own || !p.Waiting[i].Own) {
		return false
	} else if i >= 0 {
		p.Waiting = slices.Delete(p.Waiting, i, i+1)
	}
	if !c.Own {
		p.withdraw()
	} else if len(p.Waiting) == maxVariants {
		return false // it is held all the same
	}
	p.Waiting = append(p.Waiting, c)
	return true
}

func (s *sheet) waiting() (n int) {
	for _, p := range s.Pins {
		n += len(p.Waiting)
	}
	return n
}
