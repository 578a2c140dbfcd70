"""`benchmarks/evaluation.py`, on a git repository that the tests make."""

import re
import sys
from pathlib import Path

import pytest

from evaluation import SUITES
from evaluation_labelled import RIGHT_VERDICTS, TITLES, Outcome, Result
from evaluation_production import defined_kernels
from evaluation_scans import Scanner
from shell import ROOT, SAFE, run, without_barrier

URL = "https://git.invalid/owner/name"
FILES = {
    "safe.cu": SAFE,
    "racy.cu": without_barrier(SAFE),
    "src/copy.cu": SAFE,
    "src/rows.cu": """\
__global__ void fill(int* a, int width, int stride) {
  if (threadIdx.x < width) a[threadIdx.y * stride + threadIdx.x] = threadIdx.y;
}
#ifdef EXTRA
__global__ void flagged(int* a) { a[threadIdx.x] = 1; }
#endif
#if 0
__global__ void never(int* a) {}
#endif
""",
    "other/scatter.cu": "__global__ void scatter(int* a, const int* to) { a[to[threadIdx.x]] = threadIdx.x; }\n",
}


@pytest.fixture
def commit(project: Path) -> str:
    repository = project / "repos" / "owner+name"
    for name, text in FILES.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    git = ["git", "-C", str(repository), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Add kernels"]):
        run(*git, *words)
    Path("page.md").write_text((ROOT / "docs" / "evaluation.md").read_text())
    return run(*git, "rev-parse", "HEAD").stdout.strip()


def write_manifest(suite: str, commit: str, columns: list[str], *rows: list[str]) -> None:
    table = [["source", "commit", *columns], *([URL, commit, *row] for row in rows)]
    Path(f"{suite}.tsv").write_text("# version 1\n" + "".join("\t".join(row) + "\n" for row in table))


def evaluate(*suites: str, status: int = 0) -> str:
    places = ["--bin", "faial-rs", "--repos", "repos", "--manifests", ".", "--page", "page.md"]
    script = ROOT / "benchmarks" / "evaluation.py"
    return run(sys.executable, script, "scans", *places, "--only", *suites, status=status).stderr


def changed_lines() -> list[str]:
    before = (ROOT / "docs" / "evaluation.md").read_text().splitlines()
    return [line for line in Path("page.md").read_text().splitlines() if line not in before]


def test_one_suite_changes_one_row_and_a_wrong_proof_fails(commit: str) -> None:
    rows = [("safe", "safe.cu", "none"), ("racy", "racy.cu", "bug"), ("mislabelled", "src/copy.cu", "bug")]
    write_manifest("scor", commit, ["name", "files", "expect", "args"], *([*row, "--checks race"] for row in rows))
    assert "scor: wrong proof on mislabelled" in evaluate("scor", status=1)
    assert changed_lines() == [f"| {TITLES['scor']} | 2 of 3 | 0 | 0 | 1 | 0 | - |"]
    assert Path("page.md").read_text().count("\n") == (ROOT / "docs" / "evaluation.md").read_text().count("\n")
    assert "0 files to analyse" in evaluate("scor", status=1)


def test_a_defect_is_found_only_at_its_lines(commit: str) -> None:
    rows = [
        ("one:before", "racy.cu", "bug", "3,4"),
        ("one:after", "safe.cu", "fixed", "-"),
        ("two:before", "racy.cu", "bug", "1"),
        ("two:after", "safe.cu", "fixed", "-"),
    ]
    columns = ["name", "files", "expect", "lines", "origin", "args"]
    write_manifest("fixes", commit, columns, *([*row, "faialaa", "--checks race"] for row in rows))
    evaluate("fixes")
    assert "| the FaialAA paper | 1 of 2 | 2 of 2 | 1 of 2 | FaialAA: both versions in 5 of 6 |" in changed_lines()


def test_production_code_with_flags_and_without(commit: str) -> None:
    write_manifest("production", commit, ["name", "files", "args"], ["ours", "src/*.cu", "-D EXTRA --checks race"])
    write_manifest("repositories", commit, ["name"], ["ours"])
    assert "under 90% as many" in evaluate("production", "repositories", status=1)
    assert "| `ours` | 4 | 3 (75.0%) | 2 (50.0%) | 1 (25.0%) |" in changed_lines()
    assert "| `ours` | 4 | 3 | 2 (66.7%) | 5 | 0 | 4 | 3 (75.0%) |" in changed_lines()


def test_a_source_that_cannot_be_had_changes_no_figure(commit: str) -> None:
    columns = ["name", "files", "expect", "args"]
    write_manifest("scor", commit, columns, ["here", "safe.cu", "none", "--checks race"])
    with Path("scor.tsv").open("a") as manifest:
        print(URL, "0" * 40, "gone", "safe.cu", "none", "--checks race", sep="\t", file=manifest)
    assert "error: gone: cannot fetch" in evaluate("scor", status=2)
    assert changed_lines() == []


@pytest.mark.parametrize(
    ("label", "verdict", "outcome"),
    [
        ("none", "potential", Outcome.IMPRECISE),
        ("hard", "potential", Outcome.RIGHT),
        ("hard", "confirmed", Outcome.FALSE_ALARM),
        ("fixed", "true", Outcome.IMPRECISE),
        ("data", "proved", Outcome.WRONG_PROOF),
        ("open", "unknown", Outcome.UNKNOWN),
    ],
)
def test_the_worst_kernel_is_judged(label: str, verdict: str, outcome: Outcome) -> None:
    kernels = [{"verdicts": {"race": each}, "alarms": []} for each in ("proved", verdict)]
    assert Result({"expect": label, "args": "--checks race"}, kernels).outcome == outcome


def test_only_definitions_are_listed() -> None:
    source = """
    __global__ void declared(int);
    // __global__ void commented() {}
    #define MAKE(name) __global__ void name() {}
    template <int N> __global__ void __launch_bounds__(max(N, 1)) bounded(void (*f)(int)) {}
    template <> __global__ void special<4>(int* a) {}
    """
    assert defined_kernels(source) == ["bounded", "special"]


@pytest.mark.parametrize("suite", SUITES)
def test_the_manifests_are_pinned_and_labelled(suite: str) -> None:
    rows = Scanner("unused", [], ROOT / "datasets" / "suites", Path("unused"), None).rows(suite)
    assert len({row["name"] for row in rows}) == len(rows) > 0
    for row in rows:
        assert re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+ [0-9a-f]{40}", f"{row['source']} {row['commit']}")
        if suite in TITLES:
            assert row["expect"] in RIGHT_VERDICTS
            assert Result(row, []).check in ("race", "divergence", "bounds")
