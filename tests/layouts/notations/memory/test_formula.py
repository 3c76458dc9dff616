"""A memory in C has the offsets that are written, or is refused."""

import numpy as np
import pytest

import tilescope as ts

ROW, COL = np.indices((8, 32))
TRANSPOSE = "__shared__ float t[32][40];\nt[row][col] = in[i];\nout[i] = t[col][row];"


@pytest.mark.parametrize(
    ("text", "pick"),
    [
        (TRANSPOSE, 2),
        ("out[row * N + col] = t[row * 40 + col];", "t"),
        ("__shared__ float t[8][40];\nif (row < 8) t[row][col] = 0;\nv = t[row][col];", None),
        ("void fill(int row, int col) {\n __shared__ float t[8][40];\n t[row][col] = 0;\n}", None),
        ("int f(int row, int col) // padded\n{ return row * 40 + col; }", None),
        ("if (row < 4) return row * 40 + col; else return col + 40 * row;", None),
        ("int store = row * 40 + col;\nint load = col * 8 + row;", "store"),
        ("int t[4]; t[row & 3] = col; return row * 40 + col;", None),
        ("int f(int row, int col) { int t[4]; t[row & 3] = col; return row * 40 + col; }", None),
        ("row * (32 + 16 / sizeof(half)) + col", None),
    ],
)
def test_read_as_written(text, pick):
    assert np.array_equal(ts.parse_memory(text, shape="8x32", pick=pick).offsets, ROW * 40 + COL)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("row*64 + col // self.vec * 8", "starts a comment"),
        ("row * 64 + col // vec", "starts a comment"),
        ("row * 64 + col // cfg['vec']", "starts a comment"),
        ("row * 64 + col // 8  # the chunk index", "starts a comment"),
        ("row * 64 + col // 8 if wide else col", "starts a comment"),
        ("row * 64 + col // 0x8", "starts a comment"),
        ("smem[row * 64 + col // vec\n]", "starts a comment"),
        ("uint32_t place(int row, int col) { return (row * 32 + col) * sizeof(float); }", "count bytes"),
        ("int byte_offset = row * 64 + col * 2;", "count bytes"),
        ("out[row * N + col] = smem[row * 40 + col];", "declare it __shared__"),
        ("int at = table[row * 32 + col];", "if table is the shared memory"),
        (TRANSPOSE, "t[row][col] and t[col][row]"),
        ("if (col < 16) smem[row * 16 + col] = 0;", "element (0, 16)"),
        ("__shared__ float t[8][16]; t[row][col]", "outside t"),
    ],
)
def test_refused_with_the_cause(text, cause):
    with pytest.raises(ts.LayoutError) as refused:
        ts.parse_memory(text, shape="8x32", dtype="f32")
    assert cause in refused.value.problem


@pytest.mark.parametrize(
    ("body", "offsets"),
    [
        ("return f(row && row) + col;", [0, 0]),  # T is bool, so x is true after the subtraction.
        ("unsigned char c = row; return f(c) + col;", [123, 124]),  # 247 / 2 and 248 / 2
        ("return f(row + 20) + col;", [5, 6]),
    ],
)
def test_a_template_deduces_a_narrow_type_from_an_index(body, offsets):
    text = "template <class T> T f(T x) { x -= 9; return x / 2; }\nint at(int row, int col) { " + body + " }"
    assert ts.parse_memory(text, shape=(2, 1)).offsets[:, 0].tolist() == offsets
