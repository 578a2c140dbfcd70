"""A Dask scheduler and its workers, as separate processes on the loopback interface."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from shell import ROOT

T = TypeVar("T")

PATIENCE = 180
"""Seconds after which a test is taken to hang. None waits for them to pass."""


def eventually(look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_running(pid: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class DaskCluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._processes: list[subprocess.Popen[bytes]] = []

    def start_scheduler(self, **environment: str) -> None:
        note = self.folder / "scheduler.json"
        options = ["--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(note)]
        self.scheduler = self._start("scheduler", ["scheduler", *options], environment)

        def address() -> str | None:
            with suppress(OSError, ValueError):
                return str(json.loads(note.read_text())["address"])
            return None

        self.address = eventually(address)

    def add_worker(self, name: str, **environment: str) -> subprocess.Popen[bytes]:
        """It has one thread, and its working and temporary files are in the folder `name`."""
        options = ["--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]
        return self._start(name, ["worker", self.address, *options], environment)

    def task_folders(self) -> list[Path]:
        return list(self.folder.glob("*/faial-task-*"))

    def stop(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, name: str, words: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        home = self.folder / name
        home.mkdir(parents=True)
        own = {"PYTHONPATH": str(ROOT / "python"), "TMPDIR": str(home), "FAIAL_CACHE_DIR": str(home / "cache")}
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"],
                cwd=home,
                env={**os.environ, **own, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process
