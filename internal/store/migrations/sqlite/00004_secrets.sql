-- +goose Up

-- What OAuth must remember, sealed: tokens, registrations and logins under way.
-- Workspace and server are '' where a row belongs to none.
CREATE TABLE secrets (
    workspace  TEXT NOT NULL,
    server     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    expires_at INTEGER, -- Unix milliseconds, or NULL for never
    body       TEXT NOT NULL,
    PRIMARY KEY (workspace, server, kind, name)
);
CREATE INDEX secrets_by_expiry ON secrets (expires_at) WHERE expires_at IS NOT NULL;
