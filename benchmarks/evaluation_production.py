"""Counts how much production code is analysed: the listed files with their flags, and whole repositories with none."""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evaluation_page import Page, share, table
from evaluation_scans import Json, Row, Scan, Scanner, alarms_of, worst_verdict

LEAST_SHARE_WITH_NO_FLAGS = 0.9
COMMENT_OR_DIRECTIVE = re.compile(r"/\*.*?\*/|//[^\n]*|^\s*#(?:[^\n]*\\\n)*[^\n]*", re.DOTALL | re.MULTILINE)


def defined_kernels(source: str) -> list[str]:
    """Read from the text and not from the report, so that a kernel which the analysis overlooks still counts."""
    names = set()
    for head in re.findall(r"\b__global__\b([^{};]*)\{", COMMENT_OR_DIRECTIVE.sub("", source)):
        groups = 1
        while groups:
            head, groups = re.subn(r"\([^()]*\)", "@", head)
        names.update(re.findall(r"(\w+)\s*(?:<[^@]*>)?\s*@\s*$", head))
    return sorted(names)


@dataclass(frozen=True)
class Listed:
    """A kernel that one of the manifest's files defines. All that have its name there count as one."""

    row: Row
    path: str
    name: str

    def instances(self, scan: Scan) -> list[Json]:
        return [kernel for kernel in scan.kernels(self.row["name"], self.path) if kernel["name"] == self.name]

    def verdict(self, scan: Scan) -> str:
        return worst_verdict(self.instances(scan), "race")

    def preconditions(self, scan: Scan) -> list[tuple[str | None, Row]]:
        """For each unproved instance, a row that assumes its precondition. Nothing, unless each of them has one."""
        unproved = [kernel for kernel in self.instances(scan) if kernel["verdicts"]["race"] != "proved"]
        if not all(kernel["safe_if"] for kernel in unproved):
            return []
        return [(kernel["instance"], self._assuming(kernel["safe_if"])) for kernel in unproved]

    def _assuming(self, condition: str) -> Row:
        args = f"{self.row['args']} {shlex.join(['--kernel', self.name, f'--assume={condition}'])}"
        name = f"{self.row['name']}:{self.path} {self.name} if {condition}"
        return {**self.row, "name": name, "files": self.path, "args": args}


def scan_listed(scanner: Scanner) -> tuple[Scan, list[Listed]]:
    rows = scanner.rows("production")
    scan = scanner.scan("production", rows)
    return scan, [kernel for row in rows for kernel in listed_in(row, scan)]


def listed_in(row: Row, scan: Scan) -> Iterator[Listed]:
    snapshot = scan.snapshot(row["commit"])
    for file in sorted(snapshot.glob(row["files"])):
        for name in defined_kernels(file.read_text("latin-1")):
            yield Listed(row, str(file.relative_to(snapshot)), name)


def proved_under_preconditions(scanner: Scanner, scan: Scan, listed: Sequence[Listed]) -> list[Listed]:
    """An inferred precondition counts only if the kernel is proved when a user passes it as `--assume`."""
    claims = [(kernel, preconditions) for kernel in listed if (preconditions := kernel.preconditions(scan))]
    if not claims:
        return []
    rows = {row["name"]: row for _, preconditions in claims for _, row in preconditions}
    again = scanner.scan("preconditions", list(rows.values()))

    def is_proved(instance: str | None, row: Row) -> bool:
        kernels = again.kernels(row["name"], row["files"])
        return any(kernel["instance"] == instance and kernel["verdicts"]["race"] == "proved" for kernel in kernels)

    return [kernel for kernel, preconditions in claims if all(is_proved(*each) for each in preconditions)]


def with_total(counts: Mapping[str, Counter[str]]) -> list[tuple[str, Counter[str]]]:
    return [*((f"`{name}`", own) for name, own in counts.items()), ("all", sum(counts.values(), Counter()))]


def evaluate_listed(scanner: Scanner, page: Page) -> list[str]:
    """Returns the bars that are missed."""
    scan, listed = scan_listed(scanner)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for kernel in listed:
        verdict = kernel.verdict(scan)
        counts[kernel.row["name"]].update(
            kernels=1, analysed=int(verdict != "unknown"), proved=int(verdict == "proved")
        )
    for kernel in proved_under_preconditions(scanner, scan, listed):
        counts[kernel.row["name"]]["safe if"] += 1

    columns = ["analysed", "proved", "safe if"]
    rows = [[name, n["kernels"], *(share(n[key], n["kernels"]) for key in columns)] for name, n in with_total(counts)]
    alarms = alarms_of(instance for kernel in listed for instance in kernel.instances(scan))
    replayed = [alarm["replayed"] for alarm in alarms if alarm["certainty"] == "true"]
    timings = (record.get("timings", {}) for name in counts for record in scan.records(name))
    slowest = max(sum(stages.values()) for stages in timings)
    remarks = f"{sum(replayed)} of {len(replayed)} `true` alarms were replayed. The slowest file took {slowest:.0f} s."
    page.replace("production", f"{table(['repository', 'kernels', *columns], rows)}\n{remarks}\n")
    return [] if all(replayed) else ["production: a true alarm was not replayed"]


def evaluate_whole(scanner: Scanner, page: Page) -> list[str]:
    """Returns the bars that are missed."""
    (flagged, listed), repositories = scan_listed(scanner), scanner.rows("repositories")
    whole = scanner.scan("repositories", repositories)
    counts = {row["name"]: totals(list(whole.records(row["name"]))) for row in repositories}
    for kernel in listed:
        counts[kernel.row["name"]].update(
            listed=1, flagged=int(kernel.verdict(flagged) != "unknown"), bare=int(kernel.verdict(whole) != "unknown")
        )

    def cells(n: Counter[str]) -> list[object]:
        of_listed = [n["listed"], n["flagged"], share(n["bare"], n["flagged"])]
        return [*of_listed, *(f"{n[key]:,}" for key in ("files", "errors", "kernels")), share(n["CIDI"], n["kernels"])]

    head = ["repository", "listed kernels", "analysed with flags", "with none", "files", "errors", "kernels", "CIDI"]
    named = with_total(counts)
    theirs = ["FaialAA, on its own set", *"-----", "2,770", "59.5%"]
    page.replace("repositories", table(head, [*([name, *cells(n)] for name, n in named), theirs]))
    _, total = named[-1]
    if total["bare"] < LEAST_SHARE_WITH_NO_FLAGS * total["flagged"]:
        return [f"repositories: with no flags, under {LEAST_SHARE_WITH_NO_FLAGS:.0%} as many kernels are analysed"]
    return []


def totals(records: Sequence[Json]) -> Counter[str]:
    """A definition counts once, however many files include or instantiate it."""
    classes: dict[tuple[str, int, str], set[str | None]] = defaultdict(set)
    for kernel in (kernel for record in records for kernel in record["kernels"]):
        place = kernel["location"]
        classes[os.path.normpath(place["path"]), place["line"], kernel["name"]].add(kernel["approximation"])
    return Counter(
        files=sum(bool(record["path"]) for record in records),
        errors=sum(bool(record["error"]) for record in records),
        kernels=len(classes),
        CIDI=sum(found - {None} == {"CIDI"} for found in classes.values()),
    )
