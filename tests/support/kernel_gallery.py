"""Writes the reports of the Kernel page's gallery: PYTHONPATH=tests python -m support.kernel_gallery [NAME...]"""

import sys

from tilescope.app.pages.kernel.checking import check
from tilescope.app.pages.kernel.gallery import examples


def fresh_report(example):
    checked = check(example.state, may_compile=True)
    if checked.problem:
        raise checked.problem
    return checked.report + "\n"


if __name__ == "__main__":
    for example in examples().values():
        if example.path.stem in sys.argv[1:] or not sys.argv[1:]:
            example.path.write_text(fresh_report(example), "utf-8")
            print(example.path)
