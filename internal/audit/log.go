// Package audit keeps the record of who called what, and who allowed it.
//
// A commit costs as much as several calls, so calls share one: it appends a
// single row to a journal, with their records and the outcomes of earlier calls.
// Now and then the journal is folded into each workspace's blocks and indexed in
// bulk. A reader takes the journal whole, and finds the rest through the index.
// Any number of processes may do all of this to one store.
package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// A Log writes and reads the audit records of one store.
type Log struct {
	tables  *store.Audit
	vault   *vault.Vault
	name    string         // as a writer
	writers *store.Writers // nil if it could not join them
	queue   *queue
	close   func() error
}

// Open starts a log. Close it before the store.
func Open(s *store.Store, log *slog.Logger) *Log {
	l := &Log{tables: s.Audit(), vault: s.Vault}
	l.name = l.tables.Writer
	if writers, err := l.tables.JoinWriters(); err != nil {
		log.Warn("the audit log cannot tell other processes' running calls from lost ones", "error", err)
	} else {
		l.writers = writers
	}
	l.queue = startQueue(l.tables, log)
	l.close = sync.OnceValue(func() error {
		err := errors.Join(l.queue.close(), l.tables.Close())
		if l.writers != nil {
			err = errors.Join(err, l.writers.Leave())
		}
		return err
	})
	return l
}

// Close commits every outcome still queued. A call that has not ended reads as
// unknown from then on.
func (l *Log) Close() error { return l.close() }

// Failing reports whether the latest commit failed, or is stuck.
func (l *Log) Failing() bool {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	return l.queue.failing
}

// An Entry is a call whose outcome is still to come. The zero Entry records nothing.
type Entry struct {
	queue     *queue
	id        int64
	workspace string
	began     time.Time
}

// Begin records a call that is about to be sent, and returns once the record is
// on disk. After an error the call must be refused. It keeps no part of r.
func (l *Log) Begin(r *Record) (Entry, error) {
	var ending [32]byte
	now := time.Now()
	id, err := l.commit(r, now, appendEnding(ending[:0], Running, l.name, 0, 0), true)
	if err != nil {
		return Entry{}, err
	}
	return Entry{l.queue, id, workspaceOf(r), now}, nil
}

// Began returns the time in the call's record.
func (e Entry) Began() time.Time { return e.began }

// End records the call's outcome, without waiting for the disk. Call it once.
func (e Entry) End(o Outcome, detail string, responseBytes int) {
	if e.queue != nil {
		var ending [128]byte
		e.queue.end(e.id, e.workspace, appendEnding(ending[:0], o, detail, time.Since(e.began), responseBytes))
	}
}

// Add records an event that is over, and returns once the record is on disk.
func (l *Log) Add(r *Record) error {
	_, err := l.commit(r, time.Now(), r.ending(), false)
	return err
}

// AddWithin records a change in the transaction that makes it.
func (l *Log) AddWithin(tx *store.Tx, r *Record) error {
	body := appendEntry(nil, 0, workspaceOf(r), l.head(nil, r, time.Now()), r.ending())
	l.queue.wrote(len(body))
	return tx.AppendAudit(body)
}

func (l *Log) commit(r *Record, now time.Time, ending []byte, call bool) (int64, error) {
	var head [256]byte
	id, err := l.queue.add(workspaceOf(r), l.head(head[:0], r, now), ending, call)
	if err != nil {
		return 0, fmt.Errorf("write the audit log: %w", err)
	}
	return id, nil
}

func (l *Log) head(b []byte, r *Record, at time.Time) []byte {
	if !r.Time.IsZero() {
		at = r.Time
	}
	return appendHead(b, r, at, l.seal(workspaceOf(r), r.Arguments))
}

// workspaceOf gives the gateway a record whose workspace cannot exist. The journal
// would take it, and then could never be folded.
func workspaceOf(r *Record) string {
	if !store.CanBeWorkspace(r.Workspace) {
		return ""
	}
	return r.Workspace
}

func (r *Record) ending() []byte {
	return appendEnding(nil, r.Outcome, r.Detail, time.Duration(math.Round(r.DurationMS*float64(time.Millisecond))), r.ResponseBytes)
}

// alive says of each writer whether it is alive.
func (l *Log) alive(ctx context.Context) (map[string]bool, error) {
	if l.writers == nil {
		return map[string]bool{l.name: true}, nil
	}
	return l.writers.Alive(ctx)
}
