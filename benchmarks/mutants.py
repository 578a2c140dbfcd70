"""Hunts for wrong proofs: puts one slip at a time into the proved kernels of the public suites, and checks them again.

A mutant that is still proved goes to the simulator's search, which shares no reasoning with the prover. A `true` alarm
must have been replayed. Exit status: 1 if either disagrees, or the program fails; 2 if a scan failed.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evaluation_page import table
from evaluation_scans import EvaluationError, Json, Row, Scanner, alarms_of, worst_verdict

ROOT = Path(__file__).resolve().parents[1]
SUITES = ("cav14", "faial-examples", "gklee", "gpuverify-tests", "scor")
OUTCOMES = ("true", "confirmed", "potential", "unknown", "proved", "WRONG PROOF", "NOT REPLAYED", "FAILED")
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
GUARD = r"\b(?:if|for|while)\s*\([^{}\n]*?[^<>\-=!]"
WIDER = {"<": "<=", ">": ">=", "==": "<="}

SLIPS: dict[str, tuple[str, Callable[[re.Match[str]], str]]] = {
    "drop a barrier": (r"\b__sync(?:threads|warp)\s*\([^()]*\)", lambda _: "(void)0"),
    "shift an index": (r"(?<=[\w\]])\[([^\[\]\n]*[a-z][^\[\]\n]*)\]", lambda found: f"[({found[1]}) + 1]"),
    "widen a guard": (rf"({GUARD})(<|>|==)(?![<>=])", lambda found: found[1] + WIDER[found[2]]),
    "make an atomic plain": (r"\batomic\w+\s*\(([^,;]+),", lambda found: f"(*({found[1]}) += "),
}


@dataclass(frozen=True)
class Mutant:
    row: Row
    snapshot: Path
    slip: str
    line: int
    text: str


def slips_in(text: str, slip: str) -> Iterator[tuple[int, str]]:
    """The line and the text of each mutant."""
    pattern, replace = SLIPS[slip]
    code = COMMENT.sub(lambda comment: re.sub(r"\S", " ", comment[0]), text)
    for found in re.finditer(pattern, code):
        yield code.count("\n", 0, found.start()) + 1, text[: found.start()] + replace(found) + text[found.end() :]


def check_of(row: Row) -> str:
    return row["args"].rpartition("--checks ")[2]


def mutants_of(scanner: Scanner, suite: str, most: int, seed: int) -> Iterator[Mutant]:
    rows = scanner.rows(suite)
    scan = scanner.scan(suite, rows)
    for row in rows:
        if worst_verdict(scan.kernels(row["name"], row["files"]), check_of(row)) == "proved":
            snapshot = scan.snapshot(row["commit"])
            text = (snapshot / row["files"]).read_text("latin-1")
            for slip in SLIPS:
                found = list(slips_in(text, slip))
                chosen = random.Random(f"{seed} {row['name']} {slip}").sample(found, min(most, len(found)))
                yield from (Mutant(row, snapshot, slip, *each) for each in chosen)


def kernels_of(program: str, mutant: Mutant, path: Path, *command: str) -> list[Json]:
    words = [*shlex.split(mutant.row["args"]), "--no-fixes", "--no-safe-if", "--jobs=1", "--format=json"]
    done = subprocess.run([program, *command, path, *words], cwd=mutant.snapshot, capture_output=True, check=False)
    if done.returncode not in range(4) or re.search(rb"internal error|crashed|was stopped", done.stdout + done.stderr):
        raise EvaluationError(done.stderr.decode(errors="replace"))
    return [kernel for file in json.loads(done.stdout)["files"] for kernel in file["kernels"]] if done.stdout else []


def outcome_of(run: Callable[..., list[Json]], check: str) -> str:
    kernels = run("check")
    if any(alarm["certainty"] == "true" and not alarm["replayed"] for alarm in alarms_of(kernels)):
        return "NOT REPLAYED"
    verdict = worst_verdict(kernels, check)
    if verdict == "proved" and worst_verdict(run("simulate", "--max-steps=5000000"), check) == "confirmed":
        return "WRONG PROOF"
    return verdict


def judge(program: str, number: int, mutant: Mutant) -> str:
    """The mutant lies beside its original, for the headers. It is hidden from scans, and stays if it shows a fault."""
    path = (mutant.snapshot / mutant.row["files"]).with_name(f".mutant{number}.cu")
    path.write_text(mutant.text, "latin-1")
    try:
        outcome = outcome_of(partial(kernels_of, program, mutant, path), check_of(mutant.row))
    except EvaluationError:
        outcome = "FAILED"
    if outcome.isupper():
        print(f"{outcome}: {mutant.slip} at {path}:{mutant.line}, with {mutant.row['args']}", flush=True)
    else:
        path.unlink()
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="of the suites' scans, as for evaluation.py")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES, metavar="SUITE")
    parser.add_argument("--repos", type=Path, help="as for evaluation.py")
    parser.add_argument("--bin", default=os.environ.get("FAIAL_RS") or ROOT / "target/release/faial-rs", type=Path)
    parser.add_argument("--most", type=int, default=2, help="mutants of one kind in a file (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="chooses among them")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    program = str(given.bin.resolve())
    scanner = Scanner(program, [], ROOT / "datasets" / "suites", given.folder.resolve(), given.repos)
    try:
        mutants = [mutant for suite in given.only for mutant in mutants_of(scanner, suite, given.most, given.seed)]
    except (EvaluationError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    with ThreadPoolExecutor(given.jobs) as pool:
        outcomes = list(pool.map(partial(judge, program), range(len(mutants)), mutants))
    counts = Counter(zip((mutant.slip for mutant in mutants), outcomes, strict=True))
    print(table(["slip", *OUTCOMES], [[slip, *(counts[slip, outcome] for outcome in OUTCOMES)] for slip in SLIPS]))
    return int(any(map(str.isupper, outcomes)))


if __name__ == "__main__":
    sys.exit(main())
