-- +goose Up
-- Writes made outside a journey, by day and by the skills used before them. Nothing here names a room.
CREATE TABLE trails (
    station TEXT    NOT NULL,
    day     BIGINT  NOT NULL,
    skill   TEXT    NOT NULL,
    earlier TEXT    NOT NULL,
    shard   BIGINT  NOT NULL,
    calls   BIGINT  NOT NULL,
    rooms   BIGINT  NOT NULL,
    PRIMARY KEY (station, day, skill, earlier, shard)
);
