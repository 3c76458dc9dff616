"""Fill the holes of patterns at random, to make programs."""

import random
import re
from itertools import count

HOLE = re.compile(r"\$(\w)")


def patterns(text):
    """One to a line. In a line, ¶ is a line break."""
    return [line.replace("¶", "\n") for line in text.strip().splitlines()]


class Writer:
    """$v and $w are variables, and $f and $g new names: each is the same throughout its pattern.

    $e is an expression, $k a small number and $B a block: each is made anew wherever it stands.
    """

    variables = ("a", "b", "n")
    expressions = ordinary = tricky = ()

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.is_tricky = self.rng.random() < 0.7
        self._numbers = count()

    def names(self):
        v, w = self.rng.sample(self.variables, 2)
        return {"v": v, "w": w, "f": f"f{next(self._numbers)}", "g": f"g{next(self._numbers)}"}

    def fill(self, pattern, depth=0):
        names = self.names()

        def hole(found):
            match found[1]:
                case "e":
                    return self.expression(depth)
                case "k":
                    return str(self.rng.randint(1, 9))
                case "B":
                    return self.block(pattern[: found.start()], depth + 1)
            return names[found[1]]

        return HOLE.sub(hole, pattern)

    def leaf(self):
        return self.rng.choice([*self.variables, str(self.rng.randint(0, 12)), str(self.rng.randint(1, 5))])

    def expression(self, depth):
        if self.rng.random() < 0.45 + 0.2 * depth:
            return self.leaf()
        return self.fill(self.rng.choice(self.expressions), depth + 1)

    def statement(self, depth):
        choices = self.tricky if self.is_tricky and self.rng.random() < 0.45 else self.ordinary
        pattern = self.rng.choice(choices)
        return self.statement(depth) if depth > 1 and "$B" in pattern else self.fill(pattern, depth)

    def statements(self, depth, most):
        return "\n".join(self.statement(depth) for _ in range(self.rng.randint(1, most)))

    def block(self, before, depth):
        """`before` is the pattern up to the block."""
        return self.statements(depth, 2)
