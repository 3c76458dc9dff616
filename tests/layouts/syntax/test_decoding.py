"""Bytes give back the text that was saved."""

import random

import pytest

import tilescope as ts
from tilescope.layouts.syntax.source import decode

PIECES = [*"()[]<>,:;+-*^&|_ \n", "4", "64", "row", "col", "lane", "<<", "×", "−", "// größe\n", "\x1b[1m"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_short_code_that_is_mostly_punctuation(encoding):
    draw = random.Random(0)
    texts = ["".join(draw.choices(PIECES, k=draw.randint(0, 24))) for _ in range(300)]
    assert [text for text in texts if decode(text.encode(encoding)) != text] == []


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("Größe der Kachel", "cp1252"),
        ("Размер плитки в элементах", "cp1251"),
        ("每个线程的元素个数", "gbk"),
        (
            "これはスレッドの表",
            "shift_jis",
        ),  # Its last byte is a backslash, which would continue the comment.
    ],
)
def test_a_comment_in_a_code_page(comment, encoding):
    text = f"// {comment}\nconstexpr int kVec = 4;\n"
    assert decode(text.encode(encoding)) == text


def test_a_coding_line_does_not_outvote_the_bytes():
    text = "# coding: cp1252\nshape = '128×64'"
    assert decode(text.encode()) == text


def test_a_picture_is_no_text():
    with pytest.raises(ts.LayoutError, match=r"a\.png is a binary file"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01", "a.png")
