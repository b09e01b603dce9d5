package policy

import (
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Reach is the part of an Access that does not depend on arguments. Subjects
// with the same toolsets and rules share one, unless a condition tells them
// apart without reading arguments. The zero value restricts nothing.
type Reach struct {
	toolsets           []toolset
	rules              []*rule // in order, without the pattern rules
	arguments, results Filters
	holds              bool
	who                *identity // nil unless May needs it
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

func (r *Reach) addPattern(c *rule) {
	if c.In == nil || slices.Contains(c.In, "arguments") {
		r.arguments = append(r.arguments, c)
	}
	if c.In == nil || slices.Contains(c.In, "results") {
		r.results = append(r.results, c)
	}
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
	for i := range r.toolsets {
		if t := &r.toolsets[i]; !t.valid || !t.touches(name) {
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
	p := probe{Target: t}
	for i := range r.toolsets {
		if !r.toolsets[i].admits(&p) {
			return false
		}
	}
	for _, c := range r.rules {
		fit := c.applies(&p)
		if fit == no {
			continue
		}
		if c.when != nil && c.when.readsArgs {
			if c.Action != Deny && fit == surely {
				return true
			}
			continue
		}
		if c.when != nil {
			e := newEvaluation(r.who, &t, nil)
			met, err := e.test(c.when)
			if e.release(); err != nil {
				return false
			}
			if !met {
				continue
			}
		}
		if c.Action == Deny || fit == surely {
			return c.Action != Deny
		}
	}
	return true
}

// applies is fit, except that a doubtful match allows nothing.
func (r *rule) applies(p *probe) fit {
	if fit := r.fit(p); fit == surely || r.Action != Allow {
		return fit
	}
	return no
}

// HoldsAnything reports whether any confirm or approve rule concerns the subject.
func (r *Reach) HoldsAnything() bool { return r.holds }

// MayHold is false only if no confirm or approve rule can decide the target.
// To stay cheap, it does not look at a resource's URI.
func (r *Reach) MayHold(t Target) bool {
	if !r.holds {
		return false
	}
	p := probe{Target: t}
	for _, c := range r.rules {
		var fit fit
		if t.isResource() {
			fit = c.resources(t.Server)
		} else {
			fit = c.fit(&p)
		}
		if fit != no && c.holds() || fit == surely && c.when == nil {
			return c.holds()
		}
	}
	return false
}

// LimitsResources reports whether any URI of the server may be kept from the
// subject: denied, or left to another person's approval.
func (r *Reach) LimitsResources(server string) bool {
	for i := range r.toolsets {
		if t := &r.toolsets[i]; !t.valid || t.resources(server) != surely {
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
func (r *Reach) Results(t Target) Filters { return r.results.selecting(&probe{Target: t}) }
