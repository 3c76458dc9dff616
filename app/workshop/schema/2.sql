BEGIN IMMEDIATE;

PRAGMA user_version = 2;

ALTER TABLE rooms ADD COLUMN name TEXT NOT NULL DEFAULT '';

-- The exercise as it was when the answer was judged.
ALTER TABLE answers ADD COLUMN edition TEXT NOT NULL DEFAULT '';

-- The room that each server has open. A row outlives its server only after a crash.
CREATE TABLE servers (
    port  INTEGER NOT NULL UNIQUE,
    room  TEXT NOT NULL REFERENCES rooms,
    asked TEXT NOT NULL  -- How its command chose a room.
);

-- The view that a room is shown, and those that attendees offer. Each edit gets a new id.
CREATE TABLE boards (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    room     TEXT NOT NULL REFERENCES rooms,
    attendee INTEGER NOT NULL,  -- Who offers it; 0 for the one on show.
    sender   TEXT NOT NULL,     -- The browser tab whose edits it follows.
    title    TEXT NOT NULL,
    layout   TEXT NOT NULL,     -- What a question would be about; it stays on the server.
    picture  TEXT NOT NULL,     -- JSON, as followers get it.
    UNIQUE (room, attendee)
);

-- Exercises that were made from the board.
CREATE TABLE questions (
    room    TEXT NOT NULL REFERENCES rooms,
    step    TEXT NOT NULL,
    layout  TEXT NOT NULL,
    subject TEXT NOT NULL,  -- JSON: {element} or {thread, value}.
    UNIQUE (room, step)
);

COMMIT;
