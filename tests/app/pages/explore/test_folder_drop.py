"""A folder from the disk, dropped on Explore."""

from playwright.sync_api import expect

POLICY = (
    '#include "../sizes.hpp"\nusing Load = tile_distribution_encoding<sequence<>, tuple<sequence<64>, '
    "sequence<WIDE>>, tuple<sequence<1>>, tuple<sequence<0>>, sequence<2>, sequence<0>>;\n"
)


def test_its_layouts_open_with_the_headers_that_they_include(visit, tmp_path):
    files = {
        "gemm/policy.hpp": POLICY,
        "sizes.hpp": "#define WIDE 12\n",
        "timer.hpp": "int now;",
        "a.bin": "\0",
    }
    for name, text in files.items():
        (tmp_path / "ops" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ops" / name).write_text(text)
    page = visit({"page": "explore"})
    page.locator(".files").first.wait_for(state="attached")
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "ops")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 900, "y": 400, "data": data})
    tabs = page.locator(".files").first
    expect(tabs).to_contain_text("policy.hpp")
    expect(tabs).to_contain_text("sizes.hpp")
    expect(tabs).not_to_contain_text("timer.hpp")
    expect(
        page.get_by_text("64×12").or_(page.get_by_text("64x12")).or_(page.get_by_text("64 × 12")).first
    ).to_be_visible()
