// Package storetest runs a test on both databases.
package storetest

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// Each runs a test with the place for a new store in SQLite, and then in PostgreSQL.
func Each(t *testing.T, test func(*testing.T, store.Place)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns an empty directory.
func SQLite(t testing.TB) store.Place { return store.Place{Dir: t.TempDir()} }

// Postgres returns an empty database, and a secret key.
func Postgres(t testing.TB) store.Place {
	return store.Place{Database: pgtest.Database(t), Vault: vault.Random()}
}

// Open opens a store until the test ends.
func Open(t testing.TB, at store.Place) *store.Store {
	t.Helper()
	s, err := at.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// SQL reaches a store as another program would.
func SQL(t testing.TB, at store.Place) *sql.DB {
	t.Helper()
	driver, source := "pgx", at.Database
	if source == "" {
		driver, source = "sqlite", filepath.Join(at.Dir, "gateway.db")+"?_pragma=busy_timeout(10000)&_txlock=immediate"
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Exec runs a script behind a store's back: the only one, or SQLite's and then PostgreSQL's.
func Exec(t testing.TB, at store.Place, scripts ...string) {
	t.Helper()
	script := scripts[0]
	if at.Database != "" {
		script = scripts[len(scripts)-1]
	}
	db := SQL(t, at)
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), script); err != nil {
		t.Fatal(err)
	}
}
