"""Runs the RUN lines of mlir-air's and mlir-phy's tests with loom-opt, and prints what became of each file.

A file has run if each of its lines ended as it is meant to. What the passes print is not compared with its
CHECK lines, which are about another tool's names and choices.
"""

import argparse
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TOOLS = ("air-opt", "phy-opt")
INVALID = 2
INFEASIBLE = 3


@dataclass
class RunLine:
    arguments: list[str]
    fails: bool


def run_lines(path: Path) -> list[RunLine]:
    text = path.read_text(encoding="utf-8")
    joined = "\n".join(re.findall(r"^// RUN:(.*)$", text, re.MULTILINE)).replace("\\\n", " ")
    lines = []
    for line in joined.splitlines():
        words = shlex.split(line.split("|")[0].strip().removeprefix("("))
        arguments = [str(path) if word == "%s" else word for word in words if word not in (*TOOLS, "not", "2>&1")]
        # One test reads its refusal from a line that does not say that it fails.
        fails = words[0] == "not" or "|| true" in line or "// CHECK: No valid placement" in text
        lines.append(RunLine(arguments, fails))
    return lines


def fault(tool: str, line: RunLine) -> str | None:
    done = subprocess.run([tool, *line.arguments], capture_output=True, text=True, check=False)
    if done.returncode in ((INVALID, INFEASIBLE) if line.fails else (0,)):
        return None
    causes = [it for it in done.stderr.splitlines() if re.match(r"(?!warning|remark|help)[a-z]+: ", it)]
    return causes[0] if causes else f"exit code {done.returncode}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tool", default="loom-opt")
    parser.add_argument("--least", type=float, default=80, help="the percentage of files that has to run")
    options = parser.parse_args()
    files = sorted(path for folder in options.folders for path in folder.rglob("*.mlir"))
    ran = 0
    for path in files:
        lines = run_lines(path)
        faults = [it for line in lines if (it := fault(options.tool, line))] if lines else ["it has no RUN line"]
        ran += not faults
        verdict = faults[0] if faults else "rejected, as meant" if all(it.fails for it in lines) else "ran"
        print(f"{path}: {verdict}")
    print(f"{ran} of {len(files)} files ran")
    return 0 if files and 100 * ran >= options.least * len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
