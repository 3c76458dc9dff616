"""Mutate good input for every reader; anything but a result or a LayoutError, in time, is a fault.

test_fuzz.py runs a quick part. For a long run: PYTHONPATH=tests python -m support.fuzzing INPUTS [SEED] [TARGET...]
"""

import base64
import json
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import zlib
from collections import Counter
from functools import cache
from pathlib import Path

import click

import tilescope as ts
from support import samples
from support.exports import extract
from tilescope.app.cli import main as commands
from tilescope.app.cli.commands.figures import entries_in
from tilescope.app.server import links
from tilescope.app.states import STATES, stored_fields
from tilescope.app.workshop.course import shipped
from tilescope.app.workshop.marking import mark
from tilescope.app.workshop.reading import read_lesson
from tilescope.layouts.core.query import Query
from tilescope.layouts.hardware.tmem.instruction_descriptor import readings
from tilescope.layouts.hardware.tmem.shared_descriptor import decode_shared
from tilescope.layouts.notations.memory.addresses import parse_addresses
from tilescope.layouts.notations.reading import read
from tilescope.layouts.probes.report import read_report

STATIC = Path(__file__).parents[2] / "static"
HANG_SECONDS = 10  # Of processor time, so that a busy machine does not count.
WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
NUMBERS = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "-1",
    "64",
    "255",
    "4096",
    "65536",
    "4294967296",
    "9" * 30,
    "9" * 5000,
    "1e9",
    "0x",
    "٣",
    "²",
]
SIGNS = [
    *"()<>[]{},;:=*/%^&|?#\"'\\.@_-\n\t\0",
    "::",
    "<<",
    "**",
    "//",
    "/*",
    "```",
    "\ufeff",
    "\ud800",
    "×",
    "é",
    "[[",
    "((((" * 80,
]
VALUES = [
    None,
    True,
    -1,
    0,
    2**70,
    1.5,
    float("nan"),
    "",
    "x",
    [],
    [[]],
    [None],
    [["a"]],
    {},
    {"a": 1},
    [1, 2, 3],
]
OPTIONS = {
    "arch": ["gfx942", "gfx950", "gfx1100", "gfx1200", "sm_90", "sm_100", "x"],
    "wave": [32, 64, 0],
    "operand": ["A", "B", "d", "index", "sfa", "S", ""],
    "shape": ["16x16", "128x64", "64", "0x4", "2x8x8", "3x5", "4096x4096"],
    "pick": ["1", "0", "x"],
    "modifiers": [
        (("cbsz", "1"),),
        (("blgp", "9"),),
        (("opsel", "4"),),
        (("neg", "x"),),
        (("format", "fp4"),),
    ],
}


def mutated(text, others, rng):
    words = WORDS.findall(text)
    for _ in range(rng.choice([1, 1, 1, 2, 3, 6])):
        at, kind = rng.randrange(len(words) + 1), rng.randrange(10)
        numbers = [index for index, word in enumerate(words) if any(map(str.isdigit, word))]
        if kind < 4 and numbers:
            at = rng.choice(numbers)
            words[at] = re.sub(r"\d+", lambda _: rng.choice(NUMBERS), words[at], count=1)
        elif kind < 6:
            words[at : at + rng.randrange(2)] = [rng.choice(SIGNS)]
        elif kind == 6:
            del words[at : at + rng.choice([1, 1, 3, 10, 10**6])]
        elif kind == 7:
            words[at:at] = words[at : at + rng.randrange(1, 12)] * rng.choice([1, 1, 2, 40])
        else:
            donor = WORDS.findall(rng.choice([text, rng.choice(others)]))
            start = rng.randrange(len(donor))
            words[at : at + rng.randrange(3)] = donor[start : start + rng.choice([1, 1, 8])]
    return "".join(words)


def reshaped(value, rng):
    """JSON with one part replaced."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        copy = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = reshaped(value[key], rng)
        return copy
    return rng.choice(VALUES)


def as_bytes(text):
    return text.encode("utf-8", "surrogatepass")


def layouts(rng):
    queries = samples.layouts()
    query = rng.choice(queries)
    if rng.random() < 0.85:
        query = query._replace(files=(("", mutated(query.text, [other.text for other in queries], rng)),))
    if rng.random() < 0.3:
        query = query._replace(**{(name := rng.choice(list(OPTIONS))): rng.choice(OPTIONS[name])})
    if query.define and rng.random() < 0.2:
        query = query._replace(define=(*query.define[1:], (query.define[0][0], rng.choice(NUMBERS + SIGNS))))

    def run():
        if rng.random() < 0.1:
            ts.scan(query.text, define=dict(query.define))
        layout, problem, *_ = read(query)
        if problem:
            raise problem
        if 0 < layout.threads * layout.values <= 2**14:
            assert (layout.coords < layout.shape).all() and (layout.coords >= -1).all()
            layout.to(rng.choice(["ck", "cute", "triton"]))

    return query, run


def memories(rng):
    text = mutated(rng.choice(samples.MEMORIES), samples.MEMORIES, rng)
    options = {
        "shape": rng.choice([None, (64, 64), (64, 64), (8, 24)]),
        "dtype": rng.choice([None, "f16", "f16", "e2m1"]),
    }
    notation = rng.choice(["c", "ck", "cute", "triton"])
    return (text, options, notation), lambda: ts.parse_memory(text, **options).to(notation)


def from_text(texts, reader):
    def target(rng):
        text = mutated(rng.choice(texts()), texts(), rng)
        return text, lambda: reader(text)

    return target


def descriptor(text):
    return decode_shared(text, "sm_100") if len(text) > 12 else readings(text)


def lesson(text):
    for problem in read_lesson(as_bytes(text), "a.md")[1]:
        raise problem


def open_state(state):
    """What the shell does with a state, up to the point where a page would draw it."""
    for kind in STATES.values():
        kind.restore(state)


def tokens(rng):
    fields = [name for kind in STATES.values() for name in stored_fields(kind)]
    state = {
        rng.choice(fields): reshaped(
            rng.choice([Query.of("x", {"A": 1}, wave=32).stored(), [[1, 2]], "tile"]), rng
        )
    }
    token = "v1." + base64.urlsafe_b64encode(zlib.compress(json.dumps(state).encode())).decode()
    token = mutated(token, [token], rng) if rng.random() < 0.3 else token
    return (state, token), lambda: open_state(links.decode(token))


@cache
def exports():
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"a.{format}") for format in ("svg", "json", "html")]
        for path in paths:
            ts.export(ts.parse("(4,2):(2,1)", shape=(4, 2)), path)
        return [text[: text.index("tilescope_export") + 400] for text in map(Path.read_text, paths)]


@cache
def short_report():
    report = json.loads((STATIC / "reports/h100.json").read_text())
    return report | {"results": report["results"][::90]}


def reports(rng):
    text = json.dumps(reshaped(short_report(), rng))
    text = mutated(text, [text], rng) if rng.random() < 0.3 else text
    return text, lambda: read_report(as_bytes(text))


@cache
def lessons():
    return [
        "\n## ".join(path.read_text("utf-8").split("\n## ")[:3])
        for path in sorted(STATIC.glob("lessons/*.md"))
    ]


def answers(rng):
    """A learner's reply to a shipped exercise, from a right answer or a foreseen wrong one."""
    step = rng.choice([step for lesson in shipped().lessons for step in lesson.steps if step.exercise])
    texts = [step.exercise.solution, *step.exercise.also, *(wrong for wrong, _ in step.exercise.mistakes)]
    text = mutated(rng.choice(texts), texts, rng)
    return (step.id, text), lambda: mark(step, text)


@cache
def manifests():
    head, *figures = (STATIC.parent / "docs/figures/figures.toml").read_text("utf-8").split("[[figure]]")
    return ["[[figure]]".join([head, *figures[first : first + 2]]) for first in range(len(figures))]


def manifest(text):
    """It is read into command lines, which are not run: they could name any file."""
    for entry in entries_in(as_bytes(text), "a.toml", click.Context(commands)):
        assert entry.outputs and all(isinstance(word, str) for word in entry.arguments)


# Each target, and its share of a run.
TARGETS = {
    "layouts": (layouts, 45),
    "memories": (memories, 15),
    "addresses": (from_text(lambda: samples.ADDRESSES, lambda text: parse_addresses(text, 32)), 4),
    "plans": (from_text(lambda: samples.PLANS, lambda text: ts.tmem_plan(text).problems), 10),
    "descriptors": (from_text(lambda: samples.DESCRIPTORS, descriptor), 3),
    "links": (tokens, 8),
    "exports": (from_text(exports, lambda text: open_state(extract(as_bytes(text)) or {})), 4),
    "reports": (reports, 4),
    "lessons": (from_text(lessons, lesson), 4),
    "answers": (answers, 5),
    "manifests": (from_text(manifests, manifest), 4),
}


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang


def fuzz(name, count, seed):
    """The faults, one for each place that raised; how many inputs were accepted; and the slowest."""
    faults, outcomes, slowest = {}, Counter(), (0.0, None)
    signal.signal(signal.SIGPROF, _hang)
    for number in range(count):
        given, run = TARGETS[name][0](random.Random(f"{name} {seed} {number}"))
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            run()
            outcomes["read"] += 1
        except ts.LayoutError as error:
            outcomes["refused"] += bool(str(error))
        except (Exception, Hang) as error:
            frames = [
                frame
                for frame in traceback.extract_tb(error.__traceback__)
                if "site-packages" not in frame.filename
            ]
            own = [frame for frame in frames if "/lib/python" not in frame.filename][-1]
            faults.setdefault(
                f"{own.filename}:{own.lineno}", f"{error!r:.200} on input {number}: {given!r:.600}"
            )
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        slowest = max(slowest, (time.process_time() - start, number), key=lambda pair: pair[0])
    return faults, outcomes, slowest


def main(inputs="100000", seed="0", *names):
    chosen, found = {name: TARGETS[name][1] for name in names or TARGETS}, 0
    for name, share in chosen.items():
        count = -(-int(inputs) * share // sum(chosen.values()))
        faults, outcomes, (seconds, number) = fuzz(name, count, seed)
        print(
            f"{name}: {count} inputs, {dict(outcomes)}, {len(faults)} faults; the slowest, {number}, took {seconds:.2f} s"
        )
        print("".join(f"  {place}: {what}\n" for place, what in faults.items()), end="", flush=True)
        found += len(faults)
    return found


if __name__ == "__main__":
    sys.exit(bool(main(*sys.argv[1:])))
