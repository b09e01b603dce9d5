package audit

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

func TestACallIsRunningWhileItsWriterLivesAndThenUnknown(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		writer, reader := open(t, at), open(t, at)
		begin(t, writer, Record{Tool: "lost"})
		begin(t, writer, Record{Tool: "done"}).End(OK, "", 0)
		expect(t, writer, Filter{}, "lost:running done:ok ")
		expect(t, reader, Filter{Outcome: Running}, "lost:running ")
		expect(t, reader, Filter{Outcome: Unknown}, "")

		// A crash leaves the writer's file behind, unlocked, or its row.
		must(t, writer.Close())
		left := filepath.Join(at.Dir, "writers", writer.name)
		if at.Dir != "" {
			must(t, os.WriteFile(left, nil, 0o600))
		} else {
			storetest.Exec(t, at, `INSERT INTO audit_writers VALUES ('`+writer.name+`', 'gone', 1, 1, now())`)
		}
		expect(t, reader, Filter{Outcome: Running}, "")
		if lost := collect(t, open(t, at), "", Filter{Outcome: Unknown}); len(lost) != 1 || lost[0].Detail != "outcome unknown" {
			t.Errorf("unknown records: %+v", lost)
		}
		if _, err := os.Stat(left); err == nil {
			t.Error("the dead writer's file is still there")
		}
	})
}

func TestOutcomesAreCommittedWhenIdleAndOnClose(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		writer, reader := open(t, at), open(t, at)
		begin(t, writer, Record{Tool: "idle"}).End(OK, "", 0)
		eventually(t, "the outcome is committed", func() bool { return len(collect(t, reader, "", Filter{Outcome: OK})) == 1 })
		e := begin(t, writer, Record{Tool: "last"})
		time.Sleep(5 * time.Millisecond)
		e.End(Failed, "", 0)
		must(t, writer.Close())
		if last := collect(t, reader, "", Filter{Outcome: Failed}); len(last) != 1 || last[0].DurationMS < 5 || time.Since(last[0].Time) > time.Minute {
			t.Errorf("failed records: %+v", last)
		}
		if _, err := writer.Begin(&Record{}); !errors.Is(err, errClosed) {
			t.Errorf("Begin after Close: %v", err)
		}
	})
}

func TestAnOutcomeFindsARecordThatWasAlreadyIndexed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		slow := begin(t, l, Record{Tool: "slow"})
		must(t, fold(t.Context(), l.tables))
		slow.End(ToolError, "", 0)
		for range 2 { // from the journal, and then from its block
			expect(t, l, Filter{Tool: "slow", Outcome: ToolError}, "slow:tool_error ")
			expect(t, l, Filter{Outcome: Running}, "")
			must(t, fold(t.Context(), l.tables))
		}
	})
}

func TestALoneClientPaysOneCommitPerCall(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		const calls = 100
		var e Entry
		for range calls {
			e = begin(t, l, Record{})
			e.End(OK, "", 0)
		}
		// A commit of outcomes alone uses up an ID, as it may if the machine stalls.
		if e.id > calls+calls/4 {
			t.Errorf("%d calls took %d commits", calls, e.id)
		}
	})
}

func TestLogsThatShareAStoreLoseNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		logs := []*Log{open(t, at), open(t, at)}
		const calls = 5000
		spread(calls, 64, func(i int) {
			l := logs[i%2]
			e, err := l.Begin(&Record{Tool: fmt.Sprint(i % 7), Target: strings.Repeat("x", 1500), RequestBytes: i})
			if i%500 == 0 {
				_, _, failed := l.Search(t.Context(), "", Filter{Outcome: OK}, 0, 50)
				err = errors.Join(err, failed, fold(t.Context(), l.tables))
			}
			if err != nil {
				t.Error(err)
			}
			e.End(OK, "", i)
		})
		must(t, logs[1].Close())
		seen, lastID := map[int]bool{}, int64(0)
		for _, r := range collect(t, logs[0], "", Filter{Outcome: OK}) {
			if r.ID <= lastID || r.RequestBytes != r.ResponseBytes {
				t.Fatalf("after ID %d came ID %d, of call %d, with the outcome of call %d", lastID, r.ID, r.RequestBytes, r.ResponseBytes)
			}
			seen[r.RequestBytes], lastID = true, r.ID
		}
		if len(seen) != calls {
			t.Errorf("%d of %d calls have a record", len(seen), calls)
		}
		if deleted, err := logs[0].Prune(t.Context(), "", time.Now().Add(time.Hour)); deleted != calls || err != nil {
			t.Errorf("Prune = %d, %v", deleted, err)
		}
	})
}

func TestAFailingStoreRefusesCallsAndRecovers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		var logged bytes.Buffer
		l := Open(storetest.Open(t, at), slog.New(slog.NewTextHandler(&logged, nil)))
		defer l.Close()
		inFlight := begin(t, l, Record{Tool: "before"})
		storetest.Exec(t, at, `CREATE TRIGGER full BEFORE INSERT ON audit_journal BEGIN SELECT raise(ABORT, 'disk is full'); END`,
			`ALTER TABLE audit_journal ADD CONSTRAINT "disk is full" CHECK (false) NOT VALID`)
		inFlight.End(OK, "", 0)
		for range 20 {
			if _, err := l.Begin(&Record{Tool: "refused"}); err == nil || !strings.Contains(err.Error(), "disk is full") {
				t.Fatalf("Begin: %v", err)
			}
		}
		expect(t, l, Filter{}, "before:running ")
		storetest.Exec(t, at, `DROP TRIGGER full`, `ALTER TABLE audit_journal DROP CONSTRAINT "disk is full"`)
		eventually(t, "the outcome is retried", func() bool { return len(collect(t, l, "", Filter{Outcome: OK})) == 1 })
		begin(t, l, Record{Tool: "after"})
		expect(t, l, Filter{}, "before:ok after:running ")
		must(t, l.Close())
		if strings.Count(logged.String(), "calls are refused") != 1 || !strings.Contains(logged.String(), "disk is full") {
			t.Errorf("logged:\n%s", &logged)
		}
	})
}

func TestALockedStoreRefusesCallsAndRecovers(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, at store.Place) {
		t.Parallel()
		l := open(t, at)
		lock, err := storetest.SQL(t, at).Begin()
		must(t, err)
		if at.Database != "" {
			_, err = lock.Exec(`LOCK audit_journal IN EXCLUSIVE MODE`)
			must(t, err)
		}
		for _, tool := range []string{"waited", "turned away"} {
			if _, err := l.Begin(&Record{Tool: tool}); !errors.Is(err, errLocked) {
				t.Errorf("Begin: %v", err)
			}
		}
		expect(t, l, Filter{}, "")
		must(t, lock.Rollback())
		eventually(t, "the late record says refused", func() bool { return len(collect(t, l, "", Filter{Outcome: Refused})) == 1 })
		begin(t, l, Record{Tool: "after"})
		expect(t, l, Filter{}, "waited:refused after:running ")
	})
}

func TestAChangeAndItsRecordStandOrFallTogether(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		s := storetest.Open(t, at)
		l := openOn(t, s)
		for tool, verdict := range map[string]error{"kept": nil, "undone": errors.New("no")} {
			err := s.Write(t.Context(), func(tx *store.Tx) error {
				must(t, l.AddWithin(tx, &Record{Tool: tool, Outcome: OK}))
				return verdict
			})
			if !errors.Is(err, verdict) {
				t.Fatal(err)
			}
		}
		expect(t, l, Filter{}, "kept:ok ")
	})
}

func TestEachEndsAtWhatWasThereAndLetsWritersOn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		for i := range 10 {
			must(t, l.Add(&Record{Tool: strconv.Itoa(i)}))
			if i == 4 {
				must(t, fold(t.Context(), l.tables))
			}
		}
		var got string
		for r, err := range l.Each(t.Context(), "", Filter{}) {
			must(t, errors.Join(err, l.Add(&Record{Tool: "new"}), fold(t.Context(), l.tables)))
			got += r.Tool
		}
		if got != "0123456789" {
			t.Errorf("Each gave %q", got)
		}
	})
}

func TestTextIsBoundedAndValidAndCanBeSearchedAsGiven(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		var noise string // which an index cannot compress
		for len(noise) < maxText-26 {
			noise += rand.Text()
		}
		for given, want := range map[string]string{
			"a\x00b\xff":                 "a\uFFFDb\uFFFD",
			noise:                        noise,
			strings.Repeat("x", maxText): strings.Repeat("x", maxText),
			strings.Repeat("é", 1<<20):   strings.Repeat("é", (maxText-3)/2) + "…",
		} {
			begin(t, l, Record{Tool: given}).End(Error, given, 0)
			must(t, fold(t.Context(), l.tables))
			if got := collect(t, l, "", Filter{Tool: given}); len(got) != 1 || got[0].Tool != want || got[0].Detail != want {
				t.Errorf("%.20q is kept as %.200v", given, got)
			}
		}
	})
}

func TestArgumentsAreSealedBoundedAndAlwaysJSON(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		for given, want := range map[string]string{
			`{"card": "hunter2", "n": 12345678901234567890}`: `{"card": "hunter2", "n": 12345678901234567890}`,
			"{\"a\":\"\xff\"}": "{\"a\":\"\uFFFD\"}",
			`{"open":`:         `"{\"open\":"`,
			`"` + strings.Repeat("é", maxArguments) + `"`: `"cut from 524290 bytes: \"éé`,
		} {
			pooled := []byte(given)
			must(t, l.Add(&Record{Arguments: pooled}))
			clear(pooled)
			page, _, err := l.Search(t.Context(), "", Filter{}, 0, 1)
			must(t, err)
			if got := page[0].Arguments; !bytes.HasPrefix(got, []byte(want)) || !json.Valid(got) || !utf8.Valid(got) || len(got) > maxArguments {
				t.Errorf("%.40q is kept as %.60q", given, got)
			}
		}
		must(t, fold(t.Context(), l.tables))
		for id := range int64(5) {
			if block, err := l.tables.Block(t.Context(), "", id); err != nil || block.Body == "" || strings.Contains(block.Body, "hunter2") {
				t.Errorf("a block is missing or holds arguments in the clear, or: %v", err)
			}
		}
	})
}

func TestMoreArgumentsThanAGroupHoldsWaitTheirTurn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		const calls = 3 * maxGroup / maxArguments
		arguments := quote(strings.Repeat("x", maxArguments-2))
		spread(calls, calls, func(int) {
			if err := l.Add(&Record{Arguments: arguments}); err != nil {
				t.Error(err)
			}
		})
		if records := collect(t, l, "", Filter{}); len(records) != calls || !bytes.Equal(records[calls-1].Arguments, arguments) {
			t.Errorf("%d of %d records, or other arguments", len(records), calls)
		}
	})
}

func TestNoWorkspaceNameSpoilsTheLog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l := open(t, at)
		for _, workspace := range []string{"a\x00", "\xff", strings.Repeat("x", 5000)} {
			begin(t, l, Record{Workspace: workspace, Tool: "odd"}).End(OK, "", 0)
			must(t, fold(t.Context(), l.tables))
			if found := collect(t, l, workspace, Filter{}); len(found) > 0 {
				t.Errorf("%.9q has %v", workspace, found)
			}
		}
		expect(t, l, Filter{}, "odd:ok odd:ok odd:ok ")
	})
}
