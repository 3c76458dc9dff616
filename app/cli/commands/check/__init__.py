"""tilescope check"""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from .....layouts.analysis.check.entry import MOST_BYTES, check_request, request_of
from .....layouts.analysis.check.report import COMPUTES, CheckedKernel
from .....layouts.analysis.check.stored import report_json
from .....layouts.core.errors import LayoutError
from .....layouts.hardware.arch import find_arch
from .....layouts.tracing.launch import MissingArguments
from ... import options
from ...output import exit_unless, print_remarks, printable, progress_bar
from ...saving import Output, picture_option, with_output
from ...texts import read_file
from .compiling import TakesCompileCommand, compile_command, compiled
from .confirming import attached_card, confirm
from .report import report_lines

launching = options.section("The launch")
judging = options.section("For scripts")


def _flags_for(missing: MissingArguments) -> LayoutError:
    flags = (
        f"\n  {'--block ' if need.name == 'block' else f'--arg {shlex.quote(need.name)}='}...   # {need.why}"
        for need in missing.needs
    )
    pointers = [
        one.name for whole in missing.parameters for one in whole.fields or (whole,) if one.kind == "pointer"
    ]
    tensors = (
        f"\nFor layouts, give each pointer its tensor too, as in --arg '{pointers[0]}=64x128 f16'"
        if pointers
        else ""
    )
    return LayoutError(f"the text does not say how the kernel is launched; give{''.join(flags)}{tensors}")


def failures(kernel: CheckedKernel, max_ways: int | None, expect: str | None) -> list[str]:
    """Why it fails what a script asks of it."""
    found = []
    if expect and kernel.computes != expect:
        found.append(f"expected {expect}, and found {kernel.computes or 'no answer'}")
    if max_ways is not None and kernel.ways > max_ways:
        found.append(f"a conflict is {kernel.ways}-way, which is more than {max_ways}")
    elif max_ways is not None and kernel.stopped:
        found.append(f"tracing stopped early, so a conflict may be more than {max_ways}-way")
    return found


def _of_files(files: tuple[str, ...], given: dict[str, Any], card_arch: str | None) -> CheckedKernel:
    texts = {"" if file == "-" else file: read_file(file, MOST_BYTES) for file in files}
    given["include"] = [*dict.fromkeys(Path(file).parent for file in files), *given["include"]]
    with progress_bar(None, f"Checking {files[0]}"):
        request = request_of(texts, **given)
        return check_request(replace(request, usual_arch=find_arch(card_arch)) if card_arch else request)


@click.command("check", cls=TakesCompileCommand)
@click.argument("files", metavar="[FILE...]", nargs=-1)
@launching(
    "--kernel", metavar="NAME", help="Which kernel; of a template, an instance such as 'gemm<128, 64>'."
)
@launching("--block", metavar="32x8", help="The block's threads, where the text does not say.")
@launching(
    "--arg",
    "args",
    metavar="[NAME=]VALUE",
    multiple=True,
    help="The next argument: a number, a tensor such as '64x128 f16', or a tensor map such as "
    "'64x128 f16 tma(box=64x64, swizzle=128)'.",
)
@launching("--index", metavar="X,Y", help="Which block of the grid to run; by default the first.")
@launching("--grid", metavar="8x8", help="The grid, if the kernel reads its size.")
@options.reading("--arch", metavar="NAME", help="The target, such as H100 or gfx942.")
@options.define
@options.reading("-I", "--include", metavar="FOLDER", multiple=True, help="Look for headers here too.")
@options.reading(
    "-p", "--build", metavar="FOLDER", help="Compile FILE as the compile_commands.json there says."
)
@launching("--confirm", is_flag=True, help="Run the block on this machine's GPU too, and time its accesses.")
@judging(
    "--max-ways",
    type=click.IntRange(1),
    metavar="N",
    help="Fail if a bank conflict is worse, or tracing stops.",
)
@judging("--expect", type=click.Choice(COMPUTES), help="Fail unless the kernel computes this.")
@judging(
    "--json", "as_json", is_flag=True, help="Print the report as JSON, which check and the Kernel page open."
)
@click.option("--open", "opens", is_flag=True, help="Show the report on the Kernel page, until Ctrl+C.")
@with_output(
    picture_option(
        "--view",
        metavar="NAME",
        help="report, flow, problem, banks, layout, tile, wiring, tmem or element.",
    ),
    picture_option("--line", type=int, metavar="N", help="The line to draw; by default the most urgent."),
    picture_option("--follow", metavar="'A(3,5)'", help="Draw this element's way through the kernel."),
    embeds="Add your source and its paths to the report, and to SVG, HTML and JSON files.",
)
def command(
    files: tuple[str, ...],
    max_ways: int | None,
    expect: str | None,
    as_json: bool,
    opens: bool,
    output: Output,
    **given: Any,
) -> None:
    """Find a kernel's layouts, conflicts and bugs, on the CPU.

    FILE is CUDA or HIP source, PTX, AMD assembly, TTGIR, or a report. Further files are its headers.
    No GPU is needed. It exits with 1 if the kernel has a problem.

    With a hipcc, clang or nvcc command after --, it lists the unit's CK Tile windows and GEMMs, or its
    CuTe copies and MMAs. Add --kernel, --block and --arg to trace a block too.
    """
    drawn = {name: given.pop(name) for name in ("view", "line", "follow")}
    building = compile_command(files, given.pop("build"))
    card = attached_card(given["arch"]) if given.pop("confirm") else None
    try:
        kernel = (
            compiled(*building, given) if building else _of_files(files, given, card.arch if card else None)
        )
    except MissingArguments as missing:
        raise _flags_for(missing) from None
    if card:
        confirm(kernel, card)
    output.save(kernel, **drawn)
    click.echo(report_json(kernel, output.options["embed"]) if as_json else "\n".join(report_lines(kernel)))
    if not as_json:
        print_remarks(kernel)
    failed = failures(kernel, max_ways, expect)
    for failure in failed:
        click.echo(printable(f"failed: {failure}"), err=True)
    if opens:
        from ....figures.kernel.state import kernel_state
        from ..serve import show_kernel

        show_kernel(kernel_state(kernel))
    exit_unless(not failed and not kernel.problems)
