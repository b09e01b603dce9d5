package policy

import (
	"hash/maphash"
	"sync/atomic"
)

// A plan is the part of a Reach that selects one target. It never changes.
type plan struct {
	target             Target
	outside            *toolset // the first that does not admit the target
	matches            []match  // in order, up to the first that is final
	arguments, results Filters
}

// A match is a rule, and how well it selects a target.
type match struct {
	*rule
	fit fit
}

func (r *rule) match(p *probe) match {
	fit := r.fit(p)
	if fit == maybe && r.Action == Allow {
		fit = no
	}
	return match{r, fit}
}

// final reports whether no later rule counts once this one applies. After a
// doubtful match they do, or a crafted name could turn a deny into a confirmation.
func (m match) final() bool { return m.fit == surely || m.Action == Deny }

func (r *Reach) newPlan(t Target) *plan {
	probe := &probe{Target: t}
	p := &plan{target: t, arguments: r.arguments.selecting(probe), results: r.results.selecting(probe)}
	for _, set := range r.toolsets {
		if p.outside == nil && !set.admits(probe) {
			p.outside = set
		}
	}
	found := make([]match, 0, 16) // on the stack, since a listing comes here for every item
	for _, c := range r.rules {
		if m := c.match(probe); m.fit != no {
			found = append(found, m)
			if m.when == nil && m.final() {
				break
			}
		}
	}
	p.matches = append(p.matches, found...)
	return p
}

// plans keeps the plans of the tools and prompts in use. Each name has one slot,
// and takes it from any other, so there is no lock and nothing to evict.
type plans [512]atomic.Pointer[plan]

var seed = maphash.MakeSeed()

// plan returns a target's plan. Keep says that it will be needed again, which
// is not so of what is only being listed.
func (r *Reach) plan(t Target, keep bool) *plan {
	if t.isResource() { // a URI can be of any size
		return r.newPlan(t)
	}
	slot := &r.plans[maphash.String(seed, t.Exposed)%uint64(len(r.plans))]
	p := slot.Load()
	if p == nil || p.target != t {
		p = r.newPlan(t)
		if keep {
			slot.Store(p)
		}
	}
	return p
}
