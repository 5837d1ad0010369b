"""Time the waits that users feel, each beside a reference that is timed on the same machine."""

import argparse
import compileall
import sys
from itertools import chain
from pathlib import Path

import nli_core
from benchmarks import command_waits, dashboard_waits
from benchmarks.measuring import chosen_parts, machine, report
from nli_core.system.paths import DASHBOARD_SCRIPT, SHIPPED_RUN

_PARTS = {
    "help": command_waits.help_page,
    "score": command_waits.score,
    "paste": dashboard_waits.paste,
    "first": dashboard_waits.first_paste,
    "worst": dashboard_waits.worst_text,
    "class": dashboard_waits.classroom,
    "confidence": dashboard_waits.confidence,
    "refusal": command_waits.refusal,
}


def main() -> int:
    """Measure the chosen parts. The exit status is 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.waits", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)} (default: all)")
    parser.add_argument("--run", type=Path, default=SHIPPED_RUN, help="the run that scores")
    parser.add_argument("--rounds", type=int, default=3, help="repeats of the quick parts")
    args = parser.parse_args()
    parts = chosen_parts(parser, args.parts, _PARTS)
    if args.rounds < 1:
        parser.error("--rounds must be at least 1.")
    for folder in (Path(nli_core.__file__).parent, DASHBOARD_SCRIPT.parent):
        compileall.compile_dir(folder, quiet=1)  # The references' libraries are compiled too.
    print(machine(), flush=True)
    try:
        run = nli_core.load_run(args.run)
        results = chain.from_iterable(_PARTS[part](run, args.rounds) for part in parts)
        return report(results)
    except nli_core.L1LensError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    sys.exit(main())
