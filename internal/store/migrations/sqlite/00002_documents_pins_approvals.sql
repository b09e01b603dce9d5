-- +goose Up

-- What administrators have set up, as JSON: workspaces, keys, members, toolsets,
-- rules, settings and servers. Every write takes the next version, and a deleted
-- document keeps its row, so a process catches up by reading the later versions.
-- The workspace is '' for what belongs to the whole gateway.
CREATE TABLE documents (
    workspace TEXT NOT NULL,
    kind      TEXT NOT NULL,
    name      TEXT NOT NULL,
    version   INTEGER NOT NULL UNIQUE,
    body      TEXT,
    PRIMARY KEY (workspace, kind, name)
);

INSERT INTO documents (workspace, kind, name, version, body)
SELECT iif(role = 'admin', '', 'default'), 'key', id, rowid, json_object(
    'name', name,
    'role', role,
    'hash', lower(hex(hash)),
    'created_at', strftime('%Y-%m-%dT%H:%M:%SZ', created_at, 'unixepoch'),
    'revoked_at', strftime('%Y-%m-%dT%H:%M:%SZ', revoked_at, 'unixepoch'))
FROM keys;
DROP TABLE keys;

-- One sealed text, by which a wrong secret key is noticed.
CREATE TABLE secret_key_check (sealed TEXT NOT NULL);

-- Each server's approved and waiting definitions, sealed. The address is a hash.
CREATE TABLE pins (
    workspace TEXT NOT NULL,
    server    TEXT NOT NULL,
    address   TEXT NOT NULL,
    waiting   INTEGER NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (workspace, server, address)
);
CREATE INDEX pins_waiting ON pins (workspace, server, address) WHERE waiting > 0;

-- Calls that are held for approval. The digest covers the caller, the tool and
-- the arguments. The body is sealed. A row goes when it is used or has expired.
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL,
    key_id     TEXT NOT NULL,
    digest     BLOB NOT NULL UNIQUE,
    expires_at INTEGER NOT NULL,
    decided    INTEGER NOT NULL DEFAULT 0,
    body       TEXT NOT NULL
);
CREATE INDEX approvals_by_key ON approvals (workspace, key_id);
CREATE INDEX approvals_by_expiry ON approvals (expires_at);

-- So that a server's memory can go with it.
ALTER TABLE server_memory ADD COLUMN workspace TEXT NOT NULL DEFAULT 'default';
ALTER TABLE server_memory ADD COLUMN server TEXT NOT NULL DEFAULT '';
