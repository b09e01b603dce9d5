-- A dump of a store in the first format. Never edit it: every release must open it.
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-02 19:17:40');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-02 19:17:40');
CREATE TABLE keys (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    hash       BLOB NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
);
INSERT INTO "keys" VALUES('k1','laptop','client',X'01',1,1798917460);
CREATE TABLE server_memory (
    fingerprint TEXT PRIMARY KEY,
    memory      TEXT NOT NULL
);
INSERT INTO "server_memory" VALUES('print','REP_SODENLYoWKRA6agr4lAPYlswhABIZae6HyxpFyOIFUM');
CREATE TABLE sessions (
    id_hash BLOB PRIMARY KEY,
    caller  TEXT NOT NULL,
    state   TEXT NOT NULL,
    seen_at INTEGER NOT NULL
);
INSERT INTO "sessions" VALUES(X'A56145270CE6B3BEBD1DD012B73948677DD618D496488BC608A3CB43CE3547DD','k1','{"b":2}',1798917460);
CREATE INDEX sessions_by_caller ON sessions (caller, seen_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',2);
COMMIT;
