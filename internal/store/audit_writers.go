package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Writers tells which of the processes that write audit records are alive. Each
// locks a file, which the system unlocks however the process ends.
type Writers struct {
	dir    string
	own    *flock.Flock
	shared *Store // whose connections say it instead, or nil
}

// JoinWriters makes name a live writer until Leave, and forgets the dead ones.
func (s *Store) JoinWriters(name string) (*Writers, error) {
	if s.Shared() {
		return &Writers{shared: s}, nil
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
	for name, alive := range w.Alive() {
		if !alive {
			os.Remove(filepath.Join(w.dir, name))
		}
	}
	w.own = flock.New(filepath.Join(w.dir, name))
	return w, w.own.Lock()
}

// Alive says of each writer whether it is alive. One that is absent is not.
func (w *Writers) Alive() map[string]bool {
	alive := map[string]bool{}
	if w.shared != nil {
		lives, _ := w.shared.Replicas(context.Background())
		for name := range lives {
			alive[name] = true
		}
		alive[w.shared.Name] = true
		return alive
	}
	files, _ := os.ReadDir(w.dir)
	for _, file := range files {
		probe := flock.New(filepath.Join(w.dir, file.Name()), flock.SetFlag(os.O_RDONLY))
		free, err := probe.TryRLock()
		alive[file.Name()] = !free && !errors.Is(err, fs.ErrNotExist)
		probe.Close()
	}
	return alive
}

// Leave ends this writer's life.
func (w *Writers) Leave() error {
	if w.shared != nil {
		return nil
	}
	defer os.Remove(w.own.Path())
	return w.own.Close()
}
