"""Watch the dashboard's memory over many pastes, each with words that it has never seen."""

import argparse
import sys
from pathlib import Path

from benchmarks.measuring import machine, print_table, verdict
from benchmarks.server import serving
from benchmarks.texts import essay
from nli_core import L1LensError, Run, load_run
from nli_core.system.paths import SHIPPED_RUN

_READINGS = 10
_NEW_WORDS = 20
_MOST_GROWTH = 30e6
"""In bytes, from the lowest reading to the last. Everything has loaded before the first reading."""


def _read_memory_while_pasting(run: Run, n_pastes: int) -> dict[int, int]:
    """Paste into one session. Return the server's bytes of memory, by the pastes made so far."""
    pastes_per_reading = max(n_pastes // _READINGS, 1)
    readings = {}
    with serving(run.path.parent) as server, server.visit("essay", run=run.name) as visitor:
        visitor.open()
        for number in range(1, pastes_per_reading * _READINGS + 1):
            visitor.paste(essay(number, _NEW_WORDS))
            if number % pastes_per_reading == 0:
                readings[number] = server.private_memory()
                print(f"{number} pastes: {readings[number] / 1e6:.0f} MB", file=sys.stderr)
    return readings


def main() -> int:
    """Print the readings. The exit status is 1 if memory grows."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pastes", description=__doc__)
    parser.add_argument("--pastes", type=int, default=1000, help="how many texts to paste")
    parser.add_argument("--run", type=Path, default=SHIPPED_RUN, help="the run that scores")
    args = parser.parse_args()
    try:
        run = load_run(args.run)
    except L1LensError as error:
        parser.exit(2, f"{error}\n")
    print(machine(), flush=True)
    readings = _read_memory_while_pasting(run, args.pastes)
    rows = [[number, f"{n_bytes / 1e6:.0f}"] for number, n_bytes in readings.items()]
    print_table(["Pastes", "Server (MB)"], rows)
    memory = list(readings.values())
    growth = memory[-1] - min(memory)
    met = growth <= _MOST_GROWTH
    print(f"Growth {growth / 1e6:+.0f} MB: {verdict(met)}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
