-- +goose Up
-- The requests that wait in rooms, so that approvers can list them.
CREATE TABLE approvals (
    station  TEXT    NOT NULL,
    id       TEXT    NOT NULL,
    caller   TEXT    NOT NULL,
    room     TEXT    NOT NULL,
    skill    TEXT    NOT NULL,
    made_at  BIGINT  NOT NULL,
    request  BYTEA   NOT NULL,
    PRIMARY KEY (station, id)
);
CREATE INDEX approvals_by_room ON approvals (station, caller, room);
CREATE INDEX approvals_by_age ON approvals (station, made_at, id);

-- The lines that count against a limit.
CREATE TABLE places (
    station  TEXT    NOT NULL,
    place    TEXT    NOT NULL,
    tally    TEXT    NOT NULL,
    made_at  BIGINT  NOT NULL,
    PRIMARY KEY (station, place, tally)
);
CREATE INDEX places_by_tally ON places (station, tally, made_at);
CREATE INDEX places_by_age ON places (station, made_at);

-- How many calls the auditing rules of each object would have refused.
CREATE TABLE trials (
    station  TEXT    NOT NULL,
    object   TEXT    NOT NULL,
    refusals BIGINT  NOT NULL,
    PRIMARY KEY (station, object)
);
