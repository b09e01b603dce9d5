package store

import (
	"context"
	"errors"
	"io"
	"os"
)

// A Backup is a consistent copy of the database. Closing it deletes it.
type Backup struct {
	io.Reader
	Size int64
	file *os.File
}

// Backup copies the database, without holding up those who write to it.
func (s *Store) Backup(ctx context.Context) (*Backup, error) {
	file, err := os.CreateTemp(s.dir, "backup-*.db")
	if err != nil {
		return nil, err
	}
	b := &Backup{Reader: file, file: file}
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
func (b *Backup) Close() error { return errors.Join(b.file.Close(), os.Remove(b.file.Name())) }
