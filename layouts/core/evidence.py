"""How we know that a map is right, and which maps the shipped hardware reports confirm."""

from __future__ import annotations

import hashlib
import json
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

REPORTS = Path(__file__).resolve().parents[2] / "static" / "reports"


class Level(StrEnum):
    """The kinds of evidence, strongest first. Each value is the start of a badge's text."""

    MEASURED = "measured"
    CONSISTENT = "consistent on hardware"
    RULE_MEASURED = "rule measured"
    RULE_CONSISTENT = "rule consistent on hardware"
    VENDOR = "matches the vendor's code"
    DOCUMENTED = "documented"
    ASSUMED = "assumed"
    DISPUTED = "disputed"


MEANINGS = {
    Level.MEASURED: "Read from the named card by a kernel.",
    Level.CONSISTENT: "A, B and D multiplied correctly together on the named card. "
    "That holds up to renumbering m, n and k.",
    Level.RULE_MEASURED: "Computed by a rule that was measured on the named card. This case was not run.",
    Level.RULE_CONSISTENT: "Built from an instruction whose A, B and D multiplied correctly together "
    "on the named card. This case was not run.",
    Level.VENDOR: "Equal to what the vendor's own code computes. Not run on a card.",
    Level.DOCUMENTED: "Written from the vendor's manual or source. Not run on a card.",
    Level.ASSUMED: "No source settles it; it follows a neighbouring case.",
    Level.DISPUTED: "The sources disagree.",
}
AS_CK, AS_CUTE, AS_TRITON = (f"{Level.VENDOR} ({code})" for code in ("Composable Kernel", "CuTe", "Triton"))
CK_VERSION = "CK's develop branch (rocm-libraries 0149199)"
FOLLOWS_CK = f"tilescope's built-in definition follows {CK_VERSION}."


class Claim(NamedTuple):
    """One map, as a report records it. A changed map has another digest, and so loses its badge."""

    subject: str  # An instruction's name, or a rule's.
    operand: str
    digest: str
    level: Level


def digest(table: ArrayLike) -> str:
    """A short name for a table of whole numbers: the same on every machine, whatever its dtype."""
    numbers = np.ascontiguousarray(table, dtype="<i4")
    shape = np.array([numbers.ndim, *numbers.shape], "<i4")
    return hashlib.sha256(shape.tobytes() + numbers.tobytes()).hexdigest()[:16]


def level_of(evidence: str) -> Level | None:
    """The level that a badge's text starts with."""
    return next((level for level in Level if evidence.lower().startswith(level)), None)


def by_rule(evidence: str) -> str:
    """For a result that did not run itself, and follows from a rule or a map with this evidence."""
    return f"rule {evidence}" if level_of(evidence) in (Level.MEASURED, Level.CONSISTENT) else evidence


@cache
def _shipped() -> dict[tuple[str, str], dict[str, str]]:
    """Badge texts by subject and operand, then by digest."""
    badges: dict[tuple[str, str], dict[str, str]] = {}
    for path in sorted(REPORTS.glob("*.json")):
        report = json.loads(path.read_bytes())
        card = report["card"]["name"]
        for result in report["results"]:
            for claim in result["maps"] if result["status"] == "passed" else ():
                level, text = claim["level"], f"{claim['level']} on {card}"
                if level == Level.CONSISTENT:
                    text = f"{level} ({card}), up to renumbering m, n and k"
                badges.setdefault((claim["subject"], claim["operand"]), {})[claim["digest"]] = text
    return badges


def badge(subject: str, operand: str, table: ArrayLike, otherwise: str) -> str:
    """The evidence for a map: what a shipped report found for this very table, else `otherwise`."""
    known = _shipped().get((subject, operand))
    return known.get(digest(table), otherwise) if known else otherwise
