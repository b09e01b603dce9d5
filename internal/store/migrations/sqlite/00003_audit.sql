-- +goose Up

-- The audit log. Package audit describes the bodies. Times are Unix nanoseconds.

-- One row per commit, for all workspaces. The first row is empty, and marks the
-- last ID that was moved into blocks.
CREATE TABLE audit_journal (
    last_id INTEGER PRIMARY KEY,
    body    BLOB NOT NULL
);
INSERT INTO audit_journal (last_id, body) VALUES (0, x'');

-- About a page of one workspace's records. No record in this block or a later
-- one is from before `earliest`, and none in this or an earlier one is from after
-- `latest`. So both rise with the IDs, even if a clock is set back.
CREATE TABLE audit_blocks (
    workspace TEXT NOT NULL,
    first_id  INTEGER NOT NULL,
    last_id   INTEGER NOT NULL,
    earliest  INTEGER NOT NULL,
    latest    INTEGER NOT NULL,
    body      BLOB NOT NULL,
    PRIMARY KEY (workspace, last_id)
);
CREATE INDEX audit_blocks_by_earliest ON audit_blocks (workspace, earliest, last_id);
CREATE INDEX audit_blocks_by_latest ON audit_blocks (workspace, latest, first_id);

-- Which records in one chunk of the IDs have a term, such as 'tool=search'.
-- Chunk -1 says instead which other terms it has been seen with.
CREATE TABLE audit_postings (
    workspace TEXT NOT NULL,
    term      TEXT NOT NULL,
    chunk     INTEGER NOT NULL,
    bitmap    BLOB NOT NULL,
    PRIMARY KEY (workspace, term, chunk)
);
