// Package store keeps the gateway's state in SQLite or PostgreSQL, and holds all of its SQL.
// Several processes may share one store.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

//go:embed migrations
var migrations embed.FS

// ErrNotFound means that no row matched.
var ErrNotFound = errors.New("not found")

// A Store is an open database.
type Store struct {
	// Vault holds the secret key that goes with the database.
	Vault *vault.Vault
	// Name tells this process from the others that use the store.
	Name string

	db       *sql.DB // one connection, for writing
	readers  *sql.DB
	dir      string          // of SQLite
	postgres *pgx.ConnConfig // or nil

	turn    sync.Mutex // of WriteInTurn
	copying sync.Mutex // so that backups take only one of the readers
}

func newName() string { return strings.ToLower(rand.Text()[:10]) }

// Open opens the SQLite store in dir, creating or upgrading it as needed.
func Open(ctx context.Context, dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, "gateway.db"))
	if err != nil {
		return nil, err
	}
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Processes that start together must not both migrate.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	// SQLite would let everyone read a file that it creates.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(10000)"}
	readers, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	readers.SetMaxOpenConns(4)
	db, err := sql.Open("sqlite", dsn.String()+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate")
	if err != nil {
		return nil, errors.Join(err, readers.Close())
	}
	db.SetMaxOpenConns(1)
	s := &Store{Name: newName(), db: db, readers: readers, dir: filepath.Dir(path)}
	if err := s.prepare(ctx, goose.DialectSQLite3, "sqlite"); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.removeLostBackups()
	return s, nil
}

// prepare needs a lock that keeps other processes from doing the same.
func (s *Store) prepare(ctx context.Context, dialect goose.Dialect, dir string) error {
	if err := s.openVault(ctx); err != nil {
		return err
	}
	if err := s.migrate(ctx, dialect, dir); err != nil {
		return err
	}
	return s.bindVault(ctx)
}

func (s *Store) migrate(ctx context.Context, dialect goose.Dialect, dir string) error {
	files, err := fs.Sub(migrations, "migrations/"+dir)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.db, files)
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > latest {
		return fmt.Errorf("its format is version %d, and this release knows only up to %d; upgrade mcp-gateway", current, latest)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.db.Close()) }
