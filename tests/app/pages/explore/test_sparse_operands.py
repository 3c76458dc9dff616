"""A sparse operand on Explore, in a real browser."""

from playwright.sync_api import expect
from support.browsing import field


def test_every_position_of_a_group_has_its_slot(visit):
    """By AMD's calculator, A(3, 12) to A(3, 15) are in lane 19's second register."""
    page = visit({"source": {"files": [["", "v_smfmac_f32_16x16x32_f16"]], "operand": "A"}})
    page.locator(".views[data-drawn]:not(.stale) .tile .stage[data-view]").wait_for()
    field(page, "Element").fill("3, 14")
    expect(page.locator(".readout")).to_contain_text(
        "(3, 14) is held by warp 0 · lane 19 · thread 19 · value 1 in v1"
    )
    expect(page.locator(".views .legend:visible")).not_to_contain_text("no owner")
