#!/usr/bin/env python3
"""Tests functions of CMSIS-DSP, built with loom-cc, against the native build.

A function passes if its outputs are the same bit for bit, it is launched, and none of its innermost loops stays on the
host. The status is 1 if any function fails or too few pass.
"""

import argparse
import shutil
import sys
from collections import Counter
from pathlib import Path

import harness
import headers
import library
import population
from headers import Function
from library import Toolchain
from process import Failure, workers
from verdict import Bench, Verdict

CHECKOUT = Path(__file__).resolve().parents[2]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group().add_argument
    which("--count", type=positive, default=160, metavar="N", help="how many functions to draw (%(default)s)")
    which("--all", action="store_true", help="test every function")
    which("--only", nargs="+", metavar="NAME", help="test these functions")
    add = parser.add_argument
    add("--seed", type=int, default=1, help="of the draw and the inputs (%(default)s)")
    add("--least", type=float, default=85, metavar="PERCENT", help="how many have to pass (%(default)s)")
    add("--cc", default=str(CHECKOUT / "target/release/loom-cc"), help="the compiler (target/release/loom-cc)")
    add("--source", type=Path, metavar="DIR", help="an unpacked CMSIS-DSP (fetched into .deps/cmsis)")
    add("--work", type=Path, default=CHECKOUT / "target/cmsis", metavar="DIR", help="keeps the builds (target/cmsis)")
    add("--jobs", type=positive, default=2, metavar="N", help="commands at a time (%(default)s)")
    add("--timeout", type=positive, default=120, metavar="SECONDS", help="for each link and run (%(default)s)")
    return parser.parse_args()


def find_compiler(name: str) -> Path:
    if path := shutil.which(name):
        return Path(path).absolute()
    raise Failure(f"{name} was not found")


def prepare(options: argparse.Namespace) -> Bench:
    clang, loom_cc = find_compiler("clang-22"), find_compiler(options.cc)
    source = (options.source or library.fetch(CHECKOUT / ".deps/cmsis")).resolve()
    if not (source / "Include/arm_math.h").is_file():
        raise Failure(f"{source} has no Include/arm_math.h")
    work = options.work.resolve()
    native = Toolchain(clang, source, work / "native", (f"-I{CHECKOUT / 'frontend/include'}",))
    return Bench(native, Toolchain(loom_cc, source, work / "loom"), work / "tests", options.timeout)


def choose(functions: list[Function], options: argparse.Namespace) -> list[Function]:
    if not options.only:
        return functions if options.all else population.draw(functions, options.count, options.seed)
    if unknown := set(options.only) - {function.name for function in functions}:
        raise Failure(f"not among the functions: {', '.join(sorted(unknown))}")
    return [function for function in functions if function.name in options.only]


def print_table(verdicts: dict[Function, Verdict]) -> None:
    rows: dict[str, Counter[Verdict]] = {}
    for function, verdict in verdicts.items():
        rows.setdefault(function.family, Counter())[verdict] += 1
    rows["total"] = Counter(verdicts.values())
    print(f"\n{'family':16}tested", *(verdict.value for verdict in Verdict), sep="  ")
    for family, counts in rows.items():
        print(f"{family:16}{counts.total():6}", *(f"{counts[v]:{len(v.value)}}" for v in Verdict), sep="  ")


def conforms(options: argparse.Namespace) -> bool:
    bench = prepare(options)
    declared = headers.read(bench.native)
    functions = population.members(declared)
    chosen = choose(functions, options)
    print(f"{len(chosen)} of {len(functions)} functions, seed {options.seed}", flush=True)
    for toolchain in (bench.native, bench.loom):
        library.build(toolchain, options.jobs)

    def test(function: Function) -> tuple[Verdict, str]:
        try:
            return bench.test(function, harness.program(declared, function, options.seed))
        except harness.NoHarness as error:
            return Verdict.FAIL, f"no harness: {error}"

    verdicts: dict[Function, Verdict] = {}
    with workers(options.jobs) as pool:
        for function, (verdict, detail) in zip(chosen, pool.map(test, chosen), strict=True):
            verdicts[function] = verdict
            print(f"{verdict.value:15} {function.name:40}", detail.replace("\n", "\n    "), flush=True)

    print_table(verdicts)
    counts = Counter(verdicts.values())
    passes, fails = counts[Verdict.WHOLE] + counts[Verdict.IN_PARTS], counts[Verdict.FAIL]
    print(f"\n{passes} of {len(chosen)} pass ({passes / len(chosen):.1%}, {options.least:g}% needed), {fails} fail")
    if fails:
        print(f"the programs and their outputs are in {bench.folder}")
    return not fails and 100 * passes >= options.least * len(chosen)


if __name__ == "__main__":
    try:
        sys.exit(0 if conforms(parse_arguments()) else 1)
    except (Failure, OSError) as error:
        sys.exit(f"conformance: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
