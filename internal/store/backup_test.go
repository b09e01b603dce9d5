package store_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

func TestARestoreWithoutItsKeyIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	backup, err := open(t, t.TempDir()).Backup(t.Context())
	must(t, err)
	copied, err := io.ReadAll(backup)
	dir := t.TempDir()
	database, key := filepath.Join(dir, "gateway.db"), filepath.Join(dir, "secret.key")
	must(t, err, backup.Close(), os.WriteFile(database, copied, 0o600))
	refuses := func(why string) {
		t.Helper()
		if _, err := store.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
		if now, _ := os.ReadFile(database); !bytes.Equal(now, copied) {
			t.Error("the database was changed")
		}
	}
	refuses("secret key is missing")
	if _, err := os.Stat(key); err == nil {
		t.Error("a key was generated")
	}
	must(t, os.WriteFile(key, []byte(strings.Repeat("A", 43)+"="), 0o600))
	refuses("another secret key")
}

func TestOnlyACopyThatACrashLeftIsCleanedUp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	wantFiles := func(pattern string, want int) {
		t.Helper()
		if names, _ := filepath.Glob(filepath.Join(dir, pattern)); len(names) != want {
			t.Errorf("got %q, want %d of %s", names, want, pattern)
		}
	}
	backup, err := open(t, dir).Backup(t.Context())
	must(t, err)
	open(t, dir)
	wantFiles("copying-*", 1)
	must(t, backup.Close())
	for _, name := range []string{"copying-1.tmp", "copying-1.tmp-journal", "backup-20261231.db"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	open(t, dir)
	wantFiles("copying-*", 0)
	wantFiles("backup-*.db", 1)
}
