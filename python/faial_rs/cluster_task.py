"""What a Dask worker does with one task of a scan."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import get_worker

from . import command
from .errors import ToolError

JANITOR = 'trap "" TERM; read -r nothing; kill -TERM 0; rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; }'
"""When its input ends, it ends the rest of its process group and removes a folder, to which they may still write."""


def run(task: bytes) -> str:
    """The report, as JSON. A fault of the file is in the report, so any error is this machine's."""
    try:
        return _analyse(task)
    except (OSError, ToolError) as error:
        raise ToolError(f"worker {get_worker().address}: {error}") from None


def _analyse(task: bytes) -> str:
    words = [command.find_program(), "scan", "task"]
    with _workplace() as (folder, group), tempfile.TemporaryFile(dir=folder) as given:
        given.write(task)
        given.seek(0)
        process = subprocess.Popen(
            words,
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "TMPDIR": folder},
            process_group=group,
            encoding="utf-8",
            errors="replace",
        )
        report, complaint = _output(process)
    if process.returncode != 0:
        raise ToolError(f"{words[0]} ended with status {process.returncode}: {complaint.strip() or 'no message'}")
    try:
        json.loads(report)
    except ValueError:
        raise ToolError(f"{words[0]} printed no report, but {report[:80]!r}") from None
    return report


@contextmanager
def _workplace() -> Iterator[tuple[str, int]]:
    """A folder and a process group that go with this block, even if the worker is killed in it."""
    folder = tempfile.mkdtemp(prefix="faial-task-")
    with subprocess.Popen(["/bin/sh", "-c", JANITOR, folder], stdin=subprocess.PIPE, process_group=0) as janitor:
        yield folder, janitor.pid


def _output(process: subprocess.Popen[str]) -> tuple[str, str]:
    """Dask cannot interrupt a task, so one whose scan has ended must give up its thread by itself."""
    worker = get_worker()
    while True:
        try:
            return process.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            state = worker.state.tasks.get(worker.get_current_task())
            if state is None or state.state == "cancelled":
                process.kill()
