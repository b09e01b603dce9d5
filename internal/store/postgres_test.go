package store_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func TestADatabaseThatWillNotDoIsRefusedClearlyAndWithoutItsPassword(t *testing.T) {
	t.Parallel()
	at, role := storetest.Postgres(t), "r"+strings.ToLower(rand.Text())
	storetest.Exec(t, at, `CREATE ROLE `+role+` LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC`)
	as := func(user string) string { return strings.Replace(at.Database, "gateway@", user+"@", 1) }
	good := as("gateway:hunter2")
	server := at.Database[strings.Index(at.Database, "@")+1 : strings.LastIndex(at.Database, "/")]
	for url, why := range map[string]string{
		as("gateway:a@hunter2") + "&host=127.0.0.1":    "percent-encoded",
		as(server + "/hunter2"):                        "percent-encoded",
		as("gateway:hunter2%"):                         "percent-encoded",
		"mysql" + strings.TrimPrefix(good, "postgres"): "must be like postgres://",
		good + "d": "must be like postgres://",
		good + "&sslmode=verify-full&sslrootcert=/absent/ca.pem": "/absent/ca.pem",
		strings.Replace(good, "/test", "/absent", 1):             "it does not exist; create it first",
		as("stranger:hunter2"):                                   `role "stranger" does not exist`,
		as(role + ":hunter2"):                                    "needs CREATE",
		good + "&default_transaction_read_only=on":               "read-only, as a standby is",
		good + "&search_path=absent":                             "search_path names no schema",
	} {
		_, err := store.Place{Database: url, Vault: at.Vault}.Open(t.Context())
		if wantError(t, err, why); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %v", err)
		}
	}
	_, err := store.Place{Database: good}.Open(t.Context())
	wantError(t, err, vault.KeyVariable)
	at.MustExist = true
	_, err = at.Open(t.Context())
	if wantError(t, err, "holds no gateway's store"); len(columns(t, at)) > 0 {
		t.Error("tables were left behind")
	}
}

func TestStoresInTwoSchemasAreApart(t *testing.T) {
	t.Parallel()
	public := storetest.Postgres(t)
	storetest.Exec(t, public, `CREATE SCHEMA "Own"; CREATE TABLE "Own".goose_db_version AS SELECT 20260101 AS version_id`)
	s := storetest.Open(t, public)
	own := store.Place{Database: public.Database + "&search_path=%22Own%22,public", Vault: vault.Random()}
	untouched(t, public, func() {
		must(t, s.Write(t.Context(), func(*store.Tx) error {
			fill(t, own)
			return nil
		}))
	})
	wantWhole(t, own)
}

func TestCommitsAreSyncedWhateverTheServersDefault(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		at := storetest.Postgres(t)
		at.Database += "&synchronous_commit=" + given
		s := storetest.Open(t, at)
		storetest.Exec(t, at, `ALTER TABLE sessions ADD CHECK (current_setting('synchronous_commit') = '`+want+`')`)
		must(t, s.SaveSession(t.Context(), "id", "k", []byte("{}")))
	}
}

func TestAReplicaThatIsCutOffHoldsUpNeitherOthersNorItself(t *testing.T) {
	t.Parallel()
	at := storetest.Postgres(t)
	link := pgtest.Through(t, at.Database, 0)
	cutOff, other := storetest.Open(t, store.Place{Database: link.URL, Vault: at.Vault}), storetest.Open(t, at)
	put := func(name string) func(*store.Tx) error {
		return func(tx *store.Tx) error { return tx.Put("w", "member", name, []byte("{}")) }
	}
	silent, ended := make(chan struct{}), make(chan error)
	go func() {
		ended <- cutOff.Write(t.Context(), func(tx *store.Tx) error {
			err := put("lost")(tx)
			link.Silence()
			close(silent)
			return err
		})
	}()
	<-silent
	must(t, other.Write(t.Context(), put("other")))
	select {
	case err := <-ended:
		wantError(t, err, "timeout")
	case <-time.After(time.Minute):
		t.Fatal("the commit hangs")
	}
	must(t, cutOff.Write(t.Context(), put("again")))
	if documents, err := cutOff.DocumentsAfter(t.Context(), 0); err != nil || len(documents) != 2 {
		t.Errorf("got %+v, %v", documents, err)
	}
}

func TestABackupOfPostgreSQLIsLeftToPgDump(t *testing.T) {
	t.Parallel()
	_, err := storetest.Open(t, storetest.Postgres(t)).Backup(t.Context())
	wantError(t, err, "pg_dump")
}
