"""Writes the extensions' constants for Python, and the types and docs of their functions."""

from layout import NOTICE, format_python, prototype, wrap
from model import Extension, Function, Model, Type

_HEAD = f'''# {NOTICE}
"""The extension functions, for editors and type checkers. At run time the library describes them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from ctypes import c_void_p
    from typing import TypeAlias

    from numpy.typing import DTypeLike

    from ._handles import Object
    from ._info import Device

    Handle: TypeAlias = Object | Device | c_void_p | int | None
    Properties: TypeAlias = Mapping[int, Any] | Sequence[Any] | None
    Pointer: TypeAlias = Any

class Functions:
    if TYPE_CHECKING:
'''
_BODY = " " * 12


def _annotation(c_type: Type) -> str:
    if c_type.is_handle:
        return "Handle"
    if c_type.is_string:
        return "str | bytes"
    if c_type.kind == "pointer":
        return "Properties" if "_propert" in c_type.inner.spelling else "Pointer"
    return "float" if c_type.kind == "float" else "int"


def _is_query(function: Function) -> bool:
    spellings = [each.type.spelling for each in function.parameters]
    return spellings[-3:] == ["size_t", "void *", "size_t *"]


def _stub(function: Function, extension: Extension) -> list[str]:
    taken = [each for each in function.parameters if each.name != "errcode_ret"]
    parameters = [f"{each.name}: {_annotation(each.type)}" for each in taken]
    result = "None" if function.result.spelling in ("cl_int", "void") else "int"
    doc = f"From {extension.name}."
    if _is_query(function):
        parameters[-3:] = [f"{each} = ..." for each in parameters[-3:]]
        parameters += ["*", "dtype: DTypeLike | None = None"]
        result = "Any"
        doc += " Leave the last three arguments out to get the value."
    return [
        f"        def {function.name}({', '.join(['self', *parameters])}) -> {result}:",
        *wrap(f'"""{prototype(function)}', _BODY),
        "",
        *wrap(f'{doc}"""', _BODY),
    ]


def functions(model: Model) -> str:
    return format_python([_HEAD, *(line for pair in model.khronos.functions for line in _stub(*pair))])


def constants(model: Model) -> str:
    lines = [f"# {NOTICE}", '"""The constants of OpenCL\'s extensions."""', "class Constants:"]
    for extension, defined in model.khronos.constants:
        lines.append(f"    # {extension.name}")
        lines += [f"    {c.name} = {hex(c.value) if c.value > 9 else c.value}" for c in defined]
    return format_python(lines)
