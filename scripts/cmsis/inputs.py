"""Seeded sizes and data for one test case."""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import TypeAlias

# What a parameter or a field is given:
# - a scalar takes a number. A fixed-point type scales a float and takes an int as it is;
# - a pointer takes its elements, or an int for so many random ones;
# - an instance takes values for its fields.
Value: TypeAlias = float | Sequence[float] | Mapping[str, "Value"]
Values: TypeAlias = Mapping[str, Value]


class Case:
    def __init__(self, seed: str, index: int, peak: float) -> None:
        self.random = Random(f"{seed} {index}")
        self.index = index
        self.odd = index % 2
        self.peak = peak
        self.n = self.pick(*(n for n in range(19, 64) if n % 4))
        self.taps = self.pick(6, 10, 14)  # Some q15 filters need an even number.
        self.stages = self.pick(2, 3)
        self.rows, self.inner, self.columns = self.random.sample((5, 6, 7), 3)

    def pick(self, *choices: int) -> int:
        return self.random.choice(choices)

    def cycle(self, *choices: int) -> int:
        """The next choice in each case."""
        return choices[self.index % len(choices)]

    def real(self, low: float, high: float) -> float:
        return self.random.uniform(low, high)

    def reals(self, count: int, low: float, high: float) -> list[float]:
        return [self.real(low, high) for _ in range(count)]

    def sample(self) -> float:
        """One sample in eight is zero or at a peak, for the sake of ties and saturation."""
        return self.peak * (self.pick(-1, 0, 1) if self.random.random() < 1 / 8 else self.real(-1, 1))

    def distribution(self, count: int) -> list[float]:
        weights = self.reals(count, 0.05, 1)
        return [weight / sum(weights) for weight in weights]

    def position(self, count: int, fixed: bool) -> float:
        """A place in or just outside a table, as a float or in the 12.20 format."""
        place = self.real(-0.5, count - 0.5)
        return int(place * 2**20) if fixed else place

    def square(self, shape: str) -> Values:
        """A well-conditioned matrix that is "symmetric" positive definite, "lower", "upper" or "pivoted"."""
        size = range(self.rows)
        noise = [self.reals(self.rows, -1, 1) for _ in size]
        rows = [[noise[min(i, j)][max(i, j)] + (self.rows + 1) * (i == j) for j in size] for i in size]
        if shape == "pivoted":
            self.random.shuffle(rows)
        zero = {"lower": int.__lt__, "upper": int.__gt__}.get(shape, lambda _i, _j: False)
        return matrix(self.rows, self.rows, [0.0 if zero(i, j) else rows[i][j] for i in size for j in size])

    def rotation(self) -> list[float]:
        """The 3 by 3 matrix of a turn about a random axis, by Rodrigues' formula."""
        direction, angle = self.reals(3, -1, 1), self.real(0, math.pi)
        x, y, z = axis = [part / math.hypot(*direction) for part in direction]
        cross, cos, sin = [[0, -z, y], [z, 0, -x], [-y, x, 0]], math.cos(angle), math.sin(angle)
        return [cos * (i == j) + sin * cross[i][j] + (1 - cos) * axis[i] * axis[j] for i in range(3) for j in range(3)]

    def autocorrelation(self, lags: int) -> list[float]:
        signal = self.reals(8 * lags, -1, 1)
        sums = [sum(a * b for a, b in zip(signal, signal[lag:], strict=False)) for lag in range(lags)]
        return [0.9 * total / sums[0] for total in sums]


def matrix(rows: int, columns: int, data: Value | None = None) -> Values:
    return {"numRows": rows, "numCols": columns, "pData": rows * columns if data is None else data}
