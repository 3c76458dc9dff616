"""tilescope confirm"""

from __future__ import annotations

import os
import signal
import sys
import textwrap
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import click

from .....layouts.core.errors import LayoutError
from .....layouts.core.wording import coordinate, plural
from .....layouts.hardware.arch import ARCHS, Arch, find_arch
from .....layouts.probes.backends.base import Unavailable
from .....layouts.probes.report import (
    COMPILED,
    PASSED,
    REPORT_BYTES,
    Card,
    Mismatch,
    Report,
    Result,
    Tally,
    read_report,
)
from .....layouts.probes.runner import RUNNER, TIMEOUT_SECONDS, Job
from .....layouts.probes.suite import compiler_target, new_seed, suite
from ....figures.files import write_whole
from ... import options
from ...command import Command, refuse
from ...options import Given
from ...output import (
    NO_GPU,
    exit_unless,
    fail,
    print_json,
    print_lines,
    print_report,
    progress_bar,
    using_names,
)
from ...saving import Output, refuse_overwriting, with_output
from ...texts import read_file
from .inputs import UserLayouts, own_options

_MOST_LISTED = 12  # With more results, those that passed are only counted.
_SLOTS_SHOWN = 6


def _differences(mismatch: Mismatch, of_products: bool) -> list[str]:
    drawn, observed = (layout.coords for layout in mismatch.layouts())
    threads, values = (drawn != observed).any(axis=2).nonzero()

    def element(coords: list[int]) -> str:
        return "no element" if coords[0] < 0 else coordinate(coords)

    def found(coords: list[int]) -> str:
        return "its product is wrong" if of_products else f"on the card {element(coords)}"

    lines = [
        f"thread {thread}, value {value}: drawn {element(drawn[thread, value].tolist())}, "
        f"{found(observed[thread, value].tolist())}"
        for thread, value in zip(threads[:_SLOTS_SHOWN], values, strict=False)
    ]
    more = [f"and {len(threads) - _SLOTS_SHOWN:,} more"] if len(threads) > _SLOTS_SHOWN else []
    return [*mismatch.explanations, *lines, *more]


def _result_lines(result: Result) -> list[str]:
    details = [result.summary]
    if result.mismatch:
        details += _differences(result.mismatch, result.marks_wrong_products)
    return [f"{result.status:9}{result.name}", *(f"{'':9}{line}" for line in details)]


def _tally(kind: str, results: list[Result]) -> str:
    statuses = Counter(result.status for result in results)
    parts = [f"{count:,} {status}" for status, count in statuses.items()]
    words = (("map", "confirmed"), ("pattern", "timed"), ("wrong map", "rejected"))
    counts = zip(Tally.of(results), words, strict=True)
    parts += [f"{plural(count, noun)} {verb}" for count, (noun, verb) in counts if count]
    return f"{kind:11}{', '.join(parts)}"


def report_lines(report: Report, verbose: bool) -> list[str]:
    where = f"{report.card}, driver {report.card.driver}" if report.card else f"Compiled for {report.target}"
    lines = [", ".join(filter(None, (where, report.compiler, report.date, f"seed {report.seed}"))), ""]
    for result in report.results:
        if verbose or len(report.results) <= _MOST_LISTED or result.status not in (PASSED, COMPILED):
            lines += _result_lines(result)
    if lines[-1]:
        lines.append("")
    for kind in dict.fromkeys(result.kind for result in report.results):
        lines.append(_tally(kind, [result for result in report.results if result.kind == kind]))
        if verbose:
            lines += textwrap.wrap(
                report.methods.get(kind, ""), 100, initial_indent=" " * 11, subsequent_indent=" " * 11
            )
    return [*lines, "", *filter(None, [report.caveat]), f"{report.verdict} It took {report.took}."]


def chosen_card(number: int | None, arch: Arch | None) -> Card:
    """The one with this number; else the first of this architecture; else the first."""
    survey = RUNNER.survey()
    card = survey.card(number or 0)
    if arch and number is None:
        card = next((other for other in survey.cards if other.arch == arch.name), card)
    if arch and card.arch != arch.name:
        raise Unavailable(f"the card is {card}, not {arch.name}; add --compile-only to build for {arch.name}")
    if card.arch not in ARCHS:
        raise Unavailable(f"there are no probes for {card}")
    return card


def _list_cards() -> None:
    survey = RUNNER.survey()
    survey.card(0)  # This raises if there is none.
    lines = (f"{number}: {card}, driver {card.driver}" for number, card in enumerate(survey.cards))
    print_report("cards", {"cards": [card._asdict() for card in survey.cards]}, lines)


def _list_probes(job: Job, as_json: bool) -> None:
    if as_json:  # Only this needs the kernels to be written.
        listed = [
            {"name": p.name, "kind": p.kind, "instruction": p.kernels()[0].instruction} for p in job.probes
        ]
        print_json("probes", {"target": job.target, "probes": listed})
    else:
        print_lines(f"{probe.kind:11}{probe.name}" for probe in job.probes)


@contextmanager
def _cancelled_by_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C ends the run, and what was found is still reported."""
    cancel = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield cancel
        return
    before = signal.signal(signal.SIGINT, lambda *_: cancel.set())
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, before)


def run_job(job: Job, timeout: float) -> Report:
    @cache  # It is said only once.
    def announce_wait() -> None:
        print("Waiting for another run of probes to end.", file=sys.stderr)

    title = job.card.name if job.card else f"Compiling for {job.target}"
    with progress_bar(len(job.probes), title) as update, _cancelled_by_interrupt() as cancel:
        return RUNNER.run(
            job, on_result=lambda _: update(advance=1), on_wait=announce_wait, cancel=cancel, timeout=timeout
        )


def _writable(ctx: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """The folder is checked first, so that a run is not wasted."""
    if path and not path.exists() and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise click.BadParameter(f"cannot write in {path.parent}")
    return path


def _finish(report: Report, output: Output, given: Given) -> None:
    if given["as_json"]:
        click.echo(report.to_json(), nl=False)
    else:
        print_lines(report_lines(report, given["verbose"]))
    if path := given["report"]:
        refuse_overwriting(path)
        write_whole(path, report.to_json().encode())
    output.save(report)
    exit_unless(report.succeeded)


def _job(given: Given) -> Job:
    words, card = " ".join(given["words"]), None
    seed = new_seed() if given["seed"] is None else given["seed"]
    with using_names(given["define"]):
        own = UserLayouts(given)
        arch = find_arch(given["arch"]) if given["arch"] else None
        if arch is None and given["compile_only"]:
            raise LayoutError("--compile-only needs --arch, such as sm_90a or gfx942")
        if arch is None or not (given["compile_only"] or given["listing"]):
            # With the user's own layouts, --arch says how to read them: a CK encoding may run on any card.
            card = chosen_card(given["gpu"], None if own else arch)
            arch = ARCHS[card.arch]
        probes = (*own.probes(arch), *(suite(arch, seed, words) if words or not own else ()))
    return Job(probes, compiler_target(arch), card, seed)


@click.command("confirm", cls=Command)
@click.argument("words", nargs=-1)
@click.option("--gpu", type=click.IntRange(0), metavar="N", help="Which card, as --cards numbers them.")
@click.option("--cards", is_flag=True, help="List the cards, and run nothing.")
@click.option("--list", "listing", is_flag=True, help="List the probes, and run nothing.")
@click.option("--compile-only", is_flag=True, help="Build the kernels for --arch. Needs no GPU.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_writable,
    help="Write the JSON report here.",
)
@click.option("--open", "saved", metavar="FILE", help="Show a saved report. Needs no GPU.")
@click.option("--seed", type=click.IntRange(0, 2**32), metavar="N", help="Repeat a report's random inputs.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 86400),
    default=int(TIMEOUT_SECONDS),
    show_default=True,
    metavar="SECONDS",
    help="For each probe.",
)
@click.option("-v", "--verbose", is_flag=True, help="Print every result, and each method.")
@options.as_json
@own_options
@with_output()
def command(output: Output, **given: Any) -> None:
    """Check layouts with kernels on this machine's GPU.

    It compares what the card does with what tilescope draws. WORDS choose among the probes: fragments,
    swizzles, banks, tmem or layouts, or any part of an instruction's name, such as `wgmma bf16`. With
    layouts of your own, only those are checked. A picture shows the first mismatch, or else the timings.

    Exits with 1 if a probe fails, and 3 if there is no usable GPU.
    """
    if given["cards"] or given["listing"]:
        refuse(["output", "report", "saved"], "does not go with --cards or --list, which run nothing")
    if given["saved"]:
        refuse(
            ["words", "layout", "write", "read", "compile_only"],
            "is for a new run, and --open shows an old one",
        )
    try:
        if given["cards"]:
            _list_cards()
        elif given["saved"]:
            _finish(read_report(read_file(given["saved"], REPORT_BYTES)), output, given)
        elif given["listing"]:
            _list_probes(_job(given), given["as_json"])
        else:
            _finish(run_job(_job(given), given["timeout"]), output, given)
    except Unavailable as error:
        fail(str(error), NO_GPU)
