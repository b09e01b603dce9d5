package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// writeLock is held by every transaction that writes. It is the table's own number,
// so that stores in different schemas do not wait for each other.
const writeLock = `SELECT pg_advisory_xact_lock('documents'::regclass::oid::bigint)`

// application begins the name under which PostgreSQL knows each connection. The store's Name follows.
const application = "mcp-gateway "

// OpenPostgres opens the store in a database, creating or upgrading it as needed.
// The secret key must be in the environment.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // whose text may quote the password
		return nil, errors.New("the database's URL must be like postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	s := &Store{Name: newName(), postgres: config}
	config.RuntimeParams["application_name"] = application + s.Name
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	s.db, s.readers = stdlib.OpenDB(*config), stdlib.OpenDB(*config)
	s.db.SetMaxOpenConns(1)
	s.readers.SetMaxOpenConns(4)
	s.readers.SetMaxIdleConns(4)
	if err := s.preparePostgres(ctx); err != nil {
		return nil, fmt.Errorf("open the database %q at %s: %w", config.Database, config.Host, errors.Join(err, s.Close()))
	}
	return s, nil
}

// preparePostgres holds a lock, since replicas that start together must not both migrate.
func (s *Store) preparePostgres(ctx context.Context) error {
	lock, err := s.readers.BeginTx(ctx, &sql.TxOptions{})
	if err != nil {
		return err
	}
	defer lock.Rollback() //nolint:errcheck // it has changed nothing
	if _, err := lock.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('mcp-gateway'), hashtext(current_schema()))`); err != nil {
		return err
	}
	return s.prepare(ctx, goose.DialectPostgres, "postgres")
}

// Shared reports whether the store is PostgreSQL, which replicas on other machines may use too.
func (s *Store) Shared() bool { return s.postgres != nil }
