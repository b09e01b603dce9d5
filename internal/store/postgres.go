package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// application begins the name under which PostgreSQL knows each connection. The store's Name follows.
const application = "mcp-gateway "

// The keys of advisory locks, which are apart for stores in different schemas.
const (
	openingLock = `hashtext('mcp-gateway'), hashtext(current_schema())`
	inUseLock   = `hashtext('mcp-gateway users'), hashtext(current_schema())` // shared by every connection
)

// Other programs in the database may use goose too, so the table of versions has a name of ours.
var postgresDialect = dialect{goose.DialectPostgres, "migrations/postgres", "gateway_versions",
	`SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1`}

// Shared reports whether the store is PostgreSQL, which replicas on other machines may use too.
func (s *Store) Shared() bool { return s.postgres != nil }

// With an @ anywhere else, part of the password could be taken for a host or a database, and be quoted.
var plainURL = regexp.MustCompile(`^postgres(ql)?://([^@/?]*@)?[^@]*$`)

func parseURL(url string) (*pgx.ConnConfig, error) {
	url = strings.TrimSpace(url)
	if plainURL.MatchString(url) {
		config, err := pgx.ParseConfig(url) // whose error may quote the password
		if missing, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("the database's URL names a file: %w", missing)
		} else if err == nil {
			return config, nil
		}
	}
	return nil, errors.New("the database's URL must be like postgres://USER:PASSWORD@HOST:5432/DATABASE?sslmode=verify-full, with special characters percent-encoded")
}

func (s *Store) openPostgres(ctx context.Context, url string) (err error) {
	if s.postgres, err = parseURL(url); err != nil {
		return err
	} else if s.Vault == nil {
		return fmt.Errorf("PostgreSQL needs the secret key in %s, the same for every replica; `openssl rand -base64 32` makes one", vault.KeyVariable)
	}
	config := s.postgres
	config.RuntimeParams["application_name"], config.RuntimeParams["client_encoding"] = application+s.Name, "UTF8"
	config.Tracer, config.ValidateConnect = deadlines{}, s.admit
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	pool := func(size int) *sql.DB {
		db := stdlib.OpenDB(*config, stdlib.OptionShouldPing(seemsDead))
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		return db
	}
	s.db, s.appends, s.folds, s.readers = pool(1), pool(1), pool(1), pool(4)
	if err := s.preparePostgres(unhurried(ctx)); err != nil {
		if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == "42501" { // insufficient_privilege
			err = fmt.Errorf("%s; the role %q must own the gateway's tables, and needs CREATE on their schema", refused.Message, config.User)
		} else if ok && refused.Code == "3D000" { // invalid_catalog_name
			err = errors.New("it does not exist; create it first, as with `createdb`")
		}
		return fmt.Errorf("open the database %q at %s: %w", config.Database, config.Host, err)
	}
	s.prepared.Store(true)
	return nil
}

// preparePostgres holds a lock, since replicas that start together must not both
// migrate. It is on the connection that migrates, which ends if this one freezes.
func (s *Store) preparePostgres(ctx context.Context) error {
	if err := s.exec(ctx, `SET idle_session_timeout = '10s'; SELECT pg_advisory_lock(`+openingLock+`)`); err != nil {
		return err
	}
	if err := s.prepare(ctx, postgresDialect); err != nil {
		return err
	}
	return s.exec(ctx, `SET idle_session_timeout = 0; SELECT pg_advisory_unlock(`+openingLock+`)`)
}

// settings hold whatever the server's defaults are. Locks order writes only if each
// statement sees what was committed before it. The timeouts free the locks of a
// replica that is frozen or cut off. With one schema, no other's tables can be meant.
const settings = `SET default_transaction_isolation = 'read committed';
	SET idle_in_transaction_session_timeout = '5s'; SET idle_session_timeout = 0;
	SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 10000;
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SELECT set_config('search_path', quote_ident(current_schema()), false);`

// admit sets up each new connection, or says why the server will not do. Then the URL's next host is tried.
func (s *Store) admit(ctx context.Context, conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	ask := func(script string) (string, error) {
		results, err := conn.Exec(ctx, script).ReadAll()
		if err != nil || len(results[len(results)-1].Rows) == 0 {
			return "", err
		}
		return string(results[len(results)-1].Rows[0][0]), nil
	}
	if unfit, err := ask(`SELECT CASE
		WHEN current_setting('server_version_num')::int < 140000 THEN 'the gateway needs PostgreSQL 14 or later'
		WHEN current_setting('transaction_read_only')::bool THEN 'the server is read-only, as a standby is; name the primary'
		WHEN current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN 'the database must have the encoding UTF8'
		WHEN current_schema() IS NULL THEN 'search_path names no schema that exists and that the role may use' END`); err != nil {
		return err
	} else if unfit != "" {
		return errors.New(unfit)
	}
	if free, err := ask(settings + `SELECT pg_try_advisory_lock_shared(` + inUseLock + `)`); err != nil {
		return err
	} else if free != "t" {
		return errTaken
	} else if !s.prepared.Load() {
		return nil
	}
	// The key may have been rotated while this replica had no connection.
	check, err := ask(`SELECT sealed FROM secret_key_check`)
	if err != nil {
		return err
	}
	return s.checkKey(check)
}

// haveDatabaseAlone keeps others from connecting until the transaction ends, or fails if one is connected.
func (t *Tx) haveDatabaseAlone() error {
	t.store.readers.SetMaxIdleConns(0)
	for range 20 { // a connection that was closed takes a moment to go
		if alone, err := one[bool](t.ctx, t.tx, `SELECT pg_try_advisory_xact_lock(`+inUseLock+`)`); err != nil || alone {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return errInUse
}

// raw lends the transaction's connection, for what database/sql cannot do.
func (t *Tx) raw(use func(*pgx.Conn) error) error {
	return t.conn.Raw(func(driver any) error {
		conn := driver.(*stdlib.Conn).Conn()
		if conn.PgConn().TxStatus() == 'I' { // its context has ended it
			return sql.ErrTxDone
		}
		return use(conn)
	})
}
