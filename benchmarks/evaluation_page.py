"""Rewrites the parts of a Markdown page that lie between `<!-- begin NAME -->` and `<!-- end NAME -->`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from evaluation_scans import EvaluationError


def table_row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |\n"


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return table_row(head) + "|---" * len(head) + "|\n" + "".join(map(table_row, rows))


def share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})" if whole else f"{part:,}"


class Page:
    """It is read anew for each change, since its prose may be edited while a scan runs."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def replace(self, name: str, content: str) -> None:
        before, _, after = self._split(name)
        self.path.write_text(before + content + after, encoding="utf-8")
        print(content)

    def replace_rows(self, name: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Rows are known by their first cell. The others stay, so that several suites can share a table."""
        lines = [*self._split(name)[1].splitlines(keepends=True)[2:], *map(table_row, rows)]
        self.replace(name, table(head, []) + "".join({line.split("|")[1]: line for line in lines}.values()))

    def _split(self, name: str) -> tuple[str, ...]:
        pattern = rf"(.*<!-- begin {name} -->\n)(.*)(<!-- end {name} -->.*)"
        if found := re.fullmatch(pattern, self.path.read_text(encoding="utf-8"), re.DOTALL):
            return found.groups()
        raise EvaluationError(f"{self.path} lacks `<!-- begin {name} -->` or its end")
