"""Judges the suites whose rows have a label, and sets the results beside the papers'."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from evaluation_page import Page, share, table
from evaluation_scans import Json, Row, Scanner, alarms_of, worst_verdict

TITLES = {
    "cav14": "CAV'14 (`mc-imperial/GPUVerifyBenchmarks`)",
    "faial-examples": "Faial's examples (`elliotsayes/faial`)",
    "gpuverify-tests": "GPUVerify's tests (`mc-imperial/gpuverify`)",
    "gklee": "GKLEE's tests (`Geof23/GkleeTests`)",
    "scor": "ScoR (`csl-iisc/ScoR`)",
    "fixes": "real defects, before and after their fix",
}

CERTAIN = {"true", "confirmed"}
RIGHT_VERDICTS = {
    "none": {"proved"},
    "hard": {"proved", "potential"},
    "bug": CERTAIN,
    "data": {*CERTAIN, "potential"},
    "open": {*CERTAIN, "proved"},
    "fixed": {"proved"},
}
SAFE_LABELS = {"none", "hard"}
"""Without `fixed`: a fix removes one defect, and the kernel may have others."""


class Outcome(StrEnum):
    RIGHT = "right"
    IMPRECISE = "imprecise"
    UNKNOWN = "unknown"
    WRONG_PROOF = "wrong proof"
    FALSE_ALARM = "false alarm"


@dataclass(frozen=True)
class Result:
    row: Row
    kernels: Sequence[Json]

    @property
    def check(self) -> str:
        words = shlex.split(self.row["args"])
        return words[words.index("--checks") + 1]

    @property
    def verdict(self) -> str:
        return worst_verdict(self.kernels, self.check)

    @property
    def outcome(self) -> Outcome:
        label, verdict = self.row["expect"], self.verdict
        if verdict in RIGHT_VERDICTS[label]:
            return Outcome.RIGHT if self._points_at_the_defect() else Outcome.IMPRECISE
        if verdict == "proved":
            return Outcome.WRONG_PROOF
        if verdict in CERTAIN and label in SAFE_LABELS:
            return Outcome.FALSE_ALARM
        return Outcome.UNKNOWN if verdict == "unknown" else Outcome.IMPRECISE

    def _points_at_the_defect(self) -> bool:
        lines = {int(line) for line in re.findall(r"\d+", self.row.get("lines", ""))}
        places = (place for alarm in alarms_of(self.kernels) for place in alarm["locations"])
        return not lines or any(place["line"] in lines for place in places)


def evaluate(suite: str, scanner: Scanner, page: Page) -> list[str]:
    """Returns the wrong proofs and false alarms."""
    rows = scanner.rows(suite)
    scan = scanner.scan(suite, rows)
    results = [Result(row, scan.kernels(row["name"], row["files"])) for row in rows]
    misses = [result for result in results if result.outcome != Outcome.RIGHT]
    for miss in misses:
        print(f"{miss.outcome:12} {miss.row['name']}: labelled {miss.row['expect']}, verdict {miss.verdict}")

    page.replace_rows("suites", ["suite", *Outcome, "right, on bounds"], [summary(TITLES[suite], results)])
    if suite == "cav14":
        page.replace("cav14", beside_faialaa([result for result in results if result.row["name"].startswith("paper/")]))
    elif suite == "fixes":
        page.replace("fixes", by_origin(results))
    wrong = (miss for miss in misses if miss.outcome in (Outcome.WRONG_PROOF, Outcome.FALSE_ALARM))
    return [f"{suite}: {miss.outcome} on {miss.row['name']}" for miss in wrong]


def count(answers: Iterable[bool]) -> str:
    tally = Counter(answers)
    return f"{tally[True]} of {tally.total()}" if tally else "-"


def right(results: Iterable[Result]) -> str:
    return count(result.outcome == Outcome.RIGHT for result in results)


def summary(title: str, results: Sequence[Result]) -> list[object]:
    outcomes = Counter(result.outcome for result in results)
    others = (outcomes[outcome] for outcome in Outcome if outcome != Outcome.RIGHT)
    return [title, right(results), *others, right(result for result in results if result.check == "bounds")]


def beside_faialaa(results: Sequence[Result]) -> str:
    verdicts = Counter(result.verdict for result in results)
    exact = sum({kernel["approximation"] for kernel in result.kernels} == {"CIDI"} for result in results)
    racy = verdicts["true"] + verdicts["confirmed"]
    counts = [verdicts["proved"], verdicts["potential"], racy, verdicts["unknown"]]
    return table(
        ["tool", "kernels", "race-free", "potential", "racy", "unknown", "CIDI", "right"],
        [
            ["faial-rs", len(results), *counts, share(exact, len(results)), right(results)],
            ["FaialAA", 226, 212, 4, 10, 0, "74.8%", "-"],
        ],
    )


def by_origin(results: Sequence[Result]) -> str:
    origins = [
        ("faialaa", "the FaialAA paper", "FaialAA: both versions in 5 of 6"),
        ("simulee", "the Simulee paper's projects", "Simulee: finds 21 of its own 24"),
        ("modern", "other commits", "-"),
    ]
    by_name = {result.row["name"]: result for result in results}
    rows = []
    for origin, title, theirs in origins:
        before = [result for result in results if result.row["origin"] == origin and result.row["expect"] == "bug"]
        twins = ((result, result.row["name"].removesuffix("before") + "after") for result in before)
        pairs = [(result, by_name[twin]) for result, twin in twins if twin in by_name]
        both = count(buggy.outcome == fixed.outcome == Outcome.RIGHT for buggy, fixed in pairs)
        rows.append([title, right(before), right(fixed for _, fixed in pairs), both, theirs])
    return table(["defects from", "found before the fix", "proved after it", "both", "the paper's figure"], rows)
