"""Which functions are tested, and the seeded draw from them."""

import re
from collections.abc import Iterable
from itertools import groupby
from random import Random

from headers import Function, Headers

IN_SCOPE = re.compile(r"_(f32|q31|q15|q7|float)($|_to_)")
INTERNAL = re.compile(r"arm_(circularRead|circularWrite|exponent)_")


def members(headers: Headers) -> list[Function]:
    """Every function on f32, q31, q15 or q7 data, except for those that set up an instance or are internal."""
    functions = headers.functions.values()
    return ordered(
        f for f in functions if IN_SCOPE.search(f.name) and not ("_init_" in f.name or INTERNAL.match(f.name))
    )


def ordered(functions: Iterable[Function]) -> list[Function]:
    return sorted(functions, key=lambda function: (function.family, function.name))


def draw(functions: list[Function], count: int, seed: int) -> list[Function]:
    """One function of each family, then more in proportion to the families' sizes. A larger count only adds to it."""
    random = Random(seed)
    places: dict[Function, tuple[float, float]] = {}
    for _, group in groupby(ordered(functions), lambda function: function.family):
        family = sorted(group, key=lambda _: random.random())
        places |= {function: (rank / len(family), random.random()) for rank, function in enumerate(family)}
    return ordered(sorted(places, key=places.__getitem__)[:count])
