"""What `check` takes, and what it says of the rest."""

import pytest
from support.kernels import CASES, check
from support.ptx import kernel

import tilescope as ts

COPY = kernel("ld.global.u32 %r1, [%rd2]; st.global.u32 [%rd3], %r1;")


def test_all_that_is_missing_is_asked_for_at_once():
    with pytest.raises(ts.MissingSymbols) as missing:
        ts.check(CASES["hopper_gemm_tn"]["text"])
    assert missing.value.names == ("block", "param_0", "param_1")


def test_triton_gives_its_block_and_needs_no_scratch():
    assert check("triton_flip_64x64_f32", block=None).block == (128,)
    with pytest.raises(ts.LayoutError, match="only in a block of 128"):
        check("triton_flip_64x64_f32", block=64)


@pytest.mark.parametrize(
    "args",
    [
        ["1x32 f32", "1x32 f32"],
        {"out": "1 × 32 float", "in": "1x32 torch.float32"},
        ["out=1x32 f32", "1x32 f32"],
    ],
)
def test_arguments_come_in_order_or_by_name(args):
    assert ts.check(COPY, block="32", args=args).computes == "copy"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"args": ["1x32 f32"] * 3}, "takes 2 arguments"),
        ({"args": {"outt": "1x32 f32"}}, "did you mean out"),
        ({"args": ["1x32 f33"]}, "not a known element type"),
        ({"args": ["1x32"]}, "takes a tensor"),
        ({"args": ["8x64 f32 tma(box=8x64, swizzle=128)"]}, "at most the swizzle's 128"),
        ({"args": "1x32 f32"}, "a list or a mapping"),
        ({"block": "64x32"}, "at most 1,024"),
        ({"block": "0"}, "from 1"),
        ({"block": "big"}, "is not a block"),
        ({"kernel": "other"}, "no kernel is called"),
        ({"arch": "gfx942"}, "does not run"),
        ({"define": {"N": 1}}, "has no effect"),
        ({"grid": 2, "index": 2}, "has no block"),
    ],
)
def test_a_mistake_gets_a_clear_error(given, words):
    with pytest.raises(ts.LayoutError, match=words):
        ts.check(COPY, **{"block": 32} | given)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"Here is the PTX:\n```ptx\n{text}```\nThanks",
        lambda text: "\ufeff" + text.replace(" ", "\xa0"),
    ],
)
def test_text_is_read_as_people_save_and_paste_it(saved):
    assert ts.check(saved(COPY), block=32, args=["1x32 f32"] * 2).computes == "copy"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (COPY[:-10], "cut off"),
        ("gemm.cu", "a file's name"),
        ("(4,8):(1,4)", "no kernel"),
        (None, "give the kernel"),
    ],
)
def test_what_is_no_kernel_says_so(text, words):
    with pytest.raises(ts.LayoutError, match=words):
        ts.check(text, block=32)
