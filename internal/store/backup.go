package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// A Backup is a consistent copy of the database. Closing it deletes it.
type Backup struct {
	io.Reader
	Size int64
	file *os.File
	lock *flock.Flock
}

// backupLock is shared by the processes that have a Backup.
func (s *Store) backupLock() *flock.Flock { return flock.New(filepath.Join(s.dir, "backup.lock")) }

// Backup copies the database, without holding up those who write to it.
func (s *Store) Backup(ctx context.Context) (*Backup, error) {
	if s.Shared() {
		return nil, invalid.Field("backup", "the store is in PostgreSQL, so copy it with `pg_dump --format=custom --file=FILE URL`, and keep %s too", vault.KeyVariable)
	}
	s.copying.Lock()
	defer s.copying.Unlock()
	lock := s.backupLock()
	if err := lock.RLock(); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.dir, "copying-*.tmp")
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	b := &Backup{Reader: file, file: file, lock: lock}
	var info os.FileInfo
	if _, err = s.readers.ExecContext(ctx, `VACUUM INTO $1`, file.Name()); err == nil {
		info, err = file.Stat()
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.Size = info.Size()
	return b, nil
}

// Close implements io.Closer.
func (b *Backup) Close() error {
	return errors.Join(b.file.Close(), os.Remove(b.file.Name()), b.lock.Close())
}

// removeLostBackups deletes the copies, with their journals, that a crash left.
// Their names are not such as people give to the backups that they keep.
func (s *Store) removeLostBackups() {
	lock := s.backupLock()
	defer lock.Close()
	if unused, _ := lock.TryLock(); unused {
		names, _ := fs.Glob(os.DirFS(s.dir), "copying-*.tmp*")
		for _, name := range names {
			os.Remove(filepath.Join(s.dir, name))
		}
	}
}
