"""`faial-rs scan --dask`, on a real cluster of processes."""

import json
import os
import select
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

import pytest

from dask_cluster import PATIENCE, DaskCluster, eventually, is_running
from shell import ROOT, SAFE, run, without_barrier

Start: TypeAlias = Callable[..., subprocess.Popen[str]]
SCAN = ("faial-rs", "scan", "sources", "-o", "on-dask", "--dask")


@pytest.fixture(autouse=True)
def sources(project: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("FAIAL_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.setenv("FAIAL_RS", str(shutil.which("faial-rs")))
    files = {
        "safe.cu": SAFE,
        "copy/safe.cu": SAFE,
        "racy.cu": without_barrier(SAFE),
        "include/step.h": "#define STEP 2\n",
        "src/größe.cu": '#include "../include/step.h"\n__global__ void k(int* a) { a[threadIdx.x / STEP] += 1; }\n',
        "broken.cu": "__global__ void k(int* a) { a[threadIdx.x] = ",
    }
    for name, text in files.items():
        path = project / "sources" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.fixture
def unstarted(tmp_path: Path) -> Iterator[DaskCluster]:
    cluster = DaskCluster(tmp_path / "cluster")
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(unstarted: DaskCluster) -> DaskCluster:
    unstarted.start_scheduler()
    return unstarted


@pytest.fixture
def start() -> Iterator[Start]:
    with ExitStack() as stack:

        def started(*words: str) -> subprocess.Popen[str]:
            pipe = subprocess.PIPE
            process = stack.enter_context(subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, text=True))
            stack.callback(process.kill)
            return process

        yield started


def script(name: str, body: str) -> str:
    path = Path(name).resolve()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def hold_a_task(cluster: DaskCluster) -> tuple[subprocess.Popen[bytes], int]:
    """A worker whose first task has begun and will never end, and the process of that task."""
    worker = cluster.add_worker("stuck", FAIAL_RS=script("stuck", "echo $$ >new; mv new pid; exec sleep 1000"))
    note = cluster.folder / "stuck" / "pid"
    eventually(note.exists)
    assert cluster.task_folders()
    return worker, int(note.read_text())


def errors_of(process: subprocess.Popen[str], status: int) -> str:
    """Returns only when its children have closed standard error too."""
    _, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return errors


def records(folder: str) -> list[dict[str, Any]]:
    def untimed(fields: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in fields.items() if key != "timings"}

    return [json.loads(line, object_hook=untimed) for line in Path(folder, "results.jsonl").read_bytes().splitlines()]


def plain_records() -> list[dict[str, Any]]:
    run("faial-rs", "scan", "sources", "-o", "plain")
    plain = records("plain")
    assert {"proved", "true"} <= {kernel["verdicts"]["race"] for record in plain for kernel in record["kernels"]}
    return plain


def test_a_scan_outlives_a_killed_worker_and_gives_the_plain_records(cluster: DaskCluster, start: Start) -> None:
    scan = start(*SCAN, cluster.address)
    assert scan.stderr
    assert any("waiting for workers" in line for line in scan.stderr)
    worker, task = hold_a_task(cluster)
    worker.kill()
    eventually(lambda: not is_running(task) and not cluster.task_folders())

    cluster.add_worker("first")
    cluster.add_worker("second")
    errors_of(scan, 0)
    assert records("on-dask") == plain_records()
    assert not cluster.task_folders()


def test_only_the_task_travels(cluster: DaskCluster, start: Start, monkeypatch: pytest.MonkeyPatch) -> None:
    """The tasks are first collected, and reach the cluster only when the sources and the scan's folder are gone."""
    plain = {record["path"]: record["kernels"] for record in plain_records() if not record["same_as"]}
    collector = 'while echo \\"next\\" && read -r task; do printf "%s\\n" "$task" >>tasks; done'
    monkeypatch.setenv("FAIAL_PYTHON", script("collector", collector))
    run(*SCAN, cluster.address, status=2)
    for folder in ("sources", "on-dask", "plain"):
        shutil.rmtree(folder)

    cluster.add_worker("far")
    bridge = start(sys.executable, "-m", "faial_rs.cluster", cluster.address)
    output, _ = bridge.communicate(Path("tasks").read_text(), timeout=PATIENCE)
    messages = [json.loads(line) for line in output.splitlines()]
    reports = [message["done"]["report"] for message in messages if message != "next"]
    assert bridge.returncode == 0
    assert {report["path"]: [kernel["verdicts"] for kernel in report["kernels"]] for report in reports} == {
        path: [kernel["verdicts"] for kernel in kernels] for path, kernels in plain.items()
    }


def test_the_tasks_under_way_follow_the_size_of_the_cluster(cluster: DaskCluster, start: Start) -> None:
    bridge = start(sys.executable, "-m", "faial_rs.cluster", cluster.address)
    assert bridge.stdin
    assert bridge.stdout
    stuck = script("stuck", "touch begun; exec sleep 1000")
    for name, numbers in {"first": (0, 1), "second": (2, 3)}.items():
        cluster.add_worker(name, FAIAL_RS=stuck)
        for number in numbers:
            assert bridge.stdout.readline() == '"next"\n'
            print(json.dumps({"number": number}), file=bridge.stdin, flush=True)
        eventually((cluster.folder / name / "begun").exists)
        assert select.select([bridge.stdout], [], [], 0)[0] == []


def test_a_file_that_kills_its_workers_costs_one_record(unstarted: DaskCluster, start: Start) -> None:
    unstarted.start_scheduler(DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
    unstarted.add_worker("doomed", FAIAL_RS=script("deadly", "kill -KILL $PPID"))
    scan = start("faial-rs", "scan", "sources/safe.cu", "-o", "on-dask", "--dask", unstarted.address)
    errors_of(scan, 2)
    assert [record["error"] for record in records("on-dask")] == ["every Dask worker that took this file died"]


@pytest.mark.parametrize("fault", ["no program", "no package", "exit status", "no report"])
def test_a_worker_that_cannot_analyse_spoils_no_record(cluster: DaskCluster, start: Start, fault: str) -> None:
    Path("shadow").mkdir()
    Path("shadow/faial_rs.py").write_text("raise ImportError('no package here')")
    environment, cause = {
        "no program": ({"FAIAL_RS": "absent"}, "cannot find the program `absent`"),
        "no package": ({"PYTHONPATH": str(Path("shadow").resolve())}, "no package here; install faial-rs there"),
        "exit status": ({"FAIAL_RS": script("failing", "echo no libclang >&2; exit 2")}, "status 2: no libclang"),
        "no report": ({"FAIAL_RS": script("chatty", "echo hello")}, "printed no report"),
    }[fault]
    cluster.add_worker("faulty", **environment)
    errors = errors_of(start(*SCAN, cluster.address), 2)
    assert "worker tcp://127.0.0.1:" in errors
    assert cause in errors
    assert not any(record["error"] for record in records("on-dask"))


def test_a_killed_scanner_leaves_nothing_behind(cluster: DaskCluster, start: Start) -> None:
    scan = start(*SCAN, cluster.address)
    worker, task = hold_a_task(cluster)
    scan.kill()
    errors_of(scan, -9)
    eventually(lambda: not is_running(task) and not cluster.task_folders())
    assert worker.poll() is None


def test_a_scan_that_loses_its_scheduler_can_be_resumed(cluster: DaskCluster, start: Start) -> None:
    scan = start(*SCAN, cluster.address)
    hold_a_task(cluster)
    cluster.scheduler.kill()
    assert f"lost the cluster at {cluster.address}" in errors_of(scan, 2)
    run(*SCAN[:-1])
    assert records("on-dask") == plain_records()


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_with_no_scheduler(start: Start, monkeypatch: pytest.MonkeyPatch, listens: bool) -> None:
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "200ms")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"cannot reach a scheduler at {address}" in errors_of(start(*SCAN, address), 2)


def test_a_python_without_dask(start: Start, monkeypatch: pytest.MonkeyPatch) -> None:
    Path("sitecustomize.py").write_text("import sys\nsys.modules['distributed'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    errors = errors_of(start(*SCAN, "127.0.0.1:0"), 2)
    assert "cannot import `distributed`" in errors
    assert "pip install 'faial-rs[dask]'" in errors


@pytest.mark.parametrize(("given", "expected"), [("", sys.executable), ("another", "another")])
def test_the_launcher_names_its_own_python(monkeypatch: pytest.MonkeyPatch, given: str, expected: str) -> None:
    monkeypatch.setenv("FAIAL_PYTHON", given)
    program = script("program", 'echo "$FAIAL_PYTHON"')
    code = f"import _faial_rs_program as launcher; launcher.PROGRAM = {program!r}; launcher.main()"
    assert run(sys.executable, "-c", code).stdout == f"{expected}\n"
