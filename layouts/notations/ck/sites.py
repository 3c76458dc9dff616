"""Find the layouts in a program by their form alone, and give each a name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ...evaluation.program import Program
from ...syntax.statements import (
    Declaration,
    Expression,
    Function,
    Placed,
    Record,
    Return,
    Statement,
    Variable,
)
from ...syntax.tokens import Span, Tokens, is_name
from .gemm.words import GEMM_TYPE, OPERAND_MEMBERS
from .library import CARRIERS, ENCODING, MAKERS, OPERATIONS, PATTERNS
from .objects import PATTERN_CALLS

# What an encoding may be wrapped in and still be the same layout.
_WRAPPERS = frozenset(
    ("make_static_tile_distribution", "decltype", "remove_cvref_t", "make_static_distributed_tensor")
)
_KEEPS = frozenset(
    ("at", "get", "type", "DstrEncode", "get_tile_distribution", "get_static_tile_distribution_encoding")
)
KEEPING = frozenset((*_WRAPPERS, *_KEEPS, *MAKERS, *CARRIERS))
_ROUNDS = 64  # How long a chain of names may be, each of which builds on the last.
_NAMESPACES = frozenset(("ck_tile", "ck", "wrapper", "std"))
_SKIPPED = frozenset(("typename", "template", "const", "::"))


@dataclass(eq=False)
class Site:
    """A place to evaluate: a written encoding, or a statement that builds on others."""

    span: Span
    holders: tuple[Declaration, ...]  # The declarations around it, outermost first.
    statement: Statement | None
    written: bool
    alone: bool = True  # It is the whole value of its innermost holder.
    is_bare: bool = False  # It has no holder, and is the whole value of its statement.

    @property
    def qualified(self) -> str:
        return "::".join(("", *self.holders[0].namespace, *(holder.name for holder in self.holders)))


class Sites:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._tokens = program.tokens
        self._makers = set(MAKERS) | set(PATTERN_CALLS) | set(PATTERNS)
        # GEMM types are mentioned all over real kernels, so they are listed only where nothing else is.
        self._gemms: set[str] = set()
        if self._tokens.places.keys().isdisjoint(self._makers):
            self._gemms = set(filter(GEMM_TYPE.match, self._tokens.places))
            self._makers |= self._gemms | OPERAND_MEMBERS

    def mentioning(self, words: Iterable[str]) -> list[Placed]:
        """The statements that hold any of some words."""
        return self._program.statements_at(self._tokens.positions(words))

    @cached_property
    def written(self) -> list[Site]:
        """Each written encoding and each use of a pattern, in the order of the text."""
        spans = self._gemm_spans() if self._gemms else self._written_spans()
        sites, statements, passed = [], self._program.statements_at([span.start for span in spans]), 0
        for span in spans:
            while passed < len(statements) and statements[passed][0].span.start <= span.start:
                passed += 1
            inner = (statements[i] for i in range(passed - 1, -1, -1) if span.start in statements[i][0].span)
            statement, holders, branched = next(inner, (None, (), False))
            value = _value_of(statement)
            before = self._tokens.words[value.start : span.start] if value else ["?"]
            wrapped = all(
                word in _WRAPPERS or word in _NAMESPACES or word in ("(", "<", ">", *_SKIPPED)
                for word in before[:40]
            )
            wrapped |= isinstance(statement, Record) and span.start in statement.bases
            sites.append(Site(span, holders, statement, True, wrapped and not branched))
        shared = Counter(site.holders[-1] for site in sites if site.holders)
        for site in sites:
            site.is_bare = site.alone and not site.holders
            site.alone &= bool(site.holders) and shared[site.holders[-1]] == 1
        return sites

    def _written_spans(self) -> list[Span]:
        tokens = self._tokens
        spans: list[Span] = []
        types: list[Span] = []
        for index in tokens.positions({ENCODING, *PATTERNS, *PATTERN_CALLS}):
            word = tokens[index]
            if word in PATTERN_CALLS:
                first = _start_of_name(tokens, index)
                if first < index and tokens[index + 1] == "(" and self._is_pattern(Span(first, index)):
                    spans.append(Span(first, tokens.after(index + 1)))
            elif tokens[index + 1] == "<" and tokens[index - 1] not in ("struct", "class"):
                end = tokens.angle_end(index + 1, len(tokens))
                span = Span(index, len(tokens) if end is None else end + 1)
                (spans if word == ENCODING else types).append(span)
        # A pattern's type stands for its distribution only where nothing asks it for one.
        called = not types or bool(tokens.positions(PATTERN_CALLS))
        return sorted(spans if called else spans + types, key=lambda span: span.start)

    def _gemm_spans(self) -> list[Span]:
        """Each use of a GEMM type, with the operand that is taken from it there."""
        tokens, spans = self._tokens, [Span(0)]
        for index in tokens.positions(self._gemms):
            declared = tokens[index - 1] in ("struct", "class", "using") and tokens[index + 1]
            if declared or index < spans[-1].stop:
                continue
            end = index
            if tokens[index + 1] == "<":
                end = tokens.angle_end(index + 1, len(tokens)) or len(tokens) - 1
            takes_operand = tokens[end + 1] == "::" and tokens[end + 2][1:5] == "Warp"
            spans.append(Span(index, end + (3 if takes_operand else 1)))
        return spans[1:]

    @cached_property
    def _pattern_names(self) -> set[str]:
        names = set(PATTERNS)
        for _ in range(_ROUNDS):
            variables = (found for found, *_ in self.mentioning(names) if isinstance(found, Variable))
            new = {found.name for found in variables if found.value and self._head(found.value)[0] in names}
            if new <= names:
                break
            names |= new
        return names

    def _is_pattern(self, qualifier: Span) -> bool:
        return any(self._tokens[index] in self._pattern_names for index in qualifier)

    def _head(self, span: Span) -> tuple[str, Span]:
        """The last name of the chain that an expression starts with, and what follows that name."""
        tokens, at, head = self._tokens, span.start, ("", span)
        while at < span.stop:
            word = tokens[at]
            if is_name(word) and word not in _SKIPPED and word not in _KEEPS:
                head = word, Span(at + 1, span.stop)
            elif word == "<":
                at = tokens.angle_end(at, span.stop) or span.stop
            elif not is_name(word) and word not in ("::", ".", "(", "{", "["):
                return ("", span) if word != "?" else head
            at = tokens.after(at)
        return head

    def _is_layout(self, span: Span, known: set[str], depth: int = 0) -> bool:
        tokens = self._tokens
        if tokens[span.start] == "[":  # A lambda that is called at once.
            returns = (index + 1 for index in span if tokens[index] == "return")
            called = tokens[span.stop - 2] == "(" and depth < 4
            return called and any(
                self._is_layout(Span(at, tokens.find(";", Span(at, span.stop)) or at), known, depth + 1)
                for at in returns
            )
        word, rest = self._head(span)
        if word in self._makers or word in known:
            return True
        passes_on = word in _WRAPPERS or word in CARRIERS or word == "conditional_t"
        return passes_on and any(tokens[index] in known or tokens[index] in self._makers for index in rest)

    @cached_property
    def built(self) -> list[Site]:
        """Each variable, alias, function and bare expression whose value is a layout."""
        found: dict[Statement, Site] = {}
        known: set[str] = set()
        fresh = self._makers
        for _ in range(_ROUNDS):
            before = set(known)
            for statement, holders, _branched in self.mentioning(fresh):
                value = _value_of(statement)
                if not value or statement in found or not self._is_layout(value, known):
                    continue
                if isinstance(statement, Return) and holders:
                    statement = holders[-1]
                elif not isinstance(statement, Variable) and holders:
                    continue
                found.setdefault(statement, Site(statement.span, holders, statement, False))
                known.update(holder.name for holder in holders[-1:])
            if not (fresh := known - before):
                break
        return sorted(found.values(), key=lambda site: site.span.start)

    @cached_property
    def derived(self) -> list[Site]:
        """The built layouts that are not just a written encoding under its own name."""
        same = {site.holders[-1] if site.holders else site.statement for site in self.written if site.alone}
        bare = {site.statement for site in self.written if not site.holders and self._starts_statement(site)}
        final = set(self.final)
        return [
            site
            for site in self.built
            if site.statement not in same and site.statement not in bare and not self._names_a_type(site)
            if site in final
            or len(site.holders) < 2
            or isinstance(site.statement, Function)
            or self._operates(site)
        ]

    def _starts_statement(self, site: Site) -> bool:
        before = self._tokens.words[site.statement.span.start : site.span.start] if site.statement else ["?"]
        return all(word in _NAMESPACES or word in _SKIPPED for word in before)

    def _names_a_type(self, site: Site) -> bool:
        """Whether it is only an alias of a pattern. The call that makes its distribution is listed."""
        value = _value_of(site.statement)
        if not isinstance(site.statement, Variable) or not value:
            return False
        return self._head(value)[0] in self._pattern_names

    def _operates(self, site: Site) -> bool:
        return not OPERATIONS.keys().isdisjoint(self._tokens.within(site.span))

    @cached_property
    def final(self) -> list[Site]:
        """The layouts that nothing else in the text builds on."""
        statements = {site.statement for site in self.built}
        returns = [site for site in self.built if isinstance(site.statement, Return)]
        outer = [site for site in self.built if not statements.intersection(site.holders[:-1])]
        loose = [
            s
            for s in self.written
            if s.statement not in statements and not statements.intersection(s.holders)
        ]
        if returns:  # A function's body without its head: all its returns are one layout.
            outer = [
                returns[0],
                *(site for site in outer if site.holders and not isinstance(site.holders[0], Variable)),
            ]
        candidates = outer + loose
        if len(candidates) < 2:
            return candidates
        users: dict[str, set[Site]] = {}
        for site in outer:
            span = self._program.top.span if site in returns else site.span
            own = site.holders[-1].name if site.holders else ""
            for word in set(self._tokens.within(span)) - {own}:
                users.setdefault(word, set()).add(site)
        last = [s for s in candidates if s.written or not (s.holders and users.get(s.holders[-1].name))]
        return sorted(last or candidates, key=lambda site: site.span.start)


def _value_of(statement: Statement | None) -> Span | None:
    if isinstance(statement, Variable):
        return statement.value or statement.type
    if isinstance(statement, Return):
        return statement.value
    return statement.span if isinstance(statement, Expression) else None


def _start_of_name(tokens: Tokens, index: int) -> int:
    """Where the qualified name that ends at `index` begins."""
    while True:
        at = index - 1 - (tokens[index - 1] == "template")
        if tokens[at] not in ("::", "."):
            return index
        at -= 3 if tokens[at - 1] == "}" else 1
        depth = 0
        while at > 0 and (depth or tokens[at] == ">") and tokens[at] != ";":
            depth += (tokens[at] == ">") - (tokens[at] == "<")
            at -= 1
        if not is_name(tokens[at]):
            return index
        index = at
