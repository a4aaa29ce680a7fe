-- +goose Up
-- Writes made outside a journey, by day and by the skills used before them. Nothing here names a room.
CREATE TABLE trails (
    station TEXT    NOT NULL,
    day     INTEGER NOT NULL,
    skill   TEXT    NOT NULL,
    earlier TEXT    NOT NULL,
    shard   INTEGER NOT NULL,
    calls   INTEGER NOT NULL,
    rooms   INTEGER NOT NULL,
    PRIMARY KEY (station, day, skill, earlier, shard)
);
