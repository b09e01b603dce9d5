package store_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(map[string]func(){"opener": opener})
	m.Run()
}

// opener adds a key and a memory to the store in $DATA or $DATABASE, both under $NAME.
func opener() {
	ctx, name := context.Background(), os.Getenv("NAME")
	s, err := store.Place{Dir: os.Getenv("DATA"), Database: os.Getenv("DATABASE")}.Open(ctx)
	if err == nil {
		err = errors.Join(s.Write(ctx, func(tx *store.Tx) error { return tx.Put("", "key", name, []byte("{}")) }),
			s.SaveServerMemory(ctx, "default", name, name, []byte("{}")), s.Close())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	return storetest.Open(t, store.Place{Dir: dir})
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func keyOf(t *testing.T, encoded string) *vault.Vault {
	v, err := vault.New("the test", encoded)
	must(t, err)
	return v
}

func TestBothDatabasesHaveTheSameTablesAndColumns(t *testing.T) {
	t.Parallel()
	var schemas []map[string][]string
	for _, at := range []store.Place{storetest.SQLite(t), storetest.Postgres(t)} {
		storetest.Open(t, at)
		schemas = append(schemas, columns(t, at))
	}
	delete(schemas[0], "goose_db_version")
	for _, ofReplicas := range []string{"gateway_versions", "audit_writers", "homes", "letters", "rates", "minutes"} {
		delete(schemas[1], ofReplicas)
	}
	if diff := cmp.Diff(schemas[0], schemas[1]); diff != "" {
		t.Error(diff)
	}
}

func TestSeveralProcessesCanCreateOneStoreAtOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, at store.Place) {
		child, key := mcptest.Child(t, "opener"), ""
		if at.Database == "" {
			at.Dir = filepath.Join(at.Dir, "odd name #1 100%?")
		} else {
			key, at.Vault = pgtest.SecretKey, keyOf(t, pgtest.SecretKey)
			storetest.Exec(t, at, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation = serializable', current_database()); END $$`)
		}
		var all sync.WaitGroup
		for i := range 6 {
			cmd := exec.CommandContext(t.Context(), child.Command)
			cmd.Env = []string{"DATA=" + at.Dir, "DATABASE=" + at.Database, vault.KeyVariable + "=" + key, fmt.Sprint("NAME=", i)}
			for name, value := range child.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			all.Go(func() {
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
		all.Wait()
		s := storetest.Open(t, at)
		keys, err := s.DocumentsAfter(t.Context(), 0)
		if err != nil || len(keys) != 6 {
			t.Fatalf("%d keys, %v", len(keys), err)
		}
		for _, key := range keys { // so they all came to one secret key
			_, err := s.ServerMemory(t.Context(), key.Name)
			must(t, err)
		}
	})
}

func TestANewerStoreOrAWrongKeyIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, at store.Place) {
		fill(t, at)
		refused := func(at store.Place, why string) {
			untouched(t, at, func() {
				_, err := at.Open(t.Context())
				wantError(t, err, why)
			})
		}
		refused(store.Place{Dir: at.Dir, Database: at.Database, Vault: vault.Random()}, "another secret key")
		storetest.Exec(t, at, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1); DROP TABLE secret_key_check`,
			`INSERT INTO gateway_versions (version_id, is_applied) VALUES (9999, true); DROP TABLE secret_key_check`)
		refused(at, "version 9999, and this release knows only up to 4; upgrade mcp-gateway")
	})
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, at store.Place) {
		fill(t, at)
		s := storetest.Open(t, at)
		untouched(t, at, func() {
			err := s.Write(t.Context(), func(tx *store.Tx) error {
				must(t, tx.ForgetWorkspace("other", ""), tx.Put("w", "rules", "", nil), tx.AppendAudit([]byte{}))
				return tx.AddApproval(held)
			})
			if err == nil {
				t.Error("one ID was stored twice")
			}
		})
		must(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.ForgetWorkspace("w", "") }))
		left := contents(t, at)
		if kept := slices.Concat(left["pins.body"], left["approvals.body"], left["secrets.body"], left["server_memory.memory"]); len(kept) > 0 || strings.Join(left["documents.body"], "") != "" {
			t.Errorf("the workspace left %v", left)
		}
	})
}

func TestOddNamesFareAlikeInBothDatabases(t *testing.T) {
	t.Parallel()
	var long string // which an index cannot compress
	for range 200 {
		long += rand.Text()
	}
	storetest.Each(t, func(t *testing.T, at store.Place) {
		s, ctx := storetest.Open(t, at), t.Context()
		for _, name := range []string{"a\x00b", "\xff", long} {
			must(t, s.Write(ctx, func(tx *store.Tx) error {
				if _, err := tx.Approval("w", name); !errors.Is(err, store.ErrNotFound) {
					t.Errorf("Approval: %v", err)
				}
				wantError(t, tx.Put("w", "member", name, []byte("{}")), "a name cannot be stored")
				return errors.Join(tx.Put(long[:256], "member", long[:2048], []byte("{}")), store.Secret[int]{Name: name}.Put(tx, len(name), time.Time{}))
			}), s.SaveSession(ctx, name, "caller", []byte(name)))
			n, err := store.Secret[int]{Name: name}.Read(ctx, s)
			state, stateErr := s.Session(ctx, name, "caller")
			ids, idsErr := s.ApprovalIDs(ctx, name)
			if must(t, err, stateErr, idsErr); n != len(name) || string(state) != name || len(ids) > 0 {
				t.Errorf("%.9q gave %d, %.9q and %q", name, n, state, ids)
			}
		}
	})
}

func TestSessionsAreTheirCallersAndArePruned(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, at store.Place) {
		s, ctx := storetest.Open(t, at), t.Context()
		found := func(caller string, ids ...string) (n int) {
			for _, id := range ids {
				if _, err := s.Session(ctx, id, caller); err == nil {
					n++
				}
			}
			return n
		}
		for _, id := range []string{"a1", "a2", "a3", "b1"} {
			must(t, s.SaveSession(ctx, id, id[:1], []byte("{}")))
		}
		if must(t, s.PruneSessions(ctx, time.Time{}, 2)); found("a", "a1", "a2", "a3", "b1") != 2 || found("b", "b1") != 1 {
			t.Error("the cap is not one for each caller")
		}
		if must(t, s.PruneSessions(ctx, time.Now().Add(time.Hour), 2)); found("b", "b1") != 0 {
			t.Error("an old session stayed")
		}
	})
}
