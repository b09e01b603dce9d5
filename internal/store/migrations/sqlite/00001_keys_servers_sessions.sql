-- +goose Up

-- Times are Unix seconds. Hashes are SHA-256.

CREATE TABLE keys (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    hash       BLOB NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
);

-- What each server last spoke and offered, sealed. The fingerprint covers its name
-- and address, so that another server under the same name starts afresh.
CREATE TABLE server_memory (
    fingerprint TEXT PRIMARY KEY,
    memory      TEXT NOT NULL
);

CREATE TABLE sessions (
    id_hash BLOB PRIMARY KEY,
    caller  TEXT NOT NULL,
    state   TEXT NOT NULL,
    seen_at INTEGER NOT NULL
);
CREATE INDEX sessions_by_caller ON sessions (caller, seen_at);
