"""tilescope confirm"""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import click

from .....layouts.core.errors import LayoutError
from .....layouts.hardware.arch import ARCHS, Arch, find_arch
from .....layouts.probes.backends.base import Unavailable
from .....layouts.probes.report import REPORT_BYTES, Card, Report, read_report
from .....layouts.probes.runner import RUNNER, TIMEOUT_SECONDS, Job
from .....layouts.probes.suite import new_seed, suite
from .....layouts.tracing.compilers.nvcc import target_of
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
from .report import report_lines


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
    return Job(probes, target_of(arch), card, seed)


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
