package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

const sqliteFile = "gateway.db"

var sqliteDialect = dialect{goose.DialectSQLite3, "migrations/sqlite", "goose_db_version", `SELECT name FROM sqlite_schema WHERE name = $1`}

func (s *Store) openSQLite(ctx context.Context, dir string) (err error) {
	if s.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	path := filepath.Join(s.dir, sqliteFile)
	if _, err := os.Stat(path); s.mustExist && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("open %s: %w", s.dir, errNoStore)
	}
	if err := s.openFile(ctx, path); err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	s.removeLostBackups()
	return nil
}

// opening is held while a process opens SQLite, since those that start together must not both migrate.
func (s *Store) opening() *flock.Flock { return flock.New(filepath.Join(s.dir, sqliteFile+".lock")) }

func (s *Store) openFile(ctx context.Context, path string) (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := s.opening()
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	s.inUse = flock.New(filepath.Join(s.dir, "users.lock"))
	if free, err := s.inUse.TryRLock(); !free {
		return cmp.Or(err, errTaken)
	}
	// SQLite would let everyone read a file that it creates.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(10000)"}
	if s.readers, err = sql.Open("sqlite", dsn.String()); err != nil {
		return err
	}
	s.readers.SetMaxOpenConns(4)
	if s.db, err = sql.Open("sqlite", dsn.String()+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate"); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	s.appends, s.folds = s.db, s.db
	return s.prepare(ctx, sqliteDialect)
}

// haveFileAlone keeps other processes from opening SQLite until Close, or fails if one has it open.
func (s *Store) haveFileAlone() error {
	lock := s.opening()
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := s.inUse.Unlock(); err != nil {
		return err
	}
	if alone, err := s.inUse.TryLock(); !alone {
		return cmp.Or(err, errInUse)
	}
	return nil
}
