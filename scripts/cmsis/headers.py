"""Reads the functions and instance structures that the library's public headers declare."""

import re
from dataclasses import dataclass

from library import Toolchain
from process import run

LINE_MARKER = re.compile(r'^# \d+ "(.*)".*$', re.MULTILINE)
FAMILY_HEADER = re.compile(r"/dsp/(\w+)_functions\.h$")
FUNCTION = re.compile(r"^\s*(static\b.*?)?(\w+)\s+(arm_\w+)\s*\(([^()]*)\)\s*[;{]", re.MULTILINE)
STRUCTURE = re.compile(r"typedef\s+struct\s*\{([^{}]*)\}\s*(\w+)\s*;")
VARIABLE = re.compile(r"(?:const\s+)?(\w+)\s*(\*?)\s*\b(\w+)(?:\[(\d+)\])?")


@dataclass(frozen=True)
class Variable:
    """A parameter or a field."""

    declaration: str
    type: str
    name: str
    is_pointer: bool
    length: int | None


@dataclass(frozen=True)
class Function:
    name: str
    family: str
    result: str
    parameters: tuple[Variable, ...]
    is_inline: bool


@dataclass(frozen=True)
class Headers:
    functions: dict[str, Function]
    structures: dict[str, tuple[Variable, ...]]

    def initialiser(self, structure: str) -> Function | None:
        """The function that sets up such an instance at any size. The others have a size in their names."""
        candidates = (f for f in self.functions.values() if re.search(r"_init_[fq]\d+$", f.name))
        return next((f for f in candidates if f.parameters[0].type == structure), None)


def _variables(text: str, separator: str) -> tuple[Variable, ...]:
    matches = (VARIABLE.search(part) for part in text.split(separator))
    return tuple(Variable(m[0], m[1], m[3], bool(m[2]), int(m[4]) if m[4] else None) for m in matches if m)


def read(toolchain: Toolchain) -> Headers:
    """What a program that includes arm_math.h sees, which leaves out the variants for Neon and Helium."""
    text = run("the preprocessor", [*toolchain.command, "-E", toolchain.source / "Include/arm_math.h"])
    _, *pieces = LINE_MARKER.split(text)
    families: dict[str, str] = {}
    for path, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if header := FAMILY_HEADER.search(path):
            families[header[1]] = families.get(header[1], "") + piece
    headers = Headers({}, {})
    for family, code in families.items():
        for static, result, name, parameters in FUNCTION.findall(code):
            if result != "return":
                headers.functions[name] = Function(name, family, result, _variables(parameters, ","), bool(static))
        headers.structures.update({name: _variables(fields, ";") for fields, name in STRUCTURE.findall(code)})
    return headers
