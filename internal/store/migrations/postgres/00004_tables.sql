-- +goose Up

-- The tables of SQLite's version 4, whose migrations describe them. From here on
-- the two are numbered alike. Names sort by their bytes, as they do there.

CREATE TABLE documents (
    workspace TEXT COLLATE "C" NOT NULL,
    kind      TEXT COLLATE "C" NOT NULL,
    name      TEXT COLLATE "C" NOT NULL,
    version   BIGINT NOT NULL UNIQUE,
    body      TEXT,
    PRIMARY KEY (workspace, kind, name)
);

CREATE TABLE secret_key_check (sealed TEXT NOT NULL);

CREATE TABLE server_memory (
    fingerprint TEXT PRIMARY KEY,
    memory      TEXT NOT NULL,
    workspace   TEXT NOT NULL,
    server      TEXT NOT NULL
);

CREATE TABLE sessions (
    id_hash BYTEA PRIMARY KEY,
    caller  TEXT NOT NULL,
    state   BYTEA NOT NULL, -- it quotes the client, maybe not in UTF-8
    seen_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_caller ON sessions (caller, seen_at);

CREATE TABLE pins (
    workspace TEXT COLLATE "C" NOT NULL,
    server    TEXT COLLATE "C" NOT NULL,
    address   TEXT COLLATE "C" NOT NULL,
    waiting   BIGINT NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (workspace, server, address)
);
CREATE INDEX pins_waiting ON pins (workspace, server, address) WHERE waiting > 0;

CREATE TABLE approvals (
    id         TEXT COLLATE "C" PRIMARY KEY,
    workspace  TEXT NOT NULL,
    key_id     TEXT NOT NULL,
    digest     BYTEA NOT NULL UNIQUE,
    expires_at BIGINT NOT NULL,
    decided    INTEGER NOT NULL DEFAULT 0,
    body       TEXT NOT NULL
);
CREATE INDEX approvals_by_key ON approvals (workspace, key_id);
CREATE INDEX approvals_by_expiry ON approvals (expires_at);

CREATE TABLE secrets (
    workspace  TEXT NOT NULL,
    server     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    expires_at BIGINT,
    body       TEXT NOT NULL,
    PRIMARY KEY (workspace, server, kind, name)
);
CREATE INDEX secrets_by_expiry ON secrets (expires_at) WHERE expires_at IS NOT NULL;

-- Its rows live for seconds, so they are not worth compressing. To shrink the file,
-- a vacuum would lock out every call.
CREATE TABLE audit_journal (
    last_id BIGINT PRIMARY KEY,
    body    BYTEA NOT NULL
) WITH (toast_tuple_target = 8160, vacuum_truncate = false);
ALTER TABLE audit_journal ALTER body SET STORAGE EXTERNAL;
INSERT INTO audit_journal (last_id, body) VALUES (0, '');

CREATE TABLE audit_blocks (
    workspace TEXT COLLATE "C" NOT NULL,
    first_id  BIGINT NOT NULL,
    last_id   BIGINT NOT NULL,
    earliest  BIGINT NOT NULL,
    latest    BIGINT NOT NULL,
    body      BYTEA NOT NULL,
    PRIMARY KEY (workspace, last_id)
);
CREATE INDEX audit_blocks_by_earliest ON audit_blocks (workspace, earliest, last_id);
CREATE INDEX audit_blocks_by_latest ON audit_blocks (workspace, latest, first_id);

CREATE TABLE audit_postings (
    workspace TEXT COLLATE "C" NOT NULL,
    term      TEXT COLLATE "C" NOT NULL,
    chunk     BIGINT NOT NULL,
    bitmap    BYTEA NOT NULL,
    PRIMARY KEY (workspace, term, chunk)
);

-- Each process's latest append, by which one that it sends again is known. A new row
-- replaces it, since updates of one row get ever slower while pg_dump runs.
CREATE TABLE audit_writers (
    name        TEXT NOT NULL,
    replica     TEXT NOT NULL,
    serial      BIGINT NOT NULL,
    last_id     BIGINT NOT NULL,
    appended_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (name, serial)
) WITH (vacuum_truncate = false);

-- Appends have a lock of their own, so that IDs are committed in order. A plan
-- that was made while the journal was short must still use its index.
-- +goose StatementBegin
CREATE FUNCTION append_audit(ids BIGINT, entries BYTEA, OUT id BIGINT) LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('audit_journal'::regclass::oid::bigint);
    INSERT INTO audit_journal (last_id, body)
    SELECT last_id + ids, entries FROM audit_journal ORDER BY last_id DESC LIMIT 1 RETURNING last_id INTO id;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION append_audit_once(writer TEXT, process TEXT, n BIGINT, ids BIGINT, entries BYTEA, OUT id BIGINT)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE latest BIGINT;
BEGIN
    PERFORM pg_advisory_xact_lock('audit_journal'::regclass::oid::bigint);
    SELECT serial, last_id INTO latest, id FROM audit_writers WHERE name = writer ORDER BY serial DESC LIMIT 1;
    IF latest IS NULL OR latest < n THEN
        id := append_audit(ids, entries);
        DELETE FROM audit_writers WHERE name = writer AND serial = latest;
        INSERT INTO audit_writers VALUES (writer, process, n, id, now());
    END IF;
END $$;
-- +goose StatementEnd

-- The rest is what replicas tell each other, and none of it outlives them.

-- Which replica holds a session, or a caller's processes. The name is a hash.
CREATE TABLE homes (
    name    BYTEA PRIMARY KEY,
    replica TEXT NOT NULL
);

-- Sealed letters, each deleted as it is read. Being unlogged, one that was read
-- cannot come back after a crash, and be acted on twice.
CREATE UNLOGGED TABLE letters (
    id        BIGINT GENERATED ALWAYS AS IDENTITY,
    recipient TEXT NOT NULL,
    label     TEXT NOT NULL,
    sent_at   TIMESTAMPTZ NOT NULL DEFAULT now(),
    body      BYTEA NOT NULL
);
ALTER TABLE letters ALTER body SET STORAGE EXTERNAL; -- it would not compress
CREATE INDEX letters_by_recipient ON letters (recipient);

-- A rate limit's bucket is full again at the time `due`, in Unix seconds.
CREATE UNLOGGED TABLE rates (
    name    BYTEA PRIMARY KEY,
    due     NUMERIC NOT NULL,
    granted BIGINT NOT NULL -- at the last draw
);

-- Each replica's recent calls, for the console's charts. The time is in nanoseconds.
CREATE UNLOGGED TABLE minutes (
    replica   TEXT NOT NULL,
    workspace TEXT NOT NULL,
    server    TEXT NOT NULL,
    minute    BIGINT NOT NULL,
    calls     BIGINT NOT NULL,
    sent      BIGINT NOT NULL,
    errors    BIGINT NOT NULL,
    took      BIGINT NOT NULL,
    PRIMARY KEY (workspace, server, minute, replica)
);
