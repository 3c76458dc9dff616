"""A page puts the name of a control in the engine's request for an option, and changes nothing else."""

import pytest

import tilescope as ts
from tilescope.app.widgets.wording import page_words
from tilescope.layouts.core.wording import quoted

BLOCKED = (
    "#ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [1, 1], order = [1, 0]}>"
)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: ts.parse("v_wmma_f32_16x16x16_f16"), "the architecture; choose the Target: "),
        (lambda: ts.parse(BLOCKED), "its tensor is; give the tile's size, such as"),
        (lambda: ts.parse_memory("row_major"), "the tile is; give the tile's size, such as 128x64"),
        (lambda: ts.parse_memory("tma(swizzle=128)", shape="64x64"), "; fill in the Type, such as f16"),
        (lambda: ts.wavefronts(range(0, 128, 4)), "GPUs; choose the Target, such as sm_90 or gfx942"),
    ],
)
def test_a_request_names_its_control(ask, words):
    with pytest.raises(ts.LayoutError) as asked:
        ask()
    assert words in page_words(asked.value)


@pytest.mark.parametrize(
    "message",
    [
        f"{quoted('give arch')} names no instruction",
        f"{quoted('x; give dtype, such as f16')} is not a whole number",
        "#error give the shape as -DSHAPE, and give op a value",
        "#error no type; give dtype, such as f16",
        "the strides give the shape 4x8",
        "which lane has which threadIdx depends on the block; give block",
    ],
)
def test_a_users_text_and_other_sentences_stay_as_they_are(message):
    assert page_words(ts.LayoutError(message)) == message
