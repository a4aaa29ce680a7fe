-- +goose Up
-- The open sessions of stateful MCP servers. A session belongs to a room, to a host's session, or,
-- if the caller is empty too, to everyone.
CREATE TABLE sessions (
    station      TEXT    NOT NULL,
    caller       TEXT    NOT NULL,
    room         TEXT    NOT NULL,
    host_session TEXT    NOT NULL,
    upstream     TEXT    NOT NULL,
    endpoint     TEXT    NOT NULL,
    id           TEXT    NOT NULL,
    protocol     TEXT    NOT NULL,
    used_at      INTEGER NOT NULL,
    PRIMARY KEY (station, caller, room, host_session, upstream)
);
CREATE INDEX sessions_by_use ON sessions (station, used_at);
