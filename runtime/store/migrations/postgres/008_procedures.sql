-- +goose Up
-- When a room next needs the gateway without a call from its agent, for a wait or an undo. It is 0 if it does not.
ALTER TABLE rooms ADD COLUMN due_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX rooms_due ON rooms (station, due_at) WHERE due_at > 0;

-- The undos of the finished runs of a forEach. They are kept out of the room, which every call reads and writes.
CREATE TABLE finished_runs (
    station  TEXT    NOT NULL,
    journey  TEXT    NOT NULL,
    position BIGINT  NOT NULL,
    caller   TEXT    NOT NULL,
    room     TEXT    NOT NULL,
    uid      TEXT    NOT NULL,
    made_at  BIGINT  NOT NULL,
    entry    BYTEA   NOT NULL,
    PRIMARY KEY (station, caller, room, journey, position)
);
CREATE INDEX finished_runs_by_age ON finished_runs (station, made_at);
