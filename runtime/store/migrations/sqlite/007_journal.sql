-- +goose Up
-- One row for each attempt at a call. The key starts with the time at which the submit began, so new
-- rows are appended at the end of the table's only index.
CREATE TABLE journal (
    station  TEXT    NOT NULL,
    began_at INTEGER NOT NULL,
    uid      TEXT    NOT NULL,
    submit   INTEGER NOT NULL,
    position INTEGER NOT NULL,
    caller   TEXT    NOT NULL,
    room     TEXT    NOT NULL,
    entry    BLOB    NOT NULL,
    PRIMARY KEY (station, began_at, uid, submit, position)
) WITHOUT ROWID;
