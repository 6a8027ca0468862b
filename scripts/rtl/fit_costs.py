"""Fits the areas and delays of fabric/costs.toml to syntheses, and checks the table on other fabrics.

usage: fit_costs.py [--check-only] [--loom target/release/loom]

Operators are fitted one by one, to every variant that the training fabrics have. What is left of each part's area is
fitted to the quantities that Loom counts for it. Energies and black boxes are left as they are. Each module is
synthesised once, and cached: the first run takes about a quarter of an hour.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "fabric/costs.toml"
TOLERANCE = 0.10
TRAINING = [
    "small",
    "examples/fabrics/shared.mlir",
    (
        "mesh:2x2,data_width=32,lanes=2,tag_width=3,instruction_rows=4,switch_rows=8,registers=2,input_slots=4,"
        "address_slots=8,memory_rows=4,link_slots=2,operand_slots=2,dividers=50,local_bytes=1024"
    ),
    (
        "mesh:2x2,data_width=16,temporal=50,tag_width=5,instruction_rows=2,switch_rows=32,registers=0,channels=8,"
        "channel_slots=1,input_slots=0,address_slots=0,memory_rows=2,dividers=50,local_bytes=0"
    ),
]
# No training fabric has any of the numbers that these meshes give to widths, rows, slots, channels and memories.
HELD_OUT = [
    (
        "mesh:3x2,data_width=48,lanes=3,tag_width=2,instruction_rows=5,switch_rows=4,registers=3,register_slots=3,"
        "operand_slots=3,input_slots=6,address_slots=12,link_slots=3,channels=3,channel_slots=3,memory_rows=3,"
        "memory_latency=5,local_bytes=2048"
    ),
    (
        "mesh:3x3,temporal=0,tagged_lanes=0,lanes=1,data_width=40,input_slots=10,address_slots=24,link_slots=6,"
        "control_pes=1,memory_latency=7,local_bytes=512,local_latency=2,topology=torus"
    ),
    (
        "mesh:2x2,temporal=100,lanes=1,data_width=24,tag_width=7,instruction_rows=10,switch_rows=12,registers=1,"
        "register_slots=5,register_ports=1,operand_slots=6,channels=6,channel_slots=4,memory_rows=6,memory_latency=9,"
        "control_pes=1,local_bytes=256"
    ),
    (
        "mesh:2x3,data_width=56,lanes=5,tagged_lanes=2,tag_width=2,instruction_rows=3,switch_rows=3,registers=5,"
        "operand_slots=5,input_slots=3,address_slots=5,link_slots=5,channels=2,channel_slots=5,memory_rows=5,bridges=2,"
        "arbitration=fixed_priority,topology=diagonal,doubles=0,local_bytes=16384"
    ),
    "examples/fabrics/irregular.mlir",
]

Report = dict[str, Any]
Sample = tuple[list[float], float, float]


def synthesise(loom: Path, fabric: str) -> Report:
    print(f"synthesising {fabric[:100]}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [loom, "synth", fabric, "--costs", TABLE, "--report", report]
        ran = subprocess.run([str(word) for word in command], cwd=ROOT, capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            sys.exit(ran.stderr)
        figures: Report = json.loads(report.read_text())
        return figures


def least_squares(samples: list[Sample]) -> tuple[list[float], float]:
    """The prices, none negative, with the least weighted square of relative error; and that. By coordinate descent.

    A sample is its quantities, its area and its weight."""
    rows = [[quantity * math.sqrt(weight) / area for quantity in quantities] for quantities, area, weight in samples]
    rest = [math.sqrt(weight) for _, _, weight in samples]
    prices = [0.0] * len(rows[0])
    for _ in range(3000 if len(prices) > 2 else 200):
        for entry, price in enumerate(prices):
            column = [row[entry] for row in rows]
            if norm := sum(it * it for it in column):
                prices[entry] = max(0.0, price + sum(it * left for it, left in zip(column, rest, strict=True)) / norm)
                rest = [left - it * (prices[entry] - price) for it, left in zip(column, rest, strict=True)]
    return prices, sum(left * left for left in rest)


def fit_operator(variants: list[Report], register: float) -> dict[str, float]:
    """`stage` can be told from `area` only where one width comes with several latencies."""

    def at(growth: float) -> tuple[float, dict[str, float]]:
        samples = [
            ([(it["bits"] / 32) ** growth, it["bits"] * (it["latency"] - 1)], it["area"], 1.0) for it in variants
        ]
        if len({(it["bits"], it["latency"]) for it in variants}) > len({it["bits"] for it in variants}):
            (area, stage), error = least_squares(samples)
        else:
            stage = register
            (area,), error = least_squares(
                [([scale], max(whole - stage * bits, 1), 1.0) for (scale, bits), whole, _ in samples]
            )
        return error + 1e-9 * abs(growth - 1), {"area": area, "growth": growth, "stage": stage}

    widest = max(it["bits"] for it in variants)
    delay = max(it["delay"] * it["latency"] for it in variants if it["bits"] == widest)
    return min((at(steps / 20) for steps in range(10, 46)), key=lambda fit: fit[0])[1] | {"delay": delay}


def rewrite(values: dict[str, dict[str, float]]) -> None:
    def entry(found: re.Match[str]) -> str:
        pairs = {key: float(value) for key, value in re.findall(r"(\w+) = ([\d.]+)", found[2])}
        pairs |= {key: float(f"{value:.3g}") for key, value in values.get(found[1], {}).items()}
        return f"{found[1]} = {{ {', '.join(f'{key} = {value}' for key, value in pairs.items())} }}"

    draft = TABLE.with_suffix(".draft")
    draft.write_text(re.sub(r"^(\w+) = \{(.*)\}$", entry, TABLE.read_text(), flags=re.MULTILINE))
    draft.replace(TABLE)


def fit(loom: Path) -> None:
    reports = [synthesise(loom, fabric) for fabric in TRAINING]
    entries = list(reports[0]["parts"][0]["quantities"])
    # A part weighs as its share of its fabric does, but none so little that it is ignored.
    samples = [
        (list(part["quantities"].values()), part["area"] - part["operator_area"], 0.003 + share)
        for report in reports
        for part in report["parts"]
        if part["area"] > part["operator_area"] and (share := part["count"] * part["area"] / report["area"] / 1e6)
    ]
    values = {entry: {"area": price} for entry, price in zip(entries, least_squares(samples)[0], strict=True)}
    variants = defaultdict(list)
    for operator in (operator for report in reports for operator in report["operators"]):
        variants[operator["function"]].append(operator)
    values |= {function: fit_operator(its, values["setting"]["area"]) for function, its in variants.items()}
    values["register"]["delay"] = 0
    rewrite(values)
    lacks = [it["period"] - it["estimated_period"] for it in (synthesise(loom, fabric) for fabric in TRAINING)]
    rewrite({"register": {"delay": max(0.0, sum(lacks) / len(lacks))}})


def check(loom: Path, fabrics: list[str], title: str) -> float:
    reports = [synthesise(loom, fabric) for fabric in fabrics]
    print(f"\n{title:32}{'mm²':>9}{'table':>9}{'error':>8}{'ns':>8}{'table':>8}")
    errors = [report["estimated_area"] / report["area"] - 1 for report in reports]
    for fabric, it, error in zip(fabrics, reports, errors, strict=True):
        areas = f"{it['area']:9.2f}{it['estimated_area']:9.2f}{error:+8.1%}"
        print(f"{fabric[:31]:32}{areas}{it['period']:8.1f}{it['estimated_period']:8.1f}")
    return float(max(map(abs, errors)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--loom", type=Path, default=ROOT / "target/release/loom")
    parser.add_argument("--check-only", action="store_true", help="leave the table as it is")
    arguments = parser.parse_args()
    loom = arguments.loom.resolve()
    if not arguments.check_only:
        fit(loom)
        check(loom, TRAINING, "fitted to")
    return int(check(loom, HELD_OUT, "held out") > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
