"""Scans the public suites, and rewrites the figures of docs/evaluation.md.

Exit status: 1 for a wrong proof, a false alarm or a missed bar, which the page then shows; 2 if a scan failed.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import evaluation_labelled
import evaluation_production
from evaluation_page import Page
from evaluation_scans import EvaluationError, Scanner

ROOT = Path(__file__).resolve().parents[1]
SUITES: dict[str, Callable[[Scanner, Page], list[str]]] = {
    **{suite: partial(evaluation_labelled.evaluate, suite) for suite in evaluation_labelled.TITLES},
    "production": evaluation_production.evaluate_listed,
    "repositories": evaluation_production.evaluate_whole,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the scans go; those that are there are resumed")
    parser.add_argument("--only", nargs="+", choices=SUITES, metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--repos", type=Path, help="use the git repositories here, named owner+name or owner+name/repo")
    default = os.environ.get("FAIAL_RS") or str(ROOT / "target" / "release" / "faial-rs")
    parser.add_argument("--bin", default=default, help="the program; by default $FAIAL_RS, or the release build")
    parser.add_argument("--jobs", help="as for `faial-rs scan`")
    parser.add_argument("--dask", metavar="ADDRESS", help="as for `faial-rs scan`")
    parser.add_argument("--retry", action="store_true", help="as for `faial-rs scan`")
    parser.add_argument("--manifests", type=Path, default=ROOT / "datasets" / "suites", help="their folder")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "evaluation.md", help="the page to rewrite")
    return parser.parse_args()


def main() -> int:
    given = parse_arguments()
    options = [f"--{name}={value}" for name, value in (("jobs", given.jobs), ("dask", given.dask)) if value]
    options += ["--retry"] if given.retry else []
    scanner, page = Scanner(given.bin, options, given.manifests, given.folder, given.repos), Page(given.page)
    try:
        faults = [fault for suite in given.only or SUITES for fault in SUITES[suite](scanner, page)]
    except (EvaluationError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
