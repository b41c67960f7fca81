"""Time every feature, beside its peer where it has one, and print the figures as Markdown tables."""

import argparse
import os
import secrets
from importlib import import_module
from pathlib import Path

from benchmarks.releases import RELEASE

SUITES = (
    *("features", "games", "checks", "simulation", "worst_case", "regions", "bandit", "files"),
    *("tightness", "grids", "traps", "floors", "large_traps", "reach", "counts", "unknowns", "named_laws", "probing"),
    *("confirmation", "reports", "verifier_memory"),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"some of {', '.join(SUITES)}; all by default")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a fresh one by default")
    parser.add_argument("--release", type=Path, metavar="FOLDER", help="a checkout of 0.1.0, to time beside this one")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}")
    if options.release:
        if not (options.release / "certeq" / "__main__.py").is_file():
            parser.error(f"{options.release} is not a checkout of certeq")
        os.environ[RELEASE] = str(options.release.resolve())
    # Peers use one core, and so does certeq, except where a table says otherwise.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print(f"Seed {options.seed}.")
    for name in options.suites or SUITES:
        suite = import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n{suite.__doc__.strip()}")
        suite.main(options.seed)
