package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Writers tells which of the processes that write audit records are alive. With
// SQLite each locks a file, which the system unlocks however the process ends.
// In PostgreSQL each has a row, which counts while its process has a connection.
type Writers struct {
	dir    string
	own    *flock.Flock
	shared *Audit // or nil
}

const connected = `replica IN (SELECT split_part(application_name, ' ', 2) FROM pg_stat_activity WHERE application_name LIKE '` + application + `%')`

// JoinWriters makes this a live writer until Leave, and forgets the dead ones.
func (a *Audit) JoinWriters() (*Writers, error) {
	s := a.store
	if s.Shared() {
		// One that is only cut off will want to know what became of its last append.
		return &Writers{shared: a}, s.exec(context.Background(), `DELETE FROM audit_writers WHERE appended_at < now() - interval '7 days' AND NOT `+connected)
	}
	w := &Writers{dir: filepath.Join(s.dir, "writers")}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return nil, err
	}
	// A file that was made but not yet locked must not be taken for a dead one's.
	joining := flock.New(w.dir + ".lock")
	if err := joining.Lock(); err != nil {
		return nil, err
	}
	defer joining.Close()
	known, err := w.Alive(context.Background())
	if err != nil {
		return nil, err
	}
	for name, alive := range known {
		if !alive {
			os.Remove(filepath.Join(w.dir, name))
		}
	}
	w.own = flock.New(filepath.Join(w.dir, a.Writer))
	return w, w.own.Lock()
}

// Alive says of each writer whether it is alive. One that is absent is not.
func (w *Writers) Alive(ctx context.Context) (map[string]bool, error) {
	alive := map[string]bool{}
	if w.shared != nil {
		names, err := all(ctx, w.shared.store.readers, scanColumn[string], `SELECT name FROM audit_writers WHERE `+connected)
		for _, name := range append(names, w.shared.Writer) {
			alive[name] = true
		}
		return alive, err
	}
	files, err := os.ReadDir(w.dir)
	for _, file := range files {
		probe := flock.New(filepath.Join(w.dir, file.Name()), flock.SetFlag(os.O_RDONLY))
		free, err := probe.TryRLock()
		alive[file.Name()] = !free && !errors.Is(err, fs.ErrNotExist)
		probe.Close()
	}
	return alive, err
}

// Leave ends this writer's life.
func (w *Writers) Leave() error {
	if w.shared != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = w.shared.store.appends.ExecContext(ctx, `DELETE FROM audit_writers WHERE name = $1`, w.shared.Writer) // or else it ends with the connections
		return nil
	}
	defer os.Remove(w.own.Path())
	return w.own.Close()
}
