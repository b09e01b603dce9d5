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
func (a *Access) Decide(t Target, arguments wire.Value) Decision {
	return a.decide(&probe{Target: t}, arguments, nil)
}

// Explain is Decide, with the steps that led to the decision.
func (a *Access) Explain(t Target, arguments wire.Value) (Decision, []Step) {
	steps := trace{}
	d := a.decide(&probe{Target: t}, arguments, &steps)
	return d, steps
}

func (a *Access) decide(p *probe, arguments wire.Value, steps *trace) Decision {
	for i := range a.toolsets {
		t := &a.toolsets[i]
		if !t.admits(p) {
			why := "does not include this"
			if !t.valid {
				why = "is missing or invalid, so it includes nothing"
			}
			steps.add("toolset "+t.name, false, why)
			return Decision{Action: Deny, Rule: "toolset " + t.name, Reason: fmt.Sprintf("Your toolset %q %s.", t.name, why)}
		}
		if steps != nil {
			steps.add("toolset "+t.name, true, "includes this")
		}
	}
	arguments, denied := a.arguments.selecting(p).apply(arguments, inArguments, steps)
	if denied != nil {
		return *denied
	}
	d := a.firstMatch(p, arguments, steps)
	d.Arguments = arguments
	return d
}

func (a *Access) firstMatch(p *probe, arguments wire.Value, steps *trace) Decision {
	rules := a.rules
	if steps != nil { // show the rules for other callers too
		rules = slices.DeleteFunc(slices.Clone(a.policy.rules()), func(c *rule) bool { return c.pattern != nil })
	}
	var e *evaluation
	d := Decision{Action: Allow}
	for _, c := range rules {
		if steps != nil && !c.concerns(a.who) {
			steps.add(c.Name, false, "is for other callers or groups")
			continue
		}
		fit := c.applies(p)
		if fit == no {
			steps.add(c.Name, false, "does not select this")
			continue
		}
		why := "selects this"
		if c.when != nil {
			if e == nil {
				e = newEvaluation(a.who, &p.Target, arguments)
			}
			met, err := e.test(c.when)
			if err != nil {
				steps.add(c.Name, true, "its condition failed, which denies: "+err.Error())
				return c.decision(Deny, c.sentence("denies this request because it could not be checked: "+c.when.advice(err)))
			}
			if !met {
				steps.add(c.Name, false, "its condition is false")
				continue
			}
			why = "its condition is true"
		}
		if strictness(c.Action) > strictness(d.Action) || d.Action == Allow {
			d = c.decision(c.Action, c.reason)
		}
		if fit == surely || c.Action == Deny {
			steps.add(c.Name, true, why)
			break
		}
		// Otherwise a crafted name could turn a later deny into a confirmation.
		steps.add(c.Name, true, "selects one reading of the name, so a stricter rule may still decide")
	}
	if e != nil {
		e.release()
	}
	return d
}

func strictness(a Action) int { return slices.Index([]Action{Allow, Confirm, Approve, Deny}, a) }

func (r *rule) decision(action Action, reason string) Decision {
	return Decision{Action: action, Rule: r.Name, Reason: reason, KeepArguments: r.KeepArguments}
}
