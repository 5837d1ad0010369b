"""Time the solver, RFE, feature extraction and scoring against their usual alternatives.

The work is on KUPA-KEYS, and each side has one thread.
"""

import argparse
import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import elimination, extraction, scoring, solver
from benchmarks.measuring import Result, chosen_parts, machine, report
from nli_core.errors import L1LensError
from nli_core.system.paths import SHIPPED_RUN

_PARTS = ("solver", "rfe", "extraction", "scoring")


def main() -> int:
    """Measure the chosen parts. The exit status is 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)} (default: all)")
    parser.add_argument("--full", action="store_true", help="RFE on all essays, not one in four")
    parser.add_argument("--run", type=Path, default=SHIPPED_RUN, help="the run that scores")
    args = parser.parse_args()
    parts = chosen_parts(parser, args.parts, _PARTS)
    measures: dict[str, Callable[[], Iterable[Result]]] = {
        "solver": solver.measure,
        "rfe": partial(elimination.measure, one_essay_in=1 if args.full else 4),
        "extraction": extraction.measure,
        "scoring": partial(scoring.measure, args.run),
    }

    print(machine(), flush=True)
    try:
        with threadpool_limits(1):
            results = chain.from_iterable(measures[part]() for part in parts)
            return report(results)
    except L1LensError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    sys.exit(main())
