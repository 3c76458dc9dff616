"""What the pictures show: selections, crops, themes, widths and large tiles."""

import base64
import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from support.pictures import MMA, SVG, WARP, WARP_LABELS, Svg
from support.sources import LOAD, encoding

import tilescope as ts
from tilescope.app.figures.drawing.cells import rectangles
from tilescope.app.figures.writers import FORMATS


@pytest.fixture
def draw(tmp_path):
    def export(thing, **options):
        ts.export(ts.parse(thing) if isinstance(thing, str) else thing, tmp_path / "a.svg", **options)
        return Svg(tmp_path / "a.svg")

    return export


def square(side):
    """256 threads in a 16 x 16 block that repeats, so that no two neighbours share a thread."""
    return encoding([], [[side // 16, 4, 4], [side // 16, 16]], [[1], [1, 2]], [[1], [2, 1]], [1, 2], [0, 0])


@given(arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(-1, 2)))
def test_merged_rectangles_paint_each_cell_once(numbers):
    painted = np.full(numbers.shape, -1)
    for (x, y, width, height), number in zip(*rectangles(numbers), strict=True):
        painted[y : y + height, x : x + width] += number + 1
    assert np.array_equal(painted, numbers)


def test_a_larger_tile_labels_each_run_and_marks_the_selection(draw):
    svg = draw(LOAD, at=(17, 40), view="both", width="full")
    due = {(row, 8 * run + 4): f"T{row % 32 * 8 + run}" for row, run in np.ndindex(128, 8)}
    assert svg.labels() == due
    assert svg.outlined("tile", "selection") == {(17, 40)}
    assert svg.outlined("registers", "selection") == {(141, 0)}
    assert svg.outlined("tile", "related") == {(17 + 32 * i, 40 + j) for i, j in np.ndindex(4, 8)}
    assert "warp 2, lane 13, thread 141" in svg.words("caption")


def test_an_element_of_d_lights_its_row_and_column(draw):
    svg = draw(MMA, view="product", select="d=3,5", panels=["A", "B", "D"])
    assert svg.outlined("A", "related") == {(3, k) for k in range(16)}
    assert svg.outlined("B", "related") == {(k, 5) for k in range(16)}
    assert len(svg.groups["panels"]) == 3
    (a, a_cell), (b, b_cell), (d, d_cell) = map(svg.frame, "ABD")
    assert (b[0], b_cell[0], a[1], a_cell[1]) == (d[0], d_cell[0], d[1], d_cell[1])


def test_the_wiring_graph_shows_the_selections_digits(draw):
    svg = draw(LOAD, view="wiring", at=(17, 40))
    # The warp, the lane and both Ys; then 17 = 0*32 + 2*8 + 1, 40 = 5*8 + 0, and the element itself.
    assert svg.words("wiring-labels").endswith("2 13 0 0 0 2 1 5 0 17 40")


@pytest.mark.parametrize(
    "crop", ["16:20, 40:48", "tile=[16..20,40..48]", ((16, 20), (40, 48)), np.s_[16:20, 40:48]]
)
def test_a_crop_keeps_its_coordinates(draw, crop):
    svg = draw(LOAD, crop=crop, at=(17, 40))
    assert svg.labels() == {(i, j): f"T{133 + 8 * i}v{j}" for i, j in np.ndindex(4, 8)}
    assert svg.words("tile-axes").startswith("40 41 42 43 44 45 46 47 16 17 18 19")
    assert svg.outlined("tile", "selection") == {(1, 0)}


def test_title_caption_legend_and_labels_can_be_set_or_left_out(draw):
    svg = draw(WARP, title="Mine", caption="One.\nTwo.")
    assert (svg.words("title"), svg.words("caption")) == ("Mine", "One. Two.")
    bare = draw(WARP, title="", caption=False, legend=False, labels="none")
    assert {"title", "caption", "legend", "tile-labels"}.isdisjoint(bare.groups)
    assert bare.fills() == svg.fills()
    assert len(draw(LOAD, labels="all").labels()) == 128 * 64
    assert set(draw(WARP, labels="runs").labels().values()) == {f"T{lane}" for lane in range(64)}


def test_themes(draw):
    assert draw(WARP, theme="dark").root.find(f"{SVG}rect").get("fill") == "#14181f"
    grey = draw(LOAD, theme="greyscale", at=(17, 40))
    paints = {node.get(kind, "none") for node in grey.root.iter() for kind in ("fill", "stroke")} - {"none"}
    assert all(np.ptp(list(bytes.fromhex(paint[1:]))) <= 12 for paint in paints)
    fills = grey.fills()
    middles = [int(fills[8 * warp + 4, 0][1:3], 16) for warp in range(4)]
    assert (np.diff(middles) < -30).all()  # Each warp is clearly darker than the last.


@pytest.mark.parametrize(
    ("width", "pixels"), [("column", 316.8), ("84 MM", 317.48), ("page", 662.4), ("300pt", 400)]
)
def test_a_width_is_exact_and_no_text_is_under_5_points(draw, width, pixels):
    for thing, view in ((WARP, "tile"), (LOAD, "both"), (square(64), "tile"), (MMA, "product")):
        svg = draw(thing, view=view, width=width)
        assert svg.size[0] == pixels and svg.size[1] < 10 * 96 and min(svg.font_sizes()) >= 6.6
    assert draw(WARP, width=width).labels() == WARP_LABELS
    assert "tile-labels" not in draw(square(64), width=width).groups


def test_a_large_tile_is_small_and_right(draw, tmp_path):
    # Element (row, column) is in thread row % 8 * 32 + column / 8.
    text = encoding([], [[32, 4, 2], [32, 8]], [[1], [1, 2]], [[1], [2, 0]], [1, 2], [0, 1])
    fills = draw(text).fills()
    assert (tmp_path / "a.svg").stat().st_size < 10**6 and len(fills) == 256 * 256
    assert all(colour == fills[row % 8, column // 8 * 8] for (row, column), colour in fills.items())
    assert len(set(fills.values())) == 256
    ts.export(ts.parse(text), tmp_path / "a.html")
    assert (tmp_path / "a.html").stat().st_size < 200_000


def test_too_many_cells_become_an_image_of_the_same_colours(draw, tmp_path):
    layout = ts.parse(square(1024))
    (image,) = draw(layout).groups["tile-cells"]
    pixels = Image.open(io.BytesIO(base64.b64decode(image.get("href").partition(",")[2]))).convert("RGB")
    corner = draw(layout, crop="1000:,1000:").fills()
    assert pixels.size == (1024, 1024)
    assert all(
        "#" + bytes(pixels.getpixel((1000 + x, 1000 + y))).hex() == fill for (y, x), fill in corner.items()
    )
    for ending, options in (("tex", {}), ("md", {}), ("svg", {"labels": "all"})):
        with pytest.raises(ts.LayoutError, match="crop"):
            ts.export(layout, tmp_path / f"b.{ending}", **options)


def test_isolating_a_warp_shows_its_own_copies(draw):
    svg = draw(encoding([2], [[64, 1]], [[0], [1]], [[0], [0]], [1], [1]), warp=1, axes=(8,))
    assert svg.labels() == {divmod(i, 8): f"T{64 + i}v0" for i in range(64)}
    assert "tile-copies" in svg.groups and "also held by others" in svg.words("legend")


def test_three_dimensions_stack(draw):
    assert (
        draw(encoding([], [[2], [3], [4]], [[1, 2]], [[0, 0]], [3], [0]), axes=(2, 0)).labels()[11, 1]
        == "T5v3"
    )


def test_empty_slots_and_holes(draw):
    layout = ts.Layout.from_table([[[2], [-1]], [[-1], [0]]], shape=(3,), dims=("x",), lanes=2)
    svg = draw(layout, view="both")
    assert svg.labels() == {(0, 0): "T1v1", (0, 2): "T0v0"} and "tile-holes" in svg.groups
    assert svg.labels("registers") == {(0, 0): "2", (1, 1): "0"}


@pytest.mark.parametrize("view", ["tile", "registers", "both", "wiring"])
def test_an_empty_tile(draw, tmp_path, view):
    layout = ts.parse(encoding([], [[4, 0]], [[1]], [[0]], [1], [1]))
    assert "length 0" in draw(layout, view=view, width="page").words("caption")
    for ending in FORMATS:
        ts.export(layout, tmp_path / f"b.{ending}", view=view)


def test_warps_are_named_within_their_cta_everywhere(draw):
    # CuTe puts rows 128 to 255 of a pair's accumulator in the second CTA, a row to a lane.
    picture = draw("tmem(accumulator, 256x16, cta_group=2)", at=(130, 3), warp=4)
    assert "CTA 1, warp 3" in picture.words("legend") and "warp 4" not in picture.words("legend")
    assert "Only CTA 1, warp 0" in picture.words("caption") and "CTA 1, warp 0, lane 2" in picture.words(
        "caption"
    )


def test_a_value_is_not_mistaken_for_a_register(draw):
    # AMD's calculator: A[5][6] of this instruction is in the low half of v1 of lane 21.
    picture = draw(ts.parse("v_mfma_f32_16x16x16_f16", operand="A"), at="5,6")
    assert picture.labels()[5, 6] == "T21v2" and "v: value" in picture.words("legend")
    assert "value 2 in v1[15:0]" in picture.words("caption")
    assert "v: value" not in draw(WARP, labels="none").words("legend")


def test_a_dimension_called_lane_has_its_own_csv_column(tmp_path):
    # The PTX manual: with the shape 16x256b, thread 5 receives from TMEM's lane 1 first.
    ts.export(ts.parse("tcgen05.ld.16x256b.x1"), tmp_path / "a.csv")
    with open(tmp_path / "a.csv") as file:
        row = next(row for row in csv.DictReader(file) if row["thread"] == "5")
    assert (row["lane"], row["tile_lane"]) == ("5", "1")


def test_folded_rows_of_a_memory_name_their_axes_in_order(draw):
    picture = draw(ts.parse_memory("row_major", shape=(2, 3, 8), dtype="f64"))
    assert "x2, x0" in picture.words("tile-axes")


def test_the_result_of_solve_is_drawn_by_its_best_fix(draw):
    fixes = ts.solve([(ts.parse(MMA, operand="A"), "ldmatrix")], dtype="f16", shape=(16, 64))
    assert "Swizzle<3,3,3>" in draw(fixes).words("title")
