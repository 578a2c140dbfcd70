#!/usr/bin/env python3
"""Measures the proved fixes of a faial-rs binary on public code.

  real     of the real defects whose fix adds or moves a barrier, how many get a proved fix
  mutants  delete each barrier of each proved kernel in turn: is that noticed, and does --fix mend it

The manifest is datasets/suites/fixes.tsv for real, and another of the labelled suites there for mutants.
"""

import argparse
import csv
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, str]
Json = dict[str, Any]

SOURCE_SUFFIXES = {"", ".c", ".cc", ".cpp", ".cu", ".cuh", ".def", ".h", ".hpp", ".inc", ".inl"}
ADDED_BARRIER = re.compile(rb"^\+(?!\s*//).*(__syncthreads|__syncwarp|SYNC_WARPS|\bsync\()", re.MULTILINE)
BARRIER_CALL = re.compile(rb"__syncthreads\s*\(\s*\)")


@dataclass
class Bench:
    binary: Path
    repos: Path
    scratch: Path
    timeout: str

    def git(self, repo: str, *arguments: str, stdin: bytes = b"") -> bytes:
        folder = self.repos / repo.replace("/", "+")
        folder = folder / "repo" if (folder / "repo").is_dir() else folder
        environment = {**os.environ, "GIT_INDEX_FILE": str(self.scratch / "index")}
        command = ["git", "-C", str(folder), *arguments]
        done = subprocess.run(command, input=stdin, env=environment, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"git {' '.join(arguments)} failed in {folder}: {done.stderr.decode(errors='replace')}")
        return done.stdout

    def tree(self, repo: str, commit: str) -> Path:
        """A copy of the commit's source files, which may be edited."""
        target = self.scratch / commit
        if not target.exists():
            target.mkdir()
            names = self.git(repo, "ls-tree", "-rz", "--name-only", commit).split(b"\0")
            wanted = [name for name in names if name and Path(os.fsdecode(name)).suffix in SOURCE_SUFFIXES]
            self.git(repo, "read-tree", commit)
            self.git(repo, f"--work-tree={target}", "checkout-index", "-fz", "--stdin", stdin=b"\0".join(wanted))
        return target

    def run(self, tree: Path, row: Row, command: str, *options: str) -> subprocess.CompletedProcess[bytes]:
        given = shlex.split(row["args"])
        line = [str(self.binary), command, row["files"], *given, "--jobs", "1", "--timeout", self.timeout, *options]
        return subprocess.run(line, cwd=tree, capture_output=True, check=False)


def rows_of(manifest: Path) -> Iterator[Row]:
    """With the check apart from the other options, and with the commit that fixes a defect."""
    lines = (line for line in manifest.read_text().splitlines() if not line.startswith("#"))
    rows = {row["name"]: row for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)}
    for name, row in rows.items():
        args, _, check = row["args"].rpartition("--checks ")
        fixed = rows.get(name.removesuffix(":before") + ":after", {"commit": "-"})
        repo = "/".join(row["source"].split("/")[-2:])
        yield {**row, "args": args, "check": check, "repo": repo, "fixed_commit": fixed["commit"]}


def kernels_of(done: subprocess.CompletedProcess[bytes]) -> list[Json]:
    files = json.loads(done.stdout)["files"] if done.stdout else []
    return [kernel for file in files for kernel in file["kernels"]]


def alarms_of(kernels: list[Json]) -> list[Json]:
    return [alarm for kernel in kernels for alarm in kernel["alarms"]]


def is_proved(kernels: list[Json]) -> bool:
    return {verdict for kernel in kernels for verdict in kernel["verdicts"].values()} == {"proved"}


def real(bench: Bench, row: Row) -> Iterator[tuple[str, str]]:
    if row["fixed_commit"] == "-" or row["check"] not in ("race", "divergence"):
        return
    tree = bench.tree(row["repo"], row["commit"])
    options = ["--checks", "race,divergence", "--format", "json"]
    alarms = alarms_of(kernels_of(bench.run(tree, row, "check", *options)))
    paths = {row["files"]} | {os.path.normpath(place["path"]) for alarm in alarms for place in alarm["locations"]}
    inside = sorted(path for path in paths if not path.startswith(("/", "..")))
    diff = bench.git(row["repo"], "diff", row["commit"], row["fixed_commit"], "--", *inside)
    if not ADDED_BARRIER.search(diff):
        return
    lines = {int(line) for line in row["lines"].split(",")}
    meant = [alarm for alarm in alarms if any(place["line"] in lines for place in alarm["locations"])]
    fixes = [alarm["fix"] for alarm in meant if alarm["fix"]]
    if fixes:
        outcome = "fixed, kernel proved" if fixes[0]["proves_kernel"] else "fixed, other alarms remain"
        yield outcome, f"{row['name']}: {fixes[0]['summary']}"
    else:
        yield "NO FIX" if meant else "NO ALARM", row["name"]


def mutants(bench: Bench, row: Row) -> Iterator[tuple[str, str]]:
    tree = bench.tree(row["repo"], row["commit"])
    source = tree / row["files"]
    if not any(BARRIER_CALL.search(path.read_bytes()) for path in included(source)):
        return
    quietly = ["--no-fixes", "--no-safe-if", "--format", "json"]
    if not is_proved(kernels_of(bench.run(tree, row, "check", "--checks", "race,divergence", *quietly))):
        return
    kernels = kernels_of(bench.run(tree, row, "check", "--checks", "redundant-barrier", *quietly))
    places = [place for alarm in alarms_of(kernels) for place in alarm["locations"]]
    redundant = {((tree / place["path"]).resolve(), place["line"]) for place in places}
    originals = {path: path.read_bytes() for path in included(source)}
    protocol = bench.run(tree, row, "show", "--stage", "protocol").stdout
    for path, text in originals.items():
        for call in BARRIER_CALL.finditer(text):
            line = text.count(b"\n", 0, call.start()) + 1
            path.write_bytes(text[: call.start()] + re.sub(rb"\S", b" ", call[0]) + text[call.end() :])
            if bench.run(tree, row, "show", "--stage", "protocol").stdout != protocol:
                yield judge_mutant(bench, tree, row, (path, line) in redundant), f"{row['name']} {path.name}:{line}"
            for other, original in originals.items():
                other.write_bytes(original)


def judge_mutant(bench: Bench, tree: Path, row: Row, is_redundant: bool) -> str:
    done = bench.run(tree, row, "check", "--checks", "race,divergence", "--fix", "--format", "json")
    was_edited = re.search(rb"^fixed ", done.stderr, re.MULTILINE)
    if not is_proved(kernels_of(done)):
        return "NOT FIXED"
    if was_edited:
        return "fixed"
    # The simulator shares no reasoning with the prover, so it can catch a wrong proof.
    searched = bench.run(tree, row, "simulate", "--checks", "race", "--max-steps", "10000000", "--format", "json")
    if any(alarm["certainty"] == "confirmed" for alarm in alarms_of(kernels_of(searched))):
        return "WRONG PROOF"
    return "redundant" if is_redundant else "STILL PROVED"


def included(source: Path) -> list[Path]:
    """The file, and the headers that it includes by a relative path."""
    found = [source.resolve()]
    for path in found:
        for name in re.findall(rb'#\s*include\s*"([^"]+)"', path.read_bytes()):
            header = (path.parent / os.fsdecode(name)).resolve()
            if header.is_file() and header not in found:
                found.append(header)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["real", "mutants"])
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--repos", type=Path, required=True, help="folder of git repositories, each named owner+name")
    parser.add_argument("--bin", type=Path, default=Path("target/release/faial-rs"))
    parser.add_argument("--only", default="", help="regular expression over the rows' names")
    parser.add_argument("--timeout", default="30", help="seconds for each kernel")
    parser.add_argument("--min", type=float, default=0, help="percentage fixed that is needed to pass")
    options = parser.parse_args()
    for path in (options.manifest, options.bin):
        if not path.is_file():
            parser.error(f"there is no file {path}")

    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.bin.resolve(), options.repos, Path(scratch).resolve(), options.timeout)
        for row in rows_of(options.manifest):
            if re.search(options.only, row["name"]):
                for outcome, name in (real if options.mode == "real" else mutants)(bench, row):
                    counts[outcome] += 1
                    print(f"{outcome:27} {name}", flush=True)
    total = counts.total() - counts["redundant"]
    fixed = sum(count for outcome, count in counts.items() if outcome.startswith("fixed"))
    share = 100 * fixed / max(total, 1)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    print(f"{fixed} of {total} fixed ({share:.1f}%)")
    return int(share < options.min or counts["WRONG PROOF"] + counts["STILL PROVED"] > 0)


if __name__ == "__main__":
    sys.exit(main())
