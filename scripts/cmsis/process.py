"""Runs commands, several at a time, and leaves none of their processes behind."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

_running: set[int] = set()


class Failure(Exception):
    """A step went wrong. The first line of the message says how."""


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def run(what: str, command: Sequence[str | Path], timeout: float | None = None, **environment: str) -> str:
    """The standard output of a command. Raises Failure or TimeoutError, which call the command `what`."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        env=os.environ | environment,
        process_group=0,
    ) as process:
        _running.add(process.pid)
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"{what} took over {timeout:g} s") from None
        finally:
            _kill(process.pid)
            _running.discard(process.pid)
    if status := process.returncode:
        ending = f"status {status}" if status > 0 else f"signal {-status}"
        raise Failure("\n".join([f"{what} ended with {ending}", *stderr.splitlines()[-10:]]))
    return stdout


@contextmanager
def workers(jobs: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose commands are stopped by an error or an interrupt."""
    with ThreadPoolExecutor(jobs) as pool:
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for group in list(_running):
                _kill(group)
