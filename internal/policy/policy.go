// Package policy decides what a caller may see and do. Toolsets say what is
// within reach, ordered rules decide each call, and pattern rules redact or
// refuse text. It does no I/O, and denies whatever it cannot evaluate.
package policy

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A Policy is a workspace's rules and toolsets. It is safe for concurrent use.
type Policy struct {
	rules    func() []*rule
	toolsets map[string]Toolset
	reaches  sync.Map // *Reach by what went into it
}

// New returns a policy, which compiles its rules on first use. The arguments
// must not change afterwards. An invalid rule denies what it selects, and an
// invalid toolset admits nothing.
func New(rules []Rule, toolsets map[string]Toolset) *Policy {
	return &Policy{toolsets: toolsets, rules: sync.OnceValue(func() (compiled []*rule) {
		for _, r := range rules {
			if c, err := compile(r); err != nil && (r.Pattern != "" || r.Action == Redact) {
				compiled = slices.Insert(compiled, 0, c) // no earlier rule may switch a pattern off
			} else {
				compiled = append(compiled, c)
			}
		}
		return compiled
	})}
}

// A Subject is who makes a request.
type Subject struct {
	Name     string // the member's, or else the key's
	Key      string // the key's ID
	Groups   []string
	Toolsets []string // all must admit a target; an unknown one admits nothing
}

// An Access is the policy as it applies to one subject.
type Access struct {
	*Reach
	policy *Policy
	who    *identity
}

// For returns a subject's access, which is worth keeping.
func (p *Policy) For(s Subject) *Access {
	names := slices.Compact(slices.Sorted(slices.Values(s.Toolsets)))
	r, who := new(Reach), newIdentity(s)
	key := fmt.Appendf(nil, "%q", names)
	for i, c := range p.rules() {
		if !c.concerns(who) {
			continue
		}
		key = fmt.Append(key, " ", i)
		if c.pattern == nil {
			r.rules = append(r.rules, c)
		}
		if c.filters("arguments") {
			r.arguments = append(r.arguments, c)
		}
		if c.filters("results") {
			r.results = append(r.results, c)
		}
		if c.when != nil && c.when.readsCaller && !c.when.readsArgs {
			r.who = who
		}
	}
	if r.who != nil {
		key = fmt.Appendf(key, " %q %q", s.Name, s.Groups)
	}
	for _, name := range names {
		t, known := p.toolsets[name]
		r.toolsets = append(r.toolsets, &toolset{newSelection(t.Selector, nil), name, t.ReadOnly, known && t.Check() == nil})
	}
	r.holds = slices.ContainsFunc(r.rules, (*rule).holds)
	shared, _ := p.reaches.LoadOrStore(string(key), r)
	return &Access{shared.(*Reach), p, who}
}

func (r *rule) concerns(who *identity) bool {
	inGroup := func(group string) bool { return matchAny(r.Groups, group) }
	// People type an e-mail address in any case, and a member's is in lower case.
	isCaller := func(glob string) bool {
		return Match(glob, who.Name) || strings.Contains(who.Name, "@") && Match(strings.ToLower(glob), who.Name)
	}
	return (len(r.Callers) == 0 || slices.ContainsFunc(r.Callers, isCaller) || slices.Contains(r.Callers, who.Key)) &&
		(len(r.Groups) == 0 || slices.ContainsFunc(who.Groups, inGroup))
}
