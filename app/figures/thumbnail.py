"""A figure's grids as one small image, with no words."""

from __future__ import annotations

import base64
import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from .figure import Figure, Grid

_WIDTH, _HEIGHT, _GAP = 352, 160, 8  # Twice what a page shows, for sharp screens.
_MOST_GRIDS = 2
_CLOSEST_LINES = 6  # Pixels.


def _pixels(grid: Grid, width: int) -> NDArray[np.uint8]:
    rows, columns = grid.classes.shape
    at = np.ix_(np.arange(_HEIGHT) * rows // _HEIGHT, np.arange(width) * columns // width)
    palette = [*(ImageColor.getcolor(colour, "RGBA") for colour in grid.palette), (0, 0, 0, 0)]
    pixels: NDArray[np.uint8] = np.array(palette, np.uint8)[grid.classes[at]]
    runs = grid.runs[at]
    for axis in (0, 1):
        edges = np.diff(runs, axis=axis, prepend=runs.take([0], axis)) != 0
        if np.count_nonzero(edges) * _CLOSEST_LINES <= np.count_nonzero(runs >= 0):
            pixels[edges, :3] = pixels[edges, :3] * 0.7
    return pixels


def thumbnail(figure: Figure) -> str:
    """The first and the last grid side by side, as the address of a PNG."""
    grids = [grid for grid in figure.grids if grid.classes.size]
    grids = [grids[0], grids[-1]] if len(grids) > _MOST_GRIDS else grids
    image = Image.new("RGBA", (_WIDTH, _HEIGHT))
    for place, grid in enumerate(grids):
        pitch = (_WIDTH + _GAP) // len(grids)
        image.paste(Image.fromarray(_pixels(grid, pitch - _GAP)), (place * pitch, 0))
    file = io.BytesIO()
    image.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
