"""No solution reaches an attendee before it is revealed, and answers are judged by the lesson as it now is."""

import contextlib
import json
import re
import shutil

import numpy as np
import pytest
from support.attending import Client, RefusedError, Workshop, finish
from support.terminal import run
from tornado.httpclient import AsyncHTTPClient

import tilescope as ts
from tilescope.app.figures.assets import STATIC
from tilescope.app.server.lessons.hub import Hub
from tilescope.app.server.lessons.presenting import Presenting
from tilescope.app.server.lessons.routes import routes
from tilescope.app.server.lessons.visit import Visit
from tilescope.app.workshop import marking, results
from tilescope.app.workshop.board import LESSON, Board, Sent
from tilescope.app.workshop.course import load, shipped
from tilescope.app.workshop.questions import subject_of
from tilescope.app.workshop.revising import revise
from tilescope.app.workshop.rooms import Attempt, Rooms
from tilescope.layouts.notations.evaluated import layout_query

QUIZ = """+++
version = 1
title = "Quiz"
+++

## Before

Words.

## Pad

```view
memory = "row_major"
shape = "32x32"
dtype = "f32"
arch = "sm_90"
read = { text = "(32,1):(1,0)", shape = "32x1" }
```

```exercise
kind = "memory"
ask = "Remove the conflict."
goal = { ways = 1, bytes = "<= 4480" }
solution = "row * 33 + col /* hush1 */"
also = ["pad(3) /* hush2 */"]
explain = "hush3"
```
"""
PAD = {"lesson": "quiz", "step": "pad"}


def test_an_attendee_walks_every_route_and_message_and_finds_no_solution(tmp_path):
    (lesson := tmp_path / "quiz.md").write_text(QUIZ)
    rooms = Rooms(tmp_path / "rooms.sqlite")
    earlier = rooms.create()
    rooms.reveal(earlier.code, "quiz", "pad", True)
    asks = [*Visit(Hub(), print).asks, *Presenting(Hub(), "").asks, "rename", "hello"]
    paths = ["", "?page=learn&lesson=quiz&step=pad", "healthz", "frame/0/shell.js", "join/x", "present/x"]
    paths += [f"learn/{name}" for name in ("quiz-handout.html", "quiz-worksheet.html", "socket")]
    paths += [f"learn/{name}" for name in ("room.js", "room.css", "logo.svg", "quiz.md")]
    paths += ["quiz.md", "static/lessons/08-banks.md", "rooms.sqlite"]

    async def walk():
        presenter = await Client.presenter(workshop)
        board = Board(rooms, workshop.room)
        board.send(
            "tab", Sent("", layout_query(ts.parse("v_mfma_f32_16x16x16_f16")).text, '{"x": "hush4"}'), None
        )
        await presenter.ask("question", about="9, 3")
        question = {"lesson": LESSON, "step": "01-who-holds-9-3"}
        assert (await presenter.ask("solution", **question))["text"] == "35"
        visitors = [
            await Client.attendee(workshop, "curious"),
            *[await Client.connect(workshop) for _ in "ab"],
        ]
        seen = [visitors[0].welcome, await visitors[1].ask("hello")]
        seen.append(await visitors[2].ask("hello", room=earlier.code, token="from an earlier class"))
        solution = await presenter.ask("solution", **PAD)
        assert "hush1" in solution["text"] and "hush3" in solution["more"]
        await presenter.ask("steer", **PAD, text=solution["text"], view={"pick": "hush5"})
        for visitor in visitors:
            for place in PAD, question, {"lesson": LESSON, "step": "view"}:
                for ask in asks:
                    try:
                        seen.append(await visitor.ask(ask, **place, key=ask, offer=1, shown=True))
                        assert ask in ("ping", "open", "draw", "answer", "review", "rename")
                    except RefusedError as refusal:
                        seen.append(str(refusal))
            opened = await visitor.ask("open", **PAD)
            assert opened["exercise"] and not opened["picture"]["link"]
            seen.append(visitor.news)
        for path in paths:
            reply = await AsyncHTTPClient().fetch(
                workshop.base + path, raise_error=False, request_timeout=120
            )
            assert reply.code == 200 or not path.endswith(".html")
            seen.append(reply.body.decode(errors="replace"))
        return json.dumps(seen)

    with Workshop(tmp_path, "--new-room", "--lessons", str(lesson)) as workshop, contextlib.closing(rooms):
        seen = finish(walk())
        room = workshop.room
        workshop.kill()
        workshop.start()
        assert workshop.room == room and "cut off" in workshop.printed
    assert not any(word in seen for word in ("hush", "* 33", "ane 35", workshop.secret))
    for pattern, *_ in routes(Hub()):
        assert any(re.fullmatch(pattern, f"/{path}") for path in paths), pattern


def test_an_edited_exercise_judges_its_answers_again_and_a_renamed_step_keeps_the_room(tmp_path):
    def course(text):
        (path := tmp_path / "quiz.md").write_text(text)
        return load([str(path)])

    rooms, step = Rooms(tmp_path / "rooms.sqlite"), course(QUIZ).lesson("quiz").step("pad")
    code, other = rooms.create().code, rooms.create().code
    seats = [
        (room, rooms.join(room, text).id, text)
        for room, text in [(code, "pad(1)"), (code, "pad(3)"), (other, "pad(3)")]
    ]
    for room, attendee, text in seats:
        rooms.record(room, attendee, Attempt("key", "quiz", "pad", text, text, True, step.edition))
    rooms.steer(code, PAD)
    rooms.reveal(code, "quiz", "pad", True)

    renamed = QUIZ.replace("## Pad", "## Pad it")
    revise(rooms.path, code, course(renamed))
    assert (rooms.stage(code).place["step"], rooms.stage(code).revealed) == ("pad-it", ["quiz/pad-it"])
    revise(rooms.path, code, course(renamed.replace("4480", "4224")))  # 32 rows of 33 floats.
    assert [rooms.solved(seat[1]) for seat in seats] == [
        {"quiz/pad-it": "pad(1)"},
        {},
        {"quiz/pad": "pad(3)"},
    ]
    assert results.tally(rooms, code, "quiz")["quiz/pad-it"]["wrong"] == [{"text": "pad(3)", "people": 1}]
    revise(rooms.path, code, course(QUIZ.replace("## Pad", "## Both changed")))
    assert rooms.stage(code).place["step"] == "both-changed"


def test_an_answer_that_the_engine_refuses_is_a_wrong_try_with_a_hint():
    step = shipped().lesson("designing-a-swizzle").step("move-whole-vectors")
    for answer, advice in (
        ("row*64+(col^row)", "breaks every vector up"),
        ("row *", "XOR the vector's number"),
    ):
        verdict, said = marking.mark(step, answer)
        assert not verdict.right and "refuses" in verdict.why and advice in said.replace("&#x27;", "'")


def test_an_explanation_goes_only_with_the_design_that_it_describes():
    step = shipped().lesson("banks").step("pad-the-rows")
    assert "pitch of 33" in marking.mark(step, "pad(1)")[1]
    verdict, said = marking.mark(step, "row * 32 + (col ^ row)")
    assert verdict.right and "33" not in said


def test_a_count_may_name_its_unit_but_not_scale_it():
    step = shipped().lesson("banks").step("read-a-column")
    for answer in "32-way", "32 wavefronts.", "32 way conflict", "32 Values":
        assert marking.judge(step, answer).right
    for answer in "32 kB", "32k", "32 or 16", "not 32":
        with pytest.raises(ts.LayoutError):
            marking.judge(step, answer)


@pytest.mark.parametrize("text", ["v_mfma_f32_32x32x8_f16", "((4,8,2),(2,2)):((32,1,0),(16,8))"])
def test_a_questions_rule_is_its_layout(text):
    layout = ts.parse(text, shape=None if "mfma" in text else "16x8")
    rule = subject_of(layout_query(layout).text, "T1")["rule"].replace("/", "//")
    for thread, value in np.ndindex(layout.threads, layout.values):
        names = {"lane": thread, "thread": thread, "value": value}
        exec(rule, names)
        assert [names[dim] for dim in layout.dims] == layout.coords[thread, value].tolist()


def test_a_released_rooms_file_is_listed_named_and_exported(tmp_path):
    stored = STATIC.parent / "tests" / "stored" / "v1"
    rooms = "--rooms", shutil.copy(stored / "rooms.sqlite", tmp_path)
    assert run("room", "name", "d2at86", "Monday  class", *rooms).exit_code == 0
    assert run("room", "list", *rooms).stdout.split()[:3] == ["d2at86", "Monday", "class"]
    printed = run("room", "results", "monday class", *rooms).stdout
    assert printed.splitlines() == (stored / "results.csv").read_text("utf-8").splitlines()
    assert "room list" in run("room", "results", "friday", *rooms).stderr
    assert (
        run("room", "list", "--rooms", tmp_path / "none").exit_code == 2 and not (tmp_path / "none").exists()
    )
