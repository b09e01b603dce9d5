// Package store keeps the gateway's state in SQLite or PostgreSQL, and holds all of its SQL.
// Several processes may share one store.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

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

	mustExist bool

	db      *sql.DB // one connection, for writing
	readers *sql.DB
	// The audit log writes through these. In SQLite, which has one lock, they are db.
	appends, folds *sql.DB

	dir   string       // of SQLite
	inUse *flock.Flock // shared by all who have SQLite open

	postgres *pgx.ConnConfig // or nil
	prepared atomic.Bool     // so that a new connection can check the secret key

	turn    sync.Mutex // of WriteInTurn
	copying sync.Mutex // so that backups take only one of the readers
}

func newName() string { return strings.ToLower(rand.Text()[:10]) }

// A Place says where a store is.
type Place struct {
	// Dir holds the store as SQLite, unless Database is the URL of a PostgreSQL.
	Dir, Database string
	// Vault, unless nil, has the secret key. Or else the environment has it, or Dir.
	Vault *vault.Vault
	// MustExist takes a place without a store for a mistake.
	MustExist bool
}

var errNoStore = errors.New("it holds no gateway's store")

// Open opens the store, creating or upgrading it as needed.
func (p Place) Open(ctx context.Context) (s *Store, err error) {
	s = &Store{Name: newName(), Vault: p.Vault, mustExist: p.MustExist}
	if s.Vault == nil && os.Getenv(vault.KeyVariable) != "" {
		if s.Vault, err = vault.New(vault.KeyVariable, os.Getenv(vault.KeyVariable)); err != nil {
			return nil, err
		}
	}
	if p.Database != "" {
		err = s.openPostgres(ctx, p.Database)
	} else {
		err = s.openSQLite(ctx, p.Dir)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Open opens the SQLite store in dir.
func Open(ctx context.Context, dir string) (*Store, error) { return Place{Dir: dir}.Open(ctx) }

// A dialect is what differs in setting up the two databases.
type dialect struct {
	goose           goose.Dialect
	files, versions string // the migrations' directory, and the table of those that ran
	findTable       string
}

// prepare needs a lock that keeps other processes from doing the same. Whatever
// may refuse the store comes before whatever changes it.
func (s *Store) prepare(ctx context.Context, d dialect) error {
	files, err := fs.Sub(migrations, d.files)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(d.goose, s.db, files, goose.WithTableName(d.versions))
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	current, err := ifTable[int64](ctx, s, d, d.versions, "coalesce(max(version_id), 0)")
	if latest := sources[len(sources)-1].Version; current > latest {
		return fmt.Errorf("its format is version %d, and this release knows only up to %d; upgrade mcp-gateway", current, latest)
	}
	check, checkErr := ifTable[string](ctx, s, d, "secret_key_check", "sealed")
	if err := cmp.Or(err, checkErr); err != nil {
		return err
	}
	if current == 0 && s.mustExist {
		return errNoStore
	}
	if err := s.openVault(check); err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil || check != "" {
		return err
	}
	return s.exec(ctx, `INSERT INTO secret_key_check (sealed) SELECT $1 WHERE NOT EXISTS (SELECT 1 FROM secret_key_check)`, s.Vault.Seal(nil, checkBinding))
}

// ifTable selects a value, which is zero if the table is absent or empty.
func ifTable[Column any](ctx context.Context, s *Store, d dialect, table, column string) (value Column, err error) {
	if _, err = one[string](ctx, s.readers, d.findTable, table); err == nil {
		value, err = one[Column](ctx, s.readers, `SELECT `+column+` FROM `+table)
	}
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return value, err
}

// Close closes the database.
func (s *Store) Close() (err error) {
	for _, db := range []*sql.DB{s.readers, s.db, s.appends, s.folds} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if s.inUse != nil {
		err = errors.Join(err, s.inUse.Close())
	}
	return err
}
