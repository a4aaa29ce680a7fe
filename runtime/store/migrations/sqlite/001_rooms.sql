-- +goose Up
CREATE TABLE rooms (
    station   TEXT    NOT NULL,
    caller    TEXT    NOT NULL,
    room      TEXT    NOT NULL,
    uid       TEXT    NOT NULL,
    version   INTEGER NOT NULL,
    active_at INTEGER NOT NULL,
    unsettled BOOLEAN NOT NULL,
    state     BLOB    NOT NULL,
    PRIMARY KEY (station, caller, room)
);
CREATE INDEX rooms_by_activity ON rooms (station, active_at);
CREATE INDEX rooms_unsettled ON rooms (station) WHERE unsettled;

CREATE TABLE receipts (
    station TEXT    NOT NULL,
    caller  TEXT    NOT NULL,
    room    TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    made_at INTEGER NOT NULL,
    answer  BLOB    NOT NULL,
    PRIMARY KEY (station, caller, room, name)
);
CREATE INDEX receipts_by_age ON receipts (station, made_at);

CREATE TABLE events (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    station TEXT    NOT NULL,
    sender  TEXT    NOT NULL,
    id      TEXT    NOT NULL,
    caller  TEXT    NOT NULL,
    room    TEXT    NOT NULL,
    type    TEXT    NOT NULL,
    made_at INTEGER NOT NULL,
    waiting BOOLEAN NOT NULL,
    UNIQUE (station, sender, id)
);
CREATE INDEX events_waiting ON events (station, caller, room) WHERE waiting;
CREATE INDEX events_by_age ON events (station, made_at);

CREATE TABLE log (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    station  TEXT    NOT NULL,
    made_at  INTEGER NOT NULL,
    caller   TEXT    NOT NULL,
    room     TEXT    NOT NULL,
    playbook TEXT    NOT NULL,
    entry    BLOB    NOT NULL
);
CREATE INDEX log_by_age ON log (station, made_at);
CREATE INDEX log_by_room ON log (station, room, seq);
