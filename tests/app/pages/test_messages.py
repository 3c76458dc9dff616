"""A page asks for what it lacks in its own words, at a control that is on the screen and says so."""

from playwright.sync_api import expect
from support.browsing import field
from support.locators import see

from tilescope.app.server import links

WMMA = {"files": [["", "v_wmma_f32_16x16x16_f16"]]}
NESTED = """#iree_vector_ext.nested_layout<subgroup_tile = [2, 1], batch_tile = [1, 1], outer_tile = [1, 1],
  thread_tile = [4, 8], element_tile = [1, 4], subgroup_strides = [1, 0], thread_strides = [8, 1]>"""
TILE = {"page": "shared_memory", "shape": "64x64", "dtype": "f16"}
ASKED = [
    ({"page": "explore", "source": NESTED}, "a subgroup has; choose the Target", "Target"),
    (TILE | {"read": WMMA}, "depend on the architecture; choose the Target", "Target"),
    ({"page": "shared_memory", "memory": "tma(swizzle=128)"}, "give the tile's size", "Tile"),
    (TILE | {"memory": "row * PITCH + col"}, "This needs a value for PITCH.", "PITCH"),
    ({"page": "compare", "tab": "algebra", "expression": "composition(A, 4:2)"}, "a value for A.", "A"),
    (
        {"page": "shared_memory", "mode": "addresses", "arch": "sm_90", "addresses": "lane * STRIDE"},
        "the text does not define STRIDE; write in the value of each",
        None,
    ),
]


def test_what_a_message_asks_for_is_on_the_screen(visit):
    page = visit()
    for state, words, control in ASKED:
        page.evaluate("token => location.hash = token", links.encode(state))
        see(page, words)
        if control:
            expect(field(page, control)).to_be_in_viewport()
        if control in ("Target", "Tile"):
            expect(field(page, control)).to_have_accessible_description(
                "Choose one" if control == "Target" else "Type one"
            )
