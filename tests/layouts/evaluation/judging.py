"""Judge tilescope's answers for generated programs by those of CPython and g++.

    python tests/layouts/evaluation/judging.py python 20000
    python tests/layouts/evaluation/judging.py cpp 20000 [FIRST_SEED]

It prints each program that gets a wrong answer or a stray exception, and then the counts.
"""

import sys
import traceback
from collections import Counter
from itertools import count, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
import cpp_programs
import python_programs

import tilescope as ts

LANGUAGES = {"python": python_programs, "cpp": cpp_programs}
FAULTS = ("wrong", "crashed")


def verdict(text, read, truths):
    """`truths` has several values if the layout is made several times, and then no one answer is right."""
    try:
        answer, notes = read(text)
    except ts.MissingSymbols as missing:
        return "asked", str(missing)
    except ts.LayoutError as error:
        return "refused", error.problem
    except Exception:
        return "crashed", traceback.format_exc(-3)
    if {answer} == truths:
        return "answered", ""
    # The hidden NEXT looks like any constant, and changes a variable. The answer must say that it assumes otherwise.
    if any("NEXT" in note and "assumed" in note for note in notes):
        return "assumed", ""
    return "wrong", f"{answer}, and not {truths}"


def judged(language, seeds):
    """Each program's verdict, whether it is a tricky one, and what to show of it."""
    for text, is_tricky, read, truths in LANGUAGES[language].cases(seeds):
        outcome, detail = verdict(text, read, truths)
        yield outcome, is_tricky, f"{text}\n=> {outcome}: {detail}\n"


def main(language, total, first=0):
    counts, ordinary = Counter(), Counter()
    step = cpp_programs.BATCH
    batches = (judged(language, range(start, start + step)) for start in count(first, step))
    for outcome, is_tricky, shown in islice((case for batch in batches for case in batch), total):
        counts[outcome] += 1
        ordinary.update([] if is_tricky else [outcome])
        if outcome in FAULTS:
            print(shown, flush=True)
    print(f"all: {dict(counts)}\nordinary programs alone: {dict(ordinary)}")
    return any(counts[fault] for fault in FAULTS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
