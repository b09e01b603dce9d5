package audit

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"
)

const (
	followEvery = 200 * time.Millisecond
	slowCall    = 2 * time.Second
)

var errStopped = errors.New("the reader stopped")

// Follow yields the last backlog records, and then each new one from any
// process, until ctx ends. A call appears when it ends; a slow one also appears
// before that, as running. It yields (nil, nil) whenever it has caught up, which
// is several times a second. An error comes last.
func (l *Log) Follow(ctx context.Context, workspace string, f Filter, backlog int) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		l.queue.flush()
		w := follower{filter: f, yield: yield, running: map[int64]bool{}}
		v, err := l.view(ctx, workspace)
		if err == nil {
			err = w.start(ctx, v, backlog)
		}
		for err == nil && yield(nil, nil) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(followEvery):
			}
			if v, err = l.view(ctx, workspace); err == nil {
				err = w.catchUp(ctx, v)
			}
		}
		if err != nil && !errors.Is(err, errStopped) && ctx.Err() == nil {
			yield(nil, err)
		}
	}
}

type follower struct {
	filter  Filter
	yield   func(*Record, error) bool
	lastID  int64
	running map[int64]bool // calls whose end is awaited; true once there is no more to say before it
}

// start shows the backlog, and notes the calls that are running.
func (w *follower) start(ctx context.Context, v *view, backlog int) error {
	w.lastID = v.lastID
	s := scan{Filter: w.filter, last: v.lastID}
	s.Outcome = Running
	for r, err := range v.scan(ctx, s) {
		if err != nil {
			return err
		}
		w.running[r.ID] = true
	}
	if backlog <= 0 {
		return nil
	}
	s.Filter = w.filter
	for r, err := range v.scan(ctx, scan{Filter: w.filter, last: v.lastID, backward: true}) {
		if err != nil {
			return err
		}
		delete(w.running, r.ID)
		s.first = r.ID
		backlog--
		if backlog == 0 {
			break
		}
	}
	return w.showAll(v.scan(ctx, s))
}

// catchUp shows the calls that have ended or grown slow, and then the new records.
func (w *follower) catchUp(ctx context.Context, v *view) error {
	for _, id := range slices.Sorted(maps.Keys(w.running)) {
		e, err := v.entry(ctx, id)
		if err != nil {
			return err
		}
		if e.id == 0 { // pruned
			delete(w.running, id)
			continue
		}
		r, err := v.record(e)
		if err != nil {
			return err
		}
		if err := w.show(r); err != nil {
			return err
		}
	}
	s := scan{Filter: w.filter, first: w.lastID + 1, last: v.lastID}
	s.Outcome = "" // a call that is running may yet match
	w.lastID = v.lastID
	return w.showAll(v.scan(ctx, s))
}

func (w *follower) showAll(records iter.Seq2[*Record, error]) error {
	for r, err := range records {
		if err == nil {
			err = w.show(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *follower) show(r *Record) error {
	if r.Outcome != Running {
		delete(w.running, r.ID)
	} else {
		shown := w.running[r.ID]
		w.running[r.ID] = shown || time.Since(r.Time) >= slowCall
		if shown || !w.running[r.ID] {
			return nil
		}
	}
	if w.filter.matchesTimeAndOutcome(r) && !w.yield(r, nil) {
		return errStopped
	}
	return nil
}
