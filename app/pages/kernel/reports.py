"""The Kernel page's words."""

from __future__ import annotations

from ....layouts.analysis.check.report import CheckedKernel, Tile, TileFix
from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import capitalised, coordinate, plural, sentence, shape_text
from ...figures.kernel.focus import Focus
from ...figures.kernel.stages import Column
from ...widgets import markup
from ...widgets.markup import Html, join, tag


def headline(kernel: CheckedKernel) -> Html:
    fails = kernel.problems or (kernel.tmem and not kernel.tmem.fits)
    mood = "wrong" if fails else "costly" if kernel.ways > 1 or kernel.stopped else "good"
    block = f", a block of {shape_text(kernel.block)}" if kernel.block else ""
    subject = tag("code", kernel.name, title=kernel.name), f" on {kernel.arch}{block}. "
    return tag(f"div.verdict.{mood}", tag("h1", kernel.headline), tag("p.faint", *subject, kernel.verdict))


def _tensor_memory(kernel: CheckedKernel) -> Html:
    assert kernel.tmem is not None
    said = {problem.text for problem in kernel.problems}
    return join(
        tag("h2", tag("b", "Tensor memory. "), kernel.tmem.finding),
        *(tag("p.remark.error", text) for text in kernel.tmem.problems[:4] if text not in said),
        *(tag("p.faint", f"To fit: {fix.change}") for fix in kernel.tmem.fixes[:3]),
    )


def detail(focus: Focus) -> Html:
    """What the chosen stage does and costs."""
    stage, part = focus.stage, focus.part
    if focus.view == "element":
        names = " = ".join(f"{tensor}{coordinate(at)}" for tensor, at in focus.names.items())
        return tag("h2", tag("b", names), f", at each of its {plural(len(focus.stops), 'stage')}.")
    if stage is None:
        return Html()
    if stage.column is Column.TENSOR_MEMORY:
        return _tensor_memory(focus.kernel)
    if stage.where is None:
        return tag("h2", "Each thread multiplies and adds in its own registers, with no tensor core.")
    declared = stage.where.declared
    runs = f"Warps run it {plural(stage.where.executed, 'time')}." if stage.where.executed else ""
    cost = sentence(stage.access.cost) if stage.access else runs
    lines = [
        tag("h2", tag("b", f"{focus.place('Line')}: "), f"{stage.action}. ", tag(f"b.{stage.mark}", cost))
    ]
    if declared:
        callers = [focus.stages.place(*one) for one in stage.access.callers[:1]] if stage.access else []
        called = f", called from {callers[0]}" if callers else ""
        lines.append(tag("p.faint", f"{capitalised(declared.kind)}: {declared.name}{called}."))
    if part and part.worst and part.worst.ways > 1 and not focus.problem:
        phase = part.worst.phases()[part.worst.worst_phase(0)]
        lines.append(tag("p.faint", f"In its worst instruction, {phase}."))
    return join(*lines)


def fix_label(tile: Tile, fix: TileFix) -> str:
    outcome = "no conflict" if fix.ways <= 1 else f"{fix.ways}-way at worst"
    size, now = fix.memory.elements_reserved, tile.memory.elements_reserved if tile.memory else 0
    room = f", in {size:,} elements" if size > now else ""
    what = f"Fix for {tile.window.tensor} in {tile.buffer}"
    return f"{what}: {fix.memory.name} leaves {outcome}{room}"


def element(focus: Focus) -> Html:
    """Why the element cannot be followed, if so."""
    error = focus.followed
    return markup.remarks([sentence(error.problem)]) if isinstance(error, LayoutError) else Html()


def remarks(focus: Focus) -> Html:
    kernel, where = focus.kernel, focus.stage and focus.stage.where
    own = f"{focus.place('Line')}: {sentence(where.evidence)}" if where and where.evidence else ""
    finding = [focus.tile.remedy.finding] if focus.tile and not focus.problem else []
    return join(
        markup.remarks(kernel.warnings, filter(None, [*finding, *kernel.notes])),
        tag("h3", "How we know"),
        *(tag("p.faint", text) for text in (kernel.evidence, own) if text),
    )
