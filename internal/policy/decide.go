package policy

import (
	"fmt"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Decision is what to do with a request.
type Decision struct {
	Action        Action     `json:"action" enum:"allow,deny,confirm,approve" doc:"What happens to the request."`
	Rule          string     `json:"rule,omitempty" doc:"The rule that decided, or \"toolset NAME\". Absent if nothing matched."`
	Reason        string     `json:"reason,omitempty" doc:"What the caller is told, unless the request is allowed. It never quotes arguments."`
	Arguments     wire.Value `json:"arguments,omitempty" doc:"The arguments to send, after redaction."`
	KeepArguments bool       `json:"keep_arguments,omitempty" doc:"Whether the audit log keeps the arguments."`
}

// A Step is one toolset or rule that was considered.
type Step struct {
	Rule    string `json:"rule" doc:"The rule's name, or \"toolset NAME\"."`
	Matched bool   `json:"matched" doc:"Whether the rule applied, or the toolset admitted the request."`
	Why     string `json:"why" doc:"The reason, in a few words."`
}

// A trace collects steps, unless it is nil.
type trace []Step

func (t *trace) add(rule string, matched bool, why string) {
	if t != nil {
		*t = append(*t, Step{rule, matched, why})
	}
}

// Decide judges a request. Absent or null arguments count as {}. The decision
// holds the same arguments unless they were redacted, and none if a toolset or
// a pattern refused them.
//
// Members, if any are given, must be all those of the arguments. They spare a scan.
func (a *Access) Decide(t Target, arguments wire.Value, members ...wire.Member) Decision {
	return a.decide(a.plan(t, true), arguments, members, nil)
}

// Explain is Decide, with the steps that led to the decision.
func (a *Access) Explain(t Target, arguments wire.Value) (Decision, []Step) {
	p, probe := a.newPlan(t), &probe{Target: t}
	p.matches = nil // to be listed again, with the rules that are passed over
	for _, c := range a.policy.rules() {
		if c.pattern == nil {
			p.matches = append(p.matches, c.match(probe))
		}
	}
	steps := trace{}
	d := a.decide(p, arguments, nil, &steps)
	return d, steps
}

func (a *Access) decide(p *plan, given wire.Value, members wire.Object, steps *trace) Decision {
	for _, t := range a.toolsets {
		if t == p.outside {
			why := "does not include this"
			if !t.valid {
				why = "is missing or invalid, so it includes nothing"
			}
			steps.add("toolset "+t.name, false, why)
			return Decision{Action: Deny, Rule: "toolset " + t.name, Reason: fmt.Sprintf("Your toolset %q %s.", t.name, why)}
		} else if steps != nil {
			steps.add("toolset "+t.name, true, "includes this")
		}
	}
	arguments, denied := p.arguments.apply(given, inArguments, steps)
	if denied != nil {
		return *denied
	}
	if !wire.Identical(arguments, given) {
		members = nil
	}
	d := a.firstMatch(p, arguments, members, steps)
	d.Arguments = arguments
	return d
}

func (a *Access) firstMatch(p *plan, arguments wire.Value, members wire.Object, steps *trace) Decision {
	var e *evaluation
	defer func() { e.release() }()
	d := Decision{Action: Allow}
	for _, m := range p.matches {
		met, why := true, "selects this"
		switch {
		case steps != nil && !m.concerns(a.who):
			met, why = false, "is for other callers or groups"
		case m.fit == no:
			met, why = false, "does not select this"
		case m.when != nil:
			if e == nil {
				e = newEvaluation(a.who, &p.target, arguments)
				e.args.given = members
			}
			var err error
			if met, err = e.test(m.when); err != nil {
				steps.add(m.Name, true, "its condition failed, which denies: "+err.Error())
				return m.decision(Deny, m.sentence("denies this request because it could not be checked: "+m.when.advice(err)))
			}
			why = "its condition is false"
			if met {
				why = "its condition is true"
			}
		}
		if met && !m.final() {
			why = "selects one reading of the name, so a stricter rule may still decide"
		}
		steps.add(m.Name, met, why)
		if met && (d.Action == Allow || strictness(m.Action) > strictness(d.Action)) {
			d = m.decision(m.Action, m.reason)
		}
		if met && m.final() {
			break
		}
	}
	return d
}

func strictness(a Action) int { return slices.Index([]Action{Allow, Confirm, Approve, Deny}, a) }

func (r *rule) decision(action Action, reason string) Decision {
	return Decision{Action: action, Rule: r.Name, Reason: reason, KeepArguments: r.KeepArguments}
}
