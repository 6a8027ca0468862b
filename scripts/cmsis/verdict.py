"""Builds and runs a test program both ways, and judges the result."""

import json
from dataclasses import dataclass
from enum import Enum
from itertools import zip_longest
from pathlib import Path
from typing import Any

from harness import kernel_name
from headers import Function
from library import Toolchain
from process import Failure, run


class Verdict(Enum):
    WHOLE = "pass, whole"
    IN_PARTS = "pass, in parts"
    UNSUPPORTED = "unsupported"
    TIMEOUT = "timeout"
    FAIL = "fail"


Result = tuple[Verdict, str]


def _compare(expected: str, actual: str) -> None:
    for number, (ours, theirs) in enumerate(zip_longest(expected.split("\n"), actual.split("\n")), 1):
        if ours != theirs:
            raise Failure(f"the outputs differ from line {number} ({(ours or 'the end').partition(':')[0]})")


def _judge(report: dict[str, Any], name: str) -> Result:
    """The verdict on a run whose output was right."""
    if report["matches_native"] is False or report["outcome"] == "failed":
        raise Failure(f"the report has outcome {report['outcome']}, matches_native {report['matches_native']}")
    kernel = next((kernel for kernel in report["kernels"] if kernel["name"] == name), None)
    if kernel is None:
        raise Failure(f"the report has no kernel {name}")
    reason = kernel["reason"]
    if not kernel["accelerated"] or not kernel["launches"]:
        return Verdict.UNSUPPORTED, reason or "never launched"
    if kernel["host_loops"]:
        return Verdict.UNSUPPORTED, f"{reason} (loops on the host: {kernel['host_loops']})"
    if report["outcome"] != "ok":
        return Verdict.UNSUPPORTED, reason or f"the outcome is {report['outcome']}"
    figures = f"{kernel['launches']} launches, {kernel['cycles']} cycles"
    return (Verdict.WHOLE, figures) if reason is None else (Verdict.IN_PARTS, f"{figures}; {reason}")


@dataclass(frozen=True)
class Bench:
    native: Toolchain
    loom: Toolchain
    folder: Path
    timeout: float

    def test(self, function: Function, program: str) -> Result:
        """Leaves the program, both executables, their outputs and the report in a folder named after the function."""
        folder = self.folder / function.name
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.iterdir():
            stale.unlink()
        (folder / "test.c").write_text(program)
        flags = [] if function.is_inline else [f"--loom-kernel={function.name}"]
        try:
            expected = self._output(self.native, folder, [])
        except (Failure, TimeoutError) as error:
            return Verdict.FAIL, str(error)
        try:
            _compare(expected, self._output(self.loom, folder, flags))
            return _judge(json.loads((folder / "report.json").read_text()), kernel_name(function))
        except TimeoutError as error:
            return Verdict.TIMEOUT, str(error)
        except (Failure, OSError) as error:
            return Verdict.FAIL, str(error)
        except (ValueError, KeyError, TypeError) as error:
            return Verdict.FAIL, f"the report is malformed: {error!r}"

    def _output(self, toolchain: Toolchain, folder: Path, flags: list[str]) -> str:
        side = toolchain.folder.name
        executable = folder / side
        compiler = [*toolchain.command, *flags, f"-I{Path(__file__).resolve().parent}"]
        run(
            f"the {side} build",
            [*compiler, folder / "test.c", toolchain.archive, "-lm", "-o", executable],
            self.timeout,
        )
        output = run(f"the {side} run", [executable], self.timeout, LOOM_REPORT=str(folder / "report.json"))
        (folder / f"{side}.txt").write_text(output)
        return output
