package audit

import "time"

// A Filter selects the records that match all of its fields exactly. An empty
// field matches every record. Since is inclusive and Until is exclusive.
type Filter struct {
	Action, Caller, Key, Server, Tool, Decision string
	Rule, Approver                              string
	Outcome                                     Outcome
	Since, Until                                time.Time
}

// terms returns the terms that a record must have, of which there is at least one.
func (f *Filter) terms() terms {
	t := terms{"", f.Action, f.Caller, f.Key, f.Server, f.Tool, f.Decision, outcomeValue(f.Outcome), f.Rule, f.Approver}
	for field, value := range t {
		t[field] = clean(value)
	}
	if t == (terms{}) {
		t[0] = everyRecord
	}
	return t
}

func (f *Filter) matchesTimeAndOutcome(r *Record) bool {
	return !r.Time.Before(f.Since) && (f.Until.IsZero() || r.Time.Before(f.Until)) && (f.Outcome == "" || f.Outcome == r.Outcome)
}
