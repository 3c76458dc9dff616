BEGIN IMMEDIATE;

PRAGMA application_id = 0x74696c65;  -- "tile"
PRAGMA user_version = 1;

CREATE TABLE IF NOT EXISTS rooms (
    code     TEXT PRIMARY KEY,
    secret   TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    place    TEXT NOT NULL DEFAULT '{}'  -- JSON: the presenter's lesson, step, text and view.
);

-- A row stays when a solution is hidden again, since the room has seen it.
CREATE TABLE IF NOT EXISTS reveals (
    room   TEXT NOT NULL REFERENCES rooms,
    lesson TEXT NOT NULL,
    step   TEXT NOT NULL,
    shown  INTEGER NOT NULL,
    PRIMARY KEY (room, lesson, step)
);

CREATE TABLE IF NOT EXISTS attendees (
    id    INTEGER PRIMARY KEY,
    room  TEXT NOT NULL REFERENCES rooms,
    token TEXT NOT NULL,  -- SHA-256 of what the browser holds.
    name  TEXT NOT NULL DEFAULT '',
    UNIQUE (room, token)
);

CREATE TABLE IF NOT EXISTS answers (
    id           INTEGER PRIMARY KEY,
    room         TEXT NOT NULL REFERENCES rooms,
    attendee     INTEGER NOT NULL REFERENCES attendees,
    key          TEXT NOT NULL,
    lesson       TEXT NOT NULL,
    step         TEXT NOT NULL,
    text         TEXT NOT NULL,
    meaning      TEXT NOT NULL,
    correct      INTEGER NOT NULL,
    after_reveal INTEGER NOT NULL,
    at           TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    UNIQUE (attendee, key)
);

CREATE INDEX IF NOT EXISTS answers_by_lesson ON answers (room, lesson, step, attendee, correct);

COMMIT;
