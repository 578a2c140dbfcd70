"""Measures where the time goes on the production suite, with the default checks.

Exit status: 1 if a bar is missed; 2 if the scan failed.
"""

import argparse
import os
import sys
from collections import defaultdict
from pathlib import Path

from evaluation_page import table
from evaluation_scans import EvaluationError, Scanner

ROOT = Path(__file__).resolve().parents[1]
TO_A_VERDICT = ("launches", "proof", "replay")
ANSWERS = ("preconditions", "fixes")
# Over the parse.
MOST_TO_A_VERDICT = 1
MOST_WITH_ANSWERS = 3
QUICK_SECONDS = 2
LEAST_SHARE_QUICK = 0.99


def measure(scanner: Scanner) -> tuple[dict[str, float], list[float]]:
    """The seconds in each stage, and those of each kernel."""
    rows = [{**row, "args": row["args"].replace("--checks race", "")} for row in scanner.rows("production")]
    scan = scanner.scan("stages", rows)
    records = [record for row in rows for record in scan.records(row["name"])]
    kernels = [kernel.get("timings", {}) for record in records for kernel in record["kernels"]]
    stages: dict[str, float] = defaultdict(float)
    for timings in [*(record.get("timings", {}) for record in records), *kernels]:
        for stage, seconds in timings.items():
            stages[stage] += seconds
    return stages, [sum(timings.values()) for timings in kernels]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the scan goes, as for evaluation.py")
    parser.add_argument("--repos", type=Path, help="as for evaluation.py")
    parser.add_argument("--bin", default=os.environ.get("FAIAL_RS") or str(ROOT / "target/release/faial-rs"))
    given = parser.parse_args()
    try:
        stages, kernels = measure(Scanner(given.bin, [], ROOT / "datasets" / "suites", given.folder, given.repos))
    except (EvaluationError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    names = ["parse", *TO_A_VERDICT, *ANSWERS]
    print(table(names, [[f"{stages[name]:.0f} s" for name in names]]))
    verdict, answers = (sum(stages[name] for name in part) / stages["parse"] for part in (TO_A_VERDICT, ANSWERS))
    quick = sum(seconds < QUICK_SECONDS for seconds in kernels) / len(kernels)
    print(f"After the parse: {verdict:.2f} times its time, and {verdict + answers:.2f} with preconditions and fixes.")
    print(f"{quick:.1%} of {len(kernels):,} kernels and instances take under {QUICK_SECONDS} s.")
    return int(verdict > MOST_TO_A_VERDICT or verdict + answers > MOST_WITH_ANSWERS or quick < LEAST_SHARE_QUICK)


if __name__ == "__main__":
    sys.exit(main())
