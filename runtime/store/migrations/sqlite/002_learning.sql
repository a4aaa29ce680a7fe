-- +goose Up
CREATE TABLE decisions (
    station  TEXT    NOT NULL,
    id       TEXT    NOT NULL,
    door     TEXT    NOT NULL,
    caller   TEXT    NOT NULL,
    room     TEXT    NOT NULL,
    made_at  INTEGER NOT NULL,
    request  BLOB    NOT NULL,
    skill    TEXT    NOT NULL,
    left_out TEXT    NOT NULL,
    mode     TEXT    NOT NULL,
    opened   TEXT    NOT NULL,
    was_left BOOLEAN NOT NULL DEFAULT FALSE,
    label    TEXT    NOT NULL,
    source   TEXT    NOT NULL,
    settled  BOOLEAN NOT NULL,
    -- The evidence has changed in this row since the station's edition last rose.
    fresh    BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (station, id, door)
);
CREATE INDEX decisions_by_age ON decisions (station, made_at, id, door);
CREATE INDEX decisions_unsettled ON decisions (station, made_at) WHERE NOT settled;
CREATE INDEX decisions_fresh ON decisions (station) WHERE fresh;
CREATE INDEX decisions_opened ON decisions (station, door, made_at, id) WHERE opened <> '';

CREATE TABLE editions (
    station TEXT    NOT NULL PRIMARY KEY,
    edition INTEGER NOT NULL
);

CREATE TABLE alarms (
    station TEXT    NOT NULL,
    door    TEXT    NOT NULL,
    rang_at INTEGER NOT NULL,
    PRIMARY KEY (station, door)
);

CREATE TABLE models (
    station    TEXT    NOT NULL,
    ranked     TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    held_until INTEGER NOT NULL,
    standing   BLOB,
    model_id   TEXT    NOT NULL DEFAULT '',
    model      BLOB,
    PRIMARY KEY (station, ranked)
);
