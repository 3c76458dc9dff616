"""Record what TileLang prints of some Fragments and Layouts. It needs TileLang, and no GPU.

python tests/reference/record_tilelang.py
"""

import tilelang.language as T
from digest_tables import write

BASE = "T.Fragment((4, 6), forward_thread_fn=lambda i, j: i % 2 * 3 + j // 2)"
COPIED = "T.Fragment([8, 4], forward_thread_fn=lambda i, j, rep: i % 4 * 4 + rep * 2 + j // 2, replicate=2)"
TEXTS = [
    BASE,
    COPIED,
    "T.Fragment((3, 8, 12), forward_thread_fn=lambda i, j, k: k // 2 % 3 + j // 4 * 3)",
    "T.Fragment((8, 8), forward_fn=lambda i, j: (i * 2 + (j - 1) % 2, j // 2))",
    "T.Fragment((8, 8), None, lambda i, j: T.floordiv(j, 4) + 2 * i, 1, lambda i, j: T.floormod(j, 4))",
    f"{BASE}.repeat([2, 3])",
    f"{BASE}.repeat([2, 3], lower_dim_first=False)",
    f"{BASE}.repeat([2, 3], repeat_on_thread=True)",
    f"{BASE}.repeat([2, 3], True, False).replicate(2)",
    f"{COPIED}.replicate(3).repeat([1, 2], True)",
]
LAYOUTS = [
    "T.Layout((8, 16), lambda i, j: i * 20 + j)",
    "T.Layout([8, 16], forward_fn=lambda i, j: (j, i))",
    "T.Layout((8, 16), lambda i, j: [j // 4, i, (j + i) % 4])",
    "T.Layout((8, 12), lambda i, j: [i, j ^ i])",
    "T.Layout((8, 6), lambda i, j: [i, j * 2 % 8, j // 4])",
    "T.Layout((2, 8, 16), lambda s, i, j: [s, i, (j // 4 ^ i % 4) * 4 + j % 4])",
    "T.Layout((2, 10), lambda i, j: [i, j ^ i])",
]

write(
    "tilelang/layouts",
    ["TileLang 0.1.16."],
    [{"text": text, "printed": repr(eval(text, {"T": T}))} for text in LAYOUTS],
)
write(
    "tilelang/fragments",
    ["TileLang 0.1.16."],
    [{"text": text, "printed": repr(eval(text, {"T": T}))} for text in TEXTS],
)
