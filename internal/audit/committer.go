package audit

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const (
	patience  = 3 * time.Second        // how long callers wait for the store
	tickEvery = 100 * time.Millisecond // outcomes that no call took along are committed after this

	// A group waits for the callers that it expects, if they are a crowd.
	crowd         = 4
	lingerPerCall = 500 * time.Microsecond
	maxLinger     = 4 * time.Millisecond

	// The journal is folded when it is heavy, or else when there is time.
	rowWeight    = 512 // what a row costs a reader, in bytes of body
	heavyJournal = 3 << 20
	lightJournal = 8 << 10 // not worth folding
	foldEvery    = 2 * time.Second
)

// run is the one goroutine that writes what is queued.
func (q *queue) run() {
	linger := time.NewTimer(maxLinger)
	for {
		select {
		case <-q.wake:
			if q.gather(linger) && q.commit() == nil {
				q.foldAbove(heavyJournal)
			}
		case <-q.tick.C:
			q.tidy()
		case <-q.stop:
			q.stopped <- q.finish()
			return
		}
	}
}

// finish commits and folds what is left when the log closes.
func (q *queue) finish() error {
	err := q.commit()
	if err == nil && len(q.outcomes) > 0 { // from markRefused
		err = q.commit()
	}
	q.folds.Wait()
	if err == nil {
		q.foldAbove(lightJournal)
		q.folds.Wait()
	}
	return err
}

// tidy does what no caller waits for, and ticks on while any of it is left.
func (q *queue) tidy() {
	due := time.Since(q.folded) >= foldEvery
	if quiet := time.Since(q.committed) >= tickEvery; quiet {
		due = q.commit() == nil
	}
	if due && !q.failing {
		q.foldAbove(lightJournal)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ticking = false
	if len(q.outcomes) > 0 || q.weight >= lightJournal && !q.failing {
		q.startTicking()
	}
}

// gather lets the next group fill, and reports whether anyone waits for it.
// Busy callers come back, so it expects those of the last group, but only
// briefly after that group's commit. A few callers never wait for a timer.
func (q *queue) gather(linger *time.Timer) bool {
	runtime.Gosched() // those who are about to join
	for {
		q.mu.Lock()
		waiting, expected := q.next.waiting, q.expected
		q.mu.Unlock()
		left := min(time.Duration(expected)*lingerPerCall, maxLinger) - time.Since(q.committed)
		if waiting == 0 || waiting >= expected || expected < crowd || left <= 0 {
			return waiting > 0
		}
		linger.Reset(left)
		select {
		case <-q.wake:
		case <-linger.C:
		}
		linger.Stop()
	}
}

// commit writes all that is queued as one journal row, and releases the group.
func (q *queue) commit() error {
	q.mu.Lock()
	outcomes := len(q.outcomes)
	q.body = append(append(q.body[:0], q.outcomes...), q.records...)
	g := q.take()
	q.mu.Unlock()
	if len(q.body) == 0 {
		g.release(0, nil)
		return nil
	}

	// A deadline on the statement would cost a goroutine and a thread switch per
	// commit, could not end a hung fsync, and would hide whether the row got in.
	watchdog := time.AfterFunc(patience, func() { q.giveUp(g) })
	ids := max(g.records, 1)
	lastID, err := q.append(ids)
	watchdog.Stop()
	firstID := lastID - int64(ids) + 1
	q.committed = time.Now()
	q.complain(err)

	q.mu.Lock()
	defer q.mu.Unlock()
	q.failing = err != nil
	if !q.failing {
		q.outcomes = append(q.outcomes[:0], q.outcomes[outcomes:]...)
		q.recent, q.away, q.expected = firstID, g.calls, g.records+q.next.waiting
		q.weight += rowWeight + len(q.body)
		q.startTicking()
	}
	if !q.stuck {
		g.release(firstID, err)
		return err
	}
	q.stuck = false
	if err == nil {
		q.markRefused(firstID, q.body[outcomes:])
	}
	return err
}

// append sends the row until the store says that it has it, for otherwise its
// calls would be refused, and might yet read as running for ever.
func (q *queue) append(ids int) (int64, error) {
	q.serial++
	doubted, pause := false, time.Duration(0)
	for {
		lastID, err := q.tables.Append(context.Background(), q.serial, ids, q.body)
		if err == nil || !doubted && !errors.Is(err, store.ErrInDoubt) {
			return lastID, err
		}
		q.doubts.Do(func() { q.log.Warn("the audit log is written again until the store answers", "error", err) })
		select {
		case <-q.stop:
			if doubted {
				return 0, err
			}
		case <-time.After(pause):
		}
		doubted, pause = true, tickEvery
	}
}

// take returns the next group, and starts another.
func (q *queue) take() *group {
	g := q.next
	q.next, q.records = &group{done: make(chan struct{})}, q.records[:0]
	return g
}

// giveUp refuses a group whose commit hangs, and everyone else until it ends.
func (q *queue) giveUp(g *group) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !g.released {
		q.stuck, q.failing = true, true
		q.complain(errLocked)
		g.release(0, errLocked)
		q.take().release(0, errLocked)
	}
}

// markRefused ends the calls whose records were committed after all.
func (q *queue) markRefused(firstID int64, records []byte) {
	entries, _ := decodeEntries(nil, string(records))
	ending := appendEnding(nil, Refused, "the audit log could not be written in time", patience, 0)
	for i, e := range entries {
		if r, _ := e.decode(); r.Outcome == Running {
			q.outcomes = appendEntry(q.outcomes, firstID+int64(i), e.workspace, nil, ending)
		}
	}
}

func (q *queue) complain(err error) {
	if err != nil {
		q.complaints.Do(func() { q.log.Error("the audit log cannot be written, so calls are refused", "error", err) })
	}
}

// foldAbove folds the journal if it has a certain weight. If the store has only
// one lock, calls wait meanwhile, as they would for that.
func (q *queue) foldAbove(least int) {
	q.mu.Lock()
	due := q.weight >= least && !q.folding
	if due {
		q.weight, q.folding = 0, true // after a failure too, so that it is not tried at every call
	}
	q.mu.Unlock()
	if !due {
		return
	}
	if q.tables.WritesAside() {
		q.folds.Go(q.fold)
	} else {
		q.fold()
	}
	q.folded = time.Now()
}

func (q *queue) fold() {
	if err := fold(context.Background(), q.tables); err != nil {
		q.foldFaults.Do(func() { q.log.Error("the audit log cannot be indexed, so searches slow down", "error", err) })
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.folding = false
}
