"""The rooms file, and the results that come out of it."""

import contextlib
import csv
import io
import sqlite3
import stat

import pytest

from tilescope import LayoutError
from tilescope.app.workshop import rooms as storage
from tilescope.app.workshop.course import Course
from tilescope.app.workshop.results import stuck, tally, to_csv
from tilescope.app.workshop.rooms import Attempt, Room, Rooms, Stage

# Version 1, as teachers have it on disk. It must always open.
STORED = """
PRAGMA application_id = 1953066085;
PRAGMA user_version = 1;
CREATE TABLE rooms (code TEXT PRIMARY KEY, secret TEXT, revision INTEGER, place TEXT);
CREATE TABLE reveals (room, lesson, step, shown, PRIMARY KEY (room, lesson, step));
CREATE TABLE attendees (id INTEGER PRIMARY KEY, room, token, name, UNIQUE (room, token));
CREATE TABLE answers (id INTEGER PRIMARY KEY, room, attendee, key, lesson, step, text, meaning, correct,
    after_reveal, at, UNIQUE (attendee, key));
INSERT INTO rooms VALUES ('k7m2qx', 'hush', 3, '{"lesson": "banks", "step": "pad"}');
INSERT INTO reveals VALUES ('k7m2qx', 'banks', 'pad', 1);
INSERT INTO attendees VALUES
    (1, 'k7m2qx', 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad', 'Row 3'),
    (2, 'k7m2qx', 'other', '');
INSERT INTO answers VALUES
    (1, 'k7m2qx', 1, 'a', 'banks', 'pad', 'pad(2)', 'm', 0, 0, '2026-01-05T10:00:00Z'),
    (2, 'k7m2qx', 1, 'b', 'banks', 'pad', 'pad(1)', 'n', 1, 1, '2026-01-05T10:01:00Z');
"""


@pytest.fixture
def rooms(tmp_path):
    with contextlib.closing(Rooms(tmp_path / "rooms.sqlite")) as opened:
        yield opened


def written(path, script):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def rows(rooms, code):
    return list(csv.DictReader(io.StringIO(to_csv(rooms, code, Course(())))))


def test_the_stored_sample_opens_and_gives_its_results(tmp_path):
    rooms = Rooms(written(tmp_path / "old.sqlite", STORED))
    assert rooms.newest() == rooms.find("K7M2QX") == Room("k7m2qx", "hush")
    assert rooms.stage("k7m2qx") == Stage(3, {"lesson": "banks", "step": "pad"}, ["banks/pad"])
    assert rooms.join("k7m2qx", "abc") == (1, "Row 3")  # The token's hash is SHA-256's own test vector.
    assert rooms.solved(1) == {"banks/pad": "pad(1)"}
    assert to_csv(rooms, "k7m2qx", Course(())).splitlines() == [
        "attendee,name,lesson,exercise,tries,solved,solved_at,after_reveal,answer,version",
        "1,Row 3,banks,pad,2,1,2026-01-05T10:01:00Z,1,pad(1),1",
        "2,,banks,pad,0,0,,0,,1",
    ]


def test_a_file_that_is_not_ours_is_refused_and_left_alone(tmp_path):
    (text := tmp_path / "notes.txt").write_text("Not a database, but long enough to be taken for one. " * 9)
    foreign = written(tmp_path / "foreign.db", "CREATE TABLE cats (name)")
    newer = written(tmp_path / "newer.db", STORED.replace("user_version = 1", "user_version = 3"))
    for path, why in ((text, "not a database"), (foreign, "another program"), (newer, "newer tilescope")):
        before = path.read_bytes()
        with pytest.raises(LayoutError, match=why):
            Rooms(path)
        assert path.read_bytes() == before
    with pytest.raises(LayoutError, match="--rooms"):
        Rooms(tmp_path / "no" / "folder.db")


def test_only_its_owner_can_read_the_secrets(rooms):
    rooms.create()
    assert {stat.S_IMODE(path.stat().st_mode) for path in rooms.path.parent.iterdir()} == {0o600}


def test_a_copy_that_others_could_read_is_private_once_opened(rooms):
    rooms.create()
    parts = list(rooms.path.parent.iterdir())
    for part in parts:
        part.chmod(0o664)
    Rooms(rooms.path).close()
    assert [stat.S_IMODE(part.stat().st_mode) for part in parts] == [0o600] * 3


def test_the_tally_counts_people_and_groups_mistakes_by_meaning(rooms):
    code, elsewhere = rooms.create().code, rooms.create().code
    tries = {"a": ["pad(2)", "pad(2)", "pad(1)"], "b": ["col_major", "row*34+col"], "c": ["pad(1)"], "d": []}
    for token, texts in tries.items():
        attendee = rooms.join(code, token).id
        for key, text in enumerate(texts):
            meaning = "pad(2)" if "34" in text else text
            rooms.record(code, attendee, Attempt(str(key), "banks", "pad", text, meaning, text == "pad(1)"))
    wrong = [{"text": "pad(2)", "people": 2}, {"text": "col_major", "people": 1}]
    assert tally(rooms, code, "banks") == {"banks/pad": {"tried": 3, "solved": 2, "wrong": wrong}}
    assert (rooms.joined(code), rooms.joined(elsewhere), tally(rooms, elsewhere, "banks")) == (4, 0, {})
    assert stuck(rooms, code) == [
        {"name": "Attendee 2", "lesson": "banks", "step": "pad", "tries": 2, "text": "row*34+col"}
    ]
    assert [(row["tries"], row["solved"]) for row in rows(rooms, code)] == [
        ("3", "1"),
        ("2", "0"),
        ("1", "1"),
        ("0", "0"),
    ]


def test_an_answer_that_is_sent_twice_is_stored_once(rooms):
    code = rooms.create().code
    for _ in range(2):
        rooms.record(code, rooms.join(code, "a").id, Attempt("key", "banks", "pad", "pad(2)", "m", False))
    assert [row["tries"] for row in rows(rooms, code)] == ["1"]


def test_a_solution_that_was_hidden_again_still_counts_as_seen(rooms):
    code = rooms.create().code
    for shown in (True, False):
        rooms.reveal(code, "banks", "pad", shown)
    rooms.record(code, rooms.join(code, "a").id, Attempt("key", "banks", "pad", "pad(1)", "m", True))
    assert rooms.stage(code).revealed == [] and rows(rooms, code)[0]["after_reveal"] == "1"


def test_no_cell_of_the_results_is_a_formula(rooms):
    code = rooms.create().code
    attendee = rooms.join(code, "a").id
    rooms.rename(attendee, '=HYPERLINK("x")')
    rooms.record(code, attendee, Attempt("key", "banks", "pad", '\t+col,\n"row"', "m", False))
    (row,) = rows(rooms, code)
    assert (row["name"], row["answer"]) == ('\'=HYPERLINK("x")', '\'\t+col,\n"row"')


def test_a_room_and_an_attendees_tries_are_bounded(rooms, monkeypatch):
    monkeypatch.setattr(storage, "MOST_ATTENDEES", 1)
    monkeypatch.setattr(storage, "MOST_TRIES", 1)
    code = rooms.create().code
    attendee = rooms.join(code, "a")
    with pytest.raises(LayoutError, match="full"):
        rooms.join(code, "b")
    assert rooms.join(code, "a") == attendee
    rooms.record(code, attendee.id, Attempt("1", "banks", "pad", "x", "x", False))
    with pytest.raises(LayoutError, match="tries"):
        rooms.record(code, attendee.id, Attempt("2", "banks", "pad", "y", "y", False))
    rooms.record(code, attendee.id, Attempt("3", "banks", "pad", "z", "z", True))
    assert rooms.solved(attendee.id) == {"banks/pad": "z"}
