// Package audit keeps the record of who called what, and who allowed it.
package audit

import (
	"context"
	"encoding/json"
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A Log writes and reads the audit records of one store.
type Log struct {
	store *store.Store
	jobs  chan job
	once  sync.Once
	done  chan struct{}
}

type job struct {
	run  func(*store.Tx) error
	done chan error
}

// An Entry is a call whose outcome is still to come.
type Entry struct {
	log    *Log
	record *Record
}

// Open starts a log.
func Open(s *store.Store, _ *slog.Logger) *Log {
	l := &Log{store: s, jobs: make(chan job, 4096), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		for first := range l.jobs {
			if first.run == nil {
				return
			}
			runtime.Gosched()
			group, last := []job{first}, false
			for range len(l.jobs) {
				if j := <-l.jobs; j.run != nil {
					group = append(group, j)
				} else {
					last = true
				}
			}
			err := s.Write(context.Background(), func(tx *store.Tx) error {
				for _, j := range group {
					if err := j.run(tx); err != nil {
						return err
					}
				}
				return nil
			})
			for _, j := range group {
				j.done <- err
			}
			if last {
				return
			}
		}
	}()
	return l
}

// Close commits every outcome still queued.
func (l *Log) Close() error {
	l.once.Do(func() { l.jobs <- job{} })
	<-l.done
	return nil
}

// Begin records a call that is about to be sent.
func (l *Log) Begin(r *Record) (Entry, error) {
	c := *r
	c.Outcome, c.Arguments = Running, slices.Clone(r.Arguments)
	return Entry{l, &c}, l.Add(&c)
}

// End records the call's outcome.
func (e Entry) End(o Outcome, detail string, responseBytes int) {
	r := e.record
	r.Outcome, r.Detail, r.ResponseBytes, r.DurationMS = o, detail, responseBytes, time.Since(r.Time).Seconds()*1000
	e.log.jobs <- job{func(tx *store.Tx) error { return e.log.AddWithin(tx, r) }, make(chan error, 1)}
}

// Add records an event that is over.
func (l *Log) Add(r *Record) error {
	j := job{func(tx *store.Tx) error { return l.AddWithin(tx, r) }, make(chan error, 1)}
	l.jobs <- j
	select {
	case err := <-j.done:
		return err
	case <-l.done:
		return context.Canceled
	}
}

// AddWithin records a change in the transaction that makes it.
func (l *Log) AddWithin(tx *store.Tx, r *Record) error {
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	body, err := json.Marshal(r)
	if err == nil {
		r.ID, err = tx.SaveAudit(r.ID, r.Workspace, r.Time, body)
	}
	return err
}

// Search returns a page of records, newest first.
func (l *Log) Search(ctx context.Context, workspace string, f Filter, before int64, limit int) (page []Record, next int64, err error) {
	for r, err := range l.Each(ctx, workspace, f) {
		if err != nil {
			return nil, 0, err
		}
		if before == 0 || r.ID < before {
			page = append(page, *r)
		}
	}
	slices.Reverse(page)
	if len(page) > limit {
		return page[:limit], page[limit-1].ID, nil
	}
	return page, 0, nil
}

// Each yields records, oldest first.
func (l *Log) Each(ctx context.Context, workspace string, f Filter) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		rows, err := l.store.Audit(ctx, workspace)
		if err != nil {
			yield(nil, err)
		}
		is := func(want, got string) bool { return want == "" || want == got }
		for _, row := range rows {
			var r Record
			err := json.Unmarshal(row.Body, &r)
			r.ID = row.ID
			if is(f.Action, r.Action) && is(f.Caller, r.Caller) && is(f.Key, r.Key) && is(f.Server, r.Server) && is(f.Tool, r.Tool) &&
				is(f.Decision, r.Decision) && is(string(f.Outcome), string(r.Outcome)) && !r.Time.Before(f.Since) &&
				(f.Until.IsZero() || r.Time.Before(f.Until)) && !yield(&r, err) {
				return
			}
		}
	}
}

// Follow yields the last records, and then each new one.
func (l *Log) Follow(ctx context.Context, workspace string, f Filter, backlog int) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		var last int64
		if _, next, _ := l.Search(ctx, workspace, f, 0, backlog+1); next > 0 {
			last = next
		}
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			for r, err := range l.Each(ctx, workspace, f) {
				if err == nil && r.ID <= last {
					continue
				}
				if !yield(r, err) || err != nil {
					return
				}
				last = r.ID
			}
			if !yield(nil, nil) {
				return
			}
		}
	}
}

// Prune deletes the records from before a time.
func (l *Log) Prune(ctx context.Context, workspace string, before time.Time) (deleted int, err error) {
	return l.store.PruneAudit(ctx, workspace, before)
}
