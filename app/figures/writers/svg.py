"""A Drawing as SVG, with real text and named groups."""

from __future__ import annotations

import base64
import io
import re
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from ..drawing.items import (
    Boxes,
    Disc,
    Drawing,
    Group,
    Hatch,
    Item,
    Lines,
    Raster,
    Wedges,
    Words,
    one_line,
)
from ..drawing.sheet import compose
from ..figure import Figure
from ..marks import Link
from ..options import Options

_SANS = "Roboto, Helvetica, Arial, sans-serif"
_MONO = "'DejaVu Sans Mono', Menlo, Consolas, monospace"


def filled(template: str, rows: ArrayLike) -> str:
    """The template once for each row of numbers, which are rounded to hundredths."""
    table = np.round(np.asarray(rows, float), 2) + 0.0  # Adding zero loses the sign of -0.
    whole = np.array_equal(table, np.rint(table))
    numbers = (table.astype(np.int64) if whole else table).ravel().tolist()
    return template.replace("#", "%d" if whole else "%.8g") * len(table) % tuple(numbers)


def _paint(kind: str, colour: str) -> str:
    opacity = f' {kind}-opacity="{int(colour[7:], 16) / 255:.2f}"' if colour[7:] else ""
    return f'{kind}="{escape(colour[:7]) or "none"}"{opacity}'


def _stroke(colour: str, width: float, dashed: bool) -> str:
    dashes = ' stroke-dasharray="4 3"' if dashed else ""
    return f' {_paint("stroke", colour)} stroke-width="{width:g}"{dashes}' if colour else ""


def _outline(boxes: ArrayLike) -> str:
    x, y, width, height = np.asarray(boxes).T
    return filled("M# #h#v#h#z", np.column_stack([x, y, width, height, -width]))


def _boxes(item: Boxes) -> str:
    style = _paint("fill", item.fill) + _stroke(item.stroke, item.width, item.dashed)
    if item.radius:
        return filled('<rect x="#" y="#" width="#" height="#" @/>', item.boxes).replace(
            "@", f'rx="{item.radius:.3g}" {style}'
        )
    return f'<path {style} d="{_outline(item.boxes)}"/>'


def _lines(item: Lines) -> str:
    ends = np.asarray(item.ends)
    level, upright = ends[:, 1] == ends[:, 3], ends[:, 0] == ends[:, 2]
    path = (
        filled("M# #H#", ends[level, :3])
        + filled("M# #V#", ends[upright & ~level][:, [0, 1, 3]])
        + filled("M# #L# #", ends[~level & ~upright])
    )
    cap = "" if item.dashed else ' stroke-linecap="square"'
    return f'<path fill="none"{_stroke(item.colour, item.width, item.dashed)}{cap} d="{path}"/>'


def _words(item: Words) -> str:
    texts = escape("\n".join(map(one_line, item.texts)), quote=False).split("\n")
    places = item.baselines()
    if item.turned:
        places = places[:, ::-1] * (-1, 1)
    style = f'font-size="{item.size:.3g}" {_paint("fill", item.colour)}'
    extras = (
        (item.anchor != "start", f' text-anchor="{item.anchor}"'),
        (item.mono, f' font-family="{_MONO}"'),
        (item.bold, ' font-weight="700"'),
        (item.turned, ' transform="rotate(-90)"'),
    )
    style += "".join(attribute for applies, attribute in extras if applies)
    openings = filled('<text x="#" y="#"\n', places).split("\n")
    if len(texts) == 1:
        return f"{openings[0]} {style}>{texts[0]}</text>" if texts[0] else ""
    content = "".join([f"{opening}>{text}</text>" for opening, text in zip(openings, texts, strict=False)])
    return f"<g {style}>{content}</g>"


def _raster(item: Raster) -> str:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(item.pixels).save(file, "PNG")
    data = base64.b64encode(file.getvalue()).decode()
    return (
        f'<image width="{item.width}" height="{item.height}" preserveAspectRatio="none" '
        'image-rendering="optimizeSpeed" style="image-rendering:pixelated" '
        f'href="data:image/png;base64,{data}"/>'
    )


class _Writer:
    def __init__(self) -> None:
        self.patterns: dict[str, str] = {}

    def _hatch(self, item: Hatch) -> str:
        name = ("cross-" if item.crossed else "hatch-") + escape(item.colour[1:])
        self.patterns[name] = (
            f'<pattern id="{name}" width="6" height="6" patternUnits="userSpaceOnUse" '
            f'patternTransform="rotate(45)"><path d="M3 0v6{"M0 3h6" if item.crossed else ""}" '
            f"{_paint('stroke', item.colour)}/></pattern>"
        )
        return f'<path fill="url(#{name})" d="{_outline(item.boxes)}"/>'

    def _group(self, group: Group) -> str:
        content = "".join(map(self.item, group.items))
        name = re.sub(r"[^A-Za-z0-9_-]", "_", group.name)
        style = f' id="{name}"' if name else ""
        if group.unit:
            style += (
                f' transform="scale({group.unit[0]:.7g} {group.unit[1]:.7g})" shape-rendering="crispEdges"'
            )
        elif group.x or group.y:
            style += filled(' transform="translate(# #)"', [(group.x, group.y)])
        return f"<g{style}>{content}</g>\n" if content else ""

    def item(self, item: Item) -> str:
        match item:
            case Group():
                return self._group(item)
            case Raster():
                return _raster(item)
            case Disc(x, y, radius, colour):
                place = filled('cx="#" cy="#" r="#"', [(x, y, radius)])
                return f"<circle {place} {_paint('fill', colour)}/>"
            case Link(x0, y0, x1, y1, colour, dashed):
                path = filled("M# #C# # # # # #", [(x0, y0, x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1)])
                return f'<path fill="none"{_stroke(colour, 2, dashed)} d="{path}"/>'
            case _ if not np.size(item[0]):
                return ""
            case Boxes():
                return _boxes(item)
            case Hatch():
                return self._hatch(item)
            case Lines():
                return _lines(item)
            case Wedges(corners, side, colour):
                path = filled(f"M# #v{side:.3g}l-{side:.3g}-{side:.3g}z", corners)
                return f'<path {_paint("fill", colour)}{_stroke("#ffffff", 0.6, False)} d="{path}"/>'
            case Words():
                return _words(item)


def markup(drawing: Drawing, record: str = "") -> str:
    """`record` is from `Record.member`."""
    writer = _Writer()
    content = "".join(map(writer.item, drawing.items))
    size = filled('width="#" height="#"', [(drawing.width, drawing.height)])
    box = filled('viewBox="0 0 # #"', [(drawing.width, drawing.height)])
    parts = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {box} font-family="{_SANS}" role="img">',
        record and f"<metadata>{{{record}}}</metadata>",
        drawing.title and f"<title>{escape(one_line(drawing.title))}</title>",
        writer.patterns and f"<defs>{''.join(writer.patterns.values())}</defs>",
        drawing.paper and f'<rect id="paper" {size} fill="{drawing.paper}"/>',
        f"{content}</svg>\n",
    )
    return "\n".join(str(part) for part in parts if part)


def write(figure: Figure, options: Options, record: str) -> str:
    return markup(compose(figure, options), record)
