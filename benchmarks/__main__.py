"""`python -m benchmarks [SECTION...]` prints one table."""

import compileall
import sys
from importlib import import_module

from benchmarks.measure import ROOT

SECTIONS = (
    "descent",
    "fits",
    "commands",
    "report",
    "shapes",
    "competitions",
    "large",
    "playground",
    "growth",
    "quality",
)


def main() -> None:
    chosen = sys.argv[1:] or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        sys.exit(f"no section {', '.join(unknown)}. Choose from: {', '.join(SECTIONS)}")
    compileall.compile_dir(ROOT / "pipeline", quiet=1)  # as pip has done for the peers
    print("| Work | Ours | Peer | Result | Target | Met |\n|---|---|---|---|---|---|")
    for section in chosen:
        for row in import_module(f"benchmarks.{section}").rows():
            print(row, flush=True)


main()
