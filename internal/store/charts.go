package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// A Minute counts one server's calls that ended in one minute. Minutes are numbered from 1970.
type Minute struct {
	Workspace, Server   string
	Minute              int64
	Calls, Sent, Errors int
	Took                time.Duration
}

// ShareMinutes replaces this replica's counts, and deletes everyone's from before the minute keep. The store must be Shared.
func (s *Store) ShareMinutes(ctx context.Context, minutes []Minute, keep int64) error {
	encoded, err := json.Marshal(minutes)
	if err == nil {
		_, err = s.readers.ExecContext(ctx, `WITH old AS (DELETE FROM minutes WHERE minute < $3)
			INSERT INTO minutes SELECT $1, * FROM json_to_recordset($2)
				AS m("Workspace" text, "Server" text, "Minute" bigint, "Calls" bigint, "Sent" bigint, "Errors" bigint, "Took" bigint)
			ON CONFLICT (workspace, server, minute, replica) DO UPDATE
			SET calls = excluded.calls, sent = excluded.sent, errors = excluded.errors, took = excluded.took`, s.Name, string(encoded), keep)
	}
	return err
}

// OthersMinutes returns what the other replicas, living or dead, have counted for some servers.
func (s *Store) OthersMinutes(ctx context.Context, workspace string, servers []string) ([]Minute, error) {
	return all(ctx, s.readers, func(rows *sql.Rows) (m Minute, err error) {
		err = rows.Scan(&m.Server, &m.Minute, &m.Calls, &m.Sent, &m.Errors, &m.Took)
		return m, err
	}, `SELECT server, minute, calls, sent, errors, took FROM minutes WHERE workspace = $1 AND server = ANY($2) AND replica <> $3`, workspace, servers, s.Name)
}
