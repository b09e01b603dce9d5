package audit

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const (
	patience  = 3 * time.Second        // how long a write waits for the store's lock
	maxGroup  = 4 << 20                // bytes of records in a group; more wait for the next
	tickEvery = 100 * time.Millisecond // outcomes that no call took along are committed after this

	// A group waits for the callers that it expects, if they are a crowd.
	crowd         = 4
	lingerPerCall = 100 * time.Microsecond
	maxLinger     = 2 * time.Millisecond

	// The journal is folded when it is heavy, or else when there is time.
	rowWeight    = 512 // what a row costs a reader, in bytes of body
	heavyJournal = 3 << 20
	lightJournal = 8 << 10 // not worth folding
	foldEvery    = 2 * time.Second
)

var (
	errClosed = errors.New("it is closed")
	errLocked = errors.New("the store is locked, or its disk is not answering")
)

// A group is the callers who wait for one commit.
type group struct {
	waiting, records, calls int

	done    chan struct{}
	firstID int64 // set before done closes
	err     error // likewise
}

// A queue commits records in groups, from one goroutine.
type queue struct {
	tables     *store.Audit
	log        *slog.Logger
	complaints rate.Sometimes
	wake       chan struct{}
	stop       chan struct{}
	stopped    chan error
	tick       *time.Timer

	mu      sync.Mutex
	next    *group
	records []byte // of next
	// Outcomes stay until they are committed. No call begins while commits fail,
	// so there are never more of them than there were calls in flight.
	outcomes []byte
	recent   int64 // the first ID of the last group
	away     int   // its calls that have not ended
	expected int   // callers that next may hope for
	weight   int   // of what this process has left in the journal
	ticking  bool
	failing  bool
	closed   bool

	// These belong to the goroutine.
	body              []byte
	committed, folded time.Time
}

func startQueue(tables *store.Audit, log *slog.Logger) *queue {
	q := &queue{
		tables: tables, log: log, complaints: rate.Sometimes{Interval: 30 * time.Second},
		wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan error),
		next: &group{done: make(chan struct{})},
		// An earlier process may have left a journal.
		weight: lightJournal, tick: time.NewTimer(tickEvery), ticking: true,
	}
	go q.run()
	return q
}

// add returns a record's ID once it is committed.
func (q *queue) add(workspace string, head, ending []byte, call bool) (int64, error) {
	q.mu.Lock()
	for len(q.records) >= maxGroup {
		if err := q.await(); err != nil {
			return 0, err
		}
		q.mu.Lock()
	}
	if q.closed {
		q.mu.Unlock()
		return 0, errClosed
	}
	g, place := q.next, q.next.records
	q.records = appendEntry(q.records, 0, workspace, head, ending)
	g.records++
	if call {
		g.calls++
	}
	err := q.await()
	return g.firstID + int64(place), err
}

// await unlocks the queue, and waits for the next commit.
func (q *queue) await() error {
	g := q.next
	g.waiting++
	q.expected = max(q.expected, g.waiting+q.away)
	if g.waiting == 1 || g.waiting == q.expected {
		select {
		case q.wake <- struct{}{}:
		default:
		}
	}
	q.mu.Unlock()
	<-g.done
	return g.err
}

// end queues an outcome, for the next call's commit to take along.
func (q *queue) end(id int64, workspace string, ending []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	q.outcomes = appendEntry(q.outcomes, id, workspace, nil, ending)
	if id >= q.recent {
		q.away--
	}
	q.startTicking()
}

// flush commits the queued outcomes if it can, so that a reader sees them.
func (q *queue) flush() {
	q.mu.Lock()
	if len(q.outcomes) == 0 || q.failing || q.closed {
		q.mu.Unlock()
		return
	}
	_ = q.await() // the records can still be read
}

// wrote notes a journal row that went past the queue.
func (q *queue) wrote(size int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.weight += rowWeight + size
	q.startTicking()
}

func (q *queue) startTicking() {
	if !q.ticking {
		q.ticking = true
		q.tick.Reset(tickEvery)
	}
}

func (q *queue) close() error {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	close(q.stop)
	return <-q.stopped
}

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
			err := q.commit()
			if err == nil {
				q.foldAbove(lightJournal)
			}
			q.stopped <- err
			return
		}
	}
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
	g, outcomes := q.next, len(q.outcomes)
	q.body = append(append(q.body[:0], q.outcomes...), q.records...)
	q.next, q.records = &group{done: make(chan struct{})}, q.records[:0]
	q.mu.Unlock()
	defer close(g.done)
	if len(q.body) == 0 {
		return nil
	}

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	ids := max(g.records, 1)
	lastID, err := q.tables.Append(ctx, ids, q.body)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errLocked
	}
	g.firstID, g.err, q.committed = lastID-int64(ids)+1, err, time.Now()
	if err != nil {
		q.complaints.Do(func() { q.log.Error("the audit log cannot be written, so calls are refused", "error", err) })
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failing = err != nil; !q.failing {
		q.outcomes = append(q.outcomes[:0], q.outcomes[outcomes:]...)
		q.recent, q.away, q.expected = g.firstID, g.calls, g.records+q.next.waiting
		q.weight += rowWeight + len(q.body)
		q.startTicking()
	}
	return err
}

// foldAbove folds the journal if it has a certain weight. Calls wait meanwhile,
// as they would for the store's lock.
func (q *queue) foldAbove(least int) {
	q.mu.Lock()
	due := q.weight >= least
	if due {
		q.weight = 0 // after a failure too, so that it is not tried at every call
	}
	q.mu.Unlock()
	if !due {
		return
	}
	if err := fold(context.Background(), q.tables); err != nil {
		q.complaints.Do(func() { q.log.Error("the audit log cannot be indexed, so searches slow down", "error", err) })
	}
	q.folded = time.Now()
}
