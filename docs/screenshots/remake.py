"""Takes the manual's screenshots of the real app, in Chromium.

python docs/screenshots/remake.py [NAME...] takes all of them, or those that you name.
"""

import io
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, expect

HERE = Path(__file__).parent
sys.path.append(str(HERE.parents[1] / "tests"))
from support.attending import Workshop  # noqa: E402
from support.browsing import address, cell, chromium, editor, field, hand_to  # noqa: E402
from support.locators import finding, press, see, stage  # noqa: E402

from tilescope.app.pages.kernel.gallery import examples  # noqa: E402

WINDOW = {"width": 1440, "height": 860}
SETTLING_MS = 2500  # The details under a picture come after it.
EXACT_COLOURS = 160
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"


def open_kernel(page: Page, server: Workshop, name: str) -> None:
    example = next(one for one in examples().values() if one.path.stem == name)
    page.goto(address(server.base, example.state.stored()))
    expect(page.locator(".card").first).to_be_visible()


def kernel(page: Page, server: Workshop) -> None:
    open_kernel(page, server, "mma_gemm")
    stage(page, "banks")
    editor(page, "Kernel").locator(".code").evaluate("code => code.env.editor.scrollToRow(3)")


def kernel_element(page: Page, server: Workshop) -> None:
    open_kernel(page, server, "mma_gemm_swizzled")
    field(page, "Follow").fill("A(3, 5)")
    page.keyboard.press("Enter")
    see(page, "thread 14, value 1")
    page.get_by_role("tab", name="Element").click()


def kernel_bug(page: Page, server: Workshop) -> None:
    open_kernel(page, server, "no_trans")
    see(page, "Expected and actual")


def explore(page: Page, server: Workshop) -> None:
    page.goto(server.base)
    see(page, "warp 2, lane 13, thread 141")


def export(page: Page, server: Workshop) -> None:
    instructions(page, server)
    press(page, "Export")
    for part in "A registers", "B registers", "D registers", "With a caption":
        page.get_by_role("dialog").get_by_role("checkbox", name=part).uncheck()
    page.wait_for_timeout(SETTLING_MS)


def instructions(page: Page, server: Workshop) -> None:
    page.goto(f"{server.base}?page=instructions&name={MMA}")
    page.mouse.click(*cell(stage(page, "D"), 3, 5))


def shared_memory(page: Page, server: Workshop) -> None:
    page.goto(f"{server.base}?page=shared_memory")
    see(page, "After: banks")


def translate(page: Page, server: Workshop) -> None:
    explore(page, server)
    hand_to(page, "Compare")
    see(page, "#ttg.blocked")


def compare(page: Page, server: Workshop) -> None:
    page.goto(f"{server.base}?page=compare")
    stage(page, "a")


def tensor_memory(page: Page, server: Workshop) -> None:
    page.goto(f"{server.base}?page=tensor_memory")
    field(page, "Head dim").select_option("256")
    expect(finding(page)).to_contain_text("768 columns")


def tensor_memory_ttgir(page: Page, server: Workshop) -> None:
    open_kernel(page, server, "attention")
    stage(page, "map")


def room(page: Page, server: Workshop) -> None:
    """The presenter's page, once six attendees have each clicked a thread."""
    page.goto(server.presenter_link)
    page.get_by_role("button", name="Threads and tiles").click()
    page.get_by_role("button", name="From element to thread").click()
    for thread in 22, 37, 22, 21, 37, 22:
        with page.context.browser.new_context(viewport=WINDOW) as own:
            attendee = own.new_page()
            attendee.goto(server.join_link)
            attendee.mouse.click(*cell(stage(attendee, "threads"), *divmod(thread, 8)))
            press(attendee, "Check")
            expect(attendee.locator(".verdict")).to_be_visible()
    page.get_by_role("button", name="Heat map").click()


SCENES: list[Callable[[Page, Workshop], None]] = [
    *(kernel, kernel_element, kernel_bug, explore, instructions, export, shared_memory),
    *(translate, compare, tensor_memory, tensor_memory_ttgir, room),
]


def with_palette(picture: Image.Image) -> Image.Image:
    """Takes a third of the bytes. The commonest colours stay exact, since a pale hue names a bank."""
    pixels = np.asarray(picture)
    colours, places, counts = np.unique(
        pixels.reshape(-1, 3), axis=0, return_inverse=True, return_counts=True
    )
    rest = picture.quantize(256 - EXACT_COLOURS, Image.Quantize.MAXCOVERAGE).getpalette()
    palette = np.vstack([colours[np.argsort(-counts)[:EXACT_COLOURS]], np.reshape(rest, (-1, 3))])
    nearest = np.square(colours[:, None] - palette).sum(axis=-1).argmin(axis=-1).astype(np.uint8)
    small = Image.fromarray(nearest[places].reshape(pixels.shape[:2]))
    small.putpalette(palette.ravel().tolist())
    return small


def save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(SETTLING_MS)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    with_palette(picture).save(HERE / f"{name}.png", optimize=True)


def main(names: list[str]) -> None:
    scenes = {scene.__name__.replace("_", "-"): scene for scene in SCENES}
    with tempfile.TemporaryDirectory() as folder, Workshop(Path(folder)) as server, chromium() as browser:
        profile = browser.new_context(viewport=WINDOW, color_scheme="light")
        for name in names or scenes:
            with profile.new_page() as page:
                scenes[name](page, server)
                save(page, name)
            print(f"{name}.png")


if __name__ == "__main__":
    main(sys.argv[1:])
