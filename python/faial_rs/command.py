"""Runs the `faial-rs` program."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

from .errors import ToolError

Shape: TypeAlias = int | Sequence[int]
"""A grid or a block: one to three sizes."""

FilePath: TypeAlias = str | os.PathLike[str]
Check: TypeAlias = Literal["race", "divergence", "bounds", "redundant-barrier", "overflow", "launch"]

_BUNDLED = Path(__file__).parents[1] / "_faial_rs_program" / "faial-rs"
"""Where the wheel of `scripts/build-wheel` has the program."""


class Options(TypedDict, total=False):
    """The options of `faial-rs check` and `faial-rs harden`."""

    block_dim: Shape
    grid_dim: Shape
    params: Mapping[str, int | float]
    assume: str | Sequence[str]
    sizes: Mapping[str, int | str]
    shared_bytes: int
    checks: Sequence[Check]
    instantiate: str | Sequence[str]
    defines: Mapping[str, str | int]
    include_dirs: Sequence[FilePath]
    std: str
    arch: str
    timeout: int
    extra: Sequence[str]
    """Any others, as on the command line."""


_FLAGS = {
    "params": "param",
    "sizes": "size",
    "defines": "macro",
    "include_dirs": "include-dir",
}


def arguments(options: Options) -> list[str]:
    """Each flag is joined to its value, so that a value which starts with a dash stays a value."""
    result: list[str] = []
    for key, value in options.items():
        if key not in Options.__annotations__:
            raise TypeError(f"there is no option `{key}`; there are {', '.join(Options.__annotations__)}")
        texts = _texts(value)
        if key in ("block_dim", "grid_dim", "checks"):
            texts = [",".join(texts)]
        flag = _FLAGS.get(key, key.replace("_", "-"))
        result += texts if key == "extra" else [f"--{flag}={text}" for text in texts]
    return result


def _texts(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [str(os.fspath(item) if isinstance(item, os.PathLike) else item) for item in items]


def find_program() -> str:
    name = os.environ.get("FAIAL_RS") or (str(_BUNDLED) if _BUNDLED.is_file() else "faial-rs")
    program = shutil.which(name)
    if program is None:
        raise ToolError(f"cannot find the program `{name}`; put `faial-rs` on PATH, or its path in FAIAL_RS")
    return program


def run(words: Sequence[str], accepted: Collection[int]) -> subprocess.CompletedProcess[str]:
    """Raises the program's own message unless it exits with an accepted status."""
    done = subprocess.run(
        [find_program(), *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode not in accepted:
        raise ToolError(message(done))
    return done


def message(done: subprocess.CompletedProcess[str]) -> str:
    return (done.stdout + done.stderr).strip() or f"faial-rs ended with status {done.returncode}"
