package policy

import (
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Reach is the part of an Access that does not depend on arguments. Subjects
// with the same toolsets and rules share one, unless a condition tells them
// apart without reading arguments. The zero value restricts nothing.
type Reach struct {
	toolsets           []*toolset
	rules              []*rule // in order, without the pattern rules
	arguments, results Filters
	holds              bool
	who                *identity // nil unless May needs it
	plans              plans
}

type toolset struct {
	selection
	name     string
	readOnly bool
	valid    bool
}

func (t *toolset) admits(p *probe) bool {
	return t.valid && (!t.readOnly || p.Kind != wire.Tools || p.Hints.ReadOnly) && t.fit(p) == surely
}

// Unrestricted is true only if May is true of everything.
func (r *Reach) Unrestricted() bool {
	for _, c := range r.rules {
		if c.when == nil && c.Action == Deny || c.when != nil && !c.when.readsArgs {
			return false
		}
	}
	return r.toolsets == nil
}

// MayUseServer is false only if nothing on the server may ever be used.
func (r *Reach) MayUseServer(name string) bool {
	for _, t := range r.toolsets {
		if !t.valid || !t.touches(name) {
			return false
		}
	}
	for _, c := range r.rules {
		if c.Action != Deny && c.touches(name) {
			return true
		}
		if c.Action == Deny && c.when == nil && c.covers(name) {
			return false
		}
	}
	return true
}

// May is false if the target is denied whatever the arguments.
func (r *Reach) May(t Target) bool {
	p := r.plan(t, false)
	if p.outside != nil {
		return false
	}
	for _, m := range p.matches {
		met := true
		if m.when != nil && m.when.readsArgs {
			met = m.Action != Deny // as some arguments might have it
		} else if m.when != nil {
			e := newEvaluation(r.who, &p.target, nil)
			var err error
			met, err = e.test(m.when)
			e.release()
			if err != nil {
				return false
			}
		}
		if met && m.final() {
			return m.Action != Deny
		}
	}
	return true
}

// HoldsAnything reports whether any confirm or approve rule concerns the subject.
func (r *Reach) HoldsAnything() bool { return r.holds }

// MayHold is false only if no confirm or approve rule can decide the target.
// To stay cheap, it does not look at a resource's URI.
func (r *Reach) MayHold(t Target) bool {
	if !t.isResource() {
		return slices.ContainsFunc(r.plan(t, true).matches, match.holds)
	}
	for _, c := range r.rules {
		if fit := c.resources(t.Server); fit != no && c.holds() || fit == surely && c.when == nil {
			return c.holds()
		}
	}
	return false
}

// LimitsResources reports whether any URI of the server may be kept from the
// subject: denied, or left to another person's approval.
func (r *Reach) LimitsResources(server string) bool {
	for _, t := range r.toolsets {
		if !t.valid || t.resources(server) != surely {
			return true
		}
	}
	for _, c := range r.rules {
		switch fit := c.resources(server); {
		case fit == no:
		case c.Action == Deny || c.Action == Approve || c.when != nil:
			return true
		case fit == surely:
			return false
		}
	}
	return false
}

// Results returns the pattern rules for what the target sends back, or nil.
func (r *Reach) Results(t Target) Filters {
	if r.results == nil {
		return nil
	}
	return r.plan(t, true).results
}
