package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(map[string]func(){"opener": opener})
	m.Run()
}

// opener adds a key and a memory to the store in $DATA, both under $NAME.
func opener() {
	ctx, name := context.Background(), os.Getenv("NAME")
	s, err := store.Open(ctx, os.Getenv("DATA"))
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
	s, err := store.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// execute runs SQL on the store's file, behind its back.
func execute(t *testing.T, dir, script string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, "gateway.db"))
	must(t, err)
	_, err = db.ExecContext(t.Context(), script)
	must(t, err, db.Close())
}

func TestSeveralProcessesCanCreateOneStoreAtOnce(t *testing.T) {
	t.Parallel()
	dir, child := filepath.Join(t.TempDir(), "odd name #1 100%?"), mcptest.Child(t, "opener")
	var all sync.WaitGroup
	for i := range 6 {
		cmd := exec.CommandContext(t.Context(), child.Command)
		cmd.Env = []string{"DATA=" + dir, fmt.Sprint("NAME=", i)}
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
	s := open(t, dir)
	keys, err := s.DocumentsAfter(t.Context(), 0)
	if err != nil || len(keys) != 6 {
		t.Fatalf("%d keys, %v", len(keys), err)
	}
	for _, key := range keys { // so they all came to one secret key
		_, err := s.ServerMemory(t.Context(), key.Name)
		must(t, err)
	}
}

func TestAStoreOfTheFirstFormatOpensWhole(t *testing.T) {
	t.Setenv(vault.KeyVariable, "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=")
	script, err := os.ReadFile("testdata/version1.sql")
	must(t, err)
	dir := t.TempDir()
	execute(t, dir, string(script))
	s := open(t, dir)
	keys, keysErr := s.DocumentsAfter(t.Context(), 0)
	memory, memoryErr := s.ServerMemory(t.Context(), "print")
	session, sessionErr := s.Session(t.Context(), "id", "k1")
	must(t, keysErr, memoryErr, sessionErr)
	want := []store.Document{{Workspace: "default", Kind: "key", Name: "k1", Version: 1, Body: []byte(
		`{"name":"laptop","role":"client","hash":"01","created_at":"1970-01-01T00:00:01Z","revoked_at":"2027-01-02T19:17:40Z"}`)}}
	if !reflect.DeepEqual(keys, want) || string(memory) != `{"a":1}` || string(session) != `{"b":2}` {
		t.Errorf("got %+v, %s and %s", keys, memory, session)
	}

	t.Setenv(vault.KeyVariable, "BAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=")
	if _, err := store.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "another secret key than the one in "+vault.KeyVariable) {
		t.Errorf("under another secret key: %v", err)
	}
}

func TestANewerStoreIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	open(t, dir).Close()
	execute(t, dir, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)
	if _, err := store.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "upgrade mcp-gateway") {
		t.Errorf("got %v", err)
	}
}

func TestSessionsAreTheirCallersAndArePruned(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, t.TempDir()), t.Context()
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
}
