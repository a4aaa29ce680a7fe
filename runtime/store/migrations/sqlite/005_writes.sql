-- +goose Up
-- The calls of a write whose answer has not been written to the agent yet.
CREATE TABLE unanswered (
    station     TEXT    NOT NULL,
    caller      TEXT    NOT NULL,
    room        TEXT    NOT NULL,
    number      INTEGER NOT NULL,
    -- Only a call that names no room has one. Equal calls find each other by it.
    fingerprint TEXT    NOT NULL,
    request     TEXT    NOT NULL,
    arrived_at  INTEGER NOT NULL,
    made_at     INTEGER NOT NULL,
    delivery    TEXT    NOT NULL,
    answer      BLOB,
    PRIMARY KEY (station, caller, room, number)
);
CREATE INDEX unanswered_by_fingerprint ON unanswered (station, caller, fingerprint) WHERE fingerprint <> '';

-- The requests that hosts have cancelled.
CREATE TABLE cancellations (
    station TEXT    NOT NULL,
    caller  TEXT    NOT NULL,
    request TEXT    NOT NULL,
    made_at INTEGER NOT NULL,
    PRIMARY KEY (station, caller, request)
) WITHOUT ROWID;

-- The locks on lookups, and the writes that wait for them. A row with a call's key outlasts its holder.
CREATE TABLE locks (
    station    TEXT    NOT NULL,
    name       TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    call_key   TEXT    NOT NULL,
    ticket     INTEGER NOT NULL,
    granted    BOOLEAN NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (station, name, holder, call_key)
) WITHOUT ROWID;
CREATE INDEX locks_by_holder ON locks (station, holder);
CREATE INDEX locks_by_call ON locks (station, call_key) WHERE call_key <> '';
