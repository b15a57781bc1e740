"""`python -m benchmarks [SECTION...]` prints one table."""

import sys
from importlib import import_module

SECTIONS = ("descent", "fits", "commands", "large", "growth", "quality")


def main() -> None:
    chosen = sys.argv[1:] or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        sys.exit(f"no section {', '.join(unknown)}. Choose from: {', '.join(SECTIONS)}")
    print("| Work | Ours | Peer | Result | Target | Met |\n|---|---|---|---|---|---|")
    for section in chosen:
        for row in import_module(f"benchmarks.{section}").rows():
            print(row, flush=True)


main()
