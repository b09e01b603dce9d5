package audit

import (
	"context"
	"iter"
	"sync"
)

// A view reads the records that one workspace had at one moment. It needs no
// transaction: it holds the journal of that moment, and whatever came before is
// in blocks for good, where it can only gain its outcome or be pruned.
type view struct {
	log            *Log
	workspace      string
	folded, lastID int64
	*tail
	// A writer counts as alive if it was so before the journal was read, or after.
	aliveBefore map[string]bool
	aliveAfter  func() (map[string]bool, error)
	block       []entry // the last one read
}

// A scan is a walk over the records from one ID to another that match a filter.
type scan struct {
	Filter
	first, last int64
	backward    bool
}

func (l *Log) view(ctx context.Context, workspace string) (*view, error) {
	alive, err := l.alive(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := l.tables.Journal(ctx)
	if err != nil {
		return nil, err
	}
	j, err := replay(rows)
	if err != nil {
		return nil, err
	}
	return &view{
		log: l, workspace: workspace, folded: j.folded, lastID: j.lastID, tail: j.tail(workspace),
		aliveBefore: alive, aliveAfter: sync.OnceValues(func() (map[string]bool, error) { return l.alive(ctx) }),
	}, nil
}

// scan yields the matching records. An error comes last.
func (v *view) scan(ctx context.Context, s scan) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		want := s.terms()
		for id, err := range v.candidates(ctx, s) {
			var e entry
			if err == nil {
				e, err = v.entry(ctx, id)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if _, has := e.indexed(); e.id == 0 || !want.within(&has) {
				continue
			}
			r, err := v.record(e)
			if err != nil {
				yield(nil, err)
				return
			}
			if s.matchesTimeAndOutcome(r) && !yield(r, nil) {
				return
			}
		}
	}
}

// entry returns the entry with an ID, or else the zero entry.
func (v *view) entry(ctx context.Context, id int64) (entry, error) {
	entries := v.records
	if id <= v.folded {
		if len(v.block) == 0 || id < v.block[0].id || id > v.block[len(v.block)-1].id {
			block, err := v.log.tables.Block(ctx, v.workspace, id)
			if err != nil {
				return entry{}, err
			}
			if v.block, err = decodeEntries(v.block[:0], block.Body); err != nil {
				return entry{}, err
			}
		}
		entries = v.block
	}
	i, ok := find(entries, id)
	if !ok {
		return entry{}, nil
	}
	e := entries[i]
	if ending, ok := v.late[id]; ok {
		e.ending = ending
	}
	return e, nil
}

func (v *view) record(e entry) (*Record, error) {
	r, sealed := e.decode()
	r.Workspace, r.Arguments = v.workspace, v.log.unseal(v.workspace, sealed)
	if writer := r.Detail; r.Outcome == Running {
		r.Detail = ""
		if !v.aliveBefore[writer] {
			alive, err := v.aliveAfter()
			if err != nil {
				return nil, err
			}
			if !alive[writer] {
				r.Outcome = Unknown
			}
		}
	}
	if r.Outcome == Unknown && r.Detail == "" {
		r.Detail = "outcome unknown"
	}
	return r, nil
}
