"""Writes the C program that tests a function, from its prototype and its recipe."""

import re
from collections.abc import Mapping, Sequence

from headers import Function, Headers, Variable
from inputs import Case, Value
from recipes import CALLS, CASES, PEAKS, RECIPES, defaults, look_up


class NoHarness(Exception):
    """The recipes do not say enough about a function."""


def kernel_name(function: Function) -> str:
    """An inline function has no symbol to name, so its kernel is a wrapper."""
    return f"wrapped_{function.name}" if function.is_inline else function.name


def _literal(ctype: str, value: float) -> str:
    if ctype.startswith("float"):
        return f"{value:.9e}f" if ctype == "float32_t" else f"{value:.17e}"
    if isinstance(value, float) and (fixed := re.fullmatch(r"q(\d+)_t", ctype)):
        one = 2 ** min(int(fixed[1]), 62)
        return str(max(-one, min(one - 1, round(value * one))))
    return str(int(value))


class _Body:
    """The statements of one case. Every array starts with known contents and is printed after each call."""

    def __init__(self, headers: Headers, function: Function, case: Case) -> None:
        self.headers = headers
        self.case = case
        self.values = {**defaults(case), **look_up(RECIPES, function.name)(case)}
        self.statements: list[str] = []
        self.shows: list[str] = []
        pointers = {p.name: self.argument(p, self.values.get(p.name)) for p in function.parameters if p.is_pointer}
        for index in range(look_up(CALLS, function.name)):
            arguments = (pointers.get(p.name) or self.argument(p, self.values.get(p.name)) for p in function.parameters)
            call = f"{kernel_name(function)}({', '.join(arguments)});"
            if function.result == "void":
                self.statements.append(call)
            else:
                self.statements += [f"{function.result} returned{index} = {call}", f"SHOW(returned{index});"]
            self.statements += self.shows

    def argument(self, variable: Variable, value: Value | None, prefix: str = "") -> str:
        """An expression for a parameter or a field, with the declarations that it needs."""
        name = prefix + variable.name
        if variable.type in self.headers.structures:
            return self.instance(variable.type, name, value)
        if variable.length:
            return self.elements(variable, value)
        if variable.is_pointer:
            self.statements.append(f"static {variable.type} {name}[] = {self.elements(variable, value)};")
            self.shows.append(f"SHOW_ARRAY({name});")
            return name
        if value is None and re.match(r"float|q\d", variable.type):
            value = self.case.sample()
        if not isinstance(value, int | float):
            raise NoHarness(f"no value for {variable.declaration}")
        return _literal(variable.type, value)

    def elements(self, variable: Variable, value: Value | None) -> str:
        if value is None or isinstance(value, int):
            value = [self.case.sample() for _ in range(value or self.case.n)]
        if not isinstance(value, Sequence):
            raise NoHarness(f"no elements for {variable.declaration}")
        return "{" + ", ".join(_literal(variable.type, element) for element in value) + "}"

    def instance(self, ctype: str, name: str, value: Value | None) -> str:
        """Sets the fields that the recipe gives, then calls the init function unless those were all of them."""
        fields, given = self.headers.structures[ctype], value if isinstance(value, Mapping) else {}
        settings = [f".{f.name} = {self.argument(f, given[f.name], f'{name}_')}" for f in fields if f.name in given]
        self.statements.append(f"static {ctype} {name} = {{{', '.join(settings)}}};")
        if len(settings) < len(fields):
            init = self.headers.initialiser(ctype)
            if not init:
                raise NoHarness(f"no way to set up {ctype}")
            arguments = [f"&{name}", *(self.argument(p, self.values.get(p.name)) for p in init.parameters[1:])]
            call = f"{init.name}({', '.join(arguments)})"
            self.statements.append(f"{call};" if init.result == "void" else f"REQUIRE({call});")
        plain = (f for f in fields if not f.is_pointer and f.type not in self.headers.structures)
        self.shows += [f"{'SHOW_ARRAY' if f.length else 'SHOW'}({name}.{f.name});" for f in plain]
        return f"&{name}"


def _wrapper(function: Function) -> list[str]:
    parameters = ", ".join(p.declaration for p in function.parameters)
    call = f"{function.name}({', '.join(p.name for p in function.parameters)});"
    return [
        "#include <loom/loom.h>",
        "",
        f"LOOM_ACCEL() {function.result} {kernel_name(function)}({parameters}) {{",
        f"  {call}" if function.result == "void" else f"  return {call}",
        "}",
    ]


def program(headers: Headers, function: Function, seed: int) -> str:
    """The program depends on the function and the seed alone, and not on what else was drawn."""
    lines = ['#include "harness.h"', *(_wrapper(function) if function.is_inline else []), "", "int main(void) {"]
    for index in range(look_up(CASES, function.name)):
        body = _Body(headers, function, Case(f"{seed} {function.name}", index, look_up(PEAKS, function.name)))
        lines += ["  {", f'    puts("case {index}");', *(f"    {statement}" for statement in body.statements), "  }"]
    return "\n".join([*lines, "}", ""])
