"""Carries the tasks of `faial-rs scan --dask` to a cluster, and their reports back, without reading either.

The scanner starts this module, and `scan/src/engine/dask.rs` is the other side of the conversation.
"""

import asyncio
import importlib
import json
import logging
import operator
import os
import pkgutil
import select
import signal
import sys
import threading
import uuid
from contextlib import suppress
from typing import Any, NoReturn

from .errors import FaialError, ToolError

ENTRY = "faial_rs.cluster_task:run"
"""Sent by name, so that the scheduler needs no faial-rs, and a worker that lacks it answers with an error."""

TASKS_FOR_EACH_THREAD = 2
"""One runs while the next travels."""

RETRIES = 2
"""A machine that shuts down may lose `faial-rs` a moment before it loses its worker."""

SECONDS_BETWEEN_COUNTS = 1


class ClusterError(FaialError):
    """The scan cannot go on, through no fault of any file."""


class Scanner:
    """The process that started this one."""

    def __init__(self) -> None:
        # From here on, whatever a library prints goes to standard error.
        self._pipe = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        threading.Thread(target=self._exit_when_gone, daemon=True).start()

    def _exit_when_gone(self) -> NoReturn:
        """The scheduler then drops the tasks of the client that it has lost."""
        broken_pipe = select.poll()
        broken_pipe.register(self._pipe, 0)
        broken_pipe.poll()
        os._exit(1)

    def tell(self, message: object) -> None:
        with suppress(BrokenPipeError):
            print(json.dumps(message), file=self._pipe, flush=True)

    def next_task(self) -> bytes | None:
        self.tell("next")
        line = sys.stdin.buffer.readline()
        return line if line.endswith(b"\n") else None


class Cluster:
    """Dask is imported late, so that its absence can be told to the scanner."""

    def __init__(self, address: str) -> None:
        if not address:
            raise ClusterError("the scheduler's address is empty")
        try:
            importlib.import_module("distributed")
        except ImportError as error:
            remedy = "run `pip install 'faial-rs[dask]'`"
            raise ClusterError(f"{sys.executable} cannot import `distributed` ({error}); {remedy}") from error
        import dask.config
        import dask.utils

        self.address = address
        self.threads = 0
        self._patience = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._client: Any = None
        # A file with its headers is meant to be large.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})

    async def connect(self) -> None:
        from distributed import Client

        # Dask would log, with tracebacks, the failures that we report in a sentence.
        logging.disable(logging.CRITICAL)
        try:
            async with asyncio.timeout(self._patience):
                self._client = await Client(self.address, asynchronous=True, name="faial-rs")  # type: ignore[no-untyped-call]
                self.threads = sum((await self._client.nthreads()).values())
        except Exception as error:
            raise ClusterError(f"cannot reach a scheduler at {self.address}: {self._explain(error)}") from error

    async def close(self) -> None:
        with suppress(OSError):
            await asyncio.wait_for(self._client.close(), self._patience)

    async def follow_size(self) -> NoReturn:
        """Also notices a scheduler that has gone silent, which breaks no connection."""
        was_idle = False
        while True:
            if self.threads == 0 and not was_idle:
                print(f"waiting for workers to join {self.address}", file=sys.stderr, flush=True)
            was_idle = self.threads == 0
            await asyncio.sleep(SECONDS_BETWEEN_COUNTS)
            try:
                self.threads = sum((await asyncio.wait_for(self._client.nthreads(), self._patience)).values())
            except Exception as error:
                raise self._lost(error) from error

    async def run(self, task: bytes) -> object:
        """The message that tells the scanner how the task has ended."""
        from dask.task_spec import Task
        from distributed import KilledWorker

        number = json.loads(task)["number"]
        entry, key = Task(None, pkgutil.resolve_name, ENTRY), f"faial-{uuid.uuid4().hex}"
        try:
            future = self._client.submit(operator.call, entry, task, key=key, retries=RETRIES)
            try:
                return {"done": {"number": number, "report": json.loads(await future)}}
            finally:
                future.release()
        except KilledWorker:
            return {"failed": {"number": number, "cause": "every Dask worker that took this file died"}}
        except ToolError as error:
            raise ClusterError(str(error)) from error
        except ImportError as error:
            raise ClusterError(f"{await self._unequipped_worker()}: {error}; install faial-rs there") from error
        except Exception as error:
            raise self._lost(error) from error

    async def _unequipped_worker(self) -> str:
        answers = await self._client.run(pkgutil.resolve_name, ENTRY, on_error="return")
        return next((f"worker {name}" for name, it in answers.items() if isinstance(it, ImportError)), "a worker")

    def _lost(self, error: Exception) -> ClusterError:
        cause = self._explain(error)
        return ClusterError(f"lost the cluster at {self.address} ({cause}); the same command resumes the scan")

    def _explain(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            return f"no answer in {self._patience:g} s"
        return str(getattr(error, "reason", None) or error).partition("\n")[0] or type(error).__name__


async def lead(scanner: Scanner, cluster: Cluster) -> None:
    await cluster.connect()
    follower = asyncio.create_task(cluster.follow_size())
    under_way: set[asyncio.Task[object]] = set()
    has_more = True
    while has_more or under_way:
        # With no worker, one task waits, since a cluster that scales with its load would otherwise start none.
        while has_more and len(under_way) < max(1, TASKS_FOR_EACH_THREAD * cluster.threads):
            if task := await asyncio.to_thread(scanner.next_task):
                under_way.add(asyncio.create_task(cluster.run(task)))
            else:
                has_more = False
        if under_way:
            awaited = [follower, *under_way]
            ended, _ = await asyncio.wait(awaited, timeout=SECONDS_BETWEEN_COUNTS, return_when=asyncio.FIRST_COMPLETED)
            under_way -= ended
            # Reports go before an error, so that no finished work is lost.
            for each in sorted(ended, key=lambda each: each.exception() is not None):
                scanner.tell(each.result())
    follower.cancel()
    await cluster.close()


async def main(address: str) -> None:
    scanner = Scanner()
    try:
        await lead(scanner, Cluster(address))
    except ClusterError as error:
        scanner.tell({"fatal": str(error)})
        # An orderly end would wait for the cluster that has just failed.
        os._exit(1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("this module is run by `faial-rs scan --dask ADDRESS`")
    # Ctrl-C reaches the scanner too, and calls for no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.new_event_loop().run_until_complete(main(sys.argv[1]))
