"""Writes the ctypes layer."""

from layout import NOTICE, format_python, wrap
from model import Constant, Enum, Function, Model, Record, Type, Variable

_HEAD = f'''# {NOTICE}
"""usmcl.h for ctypes. Names are those of C, and functions return the raw status."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

Pointer = Any
"""An address, None, bytes, a ctypes array or the result of ctypes.byref."""
'''


def docstring(text: str, indent: str = "") -> list[str]:
    return wrap(f'"""{text}"""', indent) if text else []


def ctype(c_type: Type) -> str:
    if c_type.is_address:
        return "ctypes.c_void_p"
    if c_type.is_string:
        return "ctypes.c_char_p"
    match c_type.kind:
        case "void":
            return "None"
        case "pointer":
            return f"ctypes.POINTER({ctype(c_type.inner)})"
        case "array":
            return f"{ctype(c_type.inner)} * {c_type.count}"
        case "record":
            return c_type.names[0]
        case "float":
            return "ctypes.c_double" if c_type.size == 8 else "ctypes.c_float"
    if "size_t" in c_type.names:
        return "ctypes.c_size_t"
    return f"ctypes.c_{c_type.kind}{8 * c_type.size}"


def _parameter_ctype(c_type: Type) -> str:
    # c_void_p also takes bytes, so a hot path can pack its input with the struct module.
    is_input = c_type.kind == "pointer" and c_type.inner.const and not c_type.is_string
    return "ctypes.c_void_p" if is_input else ctype(c_type)


def _annotation(c_type: Type) -> str:
    if c_type.is_string:
        return "bytes | None"
    plain = {"int": "int", "uint": "int", "float": "float", "pointer": "Pointer"}
    return plain.get(c_type.kind, "Any")


def _constant(constant: Constant) -> list[str]:
    return [f"{constant.name} = {constant.value}", *docstring(constant.doc)]


def _record(record: Record) -> list[str]:
    lines = [f"class {record.name}(ctypes.{'Union' if record.is_union else 'Structure'}):"]
    lines += docstring(record.doc, "    ")
    for field in record.fields:
        if field.type.kind in ("int", "uint", "float"):
            lines.append(f"    {field.name}: {_annotation(field.type)}")
        else:
            lines.append(f"    {field.name}: Any")
        lines += docstring(field.doc, "    ")
    fields = "".join(f'("{field.name}", {ctype(field.type)}),' for field in record.fields)
    return [*lines, f"    _fields_ = ({fields})"]


def _typedef(typedef: Variable) -> list[str]:
    meaning = ctype(typedef.type)
    if (called := typedef.type.inner).kind == "function":
        meaning = f"ctypes.CFUNCTYPE({', '.join(map(ctype, (called.inner, *called.parameters)))})"
    return [f"{typedef.name} = {meaning}", *docstring(typedef.doc)]


def _library(functions: list[Function]) -> list[str]:
    lines = [
        "def _bind(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:",
        "    function = library[name]",
        "    function.restype, function.argtypes = result, parameters",
        "    return function",
        "class Library:",
        '    """The functions of a loaded libusmcl."""',
    ]
    for function in functions:
        takes = ", ".join(_annotation(each.type) for each in function.parameters)
        gives = "bytes" if function.result.is_string else _annotation(function.result)
        names = ", ".join(each.name for each in function.parameters)
        lines.append(f"    {function.name}: Callable[[{takes}], {gives}]")
        lines += docstring(f"({names}): {function.doc}", "    ")
    lines.append("    def __init__(self, library: ctypes.CDLL) -> None:")
    for function in functions:
        types = [ctype(function.result), *(_parameter_ctype(each.type) for each in function.parameters)]
        lines.append(
            f'        self.{function.name} = _bind(library, "{function.name}", {", ".join(types)})'
        )
    return lines


def native(model: Model) -> str:
    lines = [_HEAD]
    for each in model.declarations:
        if isinstance(each, Constant):
            lines += _constant(each)
        elif isinstance(each, Enum):
            lines += ["", *wrap(f"{each.name}: {each.doc}", "# ")]
            lines += [line for constant in each.constants for line in _constant(constant)]
        elif isinstance(each, Record):
            lines += _record(each)
        elif isinstance(each, Variable):
            lines += _typedef(each)
    return format_python(lines + _library(model.functions))
