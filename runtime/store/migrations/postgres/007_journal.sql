-- +goose Up
-- One row for each attempt at a call. The key starts with the time at which the submit began, so new
-- rows are appended at the end of the table's only index.
CREATE TABLE journal (
    station  TEXT    NOT NULL,
    began_at BIGINT  NOT NULL,
    uid      TEXT    NOT NULL,
    submit   BIGINT  NOT NULL,
    position BIGINT  NOT NULL,
    caller   TEXT    NOT NULL,
    room     TEXT    NOT NULL,
    entry    BYTEA   NOT NULL,
    PRIMARY KEY (station, began_at, uid, submit, position)
);
