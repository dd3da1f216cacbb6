"""Turns libclang's cursors into pieces of the model."""

import re
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from clang import cindex  # type: ignore[import-untyped]
from model import Function, Kind, Type, Variable

Cursor = Any
CursorKind = cindex.CursorKind
_TypeKind = cindex.TypeKind
_KEEP_GOING = 0x200  # CXTranslationUnit_KeepGoing, which cindex does not name

_KINDS: dict[str, Kind] = {
    "VOID": "void",
    "POINTER": "pointer",
    "CONSTANTARRAY": "array",
    "INCOMPLETEARRAY": "array",
    "RECORD": "record",
    "FUNCTIONPROTO": "function",
    **dict.fromkeys(("CHAR_S", "CHAR_U"), "char"),
    **dict.fromkeys(("SCHAR", "SHORT", "INT", "LONG", "LONGLONG"), "int"),
    **dict.fromkeys(("UCHAR", "USHORT", "UINT", "ULONG", "ULONGLONG"), "uint"),
    **dict.fromkeys(("FLOAT", "DOUBLE"), "float"),
}


@cache
def _resource_folder() -> str:
    return subprocess.check_output(["clang", "-print-resource-dir"], text=True).strip()


class Unit:
    """Some C source, parsed as freestanding so that the system's headers play no part."""

    def __init__(self, source: str, flags: Sequence[str] = ()) -> None:
        self._source, self._flags = source, flags
        self._unit = cindex.Index.create().parse(
            "unit.c",
            ["-ffreestanding", "-ferror-limit=0", "-resource-dir", _resource_folder(), *flags],
            [("unit.c", source)],
            cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD | _KEEP_GOING,
        )
        # As text, because a diagnostic does not keep its unit alive.
        self.errors = [str(each) for each in self._unit.diagnostics if each.severity >= each.Error]
        self.cursors = [each for each in self._unit.cursor.get_children() if each.location.file]

    def cursors_of(self, file: str) -> list[Cursor]:
        """The declarations and macros of one header, in its order."""
        found = [each for each in self.cursors if each.location.file.name.endswith(file)]
        return sorted(found, key=lambda each: each.location.offset)

    def integers(self, macros: Iterable[str]) -> dict[str, int]:
        """The values of those macros that are integers, as the compiler works them out."""
        probes = "".join(
            f"enum : long long {{ value_{name} = ({name}), negative_{name} = ({name}) < 0 }};\n"
            for name in dict.fromkeys(macros)
        )
        unit = Unit(f"{self._source}\n{probes}", self._flags)
        refused = {int(each.split(":")[1]) for each in unit.errors if each.startswith("unit.c:")}
        values = {}
        for probe in unit.cursors_of("unit.c"):
            if probe.kind == CursorKind.ENUM_DECL and probe.location.line not in refused:
                value, negative = probe.get_children()
                number = value.enum_value if negative.enum_value else value.enum_value % 2**64
                values[value.spelling.removeprefix("value_")] = number
        return values


def read_type(written: Any) -> Type:
    names, bare = [], written
    while bare.kind in (_TypeKind.ELABORATED, _TypeKind.TYPEDEF):
        if bare.kind == _TypeKind.ELABORATED:
            bare = bare.get_named_type()
        else:
            names.append(bare.get_typedef_name())
            bare = bare.get_declaration().underlying_typedef_type
    if bare.kind.name not in _KINDS:
        bare = bare.get_canonical()
    kind = _KINDS[bare.kind.name]
    target = None
    parameters: tuple[Type, ...] = ()
    if kind == "record":
        names.append(bare.get_declaration().spelling)
    elif kind == "pointer":
        target = read_type(bare.get_pointee())
    elif kind == "array":
        target = read_type(bare.element_type)
    elif kind == "function":
        target = read_type(bare.get_result())
        parameters = tuple(read_type(each) for each in bare.argument_types())
    return Type(
        kind,
        written.spelling,
        tuple(names),
        size=0 if kind in ("void", "function") else max(bare.get_size(), 0),
        const=written.get_canonical().is_const_qualified(),
        target=target,
        count=max(bare.get_array_size(), 0),
        parameters=parameters,
    )


def read_doc(cursor: Cursor) -> str:
    return " ".join(re.sub(r"^/\*\*<?|\*/$|\n\s*\* ", " ", cursor.raw_comment or "").split())


def read_variable(cursor: Cursor) -> Variable:
    return Variable(cursor.spelling, read_type(cursor.type), read_doc(cursor))


def _read_parameter(cursor: Cursor) -> Variable:
    written = read_type(cursor.type)
    if written.kind == "array":
        spelling = f"{written.inner.spelling} *".replace("* *", "**")
        written = Type("pointer", spelling, size=8, target=written.inner)
    return Variable(cursor.spelling, written)


def read_function(cursor: Cursor) -> Function:
    parameters = tuple(_read_parameter(each) for each in cursor.get_arguments())
    return Function(cursor.spelling, read_type(cursor.result_type), parameters, read_doc(cursor))
