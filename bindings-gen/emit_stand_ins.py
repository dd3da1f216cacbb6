"""Writes a stand-in for every extension function, which records what the compiler's ABI hands it."""

from layout import NOTICE, declare, join
from model import Function, Model, Type


def _letter(c_type: Type) -> str:
    """p for a pointer, v for void, and for an integer its bytes: 1248 unsigned, abdh signed."""
    if c_type.kind in ("pointer", "void"):
        return c_type.kind[0]
    return {"uint": str(c_type.size), "int": chr(ord("a") + c_type.size - 1)}[c_type.kind]


def _stand_in(function: Function) -> list[str]:
    parameters = ", ".join(declare(each.type, each.name) for each in function.parameters)
    body = [
        "*errcode_ret = driver.error;" if each.name == "errcode_ret" else f"ARRIVE({each.name});"
        for each in function.parameters
    ]
    if function.result.spelling == "cl_int":
        body.append("return driver.error;")
    elif function.result.kind != "void":
        body.append(f"return ({function.result.spelling})RESULT;")
    name = f"stand_in_{function.name}"
    return [
        f"static {function.name}_t {name};",
        f"static {declare(function.result, name)}({parameters or 'void'}) {{ {' '.join(body)} }}",
    ]


def stand_ins(model: Model) -> str:
    lines = [f"/* {NOTICE} */", *(f"#include <CL/{header}>" for header in model.khronos.headers)]
    rows = []
    for function, extension in model.khronos.functions:
        lines += _stand_in(function)
        takes = "".join(
            _letter(each.type) for each in function.parameters if each.name != "errcode_ret"
        )
        fails = function.result.spelling == "cl_int" or len(takes) < len(function.parameters)
        rows.append(
            f'    {{"{function.name}", "{extension.name}", (void *)stand_in_{function.name}, '
            f"\"{takes}\", '{_letter(function.result)}', {str(fails).lower()}}},"
        )
    return join([*lines, "const struct stand_in stand_ins[] = {", *rows, "};"])
