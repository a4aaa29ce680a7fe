-- +goose Up
-- What a station keeps under audit.record. A row holds a batch of one caller's events, from made_at to until_at.
-- A row with no events marks the erasure of its caller, for the replicas that still have such events in memory.
CREATE TABLE recordings (
    station  TEXT    NOT NULL,
    made_at  BIGINT  NOT NULL,
    id       BIGINT  NOT NULL,
    caller   TEXT    NOT NULL,
    until_at BIGINT  NOT NULL,
    events   BIGINT  NOT NULL,
    batch    BYTEA   NOT NULL,
    PRIMARY KEY (station, made_at, id, caller)
);
CREATE INDEX recordings_by_caller ON recordings (station, caller, events);
-- A batch is compressed already, and PostgreSQL's own attempt would cost more than storing it.
ALTER TABLE recordings ALTER COLUMN batch SET STORAGE EXTERNAL;
