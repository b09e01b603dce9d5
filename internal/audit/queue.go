package audit

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const maxGroup = 4 << 20 // bytes of records in a group; more wait for the next

var (
	errClosed = errors.New("it is closed")
	errLocked = errors.New("the store is locked, or its disk is not answering")
)

// A group is the callers who wait for one commit.
type group struct {
	waiting, records, calls int

	done     chan struct{}
	released bool
	firstID  int64
	err      error
}

func (g *group) release(firstID int64, err error) {
	g.released, g.firstID, g.err = true, firstID, err
	close(g.done)
}

// A queue commits records in groups, from one goroutine.
type queue struct {
	tables  *store.Audit
	log     *slog.Logger
	wake    chan struct{}
	stop    chan struct{}
	stopped chan error
	tick    *time.Timer

	complaints, doubts, foldFaults rate.Sometimes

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
	folding  bool
	failing  bool // the last commit failed
	stuck    bool // and has yet to return
	closed   bool

	// These belong to the goroutine.
	body              []byte
	serial            int64 // of body
	folds             sync.WaitGroup
	committed, folded time.Time
}

func startQueue(tables *store.Audit, log *slog.Logger) *queue {
	q := &queue{
		tables: tables, log: log,
		wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan error),
		next: &group{done: make(chan struct{})},
		// An earlier process may have left a journal.
		weight: lightJournal, tick: time.NewTimer(tickEvery), ticking: true,
	}
	q.complaints.Interval, q.doubts.Interval, q.foldFaults.Interval = 30*time.Second, 30*time.Second, 30*time.Second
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
	switch {
	case q.closed:
		q.mu.Unlock()
		return 0, errClosed
	case q.stuck:
		q.mu.Unlock()
		return 0, errLocked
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
