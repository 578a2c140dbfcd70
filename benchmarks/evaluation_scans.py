"""Reads the manifests of the public suites, scans them, and reads the records."""

import csv
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, str]
Json: TypeAlias = dict[str, Any]

WORST_FIRST = ("true", "confirmed", "potential", "unknown", "proved")


class EvaluationError(Exception):
    """No figure can be trusted, so none is written."""


def worst_verdict(kernels: Iterable[Json], check: str) -> str:
    return min((str(kernel["verdicts"][check]) for kernel in kernels), key=WORST_FIRST.index, default="unknown")


def alarms_of(kernels: Iterable[Json]) -> list[Json]:
    return [alarm for kernel in kernels for alarm in kernel["alarms"]]


class Scan:
    """A finished one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with (folder / "results.jsonl").open("rb") as lines:
            self._records = {(record["source"], record["path"]): record for record in map(json.loads, lines)}

    def records(self, source: str) -> Iterator[Json]:
        return (record for record in self._records.values() if record["source"] == source)

    def kernels(self, source: str, path: str) -> list[Json]:
        record = self._records.get((source, path))
        if record and (original := record["same_as"]):
            return self.kernels(original["source"], original["path"])
        return list(record["kernels"]) if record else []

    def snapshot(self, commit: str) -> Path:
        """The copy of a commit's source files that the scan keeps."""
        for note in self.folder.glob(".sources/*/.git/commit"):
            if note.read_text() == commit:
                return note.parents[1]
        raise EvaluationError(f"{self.folder} has no copy of commit {commit}")


@dataclass(frozen=True)
class Scanner:
    program: str
    options: Sequence[str]
    manifests: Path
    folder: Path
    repos: Path | None

    def rows(self, suite: str) -> list[Row]:
        lines = (self.manifests / f"{suite}.tsv").read_text(encoding="utf-8").splitlines()
        table = (line for line in lines if not line.startswith("#"))
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))

    def scan(self, name: str, rows: Sequence[Row]) -> Scan:
        print(f"scanning {name}", file=sys.stderr, flush=True)
        manifest, output = self.folder / f"{name}.tsv", self.folder / name
        table = [list(rows[0]), *(list({**row, "source": self._place(row["source"])}.values()) for row in rows)]
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest.write_text("# version 1\n" + "".join("\t".join(cells) + "\n" for cells in table), encoding="utf-8")
        command = [self.program, "scan", str(manifest), "-o", str(output), *self.options]
        if status := subprocess.run(command, stdout=2, check=False).returncode:
            raise EvaluationError(f"the scan of {name} ended with status {status}")
        scan = Scan(output)
        for record in (record for row in rows for record in scan.records(row["name"])):
            if record["error"] and not record["path"]:
                raise EvaluationError(f"{record['source']}: {record['error']}")
        return scan

    def _place(self, url: str) -> str:
        if self.repos is None:
            return url
        named = self.repos.resolve() / "+".join(url.split("/")[-2:])
        if not named.is_dir():
            raise EvaluationError(f"there is no {named}, the copy of {url}")
        return str(named / "repo" if (named / "repo").is_dir() else named)
