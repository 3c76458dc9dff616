"""A teacher's own lessons: reading them, finding what is broken, and printing them."""

import json
import random
import re
from functools import partial

import pytest
from support.terminal import run

from tilescope import LayoutError
from tilescope.app.workshop import checking, marking, printing
from tilescope.app.workshop.course import load, shipped
from tilescope.app.workshop.reading import read_lesson

# Version 1, as teachers have it on disk. It must always load.
STORED = """+++
version = 1
title = "Pairs"
summary = "Two 4×4 tiles."
minutes = 5
+++

## Look

Each thread holds **two** elements.

```cute name=pairs hidden
((2,4),2):((8,1),4)
```

```view
layout = { text = "@pairs", shape = "4x4" }
edit = "layout"
expect = { values = 2, threads = "<= 8" }
```

## Find

```view
layout = { text = "@pairs", shape = "4x4" }
```

```exercise
kind = "owner"
ask = "Who holds (1, 3)?"
element = [1, 3]
solution = 3
explain = "Two threads to a row."

[mistakes]
6 = "The row comes first."
```

## Match

```view
layout = { text = "(8,2):(2,1)", shape = "4x4" }
```

```exercise
kind = "match"
ask = "Give each thread the same elements."
solution = "@pairs"
any_order = true
also = ["((2,4),2):((8,1),4)"]
```
"""


def problems_in(text):
    lesson, found = read_lesson(text.encode(errors="replace"), "pairs.md")
    return [*found, *(checking.problems(lesson) if lesson else ())]


run_lesson = partial(run, "lesson")


def test_the_stored_sample_loads():
    lesson, found = read_lesson(STORED.encode(), "03-Pairs.md")
    assert not found and not problems_in(STORED)
    assert (lesson.id, lesson.title, lesson.summary, lesson.minutes) == (
        "pairs",
        "Pairs",
        "Two 4×4 tiles.",
        5,
    )
    assert [step.id for step in lesson.steps] == ["look", "find", "match"]
    assert lesson.steps[0].prose == "<p>Each thread holds <strong>two</strong> elements.</p>\n"
    assert marking.mark(lesson.step("find"), "6")[1] == "<p>The row comes first.</p>\n"


def test_any_order_passes_another_order_of_registers():
    wide = STORED.replace('solution = "@pairs"', 'solution = "(4,(2,2)):(1,(4,8))"')
    for text, right in ((wide, True), (wide.replace("any_order = true", ""), False)):
        step = read_lesson(text.encode(), "x.md")[0].step("match")
        assert marking.judge(step, "(4,(2,2)):(1,(8,4))").right is right
        assert not marking.judge(step, "(4,4):(4,1)").right


def curled(text):
    return re.sub(r'"([^"\n]*)"', r"“\1”", text)


@pytest.mark.parametrize(
    "saved",
    [
        STORED.encode("utf-8-sig"),
        STORED.encode("utf-16"),
        STORED.encode("utf-16-le"),
        STORED.encode("cp1252"),
        STORED.replace("\n", "\r\n").encode(),
        STORED.replace("\n", "\r").encode(),
        STORED.replace(" = ", "\t=\t").encode(),
        STORED.replace(" ", "\u00a0").encode(),
        STORED.replace("\n", "  \n").replace("4)  \n", "4)\n").encode(),
        STORED.rstrip().encode(),
        ("\n\n" + STORED).encode(),
        STORED.replace("```view", "```View").replace('kind = "owner"', 'Kind = "OWNER"').encode(),
    ],
    ids=range(12),
)
def test_a_lesson_is_the_same_however_it_was_saved(saved):
    assert read_lesson(saved, "x.md") == read_lesson(STORED.encode(), "x.md")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_authors_words_stay_as_they_are(encoding):
    text = STORED.replace('"Pairs"', '"Ann’s “rows” 0–3"').replace("## Look", "## Café")
    lesson, found = read_lesson(text.encode(encoding), "x.md")
    assert not found and (lesson.title, lesson.steps[0].id) == ("Ann’s “rows” 0–3", "café")


@pytest.mark.parametrize(
    ("saved", "words"),
    [(curled(STORED), "curly quotes"), (f"```markdown\n{STORED}```", "starts with +++")],
    ids=range(2),
)
def test_a_lesson_from_a_chat_or_a_word_processor_gets_a_message(saved, words):
    lesson, (problem,) = read_lesson(saved.encode(), "x.md")
    assert lesson is None and words in problem.problem


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("+++\nversion", "version", 1, "starts with +++"),
        ("version = 1", "version = 2", 2, "version 1, not '2'"),
        ("minutes = 5", 'minutes = "5"', 5, "a whole number"),
        ("## Look", "Look", 8, "belongs to a step"),
        ('edit = "layout"', 'edti = "layout"', 18, "did you mean 'edit'?"),
        ('edit = "layout"', "edit = layout", 18, "not TOML"),
        ('edit = "layout"', 'edit = "plan"', 18, "needs plan"),
        ('edit = "layout"', 'show = "product"', 16, "only an instruction"),
        ("values = 2", "values = 4", 19, "expects values to be 4, but it is 2"),
        ("values = 2", "ways = 1", 19, "needs memory"),
        ('layout = { text = "@pairs", shape = "4x4" }', 'memory = "pad(1)"\npitch = 4', 18, "needs layout"),
        ("## Find", "## Look", 22, "an earlier step has this title"),
        ('text = "(8,2):(2,1)"', 'text = "@pair"', 42, "did you mean 'pairs'?"),
        ('text = "(8,2):(2,1)"', 'text = "(8,2):(2,1,3)"', 42, "(8,2):(2,1,3)"),
        ('text = "(8,2):(2,1)"', 'text = "@pairs"', 45, "already solves"),
        ('kind = "owner"', 'kind = "python"', 29, "use one of owner"),
        ("element = [1, 3]\n", "", 28, "needs the key 'element'"),
        ("element = [1, 3]", "element = [1, 4]", 31, "outside the 4x4 tile"),
        ("solution = 3", "solution = 2", 32, "'2' does not pass"),
        ('6 = "The', '3 = "The', 35, "the mistake '3' is right"),
        ('also = ["((2,4),2):((8,1),4)"]\n```', "", 45, "never closed"),
        ("**two**", "![two](https://example.invalid/two.png)", 10, "not a file in the lesson's folder"),
    ],
)
def test_a_problem_is_named_with_its_line(old, new, line, words):
    assert old in STORED
    (problem,) = problems_in(STORED.replace(old, new, 1))
    assert (problem.location.file, problem.location.line) == ("pairs.md", line)
    assert words in problem.problem


def test_a_lesson_runs_no_script():
    attack = "<img src=x onerror=alert(1)></script> [a](javascript:alert(1))"
    text = STORED.replace("Pairs", attack).replace("**two**", attack).replace("Who holds", attack)
    lesson, _ = read_lesson(text.replace("## Find", f"## {attack}").encode(), "x.md")
    for page in printing.handout([lesson]), printing.worksheet([lesson]):
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page and 'href="javascript' not in page


def test_an_image_comes_only_from_the_lessons_folder(tmp_path):
    (folder := tmp_path / "course").mkdir()
    (folder / "in.png").write_bytes(b"inside")
    (tmp_path / "out.png").write_bytes(b"outside")
    (folder / "link.png").symlink_to(tmp_path / "out.png")
    lesson, _ = read_lesson(STORED.replace("**two**", "![two](in.png)").encode(), "x.md", folder)
    assert 'src="data:image/png;base64,aW5zaWRl"' in lesson.steps[0].prose
    for name in ("../out.png", "link.png", str(tmp_path / "out.png"), "a%00.png"):
        assert len(read_lesson(STORED.replace("**two**", f"![two]({name})").encode(), "x.md", folder)[1]) == 1


def damaged(text, chance):
    """The lesson with a few words dropped, doubled, or swapped for awkward ones."""
    words = re.findall(r'"[^"\n]*"|\w+|\s+|.', text)
    awkward = [
        "-1",
        "0",
        "1.5",
        "true",
        "[]",
        "{}",
        '""',
        '"@x"',
        "[[1]]",
        "9" * 30,
        "```",
        "\n",
        "\0",
        "1979-05-27",
    ]
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(words))
        words[at] = chance.choice(["", words[at] * 2, chance.choice(words), chance.choice(awkward)])
    return "".join(words)


def test_a_damaged_lesson_gives_only_problems_with_lines():
    chance, refused = random.Random(9), 0
    for _ in range(300):
        found = problems_in(damaged(STORED, chance))
        assert all(problem.location or "binary" in problem.problem for problem in found)
        refused += bool(found)
    assert refused > 150


def test_a_folder_loads_in_the_order_of_its_numbers(tmp_path):
    for name in ("10-last.md", "2-first.md", "README.md", "notes.txt"):
        (tmp_path / name).write_text(STORED, "utf-8")
    assert [lesson.id for lesson in load([str(tmp_path), "banks"]).lessons] == ["first", "last", "banks"]
    (tmp_path / "3-first.md").write_text(STORED, "utf-8")
    with pytest.raises(LayoutError, match="are both 'first'"):
        load([str(tmp_path)])


def test_check_lists_every_problem_and_fails(tmp_path):
    (tmp_path / "a.md").write_text(STORED, "utf-8")
    assert run_lesson("check", tmp_path).output == "1 lesson, 2 exercises: no problems\n"
    (tmp_path / "b.md").write_text(
        STORED.replace("edit =", "edti =").replace("solution = 3", "solution = 2"), "utf-8"
    )
    result = run_lesson("check", tmp_path)
    assert result.exit_code == 1 and "b.md:18: " in result.output and "b.md:32: " in result.output
    report = json.loads(run_lesson("check", tmp_path, "--json").output)
    assert report["version"] == 1 and [problem["line"] for problem in report["problems"]] == [18, 32]
    assert run_lesson("check", tmp_path / "missing").exit_code == 2
    assert run_lesson("export", tmp_path, "-o", tmp_path / "out.html").exit_code == 2
    assert not (tmp_path / "out.html").exists()


def test_a_worksheet_keeps_its_answers_for_the_key(tmp_path):
    assert run_lesson("export", "banks", "--worksheet", "-o", tmp_path / "sheet.html").exit_code == 0
    questions, key = (tmp_path / "sheet.html").read_text("utf-8").split('<article class="answer-key">')
    for step in shipped().lesson("banks").exercises:
        assert step.exercise.ask in questions and step.exercise.explain not in questions
        assert step.exercise.solution in key and step.exercise.explain in key
    assert "<script" not in questions + key
    (tmp_path / "a.md").write_text(STORED, "utf-8")
    for form in ([], ["--worksheet"]):
        assert (
            run_lesson("export", tmp_path / "a.md", *form, "--no-key", "-o", tmp_path / "bare.html").exit_code
            == 0
        )
        assert "Two threads to a row" not in (tmp_path / "bare.html").read_text("utf-8")


@pytest.mark.parametrize("fence", ["```excercise", "```exercice", "```toml", "```"])
def test_a_misspelt_fence_is_a_problem_and_not_a_printed_solution(fence):
    _, problems = read_lesson(STORED.replace("```exercise", fence, 1).encode(), "pairs.md")
    assert [problem.location.text for problem in problems] == [fence]


def test_a_typo_in_a_code_block_is_reported_at_its_own_line():
    text = STORED.replace("((2,4),2):((8,1),4)", "((2,4),2):((8,1),4,)4", 1)
    problem = next(checking.problems(read_lesson(text.encode(), "pairs.md")[0]))
    assert text.splitlines()[problem.location.line - 1] == problem.location.text == "((2,4),2):((8,1),4,)4"


def test_an_images_path_may_be_written_as_on_windows(tmp_path):
    (tmp_path / "img").mkdir()
    (tmp_path / "img" / "sketch.png").write_bytes(b"png")
    text = STORED.replace("## Look\n", "## Look\n\n![](img\\sketch.png)\n")
    assert "data:image/png;base64,cG5n" in read_lesson(text.encode(), "pairs.md", tmp_path)[0].steps[0].prose
