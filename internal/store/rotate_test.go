package store_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

var seal = regexp.MustCompile(`[\w-]{38,}`)

func TestARotationResealsEverythingOrNothing(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, at store.Place) {
		at.Vault = vault.Random()
		fill(t, at)
		next, before := vault.Random(), contents(t, at)
		refused := func(next *vault.Vault, reseal store.AuditResealer, why string) {
			t.Helper()
			untouched(t, at, func() {
				_, err := at.Rotate(t.Context(), next, reseal)
				wantError(t, err, why)
			})
		}
		running := storetest.Open(t, at)
		refused(next, audit.Reseal, "stop every gateway")
		must(t, running.Close())
		refused(nil, audit.Reseal, "must be given")
		refused(at.Vault, audit.Reseal, "the one that the store has")
		refused(next, func(string, string, store.Resealer) (string, error) {
			_, err := at.Open(t.Context())
			return "", err
		}, "its secret key rotated; try again")

		done, err := at.Rotate(t.Context(), next, audit.Reseal)
		if err != nil || done.Resealed != secrets+6 || done.Unreadable != 0 {
			t.Fatalf("%+v, %v", done, err)
		}
		for column, values := range contents(t, at) {
			for _, sealed := range seal.FindAllString(strings.Join(before[column], " "), -1) {
				if strings.Contains(strings.Join(values, " "), sealed) {
					t.Errorf("%s still has %s", column, sealed)
				}
			}
		}
		_, err = at.Open(t.Context())
		wantError(t, err, "another secret key")
		at.Vault = next
		wantWhole(t, at)
	})
}

func TestARotationOfTheKeyFileSurvivesACrashAtEachStep(t *testing.T) {
	t.Parallel()
	at := storetest.SQLite(t)
	fill(t, at)
	file := filepath.Join(at.Dir, "secret.key")
	old, err := os.ReadFile(file)
	must(t, err, os.WriteFile(file+".new", []byte(dumpKey), 0o600)) // before the commit
	wantWhole(t, at)

	done, err := at.Rotate(t.Context(), nil, audit.Reseal)
	must(t, err)
	wantWhole(t, at)
	next, nextErr := os.ReadFile(file)
	retired, err := os.ReadFile(done.Retired)
	if must(t, err, nextErr); string(retired) != string(old) || string(next) == string(old) {
		t.Error("the old key was not replaced, or not kept")
	}

	must(t, os.Rename(file, file+".new"), os.Rename(done.Retired, file)) // after the commit
	wantWhole(t, at)
	if now, _ := os.ReadFile(file); string(now) != string(next) {
		t.Error("the new key was not put in its place")
	}
}

func TestAReplicaThatMissedARotationCannotWrite(t *testing.T) {
	t.Parallel()
	at := storetest.Postgres(t)
	cutOff := storetest.Open(t, at)
	storetest.Exec(t, at, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE '%`+cutOff.Name+`'`)
	_, err := at.Rotate(t.Context(), vault.Random(), audit.Reseal)
	must(t, err)
	untouched(t, at, func() {
		_ = cutOff.SaveServerMemory(t.Context(), "w", "s", "print", nil) // which may find its connection broken
		if err := cutOff.SaveServerMemory(t.Context(), "w", "s", "print", nil); !errors.Is(err, store.ErrWrongKey) {
			t.Errorf("got %v", err)
		}
	})
}

// Whoever seals something new must say here what a rotation does with it. If it
// is stored, it belongs in sealedColumns, and in fill.
func TestARotationKnowsAllThatIsSealed(t *testing.T) {
	t.Parallel()
	want := map[string]int{
		// Resealed.
		"store/store.go": 1, "store/rotate.go": 3, "store/approvals.go": 2, "store/secrets.go": 1, "store/servers.go": 2, "audit": 1, "workspace": 1,
		// Handed to clients, and ended by a rotation. So are the letters of package cluster.
		"endpoint": 1, "gateway": 1, "signin": 1,
	}
	got, internal, call := map[string]int{}, os.DirFS(".."), regexp.MustCompile(`\.Seal(Bytes)?\(`)
	files, err := fs.Glob(internal, "*/*.go")
	must(t, err)
	for _, name := range files {
		source, err := fs.ReadFile(internal, name)
		must(t, err)
		where, _, _ := strings.Cut(name, "/")
		if where == "store" {
			where = name
		}
		if n := len(call.FindAll(source, -1)); n > 0 && where != "vault" && where != "cluster" && !strings.HasSuffix(name, "_test.go") {
			got[where] += n
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
