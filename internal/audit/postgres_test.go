package audit

import (
	"errors"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func TestAnAppendWhoseAnswerIsLostCountsOnce(t *testing.T) {
	at := storetest.Postgres(t)
	link := pgtest.Through(t, at.Database, 0)
	l := open(t, store.Place{Database: link.URL, Vault: at.Vault})
	eventually(t, "the log is at rest", func() bool {
		l.queue.mu.Lock()
		defer l.queue.mu.Unlock()
		return !l.queue.ticking && !l.queue.folding
	})
	begin(t, l, Record{Tool: "before"})
	link.LoseAnswer.Store(true)
	begin(t, l, Record{Tool: "doubted"}).End(OK, "", 0)
	expect(t, l, Filter{}, "before:running doubted:ok ")
}

func TestCallsWaitForNeitherAFoldNorAnotherWrite(t *testing.T) {
	s := storetest.Open(t, storetest.Postgres(t))
	l := openOn(t, s)
	begin(t, l, Record{Tool: "before"})
	must(t, s.Write(t.Context(), func(*store.Tx) error {
		return l.tables.Write(t.Context(), func(tx store.AuditTx) error {
			rows, err := tx.Journal(t.Context())
			must(t, err)
			begin(t, l, Record{Tool: "during"})
			return tx.ClearJournal(t.Context(), rows[len(rows)-1].LastID)
		})
	}))
	expect(t, l, Filter{}, "during:running ")
}

func TestAReplicaThatFreezesInAChangeDoesNotStopOthersCalls(t *testing.T) {
	t.Parallel()
	at := storetest.Postgres(t)
	s, other := storetest.Open(t, at), open(t, at)
	frozen := openOn(t, s)
	err := s.Write(t.Context(), func(tx *store.Tx) error {
		must(t, frozen.AddWithin(tx, &Record{Tool: "change"}))
		began := time.Now()
		eventually(t, "a call is recorded", func() bool { return other.Add(&Record{Tool: "call"}) == nil })
		t.Log("it waited for", time.Since(began))
		return nil
	})
	if err == nil || len(collect(t, other, "", Filter{Tool: "change"})) > 0 {
		t.Errorf("the change was not undone: %v", err)
	}
}

func TestTheLogRecoversFromARestartOfPostgreSQL(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	at := store.Place{Database: server.Database(), Vault: vault.Random()}
	storetest.Exec(t, at, `ALTER ROLE gateway SET synchronous_commit = off`)
	l, other := open(t, at), open(t, at)
	must(t, fold(t.Context(), l.tables))
	slow, _ := begin(t, l, Record{Tool: "ends"}), begin(t, l, Record{Tool: "runs"})
	server.Stop()
	if _, err := l.Begin(&Record{Tool: "meanwhile"}); !errors.Is(err, errLocked) {
		t.Errorf("Begin: %v", err)
	}
	slow.End(OK, "", 0)
	server.Resume()
	eventually(t, "the outcomes are written", func() bool { return len(collect(t, other, "", Filter{Outcome: Refused})) == 1 })
	begin(t, l, Record{Tool: "after"})
	must(t, fold(t.Context(), l.tables))
	expect(t, other, Filter{}, "ends:ok runs:running meanwhile:refused after:running ")
}

func TestARunningCallIsNotCalledLostWhenItsWriterCannotBeLookedUp(t *testing.T) {
	at := storetest.Postgres(t)
	writer, reader := open(t, at), open(t, at)
	begin(t, writer, Record{Tool: "running"})
	storetest.Exec(t, at, `ALTER TABLE audit_writers RENAME TO hidden`)
	defer storetest.Exec(t, at, `ALTER TABLE hidden RENAME TO audit_writers`)
	if _, err := reader.view(t.Context(), ""); err == nil {
		t.Error("the log was read without knowing which writers are alive")
	}
}
