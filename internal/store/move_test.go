package store_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

func TestAMoveCopiesEverythingOrNothing(t *testing.T) {
	t.Parallel()
	from, to := storetest.SQLite(t), storetest.Postgres(t)
	from.Vault = to.Vault
	both := store.Place{Dir: from.Dir, Database: to.Database, Vault: to.Vault}
	refused := func(why string) {
		t.Helper()
		_, err := both.Move(t.Context())
		wantError(t, err, why)
	}
	refused("holds no gateway's store")
	fill(t, from)
	untouched(t, from, func() {
		for _, at := range []store.Place{from, to} {
			running := storetest.Open(t, at)
			untouched(t, to, func() { refused("stop every gateway") })
			must(t, running.Close())
		}
		storetest.Exec(t, to, `ALTER TABLE secrets ADD CONSTRAINT full_disk CHECK (name <> '39')`)
		untouched(t, to, func() { refused("full_disk") })
		storetest.Exec(t, to, `ALTER TABLE secrets DROP CONSTRAINT full_disk`)

		_, err := both.Move(t.Context())
		must(t, err)
		untouched(t, to, func() { refused("not empty") })
	})
	moved := contents(t, to)
	for column, values := range contents(t, from) {
		if diff := cmp.Diff(values, moved[column]); !strings.HasPrefix(column, "goose") && (diff != "" || len(values) == 0) {
			t.Errorf("%s was not moved, or fill left it empty:\n%s", column, diff)
		}
	}
	wantWhole(t, to)
}
