"""For generated programs, every answer is CPython's or the compiler's. judging.py has the long run."""

import pytest
from judging import FAULTS, judged


@pytest.mark.parametrize("language", ["python", pytest.param("cpp", marks=pytest.mark.compiler)])
def test_every_answer_is_right_and_most_programs_are_answered(language):
    cases = list(judged(language, range(250)))
    faults = [shown for outcome, _, shown in cases if outcome in FAULTS]
    assert not faults, min(faults, key=len)
    ordinary = [outcome for outcome, is_tricky, _ in cases if not is_tricky]
    assert ordinary.count("answered") >= 0.9 * len(ordinary) > 50
    assert sum(outcome == "answered" for outcome, *_ in cases) >= 0.55 * len(cases)
