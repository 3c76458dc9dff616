"""tile_distribution_encoding: its six lists, what CK refuses, and the layout they describe."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from math import prod
from typing import NamedTuple

from ...core.digits import Digit
from ...core.errors import LayoutError
from ...core.evidence import Level
from ...core.layout import Layout
from ...core.wording import plural

ARGUMENTS = ("RsLengths", "HsLengthss", "Ps2RHssMajor", "Ps2RHssMinor", "Ys2RHsMajor", "Ys2RHsMinor")
# The same six as static members, which print() uses as its labels.
MEMBERS = (
    "rs_lengths_",
    "hs_lengthss_",
    "ps_to_rhss_major_",
    "ps_to_rhss_minor_",
    "ys_to_rhs_major_",
    "ys_to_rhs_minor_",
)
NESTED = (1, 2, 3)  # These arguments are tuples of sequences; the others are sequences.
_MOST = 10  # CK's adaptor tables hold this many dimensions.

Row = tuple[int, ...]
Named = dict[str, int]  # An R or H list whose entries have names.


class Component(NamedTuple):
    """An entry of the R list (major 0) or of X's H list (major X + 1)."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"H{self.major - 1}[{self.minor}]" if self.major else f"R[{self.minor}]"


class Refused(LayoutError):
    """What CK does not compile. `argument` counts from 0."""

    def __init__(self, argument: int, problem: str) -> None:
        super().__init__(f"argument {argument + 1} ({ARGUMENTS[argument]}): {problem}")
        self.argument = argument


def sequence(row: Row) -> str:
    return f"sequence<{', '.join(map(str, row))}>"


@dataclass(frozen=True)
class Encoding:
    """A well-formed encoding. It may still be no distribution: embed's outer operand often has no P."""

    rs: Row
    hs: tuple[Row, ...]
    ps: tuple[tuple[Component, ...], ...]
    ys: tuple[Component, ...]
    labels: dict[Component, str] = field(default_factory=dict, compare=False)  # Names in the source.
    notation = "ck"

    @classmethod
    def of(
        cls,
        rs: Row,
        hs: tuple[Row, ...],
        p_majors: tuple[Row, ...],
        p_minors: tuple[Row, ...],
        y_majors: Row,
        y_minors: Row,
    ) -> Encoding:
        """Make one from CK's six template arguments."""
        if len(p_majors) != len(p_minors):
            raise Refused(3, f"it has {plural(len(p_minors), 'list')}, but the P majors have {len(p_majors)}")
        for p, (majors, minors) in enumerate(zip(p_majors, p_minors, strict=True)):
            if len(majors) != len(minors):
                raise Refused(
                    3, f"P{p} has {plural(len(majors), 'major')} but {plural(len(minors), 'minor')}"
                )
        if len(y_majors) != len(y_minors):
            raise Refused(
                5, f"there are {plural(len(y_majors), 'Y major')} but {plural(len(y_minors), 'Y minor')}"
            )
        ps = tuple(tuple(map(Component, *pair)) for pair in zip(p_majors, p_minors, strict=True))
        return cls(rs, hs, ps, tuple(map(Component, y_majors, y_minors)))

    def __post_init__(self) -> None:
        for argument, rows in enumerate(((self.rs,), self.hs)):
            if any(length < 0 for row in rows for length in row):
                raise Refused(argument, f"a length is negative: {', '.join(map(sequence, rows))}")
        for p, components in enumerate(self.ps):
            for component in components:
                self._check(component, f"P{p}", 2)
        for y, component in enumerate(self.ys):
            if component.major == 0:
                raise Refused(
                    4, f"Y{y} has major 0, the R list; a Y takes an H component, so its major is 1 or more"
                )
            self._check(component, f"Y{y}", 4)

    def _check(self, component: Component, user: str, argument: int) -> None:
        major, minor = component
        if not 0 <= major <= len(self.hs):
            raise Refused(
                argument,
                f"{user} has major {major}, but the tile has {plural(len(self.hs), 'dimension')}; "
                f"majors run from 0 (R) to {len(self.hs)}",
            )
        row = self.hs[major - 1] if major else self.rs
        if not 0 <= minor < len(row):
            which = f"the H list of X{major - 1}" if major else "the R list"
            raise Refused(
                argument + 1,
                f"{user} has minor {minor}, but {which} is {sequence(row)}; "
                + (f"minors run from 0 to {len(row) - 1}" if row else "give it an entry"),
            )

    @property
    def rows(self) -> tuple[Row, ...]:
        """The R list and the H lists, by major."""
        return (self.rs, *self.hs)

    @property
    def components(self) -> list[Component]:
        return [Component(major, minor) for major, row in enumerate(self.rows) for minor in range(len(row))]

    def length(self, component: Component) -> int:
        return (self.hs[component.major - 1] if component.major else self.rs)[component.minor]

    @property
    def shape(self) -> Row:
        return tuple(map(prod, self.hs))

    @property
    def p_lengths(self) -> Row:
        return tuple(prod(map(self.length, components)) for components in self.ps)

    @property
    def y_lengths(self) -> Row:
        return tuple(map(self.length, self.ys))

    def arguments(self) -> tuple[Row, tuple[Row, ...], tuple[Row, ...], tuple[Row, ...], Row, Row]:
        return (
            self.rs,
            self.hs,
            tuple(tuple(component.major for component in p) for p in self.ps),
            tuple(tuple(component.minor for component in p) for p in self.ps),
            tuple(component.major for component in self.ys),
            tuple(component.minor for component in self.ys),
        )

    def __str__(self) -> str:
        rs, *nested, y_majors, y_minors = self.arguments()
        tuples = (f"tuple<{', '.join(map(sequence, rows))}>" for rows in nested)
        lists = (sequence(rs), *tuples, sequence(y_majors), sequence(y_minors))
        return f"tile_distribution_encoding<{', '.join(lists)}>"

    def transposed(self) -> Encoding:
        """The same encoding with the last two X dimensions swapped."""
        last = len(self.hs)
        swap = {last - 1: last, last: last - 1}

        def moved(component: Component) -> Component:
            return component._replace(major=swap.get(component.major, component.major))

        return replace(
            self,
            hs=(*self.hs[:-2], self.hs[-1], self.hs[-2]),
            ps=tuple(tuple(map(moved, p)) for p in self.ps),
            ys=tuple(map(moved, self.ys)),
            labels={moved(component): label for component, label in self.labels.items()},
        )

    def check_distribution(self) -> None:
        """Refuse what make_static_tile_distribution, or the first use of its result, does not compile."""
        if not self.hs:
            raise Refused(
                1, "there is no X dimension; give one list of H lengths for each dimension of the tile"
            )
        if () in self.hs:
            raise Refused(
                1, f"the H list of X{self.hs.index(())} is empty; use sequence<1> for a length of 1"
            )
        if not self.ys:
            raise Refused(
                4,
                "there is no Y dimension; for one value per thread, point a Y at an H component of length 1",
            )
        if not self.ps:
            raise Refused(2, "there is no P dimension, so this can only be the outer operand of an embed")
        if len(self.ps) > 2:
            raise Refused(
                2, f"there are {len(self.ps)} P dimensions; CK takes one (lane) or two (warp, lane)"
            )
        if () in self.ps:
            raise Refused(
                2, f"P{self.ps.index(())} has no components; for a length of 1, point it at an R of length 1"
            )
        if len(self.ps) + len(self.ys) > _MOST:
            raise Refused(
                4, f"there are {len(self.ps) + len(self.ys)} P and Y dimensions together; CK takes {_MOST}"
            )
        for argument, rows in enumerate(((self.rs,), self.hs, self.ps)):
            if (longest := max(map(len, rows))) > _MOST:
                raise Refused(argument, f"a list has {longest} entries; CK takes {_MOST}")

    def uses(self) -> list[tuple[str, Component, bool]]:
        """Each use of a component, slowest first: by which P or Y, and whether it sets the digit."""
        groups = [(f"P{p}", components) for p, components in enumerate(self.ps)]
        groups += [(f"Y{y}", (component,)) for y, component in enumerate(self.ys)]
        uses = [(user, component) for user, components in groups for component in components]
        # CK evaluates the Ys, then P1, then P0, each from first to last, and the last write stays.
        order = sorted(range(len(uses)), key=lambda i: {"P0": 2, "P1": 1}.get(uses[i][0], 0))
        winners = {uses[index][1]: index for index in order}
        return [(user, component, winners[component] == i) for i, (user, component) in enumerate(uses)]

    def step(self, component: Component) -> int:
        return prod(self.rows[component.major][component.minor + 1 :])

    def title(self, component: Component) -> str:
        """Such as 'H0[1] (M1)'."""
        return f"{component} ({self.labels[component]})" if component in self.labels else str(component)

    def flaws(self) -> list[str]:
        """Mistakes that CK compiles without a word."""
        flaws, used = [], [*chain.from_iterable(self.ps), *self.ys]
        for component in self.components:
            length, count = self.length(component), used.count(component)
            if length and count == 1:
                continue
            title = self.title(component)
            if length == 0 and (component.major or count):
                flaws.append(f"{title} has length 0, so nothing is held. Did a division round down to 0?")
            elif length > 1 and component.major and not count:
                flaws.append(
                    f"{title}, of length {length}, is used by no P or Y. CK accepts that, "
                    f"but its digit stays 0, so only 1 element in {length} has an owner."
                )
            elif length > 1 and count > 1:
                users = [user for user, taken, _ in self.uses() if taken == component]
                winner = next(user for user, taken, wins in self.uses() if taken == component and wins)
                which = f"{winner}'s last use" if users.count(winner) > 1 else winner
                flaws.append(
                    f"{title} is used by {' and '.join(users)}. CK accepts that, but "
                    + (f"only {which} sets its digit, and " if component.major else "")
                    + f"each further use holds the same elements {length} times."
                )
        return flaws

    def layout(self) -> Layout:
        self.check_distribution()
        digits = [
            Digit(self.length(c), c.major - 1 if c.major and wins else None, self.step(c), self.title(c))
            for _, c, wins in self.uses()
        ]
        if 0 in self.shape and all(digit.size for digit in digits):
            raise LayoutError(
                f"X{self.shape.index(0)} has a component of length 0 that no P or Y uses. CK accepts that, "
                "but the tile is then empty and every register lies outside it; check the lengths"
            )
        split = len(digits) - len(self.ys)
        return Layout(
            shape=self.shape,
            dims=tuple(f"X{x}" for x in range(len(self.hs))),
            lanes=self.p_lengths[-1],
            thread_digits=tuple(digits[:split]),
            value_digits=tuple(digits[split:]),
            evidence=Level.VENDOR.value,
            warnings=tuple(self.flaws()),
            origin=self,
        )


def from_names(lists: Sequence[Named], ps: Iterable[Iterable[str]], ys: Iterable[str]) -> Encoding:
    """An encoding whose Ps and Ys name the entries that they take. `lists` is R and then each H."""
    place = {
        name: Component(major, minor) for major, row in enumerate(lists) for minor, name in enumerate(row)
    }
    rs, *hs = (tuple(row.values()) for row in lists)
    return Encoding(
        rs,
        tuple(hs),
        tuple(tuple(place[name] for name in p) for p in ps),
        tuple(place[name] for name in ys),
        {component: name for name, component in place.items()},
    )
