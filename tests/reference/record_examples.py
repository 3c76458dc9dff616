"""Run the Confirm page's examples on this machine's card, and write their reports.

On a machine with an H100:  python tests/reference/record_examples.py static/confirm
"""

import sys
from pathlib import Path

from tilescope.app.pages.confirm.examples import examples
from tilescope.app.pages.confirm.plans import plan
from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes.runner import RUNNER, Job
from tilescope.layouts.probes.suite import new_seed
from tilescope.layouts.tracing.compilers.nvcc import target_of


def main(folder):
    card, seed = RUNNER.survey().card(0), new_seed()
    for example in examples().values():
        if example.form.tab != "suite":
            probes = plan(example.form, card.arch, seed).probes
            report = RUNNER.run(Job(probes, target_of(find_arch(card.arch)), card, seed))
            Path(folder, example.path.name).write_text(report.to_json())
            print(f"{example.title}: {report.verdict}")


if __name__ == "__main__":
    main(sys.argv[1])
