package store_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

// eachRow visits the rows of a query, with each value as text.
func eachRow(t *testing.T, db *sql.DB, query string, visit func(row []string)) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err)
	for rows.Next() {
		values, places, row := make([]sql.NullString, len(columns)), []any{}, []string{}
		for i := range values {
			places = append(places, &values[i])
		}
		must(t, rows.Scan(places...))
		for _, value := range values {
			row = append(row, value.String)
		}
		visit(row)
	}
	must(t, rows.Err())
}

// columns returns those of each table, in order of name, with whether each must have a value.
func columns(t *testing.T, at store.Place) map[string][]string {
	query := `SELECT s.name, c.name, iif(c."notnull" OR c.pk, 'NO', 'YES') FROM sqlite_schema s, pragma_table_info(s.name) c
		WHERE s.type = 'table' AND s.name NOT LIKE 'sqlite%' ORDER BY c.name`
	if at.Database != "" {
		query = `SELECT table_name, column_name, is_nullable FROM information_schema.columns WHERE table_schema = current_schema() ORDER BY column_name`
	}
	db, tables := storetest.SQL(t, at), map[string][]string{}
	defer db.Close()
	eachRow(t, db, query, func(row []string) { tables[row[0]] = append(tables[row[0]], row[1]+" "+row[2]) })
	return tables
}

// contents returns every value in a store, by table and column.
func contents(t *testing.T, at store.Place) map[string][]string {
	db, values := storetest.SQL(t, at), map[string][]string{}
	defer db.Close()
	for table, all := range columns(t, at) {
		for _, column := range all {
			column, _, _ = strings.Cut(column, " ")
			name := table + "." + column
			values[name] = nil
			eachRow(t, db, `SELECT `+column+` FROM `+table, func(row []string) { values[name] = append(values[name], row[0]) })
			slices.Sort(values[name])
		}
	}
	return values
}

// untouched fails the test if what it is given changes the store.
func untouched(t *testing.T, at store.Place, attempt func()) {
	t.Helper()
	before := contents(t, at)
	attempt()
	if diff := cmp.Diff(before, contents(t, at)); diff != "" {
		t.Errorf("the store was changed:\n%s", diff)
	}
}
